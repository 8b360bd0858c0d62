// The algorithms' kernels, for Oclgrind to watch.

#include "support/platform_test.h"

#include <acxxel/algorithms.h>

namespace acxxel::test {
namespace {

/// Oclgrind is not thread-safe. A capture guard that is never dropped keeps the
/// library's own thread away from it.
struct OneThread final : testing::Environment {
  void SetUp() override {
    static const auto *const Guard =
        new CaptureGuard(take(take(getOpenCLPlatform())->guardCapture()));
    static_cast<void>(Guard);
  }
};
const auto *const Registered = testing::AddGlobalTestEnvironment(new OneThread);

ACXXEL_PLATFORM_SUITE(Skeletons);

TEST_P(Skeletons, TransformAndReduce) {
  for (const int Count : {1, 33, 1025, 20001}) {
    auto Values = upload(sequence(Count));
    transform(S, Values, Values, "a * b", 2);
    EXPECT_EQ(take(reduce(S, Values, 0)), Count * (Count - 1));
  }
}

TEST_P(Skeletons, Scan) {
  for (const int Count : {1, 33, 1025, 20001}) {
    auto Ones = upload(Ints(static_cast<std::size_t>(Count), 1));
    inclusiveScan(S, Ones, Ones, "a + b");
    EXPECT_EQ(download(Ones), sequence(Count, 1));
  }
}

} // namespace
} // namespace acxxel::test
