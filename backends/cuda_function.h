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
  /// For \p Overlaps, see Note [Overlap].
  static backend::Created<backend::Function> create(CUfunction Kernel,
                                                    bool Overlaps);

  /// The stream's context must be current.
  Status launch(CUstream Stream, const backend::Launch &Shape,
                bool AfterKernel);

private:
  Status allowSharedBytes(std::size_t Bytes);

  std::atomic<std::size_t> AllowedSharedBytes = 0;
  bool Overlaps = false;
};

} // namespace acxxel::cuda

#endif
