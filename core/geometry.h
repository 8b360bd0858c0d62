// Turns a launch's dimensions into a grid and block that the device takes.

#ifndef ACXXEL_CORE_GEOMETRY_H
#define ACXXEL_CORE_GEOMETRY_H

#include "core/message.h"

#include <acxxel/backend.h>

#include <algorithm>

namespace acxxel::core {

/// Chooses the grid and block of \p Shape for at least \p Items threads.
Status cover(const long long (&Items)[3], const backend::Function &Kernel,
             const DeviceInfo &Limits, backend::Launch &Shape);

[[gnu::cold]] Status pastLimit(const char *What, int Axis, unsigned Side,
                               unsigned Limit);
[[gnu::cold]] std::string describeSides(const unsigned (&Sides)[3]);

inline bool hasThreads(const backend::Launch &Shape) noexcept {
  return std::min({Shape.Block[0], Shape.Block[1], Shape.Block[2],
                   Shape.Grid[0], Shape.Grid[1], Shape.Grid[2]}) > 0;
}

/// Fills in the grid and block of \p Shape, and checks them and its shared
/// memory.
inline Status shapeLaunch(const KernelLaunchDimensions &Dimensions,
                          const backend::Function &Kernel,
                          const DeviceInfo &Limits, backend::Launch &Shape) {
  Shape.Block[0] = Dimensions.BlockX;
  Shape.Block[1] = Dimensions.BlockY;
  Shape.Block[2] = Dimensions.BlockZ;
  Shape.Grid[0] = Dimensions.GridX;
  Shape.Grid[1] = Dimensions.GridY;
  Shape.Grid[2] = Dimensions.GridZ;
  if (Dimensions.Covers)
    ACXXEL_TRY(cover(Dimensions.Items, Kernel, Limits, Shape));

  std::uint64_t Threads = 1;
#pragma GCC unroll 3
  for (int Axis = 0; Axis < 3; ++Axis) {
    if (Shape.Block[Axis] > Limits.MaxBlock[Axis])
      return pastLimit("block", Axis, Shape.Block[Axis], Limits.MaxBlock[Axis]);
    if (Shape.Grid[Axis] > Limits.MaxGrid[Axis])
      return pastLimit("grid", Axis, Shape.Grid[Axis], Limits.MaxGrid[Axis]);
    Threads *= Shape.Block[Axis];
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
  if (ACXXEL_RARELY(Kernel.RequiredBlock[0] != 0) && hasThreads(Shape) &&
      !std::equal(Shape.Block, Shape.Block + 3, Kernel.RequiredBlock))
    return invalid("it requires a block of ",
                   describeSides(Kernel.RequiredBlock), ", not ",
                   describeSides(Shape.Block));
  return {};
}

} // namespace acxxel::core

#endif
