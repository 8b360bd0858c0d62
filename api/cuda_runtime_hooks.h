/// \file
/// The few questions that only the application's own CUDA runtime can answer.
///
/// Functions that name ACXXEL_CUDA_HOOKS are always inlined: their meaning
/// depends on the compiler, so the linker must not merge them.

#ifndef ACXXEL_CUDA_RUNTIME_HOOKS_H
#define ACXXEL_CUDA_RUNTIME_HOOKS_H

#include <cstddef>

struct CUstream_st;

namespace acxxel::detail {

/// Each returns a `cudaError_t`.
struct RuntimeHooks {
  int (*TakeLaunchError)();
  int (*FindSymbol)(const void *Symbol, void **Address, std::size_t *Bytes);
  int (*FindFunction)(const void *Function, void **Native);
  const char *(*ErrorName)(int Error);
};

#ifdef __CUDACC__
inline const RuntimeHooks *cudaHooks() noexcept {
  // A failed lookup is reported by its caller, not by the next launch.
  static constexpr auto Settle = [](cudaError_t Error) -> int {
    if (Error != cudaSuccess)
      static_cast<void>(cudaGetLastError());
    return Error;
  };
  static const RuntimeHooks Hooks = {
      []() -> int {
        // These two are never a launch's, so they stay the application's.
        const cudaError_t Error = cudaPeekAtLastError();
        return Error == cudaErrorMemoryAllocation || Error == cudaErrorNotReady
                   ? 0
                   : Settle(Error);
      },
      [](const void *Symbol, void **Address, std::size_t *Bytes) -> int {
        const int Error = Settle(cudaGetSymbolAddress(Address, Symbol));
        return Error ? Error : Settle(cudaGetSymbolSize(Bytes, Symbol));
      },
      [](const void *Function, void **Native) -> int {
        return Settle(cudaGetFuncBySymbol(
            reinterpret_cast<cudaFunction_t *>(Native), Function));
      },
      [](int Error) {
        return cudaGetErrorName(static_cast<cudaError_t>(Error));
      }};
  return &Hooks;
}
#define ACXXEL_CUDA_HOOKS ::acxxel::detail::cudaHooks()
#else
/// The hooks of the translation unit's CUDA runtime; null without one.
#define ACXXEL_CUDA_HOOKS nullptr
#endif

} // namespace acxxel::detail

#endif
