#include "backends/opencl_host_calls.h"

#include <chrono>
#include <thread>

namespace acxxel::opencl {

using drivers::checkCL;
using drivers::CL;

static void complete(cl_event UserEvent) noexcept {
  // Any other status would cancel the later work, and aborts PoCL.
  CL.SetUserEventStatus(UserEvent, CL_COMPLETE);
  --drivers::UnsetUserEvents;
}

Status HostCalls::enqueue(cl_context Context, cl_command_queue Queue,
                          backend::HostCall &Call) {
  // All that can throw comes before the queue is held.
  std::list<Entry> Added(1);
  Entry &Next = Added.front();
  Next.Call = &Call;
  const std::lock_guard Lock(Mutex);
  if (!Serving) {
    std::thread([Self = shared_from_this()] { Self->serve(); }).detach();
    Serving = true;
  }

  cl_event Reached = nullptr;
  ACXXEL_TRY(checkCL(CL.EnqueueMarkerWithWaitList(Queue, 0, nullptr, &Reached),
                     "clEnqueueMarkerWithWaitList"));
  Next.Reached.reset(Reached);
  // Some drivers hold back all that is flushed together with a waiting command.
  ACXXEL_TRY(checkCL(CL.Flush(Queue), "clFlush"));
  cl_int Result = CL_SUCCESS;
  cl_event Released = CL.CreateUserEvent(Context, &Result);
  ACXXEL_TRY(checkCL(Result, "clCreateUserEvent"));
  Next.Released.reset(Released);
  ++drivers::UnsetUserEvents;
  Result = CL.EnqueueBarrierWithWaitList(Queue, 1, &Released, nullptr);
  if (Result != CL_SUCCESS) {
    complete(Released);
    return checkCL(Result, "clEnqueueBarrierWithWaitList");
  }
  Pending.splice(Pending.end(), Added);
  Changed.notify_one();
  return {};
}

void HostCalls::serve() noexcept {
  std::unique_lock Lock(Mutex);
  while (true) {
    Changed.wait_for(Lock, std::chrono::seconds(1),
                     [this] { return Closed || !Pending.empty(); });
    if (Pending.empty())
      break;
    const Entry Next = std::move(Pending.front());
    Pending.pop_front();
    Lock.unlock();

    Status Device;
    try {
      Device = waitForEvent(Next.Reached.get());
    } catch (const std::bad_alloc &) {
      Device = Status(StatusCode::DriverError, "device failed");
    }
    Next.Call->run(Device);
    complete(Next.Released.get());
    Lock.lock();
  }
  Serving = false;
}

void HostCalls::close() noexcept {
  const std::lock_guard Lock(Mutex);
  Closed = true;
  Changed.notify_one();
}

} // namespace acxxel::opencl
