// The tuner.

#include "support/files.h"
#include "support/platform_test.h"

#include <acxxel/algorithms.h>

namespace acxxel::test {
namespace {

// WASTE costs time and changes nothing, and a negative one does not build.
constexpr const char *Increment = R"(
#include <acxxel/kernel.h>
#if WASTE < 0
#error negative waste
#endif
#ifndef EACH
#define EACH 1
#endif
ACXXEL_KERNEL void increment(ACXXEL_GLOBAL int *X, int Count) {
#ifdef SIDE
  if (SIDE != acxxelLocalSize(0))
    return;
#endif
  for (size_t I = acxxelGlobalId(0) * EACH, Done = 0; Done < EACH && I < Count;
       ++I, ++Done) {
    for (int Round = 0; Round < WASTE; ++Round)
      ((volatile ACXXEL_GLOBAL int *)X)[I] += 0;
    X[I] += 1;
  }
})";

class Tune : public PlatformTest {
protected:
  static constexpr int Count = 1001;

  Expected<TunedKernel> search(const SearchSpace &Space,
                               const std::string &Text = Increment) {
    if (X.empty())
      X = upload(sequence(Count + 1));
    return tune(S, KernelSource::fromText(Text), "increment", Space,
                X.asSpan().last(Count), Count);
  }

  /// Checks that the search left the data alone, and that the winner works.
  void checkWinner(const TunedKernel &Best) {
    EXPECT_EQ(download(X), sequence(Count + 1));
    S.launch(Best.Function, Best.Dimensions, X, Count + 1);
    EXPECT_EQ(download(X), sequence(Count + 1, 1));
  }

  Folder Cache;
  ScopedVariable Private{"ACXXEL_CACHE_DIR", Cache.Path.c_str()};
  DeviceMemory<int> X;
};
ACXXEL_ON_EACH_PLATFORM(Tune);

TEST_P(Tune, FindsTheFastestAndSkipsWhatFails) {
  const TunedKernel Best =
      take(search(SearchSpace(Count)
                      .define("WASTE", {-1, 50000, 0})
                      .blocks({Block(1 << 20), Block(64)})));
  EXPECT_EQ(Best.Description, "WASTE=0 block=64x1x1");
  EXPECT_EQ(Best.Timed, 2);
  EXPECT_EQ(Best.Skipped, 4);
  EXPECT_GT(Best.Seconds, 0);
  EXPECT_OK(takeFirstError());
  checkWinner(Best);
}

TEST_P(Tune, RemembersTheWinnerUntilSomethingChanges) {
  const auto Space =
      SearchSpace(Count).define("WASTE", {"0"}).blocks({Block(32), Block(64)});
  const TunedKernel Found = take(search(Space));
  const TunedKernel Again = take(search(Space));
  EXPECT_EQ(Found.Timed, 2);
  EXPECT_EQ(Again.Timed, 0);
  EXPECT_EQ(Again.Description, Found.Description);
  EXPECT_NEAR(Again.Seconds, Found.Seconds, 1e-8);
  EXPECT_EQ(take(search(SearchSpace(Space).blocks({Block(64)}))).Timed, 3);
  EXPECT_EQ(take(search(Space, Increment + std::string("\n"))).Timed, 2);
  checkWinner(Again);
}

TEST_P(Tune, FitsTheGridAndTheDefinesToTheBlock) {
  const TunedKernel Best = take(search(SearchSpace(Count)
                                           .define("WASTE", {0})
                                           .itemsPerThread("EACH", {4})
                                           .blocks({Block(16), Block(32)})
                                           .defineBlock("SIDE")));
  EXPECT_EQ(Best.Dimensions.GridX * Best.Dimensions.BlockX, 256U);
  checkWinner(Best);
}

TEST_P(Tune, ASecondListForAMacroExtendsTheFirst) {
  SearchSpace Space =
      SearchSpace(Count).define("WASTE", {0}).blocks({Block(32)});
  for (const int Each : {2, 4, 8})
    Space.itemsPerThread("EACH", {Each});
  const TunedKernel Best = take(search(Space));
  EXPECT_EQ(Best.Timed, 3);
  checkWinner(Best);
  EXPECT_INVALID(search(SearchSpace(Space).define("EACH", {1})), "EACH");
  EXPECT_INVALID(search(Space.defineBlock("WASTE")), "WASTE");
}

TEST_P(Tune, SharedMemoryIsAnArgumentsSize) {
  const auto Timed = [&](int Elements) {
    return take(tune(S,
                     KernelSource::fromText(
                         "#include <acxxel/kernel.h>\n"
                         "ACXXEL_KERNEL void idle(ACXXEL_SHARED_ARRAY(int) "
                         "Unused) {}"),
                     "idle", SearchSpace(32).blocks({Block(32)}),
                     SharedMemory<int>(Elements)))
        .Timed;
  };
  EXPECT_EQ(Timed(8), 1);
  EXPECT_EQ(Timed(8), 0);
  EXPECT_EQ(Timed(4096), 1);
}

TEST_P(Tune, ReportsProgress) {
  WarningLog Log;
  EXPECT_OK(search(SearchSpace(Count)
                       .define("WASTE", {0})
                       .blocks({Block(32), Block(64)})
                       .reportEvery(0)));
  const std::vector<std::string> Reports = Log.take();
  ASSERT_EQ(Reports.size(), 1U);
  EXPECT_TRUE(mentions(Reports[0], {"increment", "1 of 2", "block=32x1x1"}));
}

TEST_P(Tune, SaysWhyNothingRan) {
  EXPECT_ERROR(search(SearchSpace(Count).define("WASTE", {-1})), BuildFailed,
               "tune", "none of the 5", "WASTE=-1", "negative waste");
  EXPECT_INVALID(tune(S, KernelSource::fromText(Increment), "increment",
                      SearchSpace(Count).define("WASTE", {0}), X, 1.5),
                 "argument 2");
  EXPECT_ERROR(
      tune(S, KernelSource::fromFile("absent.cl"), "f", SearchSpace(1)),
      NotFound, "absent.cl");
  S.reportError(Status("an earlier error"));
  EXPECT_ERROR(search(SearchSpace(Count).define("WASTE", {0})), Unknown,
               "an earlier error");
  EXPECT_EQ(download(X), sequence(Count + 1));
}

TEST_P(Tune, RefusesABadSpace) {
  EXPECT_INVALID(search(SearchSpace(0)), "0 items");
  EXPECT_INVALID(search(SearchSpace(1).blocks({Block(0)})), "block=0x1x1");
  EXPECT_INVALID(search(SearchSpace(1).itemsPerThread("EACH", {})), "EACH");
  EXPECT_INVALID(search(SearchSpace(1).itemsPerThread("EACH", {0})), "EACH", 0);
  EXPECT_INVALID(search(SearchSpace(1).itemsPerThread("EACH", {1}, 3)), "axis");
  SearchSpace Vast(1);
  for (int Index = 0; Index < 70; ++Index)
    Vast.define("D" + std::to_string(Index), {0, 1});
  EXPECT_INVALID(search(Vast), 100000);
}

} // namespace
} // namespace acxxel::test
