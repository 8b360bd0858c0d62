// Compiles CUDA C++ with NVRTC. Nothing here needs a device.

#ifndef ACXXEL_BACKENDS_CUDA_BUILD_H
#define ACXXEL_BACKENDS_CUDA_BUILD_H

#include "drivers/nvrtc_driver.h"

#include <acxxel/backend.h>

namespace acxxel::cuda {

struct BuiltImage {
  std::string Image; ///< A cubin, or PTX if NVRTC does not know the device.
  std::vector<backend::Signature> Kernels;
};

/// Compiles for an architecture such as 90.
Expected<BuiltImage> build(drivers::NVRTC &Library, int Architecture,
                           const backend::CompileRequest &Request);

} // namespace acxxel::cuda

#endif
