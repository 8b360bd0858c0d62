// OpenCL command queues.

#ifndef ACXXEL_BACKENDS_OPENCL_QUEUE_H
#define ACXXEL_BACKENDS_OPENCL_QUEUE_H

#include "drivers/opencl_driver.h"

#include <acxxel/backend.h>

namespace acxxel::opencl {

using drivers::Owned;

/// Where queues are made.
struct QueueSite {
  cl_context Context;
  cl_device_id Device;
  bool StartsAtOnce;  ///< Whether the driver runs a command without a flush.
  bool PollIsEnough;  ///< Whether work that polls as done needs no wait.
  bool HasPriorities; ///< Whether it has `cl_khr_priority_hints`.
};

Expected<Owned<cl_command_queue>>
createCommandQueue(const QueueSite &Site,
                   cl_command_queue_properties Properties,
                   Priority Urgency = Priority::Normal);

backend::Created<backend::Queue> createQueue(const QueueSite &Site,
                                             Priority Urgency);

backend::Created<backend::Queue> wrapQueue(const QueueSite &Site,
                                           cl_command_queue Lent);

} // namespace acxxel::opencl

#endif
