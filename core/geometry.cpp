#include "core/geometry.h"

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

} // namespace

Status cover(const long long (&Items)[3], const backend::Function &Kernel,
             const DeviceInfo &Limits, backend::Launch &Shape) {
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

Status pastLimit(const char *What, int Axis, unsigned Side, unsigned Limit) {
  return invalid("the ", What, "'s size along ", AxisNames[Axis], " is ",
                 Side == detail::Extent::Invalid
                     ? concat("negative or at least ", Side)
                     : concat(Side),
                 ", past the limit of ", Limit,
                 What[0] == 'b' ? "; for a number of threads in all, use "
                                  "KernelLaunchDimensions::cover"
                                : "");
}

std::string describeSides(const unsigned (&Sides)[3]) {
  return concat(Sides[0], " x ", Sides[1], " x ", Sides[2]);
}

} // namespace acxxel::core
