// The pools of device memory and pinned memory.

#include "support/platform_test.h"
#include "support/process.h"
#include "support/threads.h"

#include <algorithm>
#include <iostream>
#include <mutex>

namespace acxxel::test {
namespace {

constexpr std::ptrdiff_t MiB = 1 << 20;

class Pool : public PlatformTest {
protected:
  void SetUp() override {
    PlatformTest::SetUp();
    requirePool();
    if (!IsSkipped() && !HasFailure()) {
      ASSERT_OK(P->trimMemory());
      Start = stats();
    }
  }

  std::size_t inUse() const {
    return stats().Device.InUse - Start.Device.InUse;
  }
  std::size_t driverAllocations() const {
    return stats().Device.DriverAllocations - Start.Device.DriverAllocations;
  }

  MemoryStats Start;
};
ACXXEL_ON_EACH_PLATFORM(Pool);

TEST_P(Pool, StatsFollowABlockFromUseToCacheToDriver) {
  EXPECT_EQ(Start.Device.Cached, 0U);
  EXPECT_EQ(Start.Pinned.Cached, 0U);
  EXPECT_EQ(Start.Device.CacheLimit, info().TotalMemory / 8);
  {
    const auto Device = allocate<char>(MiB);
    const auto Host = take(P->newAsyncHostMem<char>(2 * MiB));
    EXPECT_EQ(inUse(), MiB);
    EXPECT_EQ(driverAllocations(), 1U);
    EXPECT_EQ(stats().Pinned.InUse, Start.Pinned.InUse + (2 * MiB));
  }
  EXPECT_EQ(inUse(), 0U);
  EXPECT_EQ(stats().Device.Cached, MiB);
  EXPECT_EQ(stats().Pinned.Cached, 2 * MiB);
  EXPECT_OK(P->trimMemory());
  EXPECT_EQ(stats().Device.Cached, 0U);
  EXPECT_EQ(stats().Pinned.Cached, 0U);
}

TEST_P(Pool, TrimmingReachesAStreamsBlocksAndSparesLiveOnes) {
  const auto Live = upload(sequence(1000));
  S.asyncFillD(take(S.mallocD<int>(1000)), 1);
  EXPECT_GE(stats().Device.Cached, 4000U);
  EXPECT_OK(P->trimMemory());
  EXPECT_EQ(stats().Device.Cached, 0U);
  EXPECT_EQ(download(Live), sequence(1000));
}

TEST_P(Pool, RoundingWastesAtMostAnEighth) {
  for (std::ptrdiff_t Power = 4096; Power <= 16 * MiB; Power *= 4)
    for (const std::ptrdiff_t Bytes :
         {Power + 1, (Power * 3 / 2) + 1, (2 * Power) - 1}) {
      const auto Memory = allocate<char>(Bytes);
      EXPECT_EQ(Memory.size(), Bytes);
      EXPECT_GE(inUse(), Bytes);
      EXPECT_LE(inUse(), Bytes + (Bytes / 8));
    }
}

TEST_P(Pool, ALoopStopsAskingTheDriver) {
  for (const int Round : sequence(1000)) {
    auto Device = allocate(1000);
    const auto Host = take(P->newAsyncHostMem<int>(1000));
    ASSERT_OK(S.asyncFillD(Device, Round).asyncCopyDToH(Device, Host));
    ASSERT_EQ(Host[999], Round);
  }
  EXPECT_LE(driverAllocations(), 100U);
  EXPECT_LE(stats().Pinned.DriverAllocations - Start.Pinned.DriverAllocations,
            100U);
}

TEST_P(Pool, AReusedBlockIsNoLongerCached) {
  for (int Round = 0; Round < 100; ++Round) {
    const auto Memory = allocate<char>(4096);
    ASSERT_OK(S);
    ASSERT_EQ(inUse(), 4096U);
    ASSERT_EQ(stats().Device.Cached, (driverAllocations() - 1) * 4096);
  }
}

TEST_P(Pool, AStreamReusesItsBlockAtOnce) {
  for (const int Round : sequence(100))
    S.asyncFillD(take(S.mallocD<int>(1000)), Round);
  EXPECT_EQ(driverAllocations(), 1U);
}

TEST_P(Pool, TheBlocksOfDestroyedStreamsAreReused) {
  for (const int Round : sequence(200)) {
    Stream Brief = newStream();
    ASSERT_OK(Brief.asyncFillD(take(Brief.mallocD<int>(1000)), Round));
  }
  EXPECT_LE(driverAllocations(), 100U);
}

TEST_P(Pool, ABufferThatOpenCLCodeMayHoldIsNeverReused) {
  if (!isOpenCL())
    GTEST_SKIP() << "only OpenCL lacks a device-wide fence";
  for (int Round = 0; Round < 20; ++Round) {
    EXPECT_NE(allocate(1000).handle(), nullptr);
    ASSERT_OK(S);
  }
  EXPECT_EQ(driverAllocations(), 20U);
}

TEST_P(Pool, ThreadsNeverShareABlockAndMayFreeEachOthers) {
  std::mutex Mutex;
  DeviceMemory<int> Passed;
  onThreads(8, [&](int Index) {
    Stream Own = newStream();
    for (const int Round : sequence(60)) {
      auto Memory = Round % 2 ? allocate(256) : take(Own.mallocD<int>(256));
      const int Mark = (Index * 1000) + Round;
      Own.asyncFillD(Memory, Mark);
      ASSERT_EQ(take(Own.read(Memory.asSpan().last(1))), Mark);
      Own.asyncFillD(Memory, -1);
      const std::scoped_lock Lock(Mutex);
      Passed = std::move(Memory);
    }
    EXPECT_OK(Own);
  });
  Passed = {};
  EXPECT_EQ(inUse(), 0U);
}

/// In each test a freed block still has work pending on a held stream.
class HeldPoolFence : public Pool {
protected:
  static constexpr int Count = 1000;

