// The algorithms against the standard library's, on seeded random inputs.

#include "conformance/algorithm_test.h"

#include "AffineMaps.h"

#include <cmath>

namespace acxxel::test {
namespace {

/// What affine.cl does.
template <typename T> T compose(T First, T Then) {
  constexpr int Half = 4 * sizeof(T);
  const T Scale = Then >> Half;
  return (First >> Half) * Scale << Half |
         ((First * Scale + Then) & ((T{1} << Half) - 1));
}

/// Odd scales, so that no map forgets those before it.
template <typename T> std::vector<T> randomMaps(std::ptrdiff_t Count) {
  std::vector<T> Maps = randomValues<T>(Count);
  for (T &Map : Maps)
    Map |= T{1} << 4 * sizeof(T);
  return Maps;
}

class AlgorithmResults : public AlgorithmTest {
protected:
  /// Checks reduce and both scans, the exclusive one in place.
  template <typename T, typename Function>
  void checkFolds(const std::vector<T> &Values, const Operator &Combine,
                  Function OnHost) {
    SCOPED_TRACE(Values.size());
    const T Initial = 77;
    DeviceMemory<T> In = upload(Values);
    DeviceMemory<T> Out = allocate<T>(In.size());
    EXPECT_EQ(take(reduce(S, In, Initial, Combine)),
              std::accumulate(Values.begin(), Values.end(), Initial, OnHost));

    std::vector<T> Wanted(Values.size());
    std::partial_sum(Values.begin(), Values.end(), Wanted.begin(), OnHost);
    inclusiveScan(S, In, Out, Combine);
    EXPECT_TRUE(same(download(Out), Wanted));

    std::exclusive_scan(Values.begin(), Values.end(), Wanted.begin(), Initial,
                        OnHost);
    exclusiveScan(S, In, In, Initial, Combine);
    EXPECT_TRUE(same(download(In), Wanted));
  }

  template <typename T> void checkOrder() {
    inEachShape([&] {
      for (const std::ptrdiff_t Count : AlgorithmSizes)
        checkFolds(randomMaps<T>(Count), {"compose(a, b)", AffineMaps},
                   compose<T>);
    });
  }

