// Each workload, with each of its operations and host allocations failing.

#include "hardening/workloads.h"

namespace acxxel::test {
namespace {

using Workload = Status (*)(Workbench &);

class Faults : public FaultyTest {
protected:
  void SetUp() override {
    FaultyTest::SetUp();
    if (P)
      On = std::make_unique<Workbench>(*P);
    Private.emplace("ACXXEL_CACHE_DIR", Cache.Path.c_str());
  }

  void TearDown() override {
    On.reset();
    setWarningHandler(Before);
    FaultyTest::TearDown();
  }

  /// Fails each event once, and then for good. A clean run follows each.
  void failEverything(Workload Work) {
    ASSERT_OK(Work(*On));
    for (const bool ForGood : {false, true})
      for (Countdown *Events : {&Operations, &HostAllocations})
        for (long Nth = 1; failOne(*Events, Nth, ForGood, Work); ++Nth)
          ASSERT_OK(Work(*On));
  }

  /// For a workload that takes milliseconds: fails each event in only one of
  /// the two ways. Each run finds the disk cache as it is now.
  void failSparingly(Workload Work) {
    const std::vector<std::filesystem::path> Kept = Cache.list();
    const auto Forget = [&] {
      for (const auto &Entry : Cache.list())
        if (std::find(Kept.begin(), Kept.end(), Entry) == Kept.end())
          std::filesystem::remove(Entry);
    };
    ASSERT_OK(Work(*On));
    for (Countdown *Events : {&Operations, &HostAllocations}) {
      long Nth = 0;
      do {
        Forget();
        ++Nth;
      } while (failOne(*Events, Nth, Nth % 2 == 0, Work));
    }
  }

  /// The same for one that compiles in each run.
  void failBuilds(Workload Work) {
    if (info().Kind != DeviceKind::CPU && !isStandIn())
      GTEST_SKIP() << "a GPU's driver takes too long over so many builds";
    if (isCUDA()) {
      // It stays in the cache, so that only its instances are built again.
      const Status Built =
          P->createProgramFromSource(AffineTemplate).getError();
      if (Built.getCode() == StatusCode::Unavailable)
        GTEST_SKIP() << Built.getMessage();
    }
    failSparingly(Work);
  }

  /// Whether there was an Nth event, and all is well.
  bool failOne(Countdown &Events, long Nth, bool ForGood, Workload Work) {
    const bool OfHost = &Events == &HostAllocations;
    InjectedCode = ForGood ? StatusCode::DriverError : StatusCode::OutOfMemory;
    Events.arm(Nth, ForGood);
    const Status Result = Work(*On);
    const bool Fired = Events.disarm();
    SCOPED_TRACE(testing::Message()
                 << (OfHost ? "allocation " : "operation ") << Nth
                 << (ForGood ? " and all after it" : ""));
    if (!Fired) {
      EXPECT_OK(Result);
      EXPECT_GT(std::exchange(Errors, 0), 0);
    } else if (Result.isError()) { // Else the result has been checked.
      ++Errors;
      EXPECT_TRUE(OfHost ? Result.getCode() == StatusCode::OutOfMemory
                         : Result.getDriverCode() == InjectedDriverCode)
          << Result.getMessage();
    }
    if (const auto Built = std::exchange(On->Fresh, std::nullopt)) {
      EXPECT_OK(workloads::works(*On, *Built));
    }
    return Fired && !HasFailure();
  }

  std::unique_ptr<Workbench> On;

private:
  Folder Cache;
  std::optional<ScopedVariable> Private;
  int Errors = 0;
  /// Streams that are left early warn of their errors.
  WarningHandler Before = setWarningHandler([](const std::string &) {});
};
ACXXEL_ON_EACH_PLATFORM(Faults);

TEST_P(Faults, InCopies) { failEverything(workloads::copies); }
TEST_P(Faults, InRegistrations) { failEverything(workloads::registrations); }
TEST_P(Faults, InPools) { failEverything(workloads::pools); }
TEST_P(Faults, InEvents) { failEverything(workloads::events); }
TEST_P(Faults, InCallbacks) { failEverything(workloads::callbacks); }
TEST_P(Faults, InLaunches) { failEverything(workloads::launches); }
TEST_P(Faults, InPrograms) { failEverything(workloads::programs); }
TEST_P(Faults, InGraphs) { failEverything(workloads::graphs); }
TEST_P(Faults, InSpareGraphs) { failEverything(workloads::spareGraphs); }
TEST_P(Faults, InMailboxes) { failEverything(workloads::mailboxes); }
TEST_P(Faults, InPeerCopies) { failEverything(workloads::peers); }
TEST_P(Faults, InNativeHandles) { failEverything(workloads::handles); }
TEST_P(Faults, InQueries) { failEverything(workloads::queries); }
TEST_P(Faults, InKernelSources) { failSparingly(workloads::sources); }

TEST_P(Faults, InStaging) {
  On->Large.resize(1 << 20);
  // Enough to earn a staging ring.
  for (int Round = 0; Round < 32; ++Round)
    ASSERT_OK(workloads::staging(*On));
  failEverything(workloads::staging);
}

TEST_P(Faults, InAlgorithms) {
  if (isStandIn())
    GTEST_SKIP() << "the stand-in driver cannot run their kernels";
  // A specialization that failed is built again.
  warmUp([&] {
    for (long Nth = 1; failOne(Operations, Nth, true, workloads::algorithms);)
      ++Nth;
    return workloads::algorithms(*On);
  });
  failEverything(workloads::algorithms);
}

TEST_P(Faults, InTuning) {
  // Its kernel takes no such arguments, so only the program is cached.
  Stream Queue = newStream();
  EXPECT_INVALID(
      tune(Queue, KernelSource::fromFile(On->Path), "affine", SearchSpace(1)),
      "arguments");
  failSparingly(workloads::tuning);
}

TEST_P(Faults, InCubins) {
  if (!isCUDA())
    GTEST_SKIP() << "only CUDA has them";
  const Expected<Program> Built = P->createProgramFromSource(AffineFunction);
  if (Built.getError().getCode() == StatusCode::Unavailable)
    GTEST_SKIP() << Built.getError().getMessage();
  On->Binary = take(take(Built).getNativeBinary());
  failEverything(workloads::programs);
}

TEST_P(Faults, InBuilds) { failBuilds(workloads::builds); }
TEST_P(Faults, InRefusedBuilds) { failBuilds(workloads::refusedBuilds); }
TEST_P(Faults, InTemplates) {
  if (!isCUDA())
    GTEST_SKIP() << "OpenCL C has no templates";
  failBuilds(workloads::templates);
}

} // namespace
} // namespace acxxel::test
