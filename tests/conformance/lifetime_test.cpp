// Any destruction order is safe: in flight, inside a callback and at exit.

#include "support/platform_test.h"
#include "support/process.h"
#include "support/threads.h"

#include <algorithm>
#include <atomic>

namespace acxxel::test {
namespace {

ACXXEL_PLATFORM_SUITE(HeldLifetime);

TEST_P(HeldLifetime, DestructionInAnyOrderNeitherBlocksNorDisturbsTheWork) {
  Ints Order = sequence(4);
  do {
    SCOPED_TRACE(testing::PrintToString(Order));
    Stream Doomed = newStream();
    Event Point = newEvent();
    auto In = pinned(sequence(1000, Order[0]));
    auto Device = allocate(1000);
    const auto Out = pinned(Ints(1000));
    const Event Done = newEvent();
    const Ints Wanted = toVector(In);
    const std::function<void()> Destroy[] = {
        [&] { Doomed = Stream(); }, [&] { Point = Event(); }, [&] { In = {}; },
        [&] { Device = {}; }};
    Gate Held(Doomed);
    Doomed.asyncCopyHToD(In, Device).enqueueEvent(Point);
    Doomed.asyncCopyDToH(Device, Out).enqueueEvent(Done);
    for (const int Next : Order)
      Destroy[Next]();
    Held.open();
    ASSERT_OK(Done.sync());
    ASSERT_EQ(toVector(Out), Wanted);
  } while (std::next_permutation(Order.begin(), Order.end()));
}

TEST_P(HeldLifetime, APendingCallbackSurvivesAMoveAndADestruction) {
  std::atomic<int> Index = -2;
  auto First = std::make_unique<Stream>(newStream());
  Gate Held(*First);
  First->addCallback(
      [&](Stream &Owner, const Status &) { Index = Owner.getDeviceIndex(); });
  {
    const Stream Second = std::move(*First);
    First.reset();
  }
  Held.open();
  EXPECT_TRUE(eventually([&] { return Index != -2; }));
  EXPECT_EQ(Index, 0);
}

TEST_P(HeldLifetime, AnErrorAfterTheStreamsDestructionStillWarns) {
  WarningLog Log;
  Stream Doomed = newStream();
  Gate Held(Doomed);
  Doomed.addCallback(
      [](Stream &, const Status &) { throw std::runtime_error("too late"); });
  Doomed = Stream();
  Held.open();
  std::vector<std::string> Warnings;
  ASSERT_TRUE(eventually([&] {
    Warnings = Log.take();
    return !Warnings.empty();
  }));
  EXPECT_TRUE(mentions(Warnings[0], {"too late"}));
}

ACXXEL_PLATFORM_SUITE(Lifetime);

TEST_P(Lifetime, ACallbackMayDestroyAnything) {
  Ints Host = sequence(100);
  auto Registered = take(P->registerHostMem(Host));
  auto Owned = pinned(Ints(100));
  auto Device = allocate(100);
  auto Ordered = take(S.mallocD<int>(100));
  auto Result = allocate(100);
  Stream Other = newStream();
  Event Point = newEvent();
  Graph Recorded =
      take(S.record([&](Stream &Target) { Target.asyncFillD(Ordered, 1); }));
  S.replay(Recorded).asyncCopyHToD(Registered, Device).enqueueEvent(Point);
  S.asyncCopyDToH(Device, Owned).asyncCopyDToD(Device, Result);
  S.addCallback([&](Stream &, const Status &) {
    Registered = {};
    Owned = {};
    Device = {};
    Ordered = {};
    Other = Stream();
    Point = Event();
    Recorded = Graph();
  });
  EXPECT_OK(S);
  EXPECT_EQ(download(Result), sequence(100));
}

TEST_P(HeldLifetime, ACallbackMayDestroyItsOwnStream) {
  Stream Doomed = newStream();
  auto Memory = upload(Ints{0});
  const auto Host = pinned(Ints{5});
  const Event Done = newEvent();
  Gate Held(Doomed);
  Doomed.addCallback([&](Stream &, const Status &) { Doomed = Stream(); });
  Doomed.asyncCopyHToD(Host, Memory).enqueueEvent(Done);
  Held.open();
  EXPECT_OK(Done.sync());
  EXPECT_EQ(download(Memory), Ints{5});
}

TEST_P(Lifetime, ACallbackMayOwnWhatItsWorkUses) {
  Ints Host(100);
  auto Registered = take(P->registerHostMem(Host));
  auto Device = upload(sequence(100));
  S.asyncCopyDToH(Device, Registered);
  S.addCallback([Pin = std::move(Registered), Memory = std::move(Device),
                 Other = newStream()](Stream &, const Status &) {});
  EXPECT_OK(S);
  EXPECT_EQ(Host, sequence(100));
}

TEST_P(Lifetime, ObjectsOutliveTheThreadThatMadeThem) {
  Stream Made;
  DeviceMemory<int> Memory;
  onThreads(1, [&](int) {
    Made = newStream();
    Memory = take(Made.mallocD<int>(10));
    Made.asyncFillD(Memory, 4);
  });
  EXPECT_OK(Made);
  Made = Stream();
  EXPECT_EQ(download(Memory), Ints(10, 4));
}

class ExitDeathTest : public PlatformTest {
protected:
  struct Objects {
    Stream Busy;
    Event Point;
    DeviceMemory<int> Device;
    OwnedAsyncHostMemory<int> Host;
  };

  /// Built before the library starts, so destroyed after anything of its own.
  static Objects Global;

  [[noreturn]] void exitWhileBusy(Objects &Made) {
    Made = {newStream(), newEvent(), allocate(1 << 20), pinned(Ints(1 << 20))};
    for (int Round = 0; Round < 50; ++Round)
      Made.Busy.asyncCopyHToD(Made.Host, Made.Device)
          .addCallback([](Stream &, const Status &) {})
          .asyncCopyDToH(Made.Device, Made.Host)
          .enqueueEvent(Made.Point);
    exitWithTheResult();
  }
};
ExitDeathTest::Objects ExitDeathTest::Global;
ACXXEL_ON_EACH_PLATFORM(ExitDeathTest);

TEST_P(ExitDeathTest, GlobalsWithWorkInFlightAreQuiet) {
  EXPECT_EXIT(exitWhileBusy(Global), testing::ExitedWithCode(0), "^$");
}

TEST_P(ExitDeathTest, ObjectsThatAreNeverDestroyedAreQuiet) {
  Objects Local;
  EXPECT_EXIT(exitWhileBusy(Local), testing::ExitedWithCode(0), "^$");
}

} // namespace
} // namespace acxxel::test
