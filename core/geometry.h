// Turns a launch's dimensions into a grid and block that the device takes.

#ifndef ACXXEL_CORE_GEOMETRY_H
#define ACXXEL_CORE_GEOMETRY_H

#include <acxxel/backend.h>

namespace acxxel::core {

/// Fills in the grid and block of \p Shape, and checks them and its shared
/// memory. Whether there is any thread to run.
Expected<bool> shapeLaunch(const KernelLaunchDimensions &Dimensions,
                           const backend::Function &Kernel,
                           const DeviceInfo &Limits, backend::Launch &Shape);

} // namespace acxxel::core

#endif