  /// Copies, since a driver may load a kernel for a fill and wait to do so.
  void write(Stream &Writer, DeviceMemory<int> &Memory, int Value) {
    Writer.asyncCopyHToD(Values.asSpan().subspan(Value, Count), Memory);
  }
  void expectHolds(const DeviceMemory<int> &Memory, int Value) {
    EXPECT_TRUE(download(Memory) == sequence(Count, Value));
  }

  /// S frees a block that \p Old has yet to write, and allocates for \p New.
  void expectReuseIsOrdered(Stream &Old, Stream &New) {
    auto Memory = take(S.mallocD<int>(Count));
    Gate Held(Old);
    write(Old, Memory, 1);
    Memory = {};
    Memory = take(S.mallocD<int>(Count));
    write(New, Memory, 2);
    Held.openSoon();
    ASSERT_OK(Other);
    expectHolds(Memory, 2);
  }

  void SetUp() override {
    Pool::SetUp();
    if (P) {
      Values = pinned(sequence(2 * Count));
      Other = newStream();
    }
  }

  OwnedAsyncHostMemory<int> Values;
  Stream Other;
};
ACXXEL_ON_EACH_PLATFORM(HeldPoolFence);

TEST_P(HeldPoolFence, ThePlatformHandsOutOnlyIdleMemory) {
  std::vector<DeviceMemory<int>> Fresh;
  Fresh.push_back(allocate(Count));
  Fresh.push_back(take(S.mallocD<int>(Count)));
  Gate Held(S);
  for (DeviceMemory<int> &Old : Fresh)
    write(S, Old, 1);
  Fresh.clear();
  for (int Round = 0; Round < 40; ++Round) {
    Fresh.push_back(allocate(Count));
    write(Other, Fresh.back(), 2);
    ASSERT_OK(Other);
  }
  Held.open();
  for (const DeviceMemory<int> &Memory : Fresh)
    expectHolds(Memory, 2);
}

TEST_P(HeldPoolFence, AStreamsReuseWaitsForAnOldUseElsewhere) {
  expectReuseIsOrdered(Other, S);
}

TEST_P(HeldPoolFence, ANewUseElsewhereWaitsForTheStreamsOldUse) {
  expectReuseIsOrdered(S, Other);
}

TEST_P(HeldPoolFence, PinnedMemoryIsNotReusedUnderACopy) {
  auto Device = allocate(Count);
  auto Old = pinned(sequence(Count, 1));
  Gate Held(S);
  S.asyncCopyHToD(Old, Device);
  Old = {};
  Held.openSoon(); // Pinning may wait for the device.
  std::vector<OwnedAsyncHostMemory<int>> Fresh(20);
  for (auto &Host : Fresh)
    Host = pinned(Ints(Count));
  expectHolds(Device, 1);
}

TEST_P(HeldPoolFence, TrimmingWaits) {
  auto Memory = allocate(Count);
  Gate Held(S);
  write(S, Memory, 1);
  Memory = {};
  Held.openSoon();
  EXPECT_OK(P->trimMemory());
  EXPECT_TRUE(Held.isOpen());
  EXPECT_EQ(stats().Device.Cached, 0U);
}

using LargePool = Pool;
ACXXEL_ON_EACH_PLATFORM(LargePool);

TEST_P(LargePool, AnUnsynchronisedLoopStaysBounded) {
  const std::size_t Limit = Start.Device.CacheLimit;
  // Many sizes, touched only at the start: a CPU device commits few pages.
  for (const int Round : sequence(60)) {
    const auto Bytes = static_cast<std::ptrdiff_t>(Limit) / 200 * (Round + 1);
    auto Memory =
        Round % 2 ? allocate<char>(Bytes) : take(S.mallocD<char>(Bytes));
    S.asyncMemsetD(Memory.asSpan().first(64), 1);
    // Blocks still in flight may take it past the limit for a moment.
    ASSERT_LE(stats().Device.Cached, 2 * Limit) << Round;
  }
  EXPECT_TRUE(eventually([&] { return stats().Device.Cached <= Limit; }));
  EXPECT_OK(P->trimMemory());
}

TEST_P(LargePool, RunningOutEmptiesTheCacheAndThenGivesFigures) {
  if (!isCUDA())
    GTEST_SKIP()
        << "an OpenCL driver may overcommit, or fill the host's memory";
  const auto Free = static_cast<std::ptrdiff_t>(info().FreeMemory);
  const std::ptrdiff_t Spare = std::min(Free / 20, 1024 * MiB);
  S.asyncMemsetD(take(S.mallocD<char>(Free / 20)), 0);
  S.asyncMemsetD(allocate<char>(Free / 20), 0);
  // Fits only with the cache given back, and perhaps only without rounding.
  auto Most = P->mallocD<char>(Free - Spare);
  ASSERT_OK(Most);
  EXPECT_ERROR(P->mallocD<char>(Free / 2), OutOfMemory, Free / 2, "in use",
               "cached", "free");
  Most.getValue() = {};
  EXPECT_OK(S.mallocD<char>(Free / 2));
  EXPECT_OK(P->trimMemory());
}

ACXXEL_PLATFORM_SUITE(PoolOffDeathTest);

TEST_P(PoolOffDeathTest, EveryAllocationIsExactAndTheDrivers) {
  const ScopedVariable Off("ACXXEL_POOL", "off");
  const auto Report = [&] {
    for (int Round = 0; Round < 5; ++Round) {
      static_cast<void>(S.asyncMemsetD(take(S.mallocD<char>(5001)), 0).sync());
      static_cast<void>(allocate<char>(5001));
    }
    const auto Live = allocate<char>(5001);
    const PoolStats Device = stats().Device;
    std::cerr << Device.InUse << " in use, " << Device.DriverAllocations
              << " made";
    exitWithTheResult();
  };
  EXPECT_EXIT(Report(), testing::ExitedWithCode(0), "^5001 in use, 11 made");
}

} // namespace
} // namespace acxxel::test
