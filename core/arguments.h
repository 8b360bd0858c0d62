// Checks a launch's arguments against the kernel's signature.

#ifndef ACXXEL_CORE_ARGUMENTS_H
#define ACXXEL_CORE_ARGUMENTS_H

#include "core/block.h"

#include <acxxel/backend.h>

namespace acxxel::core {

/// A launch's arguments, checked, in the form that a backend takes. Values
/// points into this object and at the caller's own.
struct BoundArguments {
  /// Launches with no more arguments than this allocate nothing.
  static constexpr std::ptrdiff_t Inline = 32;

  /// A memory argument, whose handle the launch has yet to fill in.
  struct Memory {
    std::ptrdiff_t Position;
    Slice Part;
    bool Writable;
    bool HasHandle; ///< Whether the caller gave one that the driver takes.
  };

  FixedVector<void *, Inline> Values;
  FixedVector<std::size_t, Inline> Sizes;
  FixedVector<std::uint64_t, Inline> Words; ///< One for each argument.
  FixedVector<Memory, Inline> Memories;
  std::size_t SharedBytes = 0;
  bool ForeignBuffers = false;
};

/// For Stream::launch.
Status bindChecked(const backend::Signature &Kernel, Device &Where,
                   Span<const detail::Argument> Given, BoundArguments &Bound);

/// For Stream::asyncKernelLaunch.
Status bindRaw(const backend::Signature &Kernel, Device &Where,
               Span<void *const> Values, Span<const std::size_t> Sizes,
               std::size_t SharedBytes, BoundArguments &Bound);

/// The signature of a `__global__` function, from its host-side type.
backend::Signature declaredSignature(const std::string &Name,
                                     Span<const detail::Argument> Declared);

} // namespace acxxel::core

#endif
