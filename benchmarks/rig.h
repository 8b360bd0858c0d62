/// \file
/// One device, reached both through Acxxel and through its driver.

#ifndef ACXXEL_BENCHMARKS_RIG_H
#define ACXXEL_BENCHMARKS_RIG_H

#include "check.h"
#include "driver.h"
#include "harness.h"

namespace bench {

struct Rig {
  /// Device 0 of "cuda" or "opencl". Throws if there is none.
  explicit Rig(const std::string &Backend);

  /// The peer's own queue: two differ by more than a call's overhead.
  acxxel::Stream peerStream(bool Timed = false) {
    return take(Platform.wrapStream(Raw->nativeStream(Timed)));
  }

  bool isCUDA() const { return Name == "cuda"; }

  /// Registers the row `Name/Work/PeerName`.
  void add(const std::string &Work, const std::string &PeerName, Target Goal,
           std::function<void(Row &)> Measure) const {
    bench::add(Name + "/" + Work, PeerName, Goal, std::move(Measure));
  }

  auto syncOurs() {
    return [this] { check(Stream.sync()); };
  }
  auto syncPeer() const {
    return [this] { Raw->sync(); };
  }

  std::string Name;
  acxxel::Platform &Platform;
  acxxel::DeviceInfo Info;
  acxxel::Stream Stream;
  std::unique_ptr<Driver> Raw;
};

/// The kernel `advance` and a counter at zero, on each side of a rig.
struct TinyKernel {
  explicit TinyKernel(Rig &On);

  acxxel::Program Program;
  acxxel::Kernel Advance;
  acxxel::DeviceMemory<int> Counter;
  Driver::Resource RawProgram;
  Driver::Resource RawCounter;
};

} // namespace bench

#endif
