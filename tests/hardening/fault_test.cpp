// Each workload, with each of its operations and host allocations failing.

#include "hardening/workloads.h"
#include "support/files.h"

namespace acxxel::test {
namespace {

using Workload = Status (*)(Workbench &);

class Faults : public FaultyTest {
protected:
  /// \p LargeWords is the size of Workbench::Large.
  void failEverything(Workload Work, std::size_t LargeWords = 0) {
    // Streams that are left early warn of their errors.
    const WarningHandler Before = setWarningHandler([](const std::string &) {});
    const Folder Files;
    Files.write("affine.h", affineSource(*P));
    const bool IsCUDA = GetParam() == "CUDA";
    Workbench On = {*P,
                    {},
                    Files.write("main", IsCUDA ? affineSource(*P)
                                               : "#include \"affine.h\""),
                    {},
                    Words(LargeWords)};
    const Program Built = take(P->createProgramFromFile(On.Path));
    On.Binary = take(Built.getBinary());
    On.Affine = take(Built.createKernel("affine"));
    // Enough to earn a staging ring.
    for (int Round = 0; Round < (LargeWords > 0 ? 32 : 1); ++Round)
      ASSERT_OK(Work(On));

    for (const bool ForGood : {false, true}) {
      InjectedCode =
          ForGood ? StatusCode::DriverError : StatusCode::OutOfMemory;
      failEach(Operations, ForGood, Work, On);
      failEach(HostAllocations, ForGood, Work, On);
    }
    setWarningHandler(Before);
  }

private:
  static void failEach(Countdown &Events, bool ForGood, Workload Work,
                       Workbench &On) {
    const bool OfHost = &Events == &HostAllocations;
    int Errors = 0;
    for (long Nth = 1; !HasFailure(); ++Nth) {
      Events.arm(Nth, ForGood);
      const Status Result = Work(On);
      const bool Fired = Events.disarm();
      SCOPED_TRACE(testing::Message()
                   << (OfHost ? "allocation " : "operation ") << Nth
                   << (ForGood ? " and all after it" : ""));
      if (!Fired) {
        ASSERT_OK(Result);
        break;
      }
      // A fault may be survived, but then the result has been checked.
      if (Result.isError()) {
        ++Errors;
        ASSERT_TRUE(OfHost ? Result.getCode() == StatusCode::OutOfMemory
                           : Result.getDriverCode() == InjectedDriverCode)
            << Result.getMessage();
      }
      ASSERT_OK(Work(On));
    }
    EXPECT_GT(Errors, 0);
  }
};
ACXXEL_ON_EACH_PLATFORM(Faults);

TEST_P(Faults, InOpeningADevice) {
  for (Countdown *Events : {&Operations, &HostAllocations}) {
    Platform &Fresh = newFaultyTwinOf(*take(getPlatform(GetParam())));
    long Nth = 0;
    for (bool Opened = false; !Opened && Nth < 1000;) {
      Events->arm(++Nth, true);
      Opened = !Fresh.getDeviceInfo().isError();
      ASSERT_TRUE(Events->disarm() || Opened) << Nth;
    }
    EXPECT_GT(Nth, 1);
    Workbench On = {Fresh, {}, {}, {}, {}};
    EXPECT_OK(workloads::copies(On));
    EXPECT_OK(Fresh.trimMemory());
  }
}

TEST_P(Faults, InCopies) { failEverything(workloads::copies); }
TEST_P(Faults, InRegistrations) { failEverything(workloads::registrations); }
TEST_P(Faults, InStaging) { failEverything(workloads::staging, 1 << 20); }
TEST_P(Faults, InPools) { failEverything(workloads::pools); }
TEST_P(Faults, InEvents) { failEverything(workloads::events); }
TEST_P(Faults, InCallbacks) { failEverything(workloads::callbacks); }
TEST_P(Faults, InLaunches) { failEverything(workloads::launches); }
TEST_P(Faults, InPrograms) { failEverything(workloads::programs); }
TEST_P(Faults, InGraphs) { failEverything(workloads::graphs); }
TEST_P(Faults, InPeerCopies) { failEverything(workloads::peers); }
TEST_P(Faults, InNativeHandles) { failEverything(workloads::handles); }

TEST_P(Faults, InAlgorithms) {
  if (isStandIn())
    GTEST_SKIP() << "the stand-in driver cannot run their kernels";
  Workbench On = {*P, {}, {}, {}, {}};
  warmUp([&] { return workloads::algorithms(On); });
  failEverything(workloads::algorithms);
}

} // namespace
} // namespace acxxel::test
