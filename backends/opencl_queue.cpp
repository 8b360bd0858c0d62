#include "backends/opencl_queue.h"

#include "backends/opencl_copy.h"
#include "backends/opencl_function.h"
#include "backends/opencl_host_calls.h"
#include "backends/opencl_marker.h"
#include "spin_lock.h"

#include <CL/cl_ext.h>

#include <atomic>
#include <mutex>

namespace acxxel::opencl {

using backend::Location;
using drivers::checkCL;
using drivers::CL;
using drivers::query;

namespace {

Status holdFor(cl_command_queue Queue, cl_event Event) {
  return checkCL(CL.EnqueueBarrierWithWaitList(Queue, 1, &Event, nullptr),
                 "clEnqueueBarrierWithWaitList");
}

/// A wait list cannot name another driver's event, so the host waits for it.
/// It owns itself once it is enqueued.
struct ForeignWait final : backend::HostCall {
  void run(const Status & /*DeviceStatus*/) noexcept override {
    const std::unique_ptr<ForeignWait> Self(this);
    cl_event Awaited = Event.get();
    CL.WaitForEvents(1, &Awaited);
  }
  Owned<cl_event> Event;
};

/// Profiling slows every command by up to half, and can only be chosen when a
/// queue is made. So a stream has two, and is on the one with profiling only
/// from a timed marker to the next sync or long gap, or for good once its
/// handle is known.
class Queue final : public backend::Queue {
public:
  /// A queue that is \p Final is never left.
  Queue(const QueueSite &Place, Priority Wanted, SharedQueue First, bool Final)
      : Site(Place), Urgency(Wanted), Timing(Final), Fixed(Final) {
    (Final ? Profiling : Plain) = std::move(First);
  }
  ~Queue() override { Calls->close(); }

  Expected<void *> getNative() override {
    const std::lock_guard Lock(Mutex);
    ACXXEL_TRY(moveTo(true));
    Fixed = true;
    return {Profiling.get()};
  }

  Status write(Location To, const void *From, std::size_t Bytes) override {
    return submit([&](const SharedQueue &Commands) {
      return enqueueWrite(Commands.get(), To, From, Bytes);
    });
  }

  Status read(void *To, Location From, std::size_t Bytes) override {
    return submit([&](const SharedQueue &Commands) {
      return enqueueRead(Commands.get(), To, From, Bytes, false);
    });
  }

  Status readNow(void *To, Location From, std::size_t Bytes) override {
    return enqueueRead(current().get(), To, From, Bytes, true);
  }

  Status copy(Location To, Location From, std::size_t Bytes) override {
    return submit([&](const SharedQueue &Commands) {
      return enqueueCopy(Commands.get(), To, From, Bytes);
    });
  }

  Status copyRegion(const backend::RegionCopy &Copy) override {
    return submit([&](const SharedQueue &Commands) {
      return enqueueRegion(Commands.get(), Copy);
    });
  }

  Status fill(Location To, std::size_t Bytes, const void *Pattern,
              std::size_t PatternBytes) override {
    return submit([&](const SharedQueue &Commands) {
      return enqueueFill(Commands.get(), To, Bytes, Pattern, PatternBytes);
    });
  }

  Status launch(backend::Function &Kernel,
                const backend::Launch &Shape) override {
    return submit([&](const SharedQueue &Commands) {
      return static_cast<Function &>(Kernel).launch(Commands.get(), Shape);
    });
  }

  Status record(backend::Marker &Point) override {
    Marker &Target = Marker::of(Point);
    return submit(
        [&](const SharedQueue &Commands) { return Target.record(Commands); },
        Target.Timed);
  }

  Status wait(backend::Marker &Point) override {
    Owned<cl_event> Event = Marker::of(Point).pending();
    if (!Event)
      return {};
    if (query<cl_context>(CL.GetEventInfo, Event.get(),
                          cl_uint{CL_EVENT_CONTEXT}) == Site.Context)
      return submit([&](const SharedQueue &Commands) {
        return holdFor(Commands.get(), Event.get());
      });
    auto Wait = std::make_unique<ForeignWait>();
    Wait->Event = std::move(Event);
    ACXXEL_TRY(call(*Wait));
    static_cast<void>(Wait.release()); // NOLINT(bugprone-unused-return-value)
    return {};
  }

  Status call(backend::HostCall &Call) override {
    const std::lock_guard Lock(Mutex);
    Status Result = Calls->enqueue(Site.Context, current().get(), Call);
    count();
    return Result;
  }

  Status sync() override {
    const std::uint64_t Before = Submitted;
    ACXXEL_TRY(checkCL(CL.Finish(current().get()), "clFinish"));
    Finished.store(Before, std::memory_order_release);
    if (!Timing)
      return {};
    const std::lock_guard Lock(Mutex);
    return !Fixed && Submitted == Before ? moveTo(false) : Status();
  }

private:
  /// Enough by itself for a command that is done when its call returns.
  const SharedQueue &current() const noexcept {
    return Timing ? Profiling : Plain;
  }

