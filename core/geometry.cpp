#include "core/geometry.h"

#include "core/message.h"

#include <algorithm>

namespace acxxel::core {

namespace {

constexpr const char *AxisNames[] = {"x", "y", "z"};

/// Fills a GPU's multiprocessor with several blocks, whatever the registers.
constexpr unsigned PreferredBlockSize = 256;
constexpr unsigned WarpSize = 32;

long long blocksFor(long long Items, unsigned Side) noexcept {
  return Items / Side + (Items % Side != 0 ? 1 : 0);
}

/// Few distinct shapes, because a CPU driver compiles the kernel for each.
void chooseBlock(const long long (&Items)[3], const backend::Function &Kernel,
                 const DeviceInfo &Limits, unsigned (&Block)[3]) noexcept {
  if (Kernel.RequiredBlock[0] != 0) {
    std::copy_n(Kernel.RequiredBlock, 3, Block);
    return;
  }
  unsigned Size = PreferredBlockSize;
  while (Size > 1 && Size > static_cast<unsigned>(Kernel.Info.MaxBlockSize))
    Size /= 2;
  std::fill_n(Block, 3, 1U);
  for (; Size > 1; Size /= 2) {
    const auto CanGrow = [&](int Axis) {
      return 2 * Block[Axis] <= Limits.MaxBlock[Axis];
    };
    const auto MustGrow = [&](int Axis) {
      return CanGrow(Axis) &&
             blocksFor(Items[Axis], Block[Axis]) > Limits.MaxGrid[Axis];
    };
    const auto HasRoom = [&](int Axis) {
      return CanGrow(Axis) && Block[Axis] < Items[Axis];
    };
    // Rows of a warp's width first, for coalescing.
    const int Axis = MustGrow(2)                         ? 2
                     : MustGrow(1)                       ? 1
                     : Block[0] < WarpSize && HasRoom(0) ? 0
                     : HasRoom(1)                        ? 1
                     : HasRoom(2)                        ? 2
                                                         : 0;
    if (CanGrow(Axis))
      Block[Axis] *= 2;
  }
}

[[gnu::noinline]] Status cover(const long long (&Items)[3],
                               const backend::Function &Kernel,
                               const DeviceInfo &Limits,
                               backend::Launch &Shape) {
  if (Items[1] == 1 && Items[2] == 1 && Kernel.RequiredBlock[0] == 0 &&
      static_cast<unsigned>(Kernel.Info.MaxBlockSize) >= PreferredBlockSize &&
      Limits.MaxBlock[0] >= PreferredBlockSize) {
    Shape.Block[0] = PreferredBlockSize;
    Shape.Block[1] = Shape.Block[2] = 1;
  } else {
    chooseBlock(Items, Kernel, Limits, Shape.Block);
  }
  for (int Axis = 0; Axis < 3; ++Axis) {
    if (Items[Axis] < 0)
      return invalid("the count ", Items[Axis], " to cover along ",
                     AxisNames[Axis], " is negative");
    const long long Blocks = blocksFor(Items[Axis], Shape.Block[Axis]);
    if (Blocks > Limits.MaxGrid[Axis])
      return invalid("covering ", Items[Axis], " items along ", AxisNames[Axis],
                     " takes a grid of ", Blocks, ", past the limit of ",
                     Limits.MaxGrid[Axis]);
    Shape.Grid[Axis] = static_cast<unsigned>(Blocks);
  }
  return {};
}

[[gnu::cold, gnu::noinline]] Status pastLimit(const char *What, int Axis,
                                              unsigned Side, unsigned Limit) {
  return invalid("the ", What, "'s size along ", AxisNames[Axis], " is ",
                 Side == detail::Extent::Invalid
                     ? concat("negative or at least ", Side)
                     : concat(Side),
                 ", past the limit of ", Limit,
                 What[0] == 'b' ? "; for a number of threads in all, use "
                                  "KernelLaunchDimensions::cover"
                                : "");
}

[[gnu::cold, gnu::noinline]] std::string
describeSides(const unsigned (&Sides)[3]) {
  return concat(Sides[0], " x ", Sides[1], " x ", Sides[2]);
}

} // namespace

Expected<bool> shapeLaunch(const KernelLaunchDimensions &Dimensions,
                           const backend::Function &Kernel,
                           const DeviceInfo &Limits, backend::Launch &Shape) {
  if (Dimensions.Covers) {
    ACXXEL_TRY(cover(Dimensions.Items, Kernel, Limits, Shape));
  } else {
    Shape.Block[0] = Dimensions.BlockX;
    Shape.Block[1] = Dimensions.BlockY;
    Shape.Block[2] = Dimensions.BlockZ;
    Shape.Grid[0] = Dimensions.GridX;
    Shape.Grid[1] = Dimensions.GridY;
    Shape.Grid[2] = Dimensions.GridZ;
  }

  std::uint64_t Threads = 1;
  bool HasBlocks = true;
  for (int Axis = 0; Axis < 3; ++Axis) {
    if (Shape.Block[Axis] > Limits.MaxBlock[Axis])
      return pastLimit("block", Axis, Shape.Block[Axis], Limits.MaxBlock[Axis]);
    if (Shape.Grid[Axis] > Limits.MaxGrid[Axis])
      return pastLimit("grid", Axis, Shape.Grid[Axis], Limits.MaxGrid[Axis]);
    Threads *= Shape.Block[Axis];
    HasBlocks = HasBlocks && Shape.Grid[Axis] > 0;
  }
  if (Threads > static_cast<std::uint64_t>(Limits.MaxBlockSize))
    return invalid("a block of ", describeSides(Shape.Block), " has ", Threads,
                   " threads, past the limit of ", Limits.MaxBlockSize);
  if (Kernel.Info.StaticSharedBytes + Shape.SharedBytes >
      Limits.MaxSharedMemory)
    return invalid(Shape.SharedBytes, " bytes of dynamic and ",
                   Kernel.Info.StaticSharedBytes,
                   " of static shared memory are past the limit of ",
                   Limits.MaxSharedMemory);
  if (Threads == 0 || !HasBlocks)
    return false;
  if (Kernel.RequiredBlock[0] != 0 &&
      !std::equal(Shape.Block, Shape.Block + 3, Kernel.RequiredBlock))
    return invalid("it requires a block of ",
                   describeSides(Kernel.RequiredBlock), ", not ",
                   describeSides(Shape.Block));
  return true;
}

} // namespace acxxel::core
