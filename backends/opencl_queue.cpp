#include "backends/opencl_queue.h"

#include "backends/opencl_function.h"
#include "backends/opencl_host_calls.h"

#include <mutex>

namespace acxxel::opencl {

using backend::Location;
using drivers::checkCL;
using drivers::CL;

namespace {

/// An OpenCL event marks one command, so each recording replaces it.
class Marker final : public backend::Marker {
public:
  static Marker &of(backend::Marker &Point) noexcept {
    return static_cast<Marker &>(Point);
  }

  void replace(cl_event Recorded) noexcept {
    Owned<cl_event> Other(Recorded);
    const std::lock_guard Lock(Mutex);
    Event.swap(Other);
  }

  /// The event as it is now; null if there has been none.
  Owned<cl_event> current() noexcept {
    const std::lock_guard Lock(Mutex);
    if (Event)
      CL.RetainEvent(Event.get());
    return Owned<cl_event>(Event.get());
  }

  Expected<bool> isDone() override {
    const Owned<cl_event> Now = current();
    cl_int State = CL_COMPLETE;
    if (Now)
      ACXXEL_TRY(
          checkCL(CL.GetEventInfo(Now.get(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                                  sizeof(State), &State, nullptr),
                  "clGetEventInfo"));
    if (State < 0)
      return checkCL(State, "the stream's work");
    return State == CL_COMPLETE;
  }

  Status wait() override {
    const Owned<cl_event> Now = current();
    return Now ? waitForEvent(Now.get()) : Status();
  }

  Expected<double> getSecondsSince(backend::Marker &Earlier) override {
    ACXXEL_TRY_VALUE(Start, of(Earlier).nanoseconds());
    ACXXEL_TRY_VALUE(End, nanoseconds());
    return static_cast<double>(static_cast<cl_long>(End - Start)) * 1e-9;
  }

private:
  Expected<cl_ulong> nanoseconds() {
    cl_ulong Time = 0;
    ACXXEL_TRY(checkCL(CL.GetEventProfilingInfo(current().get(),
                                                CL_PROFILING_COMMAND_END,
                                                sizeof(Time), &Time, nullptr),
                       "clGetEventProfilingInfo"));
    return Time;
  }

  std::mutex Mutex;
  Owned<cl_event> Event;
};

cl_mem bufferOf(Location Place) noexcept {
  return static_cast<cl_mem>(Place.Buffer);
}

class Queue final : public backend::Queue {
public:
  Queue(cl_context Owner, Owned<cl_command_queue> Adopted, bool Eager)
      : Context(Owner), Commands(std::move(Adopted)), StartsAtOnce(Eager) {
    Native = Commands.get();
  }
  ~Queue() override { Calls->close(); }

  Status write(Location To, const void *From, std::size_t Bytes) override {
    return start(CL.EnqueueWriteBuffer(Commands.get(), bufferOf(To), CL_FALSE,
                                       To.Offset, Bytes, From, 0, nullptr,
                                       nullptr),
                 "clEnqueueWriteBuffer");
  }

  Status read(void *To, Location From, std::size_t Bytes) override {
    return read(To, From, Bytes, CL_FALSE);
  }

  Status readNow(void *To, Location From, std::size_t Bytes) override {
    return read(To, From, Bytes, CL_TRUE);
  }

  Status copy(Location To, Location From, std::size_t Bytes) override {
    return start(CL.EnqueueCopyBuffer(Commands.get(), bufferOf(From),
                                      bufferOf(To), From.Offset, To.Offset,
                                      Bytes, 0, nullptr, nullptr),
                 "clEnqueueCopyBuffer");
  }

  Status fill(Location To, std::size_t Bytes, const void *Pattern,
              std::size_t PatternBytes) override {
    return start(CL.EnqueueFillBuffer(Commands.get(), bufferOf(To), Pattern,
                                      PatternBytes, To.Offset, Bytes, 0,
                                      nullptr, nullptr),
                 "clEnqueueFillBuffer");
  }

  Status launch(backend::Function &Kernel,
                const backend::Launch &Shape) override {
    ACXXEL_TRY(static_cast<Function &>(Kernel).launch(Commands.get(), Shape));
    return start(CL_SUCCESS, "");
  }

  Status record(backend::Marker &Point) override {
    cl_event Event = nullptr;
    ACXXEL_TRY(checkCL(
        CL.EnqueueMarkerWithWaitList(Commands.get(), 0, nullptr, &Event),
        "clEnqueueMarkerWithWaitList"));
    Marker::of(Point).replace(Event);
    // Polling the event, or waiting for it on another queue, needs a flush.
    return checkCL(CL.Flush(Commands.get()), "clFlush");
  }

  Status wait(backend::Marker &Point) override {
    const Owned<cl_event> Now = Marker::of(Point).current();
    cl_event Event = Now.get();
    if (!Event)
      return {};
    return start(
        CL.EnqueueBarrierWithWaitList(Commands.get(), 1, &Event, nullptr),
        "clEnqueueBarrierWithWaitList");
  }

  Status call(backend::HostCall &Call) override {
    return Calls->enqueue(Context, Commands.get(), Call);
  }

  Status sync() override {
    return checkCL(CL.Finish(Commands.get()), "clFinish");
  }

private:
  Status read(void *To, Location From, std::size_t Bytes, cl_bool Blocking) {
    return start(CL.EnqueueReadBuffer(Commands.get(), bufferOf(From), Blocking,
                                      From.Offset, Bytes, To, 0, nullptr,
                                      nullptr),
                 "clEnqueueReadBuffer");
  }

  /// Async work must run while the host does something else.
  Status start(cl_int Enqueued, const char *Call) {
    if (Enqueued != CL_SUCCESS || StartsAtOnce)
      return checkCL(Enqueued, Call);
    return checkCL(CL.Flush(Commands.get()), "clFlush");
  }

  cl_context Context;
  Owned<cl_command_queue> Commands;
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
  ACXXEL_TRY_VALUE(
      Commands, createCommandQueue(Context, Device, CL_QUEUE_PROFILING_ENABLE));
  return std::unique_ptr<backend::Queue>(
      std::make_unique<Queue>(Context, std::move(Commands), StartsAtOnce));
}

std::unique_ptr<backend::Marker> createMarker() {
  return std::make_unique<Marker>();
}

} // namespace acxxel::opencl
