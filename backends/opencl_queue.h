// OpenCL command queues.

#ifndef ACXXEL_BACKENDS_OPENCL_QUEUE_H
#define ACXXEL_BACKENDS_OPENCL_QUEUE_H

#include "drivers/opencl_driver.h"

#include <acxxel/backend.h>

namespace acxxel::opencl {

using drivers::Owned;

Expected<Owned<cl_command_queue>>
createCommandQueue(cl_context Context, cl_device_id Device,
                   cl_command_queue_properties Properties);

/// \p StartsAtOnce says that the driver runs a command without a flush.
backend::Created<backend::Queue>
createQueue(cl_context Context, cl_device_id Device, bool StartsAtOnce);

} // namespace acxxel::opencl

#endif
