// Working beside the application's own CUDA runtime.

#ifndef ACXXEL_CORE_CUDA_RUNTIME_H
#define ACXXEL_CORE_CUDA_RUNTIME_H

#include "core/block.h"
#include "core/kernel.h"

namespace acxxel::core {

/// Note [Chevrons]. The library never sees a `<<<>>>` launch. It does see the
/// stream being converted and then each memory argument, so it takes both a
/// launch error and a converted pointer to belong to the stream that the thread
/// converted last.

/// Moves a refused launch's error from the runtime into its stream.
void collectLaunchError() noexcept;

/// Orders a stream-allocated block for the launch that is about to take it.
void useOnConvertedStream(Block &Used);

/// The `__global__` function at \p Address, which has these parameters. It
/// lasts as long as the process.
Expected<const std::shared_ptr<BoundFunction> *>
linkedKernel(const detail::RuntimeHooks &Hooks, Device &Where,
             const void *Address, Span<const detail::Argument> Declared);

/// The device's copy of the variable at \p Symbol, which lasts as long too.
Expected<Block *> linkedSymbol(const detail::RuntimeHooks &Hooks, Device &Where,
                               const void *Symbol);

} // namespace acxxel::core

#endif
