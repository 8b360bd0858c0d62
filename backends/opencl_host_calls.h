// Host work in an OpenCL queue.

#ifndef ACXXEL_BACKENDS_OPENCL_HOST_CALLS_H
#define ACXXEL_BACKENDS_OPENCL_HOST_CALLS_H

#include "backends/opencl_marker.h"

#include <condition_variable>
#include <list>
#include <mutex>

namespace acxxel::opencl {

/// An event callback may neither block nor hold its queue. So a thread of ours
/// waits for a marker, makes the call, and then completes a user event that the
/// queue is waiting for. The thread ends when it has been idle for a while.
class HostCalls : public std::enable_shared_from_this<HostCalls> {
public:
  Status enqueue(cl_context Context, cl_command_queue Queue,
                 backend::HostCall &Call);

  /// Lets the thread end at once.
  void close() noexcept;

private:
  struct Entry {
    Owned<cl_event> Reached;
    Owned<cl_event> Released;
    backend::HostCall *Call;
  };

  void serve() noexcept;

  std::mutex Mutex;
  std::condition_variable Changed;
  std::list<Entry> Pending;
  bool Serving = false;
  bool Closed = false;
};

} // namespace acxxel::opencl

#endif
