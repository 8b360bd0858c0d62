// The fixture that runs a test once on each platform.

#ifndef ACXXEL_TESTS_SUPPORT_PLATFORM_TEST_H
#define ACXXEL_TESTS_SUPPORT_PLATFORM_TEST_H

#include "support/checks.h"

#include <numeric>
#include <string>
#include <vector>

namespace acxxel::test {

/// The platforms under test, by the names that getPlatform takes. To test
/// another backend, change the list from a static initialiser.
std::vector<std::string> &platformNames();

/// Skips the test, from SetUp, if ACXXEL_POOL=off.
void requirePool();

/// First, First + 1, and so on.
template <typename T = int>
std::vector<T> sequence(std::ptrdiff_t Count, T First = T()) {
  std::vector<T> Values(static_cast<std::size_t>(Count));
  std::iota(Values.begin(), Values.end(), First);
  return Values;
}

/// Gives a test a platform and a stream on its device 0, and fails the test if
/// the stream is left with an error.
class DeviceTest : public testing::Test {
protected:
  /// Skips the test if the platform is absent, unless it ought to be there.
  void usePlatform(const std::string &Name);
  void TearDown() override;

  bool isCUDA() const { return P->getName() == "CUDA"; }
  bool isOpenCL() const { return P->getName() == "OpenCL"; }
  int deviceCount() const { return take(P->getDeviceCount()); }
  DeviceInfo info(int Device = 0) const {
    return take(P->getDeviceInfo(Device));
  }
  MemoryStats stats() const { return take(P->getMemoryStats()); }
  Stream newStream(int Device = 0) { return take(P->createStream(Device)); }
  Event newEvent(int Device = 0) { return take(P->createEvent(Device)); }

  template <typename T = int>
  DeviceMemory<T> allocate(std::ptrdiff_t Count, int Device = 0) {
    return take(P->mallocD<T>(Count, Device));
  }

  /// Pinned memory that holds \p Values.
  template <typename T>
  OwnedAsyncHostMemory<T> pinned(const std::vector<T> &Values) {
    auto Memory = take(P->newAsyncHostMem<T>(Span<const T>(Values).size()));
    std::copy(Values.begin(), Values.end(), Memory.begin());
    return Memory;
  }

  /// Device memory that holds \p Values.
  template <typename T> DeviceMemory<T> upload(const std::vector<T> &Values) {
    DeviceMemory<T> Memory = allocate<T>(Span<const T>(Values).size());
    EXPECT_OK(S.syncCopyHToD(Values, Memory));
    return Memory;
  }

  /// What device memory holds after the work on S, which must have succeeded.
  template <typename Memory>
  std::vector<typename Memory::value_type> download(const Memory &Source) {
    std::vector<typename Memory::value_type> Values(
        static_cast<std::size_t>(Source.size()));
    EXPECT_OK(S.syncCopyDToH(Source, Values));
    return Values;
  }

  Platform *P = nullptr;
  Stream S;
};

/// A DeviceTest for each of platformNames().
class PlatformTest : public DeviceTest,
                     public testing::WithParamInterface<std::string> {
protected:
  void SetUp() override { usePlatform(GetParam()); }
};

/// The elements of a host range, for comparing and printing.
template <typename Range>
std::vector<typename Range::value_type> toVector(const Range &Elements) {
  return {Elements.begin(), Elements.end()};
}

using Ints = std::vector<int>;
using Floats = std::vector<float>;

} // namespace acxxel::test

/// Runs a fixture's TEST_Ps as Suite.Test/CUDA, Suite.Test/OpenCL and so on.
#define ACXXEL_ON_EACH_PLATFORM(Suite)                                         \
  INSTANTIATE_TEST_SUITE_P(                                                    \
      , Suite, testing::ValuesIn(::acxxel::test::platformNames()),             \
      [](const testing::TestParamInfo<std::string> &Named) {                   \
        return Named.param;                                                    \
      })

/// Declares a suite that needs nothing more than PlatformTest.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define ACXXEL_PLATFORM_SUITE(Suite)                                           \
  using Suite = ::acxxel::test::PlatformTest;                                  \
  ACXXEL_ON_EACH_PLATFORM(Suite)
// NOLINTEND(bugprone-macro-parentheses)

#endif
