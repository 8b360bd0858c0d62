// A CUDA kernel, ready to launch.

#ifndef ACXXEL_BACKENDS_CUDA_FUNCTION_H
#define ACXXEL_BACKENDS_CUDA_FUNCTION_H

#include "drivers/cuda_driver.h"

#include <acxxel/backend.h>

#include <atomic>

namespace acxxel::cuda {

class Function final : public backend::Function {
public:
  /// Wraps a kernel, which its module owns. Its context must be current.
  static backend::Created<backend::Function> create(CUfunction Kernel);

  /// The stream's context must be current.
  Status launch(CUstream Stream, const backend::Launch &Shape);

private:
  Status allowSharedBytes(std::size_t Bytes);

  std::atomic<std::size_t> AllowedSharedBytes = 0;
};

} // namespace acxxel::cuda

#endif
