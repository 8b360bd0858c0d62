#include "backends/opencl_marker.h"

namespace acxxel::opencl {

using drivers::checkCL;
using drivers::CL;

Status waitForEvent(cl_event Event) {
  return checkCL(CL.WaitForEvents(1, &Event), "clWaitForEvents");
}

backend::Created<backend::Marker> Marker::wrap(cl_context Context,
                                               cl_event Lent) {
  using drivers::query;
  if (query<cl_context>(CL.GetEventInfo, Lent, cl_uint{CL_EVENT_CONTEXT}) !=
      Context)
    return Status(StatusCode::InvalidArgument,
                  "the event is not of this device's context");
  auto Made = std::make_unique<Marker>(true);
  ACXXEL_TRY(checkCL(CL.RetainEvent(Lent), "clRetainEvent"));
  Made->Event.reset(Lent);
  // The queue of a finished event may be gone.
  ACXXEL_TRY_VALUE(Done, Made->isDone());
  if (auto *Queue = query<cl_command_queue>(CL.GetEventInfo, Lent,
                                            cl_uint{CL_EVENT_COMMAND_QUEUE});
      Queue && !Done)
    CL.Flush(Queue);
  return std::unique_ptr<backend::Marker>(std::move(Made));
}

Status Marker::record(const SharedQueue &Queue) {
  cl_event Recorded = nullptr;
  ACXXEL_TRY(
      checkCL(CL.EnqueueMarkerWithWaitList(Queue.get(), 0, nullptr, &Recorded),
              "clEnqueueMarkerWithWaitList"));
  Owned<cl_event> Other(Recorded);
  const std::lock_guard Lock(Mutex);
  Event.swap(Other);
  if (Source != Queue)
    Source = Queue;
  Flushed = false;
  Passed.store(false, std::memory_order_relaxed);
  return {};
}

Owned<cl_event> Marker::current() {
  const std::lock_guard Lock(Mutex);
  if (!Flushed)
    Flushed = CL.Flush(Source.get()) == CL_SUCCESS;
  if (Event)
    CL.RetainEvent(Event.get());
  return Owned<cl_event>(Event.get());
}

void Marker::notePassed(cl_event Seen) noexcept {
  const std::lock_guard Lock(Mutex);
  if (Seen == Event.get())
    Passed = true;
}

Expected<bool> Marker::isDone() {
  if (Passed)
    return true;
  const Owned<cl_event> Now = current();
  cl_int State = CL_COMPLETE;
  if (Now)
    ACXXEL_TRY(
        checkCL(CL.GetEventInfo(Now.get(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                                sizeof(State), &State, nullptr),
                "clGetEventInfo"));
  if (State < 0)
    return checkCL(State, "the stream's work");
  if (State != CL_COMPLETE)
    return false;
  // By the specification, only a wait makes the work's writes visible.
  if (Now && !TrustsPolls)
    ACXXEL_TRY(waitForEvent(Now.get()));
  notePassed(Now.get());
  return true;
}

Status Marker::wait() {
  const Owned<cl_event> Now = pending();
  if (!Now)
    return {};
  ACXXEL_TRY(waitForEvent(Now.get()));
  notePassed(Now.get());
  return {};
}

Expected<double> Marker::getSecondsSince(backend::Marker &Earlier) {
  ACXXEL_TRY_VALUE(Start, of(Earlier).nanoseconds());
  ACXXEL_TRY_VALUE(End, nanoseconds());
  return static_cast<double>(static_cast<cl_long>(End - Start)) * 1e-9;
}

Expected<cl_ulong> Marker::nanoseconds() {
  cl_ulong Time = 0;
  const cl_int Result = CL.GetEventProfilingInfo(
      current().get(), CL_PROFILING_COMMAND_END, sizeof(Time), &Time, nullptr);
  if (Result == CL_PROFILING_INFO_NOT_AVAILABLE)
    return Status(StatusCode::Unsupported,
                  "the event is not from a queue that was made with "
                  "CL_QUEUE_PROFILING_ENABLE",
                  Result);
  ACXXEL_TRY(checkCL(Result, "clGetEventProfilingInfo"));
  return Time;
}

} // namespace acxxel::opencl
