// Compiles and loads CUDA programs.

#ifndef ACXXEL_BACKENDS_CUDA_COMPILER_H
#define ACXXEL_BACKENDS_CUDA_COMPILER_H

#include "drivers/cuda_driver.h"

#include <acxxel/backend.h>

namespace acxxel::cuda {

/// Does nothing until the compiler is used.
std::unique_ptr<backend::Compiler> makeCompiler(CUcontext Context,
                                                CUdevice Device);

} // namespace acxxel::cuda

#endif
