#include "backends/opencl_queue.h"

#include "backends/opencl_function.h"
#include "backends/opencl_host_calls.h"
#include "backends/opencl_marker.h"

#include <atomic>
#include <shared_mutex>

namespace acxxel::opencl {

using backend::Location;
using drivers::checkCL;
using drivers::CL;

namespace {

cl_mem bufferOf(Location Place) noexcept {
  return static_cast<cl_mem>(Place.Buffer);
}

Status holdFor(cl_command_queue Queue, Marker &Point) {
  const Owned<cl_event> Now = Point.current();
  cl_event Event = Now.get();
  return Event
             ? checkCL(CL.EnqueueBarrierWithWaitList(Queue, 1, &Event, nullptr),
                       "clEnqueueBarrierWithWaitList")
             : Status();
}

/// Profiling slows every command, and can only be chosen when a queue is made.
/// So a stream starts on a queue without it, and moves for good to one with it
/// when it is first asked to keep time.
class Queue final : public backend::Queue {
public:
  Queue(cl_context Owner, cl_device_id Id, SharedQueue First, bool Eager)
      : Context(Owner), Device(Id), Plain(std::move(First)),
        StartsAtOnce(Eager) {}
  ~Queue() override { Calls->close(); }

  Status write(Location To, const void *From, std::size_t Bytes) override {
    return submit([&](const SharedQueue &Commands) {
      return checkCL(CL.EnqueueWriteBuffer(Commands.get(), bufferOf(To),
                                           CL_FALSE, To.Offset, Bytes, From, 0,
                                           nullptr, nullptr),
                     "clEnqueueWriteBuffer");
    });
  }

  Status read(void *To, Location From, std::size_t Bytes) override {
    return submit([&](const SharedQueue &Commands) {
      return read(Commands, To, From, Bytes, CL_FALSE);
    });
  }

  Status readNow(void *To, Location From, std::size_t Bytes) override {
    return read(current(), To, From, Bytes, CL_TRUE);
  }

  Status copy(Location To, Location From, std::size_t Bytes) override {
    return submit([&](const SharedQueue &Commands) {
      return checkCL(CL.EnqueueCopyBuffer(Commands.get(), bufferOf(From),
                                          bufferOf(To), From.Offset, To.Offset,
                                          Bytes, 0, nullptr, nullptr),
                     "clEnqueueCopyBuffer");
    });
  }

  Status fill(Location To, std::size_t Bytes, const void *Pattern,
              std::size_t PatternBytes) override {
    return submit([&](const SharedQueue &Commands) {
      return checkCL(CL.EnqueueFillBuffer(Commands.get(), bufferOf(To), Pattern,
                                          PatternBytes, To.Offset, Bytes, 0,
                                          nullptr, nullptr),
                     "clEnqueueFillBuffer");
    });
  }

  Status launch(backend::Function &Kernel,
                const backend::Launch &Shape) override {
    return submit([&](const SharedQueue &Commands) {
      return static_cast<Function &>(Kernel).launch(Commands.get(), Shape);
    });
  }

  Status record(backend::Marker &Point) override {
    if (Marker::of(Point).Timed && !Moved)
      ACXXEL_TRY(moveToProfiling());
    return submit([&](const SharedQueue &Commands) {
      return Marker::of(Point).record(Commands);
    });
  }

  Status wait(backend::Marker &Point) override {
    return submit([&](const SharedQueue &Commands) {
      return holdFor(Commands.get(), Marker::of(Point));
    });
  }

  Status call(backend::HostCall &Call) override {
    const std::shared_lock Lock(MoveMutex);
    return Calls->enqueue(Context, current().get(), Call);
  }

  Status sync() override {
    return checkCL(CL.Finish(current().get()), "clFinish");
  }

private:
  /// Enough by itself for a command that is done when its call returns.
  const SharedQueue &current() const noexcept {
    return Moved ? Profiling : Plain;
  }

  template <typename Enqueuer> Status submit(Enqueuer Enqueue) {
    std::shared_lock Lock(MoveMutex, std::defer_lock);
    if (!Moved)
      Lock.lock();
    ACXXEL_TRY(Enqueue(current()));
    // Async work must run while the host does something else.
    return StartsAtOnce ? Status()
                        : checkCL(CL.Flush(current().get()), "clFlush");
  }

  Status moveToProfiling() {
    const std::lock_guard Lock(MoveMutex);
    if (Moved)
      return {};
    ACXXEL_TRY_VALUE(
        Next, createCommandQueue(Context, Device, CL_QUEUE_PROFILING_ENABLE));
    Profiling = std::move(Next);
    Marker End(false);
    ACXXEL_TRY(End.record(Plain));
    ACXXEL_TRY(holdFor(Profiling.get(), End));
    Moved = true;
    return {};
  }

  static Status read(const SharedQueue &Commands, void *To, Location From,
                     std::size_t Bytes, cl_bool Blocking) {
    return checkCL(CL.EnqueueReadBuffer(Commands.get(), bufferOf(From),
                                        Blocking, From.Offset, Bytes, To, 0,
                                        nullptr, nullptr),
                   "clEnqueueReadBuffer");
  }

  cl_context Context;
  cl_device_id Device;
  SharedQueue Plain;
  SharedQueue Profiling;
  std::atomic<bool> Moved = false;
  std::shared_mutex MoveMutex;
  bool StartsAtOnce;
  std::shared_ptr<HostCalls> Calls = std::make_shared<HostCalls>();
};

} // namespace

Expected<Owned<cl_command_queue>>
createCommandQueue(cl_context Context, cl_device_id Device,
                   cl_command_queue_properties Properties) {
  cl_int Result = CL_SUCCESS;
  Owned<cl_command_queue> Made(
      CL.CreateCommandQueue(Context, Device, Properties, &Result));
  ACXXEL_TRY(checkCL(Result, "clCreateCommandQueue"));
  return Made;
}

backend::Created<backend::Queue>
createQueue(cl_context Context, cl_device_id Device, bool StartsAtOnce) {
  ACXXEL_TRY_VALUE(Commands, createCommandQueue(Context, Device, 0));
  return std::unique_ptr<backend::Queue>(std::make_unique<Queue>(
      Context, Device, std::move(Commands), StartsAtOnce));
}

} // namespace acxxel::opencl
