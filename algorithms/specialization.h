// Joins a skeleton with a job's types and expressions, once for each device.

#ifndef ACXXEL_ALGORITHMS_SPECIALIZATION_H
#define ACXXEL_ALGORITHMS_SPECIALIZATION_H

#include <acxxel/algorithms.h>

namespace acxxel::algorithms {

/// How a block of threads takes its tile of the items.
struct TileShape {
  int Threads; ///< 1 selects the CPU's form of the skeletons.
  int Rows;    ///< Packs for each thread.
  int Lanes;   ///< Items in a pack.
  int Cores;   ///< The device's compute units.

  std::ptrdiff_t size() const { return std::ptrdiff_t{Threads} * Rows * Lanes; }
};

struct Specialization {
  Kernel Function;
  TileShape Tile{};
};

/// Builds on first use. The result lasts as long as the process.
Expected<const Specialization *>
specialize(const Stream &Target, const detail::Job &Work,
           Span<const detail::Operand> Operands);

} // namespace acxxel::algorithms

#endif
