/// \file
/// The shape of a kernel launch.

#ifndef ACXXEL_DIMENSIONS_H
#define ACXXEL_DIMENSIONS_H

#include <type_traits>

namespace acxxel {

namespace detail {

/// One side of a block or grid, from any integer type. What does not fit
/// becomes a size that every launch refuses; it never wraps to a valid one.
struct Extent {
  static constexpr unsigned Invalid = ~0U;

  template <typename Integer,
            typename = std::enable_if_t<std::is_integral_v<Integer> ||
                                        std::is_enum_v<Integer>>>
  constexpr Extent(Integer Given) noexcept
      : Value(static_cast<unsigned long long>(Given) < Invalid
                  ? static_cast<unsigned>(Given)
                  : Invalid) {}

  unsigned Value;
};

} // namespace detail

/// Three sizes, told apart by \p Tag: a Grid or a Block.
template <typename Tag> struct Extents {
  /// Sides that are left out are 1.
  constexpr explicit Extents(detail::Extent SizeX, detail::Extent SizeY = 1,
                             detail::Extent SizeZ = 1) noexcept
      : X(SizeX.Value), Y(SizeY.Value), Z(SizeZ.Value) {}

  unsigned X; ///< The first side.
  unsigned Y; ///< The second side.
  unsigned Z; ///< The third side.
};

/// The number of blocks (work-groups) along each axis.
using Grid = Extents<struct GridTag>;

/// The number of threads (work-items) of a block along each axis.
using Block = Extents<struct BlockTag>;

/// The block and grid of a launch. A launch with a side of 0 does nothing.
struct KernelLaunchDimensions {
  /// One block of one thread.
  constexpr KernelLaunchDimensions() noexcept = default;

  /// The block's sides, then the grid's.
  template <typename Integer, typename = decltype(detail::Extent(Integer()))>
  constexpr KernelLaunchDimensions(Integer ThreadsX,
                                   detail::Extent ThreadsY = 1,
                                   detail::Extent ThreadsZ = 1,
                                   detail::Extent BlocksX = 1,
                                   detail::Extent BlocksY = 1,
                                   detail::Extent BlocksZ = 1) noexcept
      : KernelLaunchDimensions(Grid(BlocksX, BlocksY, BlocksZ),
                               Block(ThreadsX, ThreadsY, ThreadsZ)) {}

  /// The grid, then the block, as `<<<>>>` has them.
  constexpr KernelLaunchDimensions(Grid Blocks, Block Threads) noexcept
      : BlockX(Threads.X), BlockY(Threads.Y), BlockZ(Threads.Z),
        GridX(Blocks.X), GridY(Blocks.Y), GridZ(Blocks.Z) {}

  /// At least this many threads along each axis, in blocks of a size chosen
  /// for the kernel at launch. The kernel must check its own bounds.
  static constexpr KernelLaunchDimensions cover(long long X, long long Y = 1,
                                                long long Z = 1) noexcept {
    KernelLaunchDimensions Result;
    Result.Covers = true;
    Result.Items[0] = X;
    Result.Items[1] = Y;
    Result.Items[2] = Z;
    return Result;
  }

  unsigned BlockX = 1; ///< Threads of a block along x.
  unsigned BlockY = 1; ///< Threads of a block along y.
  unsigned BlockZ = 1; ///< Threads of a block along z.
  unsigned GridX = 1;  ///< Blocks along x.
  unsigned GridY = 1;  ///< Blocks along y.
  unsigned GridZ = 1;  ///< Blocks along z.

  bool Covers = false;     ///< Whether Items replaces the fields above.
  long long Items[3] = {}; ///< What cover() was given.
};

} // namespace acxxel

#endif
