// Gives every memory argument of a launch a handle, at any offset.

#ifndef ACXXEL_CORE_SLICES_H
#define ACXXEL_CORE_SLICES_H

#include "core/arguments.h"

namespace acxxel::core {

/// Where buffers are not addresses, a slice becomes a view. One at an offset
/// that allows no view, for a kernel with no twin (core/offset_twin.h), is
/// copied to a stand-in if it is only read.
class SliceHandles {
public:
  explicit SliceHandles(StreamState &Target) noexcept : Stream(Target) {}

  /// Fills in the handles, and orders the memory's use.
  Status prepare(BoundArguments &Bound);

private:
  Expected<void *> handleFor(const BoundArguments &Bound,
                             const BoundArguments::Memory &Argument);
  Expected<void *> standInFor(const BoundArguments &Bound, const Slice &Part);

  StreamState &Stream;
  FixedVector<std::shared_ptr<View>, 8> Views;
  FixedVector<detail::OwnedRange, 4> StandIns;
};

} // namespace acxxel::core

#endif
