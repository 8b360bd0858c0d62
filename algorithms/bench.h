// Runs and times the tuner's candidates.

#ifndef ACXXEL_ALGORITHMS_BENCH_H
#define ACXXEL_ALGORITHMS_BENCH_H

#include "algorithms/entry.h"

#include <acxxel/algorithms.h>

#include <vector>

namespace acxxel::algorithms {

/// It has a stream of its own, so that no other thread sees a candidate's
/// error, takes it, or adds an error or work to it.
class Bench {
public:
  explicit Bench(const detail::TuneArguments &Given) : Arguments(Given) {}

  /// Waits for \p Target, and copies the memory that the kernel may write.
  Status open(Stream &Target);

  /// Puts that memory back as it was, and waits.
  Status restore() noexcept;

  /// Runs a candidate once, and waits.
  Status tryOut(const TunedKernel &Trial) noexcept;

  /// The seconds of a candidate that has run once. Each run restores first.
  Expected<float> time(const TunedKernel &Trial) noexcept;

private:
  Stream &enqueueRestore() noexcept;

  const detail::TuneArguments &Arguments;
  Stream Own;
  Event Start;
  Event End;
  std::vector<std::pair<Bytes, DeviceMemory<std::uint8_t>>> Copies;
};

} // namespace acxxel::algorithms

#endif
