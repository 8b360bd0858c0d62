// Threads that share streams: one takes another's errors, or waits for it.

#include "hardening/fixture.h"
#include "support/files.h"
#include "support/threads.h"

#include <acxxel/algorithms.h>

#include <thread>

namespace acxxel::test {
namespace {

class SharedStream : public FaultyTest {
protected:
  static constexpr int Count = 300007; ///< Enough for several blocks.

  void SetUp() override {
    FaultyTest::SetUp();
    if (!P)
      return;
    S = newStream();
    X = allocate<unsigned>(Count);
  }

  void TearDown() override {
    X = {};
    S = Stream();
    FaultyTest::TearDown();
  }

  /// Sets X to \p Value, and runs \p Call with its Nth operation failing.
  /// Before each operation another thread takes the error of S. Whether one
  /// failed.
  template <typename Body> bool failAndSteal(long Nth, int Value, Body Call) {
    static Stream *Robbed;
    Robbed = &S;
    EXPECT_OK(S.asyncFillD(X, static_cast<unsigned>(Value)));
    BeforeOperations = [] {
      std::thread([] { static_cast<void>(Robbed->takeStatus()); }).join();
    };
    Operations.arm(Nth, false);
    Call();
    BeforeOperations = nullptr;
    return Operations.disarm();
  }

  DeviceMemory<unsigned> X;
};
ACXXEL_ON_EACH_PLATFORM(SharedStream);

TEST_P(SharedStream, AReduceGivesItsValueOrAnError) {
  if (isStandIn())
    GTEST_SKIP() << "the stand-in driver cannot run the algorithms' kernels";
  warmUp([&] { return reduce(S, X, 0U); });
  int Errors = 0;
  Expected<unsigned> Sum = 0U;
  // Until the pools are warm, their harmless operations take some of the
  // faults.
  for (int Sweep = 0; Sweep < 20 && Errors < 3; ++Sweep) {
    Errors = 0;
    for (int Nth = 1; failAndSteal(Nth, Nth, [&] { Sum = reduce(S, X, 0U); });
         ++Nth) {
      if (Sum.isError())
        ++Errors;
      else
        EXPECT_EQ(Sum.getValue(), Nth * Count) << "operation " << Nth;
    }
  }
  EXPECT_GE(Errors, 3); // Two launches, and a copy or a wait.
}

TEST_P(SharedStream, AScanRunsWhollyOrNotAtAll) {
  if (isStandIn())
    GTEST_SKIP() << "the stand-in driver cannot run the algorithms' kernels";
  warmUp([&] { return inclusiveScan(S, X, X).sync(); });
  int Errors = 0;
  for (int Nth = 1; failAndSteal(Nth, 1, [&] { inclusiveScan(S, X, X); });
       ++Nth) {
    const bool Refused = takeFirstError().isError();
    Errors += Refused ? 1 : 0;
    static_cast<void>(S.sync());
    EXPECT_TRUE(download(X) ==
                (Refused ? Words(Count, 1) : sequence(Count, 1U)))
        << "operation " << Nth;
  }
  EXPECT_GE(Errors, 2); // A fill and a launch.
}

TEST_P(SharedStream, ASearchLeavesTheDataAlone) {
  const KernelSource Source = KernelSource::fromText(affineSource(*P));
  const Folder Cache;
  const ScopedVariable Private("ACXXEL_CACHE_DIR", Cache.Path.c_str());
  const auto Part = X.asSpan().first(64);
  int Errors = 0;
  Status Result;
  // A space of its own for each, so that no winner is remembered.
  const auto Search = [&](int Nth) {
    Result = tune(S, Source, "affine",
                  SearchSpace(64 + Nth).blocks({Block(64)}), Part, 2, 1, 64)
                 .getError();
  };
  for (int Nth = 1; failAndSteal(Nth, Nth, [&] { Search(Nth); }); ++Nth) {
    if (Result.isError())
      ++Errors;
    EXPECT_EQ(download(Part), Words(64, static_cast<unsigned>(Nth)))
        << "operation " << Nth;
  }
  EXPECT_OK(Result);
  EXPECT_GT(Errors, 0);
}

ACXXEL_PLATFORM_SUITE(Deadlocks);

TEST_P(Deadlocks, OneOfTwoRecordingsThatUseEachOthersStreamFails) {
  Stream Streams[] = {newStream(), newStream()};
  auto Memory = allocate(2);
  std::atomic<int> Open = 0;
  onThreads(2, [&](int Own) {
    EXPECT_OK(Streams[Own].record([&](Stream &) {
      ++Open;
      EXPECT_TRUE(eventually([&] { return Open == 2; }));
      Streams[1 - Own].asyncFillD(Memory.asSpan().subspan(Own, 1), 1);
    }));
  });
  const Status First = Streams[0].sync();
  const Status Second = Streams[1].sync();
  EXPECT_NE(First.isError(), Second.isError());
  EXPECT_ERROR(First.isError() ? First : Second, InvalidState, "waiting");
}

} // namespace
} // namespace acxxel::test
