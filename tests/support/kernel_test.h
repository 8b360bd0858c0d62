// A fixture for tests that launch kernels.

#ifndef ACXXEL_TESTS_SUPPORT_KERNEL_TEST_H
#define ACXXEL_TESTS_SUPPORT_KERNEL_TEST_H

#include "support/platform_test.h"

namespace acxxel::test {

/// The kernels in kernel_test.cpp, from one program that each device builds
/// once.
class KernelTest : public PlatformTest {
protected:
  Kernel kernel(const std::string &Name, int Device = 0);

  /// One block size for all, since PoCL compiles a kernel again for each.
  static KernelLaunchDimensions threads(std::ptrdiff_t Count) {
    return {Grid((Count + 63) / 64), Block(64)};
  }

  /// The text of that program, which builds as OpenCL C and as CUDA C++.
  static const char *source();
};

} // namespace acxxel::test

/// Declares a suite that needs nothing more than KernelTest.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define ACXXEL_KERNEL_SUITE(Suite)                                             \
  using Suite = ::acxxel::test::KernelTest;                                    \
  ACXXEL_ON_EACH_PLATFORM(Suite)
// NOLINTEND(bugprone-macro-parentheses)

#endif