  template <typename Enqueuer>
  Status submit(Enqueuer Enqueue, bool Timed = false) {
    constexpr unsigned CommandsUntilPlain = 64;
    const std::lock_guard Lock(Mutex);
    if (Timed) {
      Untimed = 0;
      ACXXEL_TRY(moveTo(true));
    } else if (Timing && !Fixed && ++Untimed > CommandsUntilPlain) {
      ACXXEL_TRY(moveTo(false));
    }
    const Status Result = Enqueue(current());
    count();
    ACXXEL_TRY(Result);
    // Async work must run while the host does something else.
    return Site.StartsAtOnce ? Status()
                             : checkCL(CL.Flush(current().get()), "clFlush");
  }

  void count() noexcept {
    Submitted.store(Submitted.load(std::memory_order_relaxed) + 1,
                    std::memory_order_release);
  }

  Status moveTo(bool Timed) {
    if (Timing == Timed)
      return {};
    if (!Profiling) {
      ACXXEL_TRY_VALUE(
          Made, createCommandQueue(Site, CL_QUEUE_PROFILING_ENABLE, Urgency));
      Profiling = std::move(Made);
    }
    if (Submitted != Finished) {
      Marker End(false);
      ACXXEL_TRY(End.record(current()));
      ACXXEL_TRY(
          holdFor((Timed ? Profiling : Plain).get(), End.current().get()));
    }
    Timing = Timed;
    return {};
  }

  const QueueSite Site;
  const Priority Urgency;
  SharedQueue Plain;
  SharedQueue Profiling;
  std::atomic<bool> Timing;
  std::atomic<std::uint64_t> Submitted = 0; ///< Commands.
  std::atomic<std::uint64_t> Finished = 0;  ///< Submitted, as of a sync.
  SpinLock Mutex;                           ///< For submitting and moving.
  bool Fixed;
  unsigned Untimed = 0; ///< Commands since the last timed marker.
  std::shared_ptr<HostCalls> Calls = std::make_shared<HostCalls>();
};

} // namespace

Expected<Owned<cl_command_queue>>
createCommandQueue(const QueueSite &Site,
                   cl_command_queue_properties Properties, Priority Urgency) {
  const cl_queue_properties WithHint[] = {
      CL_QUEUE_PROPERTIES, Properties, CL_QUEUE_PRIORITY_KHR,
      static_cast<cl_queue_properties>(Urgency == Priority::High
                                           ? CL_QUEUE_PRIORITY_HIGH_KHR
                                           : CL_QUEUE_PRIORITY_LOW_KHR),
      0};
  cl_int Result = CL_SUCCESS;
  Owned<cl_command_queue> Made(
      Urgency != Priority::Normal && Site.HasPriorities
          ? CL.CreateCommandQueueWithProperties(Site.Context, Site.Device,
                                                WithHint, &Result)
          : CL.CreateCommandQueue(Site.Context, Site.Device, Properties,
                                  &Result));
  ACXXEL_TRY(checkCL(Result, "clCreateCommandQueue"));
  return Made;
}

backend::Created<backend::Queue> createQueue(const QueueSite &Site,
                                             Priority Urgency) {
  ACXXEL_TRY_VALUE(Commands, createCommandQueue(Site, 0, Urgency));
  return std::unique_ptr<backend::Queue>(
      std::make_unique<Queue>(Site, Urgency, std::move(Commands), false));
}

backend::Created<backend::Queue> wrapQueue(const QueueSite &Site,
                                           cl_command_queue Lent) {
  const auto Get = CL.GetCommandQueueInfo;
  if (query<cl_context>(Get, Lent, cl_uint{CL_QUEUE_CONTEXT}) != Site.Context ||
      query<cl_device_id>(Get, Lent, cl_uint{CL_QUEUE_DEVICE}) != Site.Device)
    return Status(StatusCode::InvalidArgument,
                  "the queue is not of this device and its context; see "
                  "wrapOpenCLContext");
  if ((query<cl_command_queue_properties>(Get, Lent,
                                          cl_uint{CL_QUEUE_PROPERTIES}) &
       CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0)
    return Status(StatusCode::InvalidArgument,
                  "the queue is out of order, and a stream is not");
  ACXXEL_TRY(checkCL(CL.RetainCommandQueue(Lent), "clRetainCommandQueue"));
  return std::unique_ptr<backend::Queue>(std::make_unique<Queue>(
      Site, Priority::Normal, Owned<cl_command_queue>(Lent), true));
}

} // namespace acxxel::opencl
