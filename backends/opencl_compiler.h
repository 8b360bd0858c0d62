// Compiles and loads OpenCL programs.

#ifndef ACXXEL_BACKENDS_OPENCL_COMPILER_H
#define ACXXEL_BACKENDS_OPENCL_COMPILER_H

#include "drivers/opencl_driver.h"

#include <acxxel/backend.h>

namespace acxxel::opencl {

/// Builds for one of the context's devices. Does nothing until it is used.
std::unique_ptr<backend::Compiler> makeCompiler(cl_context Context,
                                                cl_device_id Device);

} // namespace acxxel::opencl

#endif