  template <typename T> void checkType() {
    SCOPED_TRACE(testing::PrintToString(sizeof(T)) + "-byte elements");
    for (const std::ptrdiff_t Count : {1, 8193, 300007}) {
      if constexpr (std::is_integral_v<T> && std::is_signed_v<T>)
        checkFolds(randomValues<T>(Count), "max(a, b)",
                   [](T A, T B) { return std::max(A, B); });
      else
        checkFolds(randomValues<T>(Count), "a + b",
                   [](T A, T B) { return static_cast<T>(A + B); });
    }
  }
};
ACXXEL_ON_EACH_PLATFORM(AlgorithmResults);

TEST_P(AlgorithmResults, KeepOperandOrder) { checkOrder<std::uint32_t>(); }

TEST_P(AlgorithmResults, KeepOperandOrderIn64Bits) {
  checkOrder<std::uint64_t>();
}

TEST_P(AlgorithmResults, AreRightForBytes) {
  inEachShape([&] { checkType<std::uint8_t>(); });
}

TEST_P(AlgorithmResults, AreRightForOtherTypes) {
  checkType<std::int16_t>();
  if (info().HasDouble)
    checkType<double>();
  // The rest differ from these only in name, and a CPU compiles slowly.
  if (onCPU())
    return;
  checkType<std::int8_t>();
  checkType<std::uint16_t>();
  checkType<std::int32_t>();
  checkType<std::int64_t>();
  checkType<float>();
}

TEST_P(AlgorithmResults, AreRightOnAnySlice) {
  const Operator Compose("compose(a, b)", AffineMaps);
  constexpr std::ptrdiff_t Count = 70001;
  const auto Maps = randomMaps<std::uint32_t>(2 * Count + 9);
  inEachShape([&] {
    for (const auto &[From, To] : {std::pair<long, long>(1, Count + 3),
                                   {4, Count + 5},
                                   {Count + 2, 0},
                                   {3, 3}}) {
      auto Memory = upload(Maps);
      const auto In = Memory.asSpan().subspan(From, Count);
      const auto First = Maps.begin() + From;
      EXPECT_EQ(take(reduce(S, In, 5U, Compose)),
                std::accumulate(First, First + Count, 5U, compose<unsigned>));
      auto Wanted = Maps;
      std::partial_sum(First, First + Count, Wanted.begin() + To,
                       compose<unsigned>);
      inclusiveScan(S, In, Memory.asSpan().subspan(To, Count), Compose);
      EXPECT_TRUE(same(download(Memory), Wanted));
    }
  });
}

// With no patience, a block works out for itself each total that is not yet
// posted, as it must on a device that does not run the other blocks meanwhile.
TEST_P(AlgorithmResults, ScanNeedsNoOtherBlocksProgress) {
  const Operator Impatient(
      "compose(a, b)",
      {AffineMaps, ProgramOptions().define("ACXXEL_SCAN_PATIENCE", 0)});
  const auto Maps = randomMaps<std::uint64_t>(1000003);
  std::vector<std::uint64_t> Wanted(Maps.size());
  std::exclusive_scan(Maps.begin(), Maps.end(), Wanted.begin(),
                      std::uint64_t{9}, compose<std::uint64_t>);
  inEachShape([&] {
    for (int Round = 0; Round < 5; ++Round) {
      auto Memory = upload(Maps);
      exclusiveScan(S, Memory, Memory, 9, Impatient);
      ASSERT_TRUE(same(download(Memory), Wanted));
    }
  });
}

TEST_P(AlgorithmResults, FloatsAreTheSameEveryTime) {
  constexpr std::ptrdiff_t Count = 2000003;
  Floats Values;
  for (const std::uint32_t Bits : randomValues<std::uint32_t>(Count))
    Values.push_back(std::ldexp(static_cast<float>(Bits), -32));
  const double Exact = std::accumulate(Values.begin(), Values.end(), 0.0);
  const auto In = upload(Values);
  auto Room = allocate<float>(Count + 3);
  inEachShape([&] {
    const float Sum = take(reduce(S, In, 0));
    inclusiveScan(S, In, Room.asSpan().first(Count));
    const Floats Sums = download(Room.asSpan().first(Count));
    EXPECT_NEAR(Sum, Exact, Exact * 1e-5);
    EXPECT_NEAR(Sums.back(), Exact, Exact * 1e-5);
    // Nor does it matter where they lie.
    for (int Round = 0; Round < 8; ++Round) {
      const auto Moved = Room.asSpan().subspan(Round % 4, Count);
      EXPECT_EQ(take(reduce(S.asyncCopyDToD(In, Moved), Moved, 0)), Sum);
      inclusiveScan(S, Moved, Moved);
      EXPECT_TRUE(same(download(Moved), Sums));
    }
  });
}

TEST_P(AlgorithmResults, TransformMixesMemoryAndScalars) {
  inEachShape([&] {
    for (const std::ptrdiff_t Count : AlgorithmSizes) {
      for (const std::ptrdiff_t Skip : {0, 1}) {
        const auto X = randomValues<std::int8_t>(Count);
        Floats Y = randomValues<float>(Count + Skip);
        auto OnDevice = upload(Y);
        const auto Slice = OnDevice.asSpan().subspan(Skip);
        const auto Shift = static_cast<short>(-(Count % 100));
        transform(S, upload(X), Slice, "b * a + c + d", 0.5F, Slice, Shift);
        std::transform(X.begin(), X.end(), Y.begin() + Skip, Y.begin() + Skip,
                       [Shift](float A, float C) {
                         return 0.5F * A + C + static_cast<float>(Shift);
                       });
        EXPECT_TRUE(same(download(OnDevice), Y));
      }
    }
  });
}

TEST_P(AlgorithmResults, TransformReduceIsAnInnerProduct) {
  inEachShape([&] {
    for (const std::ptrdiff_t Count : AlgorithmSizes) {
      const auto X = randomValues<std::uint8_t>(Count);
      const auto Y = randomValues<std::uint16_t>(Count);
      EXPECT_EQ(
          take(transformReduce(S, upload(X), std::int64_t{-3}, "a + b", "a * b",
                               upload(Y))),
          std::inner_product(X.begin(), X.end(), Y.begin(), std::int64_t{-3}));
    }
  });
}

TEST_P(AlgorithmResults, WorkInTheWiderType) {
  const auto Bytes = upload(std::vector<std::uint8_t>(1000, 200));
  EXPECT_EQ(take(reduce(S, Bytes, 0)), 200000);
  auto Sums = allocate<int>(1000);
  EXPECT_EQ(take(inclusiveScan(S, Bytes, Sums).read(Sums.asSpan().last(1))),
            200000);
  EXPECT_EQ(take(reduce(S, upload(Floats{0.5F, 0.25F}), 0)), 0.75F);
}

using LargeAlgorithms = AlgorithmTest;
ACXXEL_ON_EACH_PLATFORM(LargeAlgorithms);

TEST_P(LargeAlgorithms, CountPast32Bits) {
  constexpr std::ptrdiff_t Count = (std::ptrdiff_t{1} << 32) + 100003;
  if (onCPU() && !std::getenv("ACXXEL_TEST_LARGE"))
    GTEST_SKIP() << "4 GiB is slow on a CPU; set ACXXEL_TEST_LARGE=1";
  if (info().MaxAllocation < Count || info().FreeMemory < 2 * Count)
    GTEST_SKIP() << "the device has no room for 4 GiB";
  auto Memory = allocate<std::uint8_t>(Count);
  const auto Tail = Memory.asSpan().last(200000);
  transform(S, Memory, Memory, "b", 1);
  transform(S, Memory, Memory, "a + b", 2);
  EXPECT_EQ(take(reduce(S, Memory, std::int64_t{0})), 3 * Count);

  // A change before 2^32 that the results after it must carry.
  inclusiveScan(S.asyncMemsetD(Memory.asSpan().first(1), 10), Memory, Memory);
  std::vector<std::uint8_t> Wanted;
  for (std::ptrdiff_t Index = Tail.offset(); Index < Count; ++Index)
    Wanted.push_back(static_cast<std::uint8_t>(10 + 3 * Index));
  EXPECT_TRUE(same(download(Tail), Wanted));
  Memory = {};
  EXPECT_OK(P->trimMemory());
}

} // namespace
} // namespace acxxel::test
