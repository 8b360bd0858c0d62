// OpenCL command queues and events.

#ifndef ACXXEL_BACKENDS_OPENCL_QUEUE_H
#define ACXXEL_BACKENDS_OPENCL_QUEUE_H

#include "drivers/opencl_driver.h"

#include <acxxel/backend.h>

#include <memory>
#include <type_traits>

namespace acxxel::opencl {

struct Releaser {
  void operator()(cl_event Event) const noexcept {
    drivers::CL.ReleaseEvent(Event);
  }
  void operator()(cl_command_queue Queue) const noexcept {
    drivers::CL.ReleaseCommandQueue(Queue);
  }
  void operator()(cl_mem Buffer) const noexcept {
    drivers::CL.ReleaseMemObject(Buffer);
  }
};

/// One reference to an OpenCL object.
template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser>;

Expected<Owned<cl_command_queue>>
createCommandQueue(cl_context Context, cl_device_id Device,
                   cl_command_queue_properties Properties);

/// \p StartsAtOnce says that the driver runs a command without a flush.
backend::Created<backend::Queue>
createQueue(cl_context Context, cl_device_id Device, bool StartsAtOnce);

std::unique_ptr<backend::Marker> createMarker();

} // namespace acxxel::opencl

#endif
