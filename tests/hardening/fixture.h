// What the hardening tests share.

#ifndef ACXXEL_TESTS_HARDENING_FIXTURE_H
#define ACXXEL_TESTS_HARDENING_FIXTURE_H

#include "hardening/faulty_backend.h"
#include "support/platform_test.h"

namespace acxxel::test {

/// The source of `affine(unsigned *X, unsigned Scale, unsigned Shift, int N)`,
/// which sets each X to X * Scale + Shift. For CUDA it is PTX, which needs no
/// NVRTC; the stand-in driver knows the kernel by its name.
const char *affineSource(const Platform &Target);

Kernel buildAffine(Platform &Target, int Device = 0);

/// One block size for all, since PoCL compiles a kernel again for each.
inline KernelLaunchDimensions threadsFor(std::ptrdiff_t Count) {
  return {Grid((Count + 63) / 64), Block(64)};
}

using Words = std::vector<unsigned>;

/// P is the faulty twin of the platform under test. There is no stream S, so
/// that nothing is alive between two tests.
class FaultyTest : public PlatformTest {
protected:
  void SetUp() override;
  void TearDown() override;

  bool isStandIn() const { return info().Name.rfind("Stand-in", 0) == 0; }

  /// Calls algorithms for the first time. Their kernels stay for the life of
  /// the process, and are no leak.
  template <typename Body> static void warmUp(Body Calls) {
    CountsHandles = false;
    EXPECT_OK(Calls());
    CountsHandles = true;
  }

  /// Whether the core gives back all that it had from the backend.
  testing::AssertionResult leavesNothing();
};

} // namespace acxxel::test

#endif
