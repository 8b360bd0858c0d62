// Copies and waits between two devices.

#include "support/platform_test.h"
#include "support/threads.h"

namespace acxxel::test {
namespace {

class Peer : public PlatformTest {
protected:
  void SetUp() override {
    PlatformTest::SetUp();
    if (IsSkipped())
      return;
    if (deviceCount() < 2)
      GTEST_SKIP() << "there is one device";
    Far = newStream(1);
  }

  Ints downloadFar(DeviceMemorySpan<const int> Source) {
    Ints Host(static_cast<std::size_t>(Source.size()));
    EXPECT_OK(Far.syncCopyDToH(Source, Host));
    return Host;
  }

  Stream Far;
};
ACXXEL_ON_EACH_PLATFORM(Peer);
using HeldPeer = Peer;
ACXXEL_ON_EACH_PLATFORM(HeldPeer);
using LargePeer = Peer;
ACXXEL_ON_EACH_PLATFORM(LargePeer);

TEST_P(Peer, PushesAndPullsSlices) {
  auto Here = upload(sequence(6));
  auto There = take(Far.upload(Ints(6, -1)));
  EXPECT_OK(S.syncCopyPeer(Here, There.asSpan().subspan(2), 3).takeStatus());
  EXPECT_EQ(downloadFar(There), (Ints{-1, -1, 0, 1, 2, -1}));
  S.asyncCopyPeer(There.asSpan().subspan(1, 2), Here.asSpan().last(2));
  EXPECT_EQ(download(Here), (Ints{0, 1, 2, 3, -1, 0}));
}

TEST_P(LargePeer, ACopyOfSeveralChunksArrivesWhole) {
  const Ints Values = sequence((9 << 20) + 3);
  const auto Here = upload(Values);
  auto There = allocate(Here.size(), 1);
  EXPECT_OK(S.asyncCopyPeer(Here, There));
  EXPECT_TRUE(downloadFar(There) == Values);
}

TEST_P(Peer, EveryPairOfDevicesCopies) {
  for (int From = 0; From < deviceCount(); ++From)
    for (int To = 0; To < deviceCount(); ++To) {
      const auto Source = take(newStream(From).upload(Ints{10 * From + To}));
      auto Cell = allocate(1, To);
      EXPECT_EQ(take(newStream(To).asyncCopyPeer(Source, Cell).read(Cell)),
                10 * From + To);
    }
}

TEST_P(Peer, MisuseIsRefused) {
  auto Here = allocate(4);
  auto There = allocate(4, 1);
  auto Beside = allocate(5, 1);
  EXPECT_INVALID(S.asyncCopyDToD(Here, There), "device 1");
  EXPECT_INVALID(S.asyncCopyPeer(There, Beside, 4), "neither");
  EXPECT_INVALID(S.asyncCopyPeer(Here, Beside), 4, 5);
  const auto Stale = Beside.asSpan();
  Beside = {};
  EXPECT_INVALID(S.asyncCopyPeer(Here, Stale, 4), "freed");
  EXPECT_TRUE(S.record([&](Stream &Into) {
                 Into.asyncCopyPeer(Here, There);
               }).isError());
}

TEST_P(HeldPeer, AStreamWaitsForAnotherDevicesEvent) {
  auto There = take(Far.upload(Ints{0}));
  auto Here = upload(Ints{-1});
  const Event Filled = newEvent(1);
  Gate Held(Far);
  Far.asyncFillD(There, 7).enqueueEvent(Filled);
  EXPECT_OK(S.waitOnEvent(Filled));
  S.asyncCopyPeer(There, Here);
  linger();
  EXPECT_FALSE(S.isDone());
  Held.open();
  EXPECT_EQ(download(Here), Ints{7});
}

TEST_P(HeldPeer, TheFarSideIsNotReusedUnderAPendingCopy) {
  const auto Here = upload(Ints(64, -1));
  auto There = allocate(64, 1);
  std::vector<DeviceMemory<int>> Fresh(16);
  Gate Held(S);
  S.asyncCopyPeer(Here, There);
  There = {};
  for (DeviceMemory<int> &Memory : Fresh) {
    Memory = allocate(64, 1);
    EXPECT_OK(Far.asyncFillD(Memory, 5));
  }
  Held.open();
  EXPECT_OK(S);
  for (const DeviceMemory<int> &Memory : Fresh)
    EXPECT_EQ(downloadFar(Memory), Ints(64, 5));
}

} // namespace
} // namespace acxxel::test
