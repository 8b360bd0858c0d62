// What the tests of the algorithms share.

#ifndef ACXXEL_TESTS_CONFORMANCE_ALGORITHM_TEST_H
#define ACXXEL_TESTS_CONFORMANCE_ALGORITHM_TEST_H

#include "support/platform_test.h"
#include "support/process.h"

#include <acxxel/algorithms.h>

#include <algorithm>
#include <random>

namespace acxxel::test {

/// Around the edges of packs, rows and both forms' tiles, and many tiles.
inline constexpr std::ptrdiff_t AlgorithmSizes[] = {
    0, 1, 2, 5, 33, 1025, 4096, 8191, 8192, 8193, 65536, 65537, 300007};

/// Any bits for an integer; small whole numbers, whose sums are exact, if not.
template <typename T> std::vector<T> randomValues(std::ptrdiff_t Count) {
  std::mt19937_64 Random(static_cast<std::uint64_t>(Count));
  std::vector<T> Values(static_cast<std::size_t>(Count));
  for (T &Value : Values)
    Value = std::is_integral_v<T> ? static_cast<T>(Random())
                                  : static_cast<T>(Random() % 17) - 8;
  return Values;
}

/// Names the first difference, where EXPECT_EQ would print only the start.
template <typename T>
testing::AssertionResult same(const std::vector<T> &Found,
                              const std::vector<T> &Wanted) {
  if (Found.size() != Wanted.size())
    return testing::AssertionFailure() << "the sizes differ";
  const auto [Left, Right] =
      std::mismatch(Found.begin(), Found.end(), Wanted.begin());
  if (Left == Found.end())
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "element " << Left - Found.begin() << " of " << Found.size()
         << " is " << +*Left << ", not " << +*Right;
}

class AlgorithmTest : public PlatformTest {
protected:
  bool onCPU() const { return info().Kind == DeviceKind::CPU; }

  /// Runs the test's body, on a CPU also with the kernels that GPUs get.
  template <typename Body> void inEachShape(Body Run) {
    Run();
    if (onCPU()) {
      SCOPED_TRACE("in the GPU's shape");
      const ScopedVariable Shape("ACXXEL_ALGORITHM_SHAPE", "gpu");
      Run();
    }
  }
};

} // namespace acxxel::test

#endif
