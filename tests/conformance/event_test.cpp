#include "support/platform_test.h"
#include "support/threads.h"

#include <chrono>
#include <thread>

namespace acxxel::test {
namespace {

ACXXEL_PLATFORM_SUITE(Events);

TEST_P(Events, AreDoneUntilFirstEnqueued) {
  const Event Fresh = newEvent();
  EXPECT_TRUE(Fresh.isDone());
  EXPECT_OK(Fresh.sync());
  EXPECT_OK(S.waitOnEvent(Fresh));
}

TEST_P(Events, PollingAloneSeesTheWorkFinish) {
  const auto Device = upload(sequence(1000));
  const auto Host = pinned(Ints(1000));
  const Event Copied = newEvent();
  S.asyncCopyDToH(Device, Host).enqueueEvent(Copied);
  ASSERT_TRUE(eventually([&] { return Copied.isDone(); }));
  EXPECT_EQ(toVector(Host), sequence(1000));
}

TEST_P(Events, AnIntervalAgreesWithTheWallClock) {
  using Clock = std::chrono::steady_clock;
  const Event Start = newEvent();
  const Event End = newEvent();
  const auto Before = Clock::now();
  ASSERT_OK(S.enqueueEvent(Start));
  S.addCallback([](Stream &, const Status &) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  });
  S.enqueueEvent(End);
  const float Seconds = take(End.getSecondsSince(Start));
  const std::chrono::duration<float> Wall = Clock::now() - Before;
  EXPECT_GT(Seconds, 0.095F);
  EXPECT_LT(Seconds, Wall.count() * 1.05F);
  EXPECT_EQ(take(End.getSecondsSince(End)), 0.0F);
}

TEST_P(Events, AnIntervalNeedsTwoEnqueuedEventsInOrder) {
  const Event First = newEvent();
  const Event Second = newEvent();
  ASSERT_OK(S.enqueueEvent(First));
  EXPECT_INVALID(Second.getSecondsSince(First), "getSecondsSince", "enqueued");
  EXPECT_INVALID(First.getSecondsSince(Second), "getSecondsSince", "enqueued");
  linger();
  ASSERT_OK(S.enqueueEvent(Second));
  EXPECT_INVALID(First.getSecondsSince(Second), "getSecondsSince");
  linger();
  S.enqueueEvent(First);
  EXPECT_GT(take(First.getSecondsSince(Second)), 0.02F);
}

TEST_P(Events, OutliveTheirStream) {
  const Event Start = newEvent();
  const Event End = newEvent();
  auto Memory = allocate(1000);
  newStream().enqueueEvent(Start).asyncFillD(Memory, 3).enqueueEvent(End);
  EXPECT_OK(S.waitOnEvent(End));
  EXPECT_EQ(download(Memory), Ints(1000, 3));
  EXPECT_GE(take(End.getSecondsSince(Start)), 0.0F);
}

TEST_P(Events, AnEmptyEventIsRefused) {
  const Event None;
  const Event Real = newEvent();
  S.enqueueEvent(Real);
  EXPECT_TRUE(None.isDone());
  EXPECT_INVALID(takeFirstError(), "isDone", "moved");
  EXPECT_INVALID(None.sync(), "sync", "moved");
  EXPECT_INVALID(None.getSecondsSince(Real), "getSecondsSince", "moved");
  EXPECT_INVALID(Real.getSecondsSince(None), "getSecondsSince", "moved");
  EXPECT_INVALID(S.enqueueEvent(None), "enqueueEvent", "moved");
  EXPECT_INVALID(S.waitOnEvent(None), "waitOnEvent", "moved");
}

TEST_P(Events, EightThreadsShareOne) {
  const Event Shared = newEvent();
  onThreads(8, [&](int) {
    Stream Own = newStream();
    for (int Round = 0; Round < 30; ++Round) {
      Own.enqueueEvent(Shared);
      EXPECT_OK(S.waitOnEvent(Shared));
      EXPECT_OK(Shared.sync());
    }
    EXPECT_OK(Own);
  });
  EXPECT_TRUE(Shared.isDone());
}

ACXXEL_PLATFORM_SUITE(HeldEvents);

TEST_P(HeldEvents, AreDoneOnlyOnceTheStreamPassesThem) {
  const Event Point = newEvent();
  for (int Use = 0; Use < 2; ++Use) {
    Gate Held(S);
    S.enqueueEvent(Point);
    linger();
    EXPECT_FALSE(Point.isDone());
    Held.openSoon();
    EXPECT_OK(Point.sync());
    EXPECT_TRUE(Held.isOpen());
    EXPECT_TRUE(Point.isDone());
  }
}

TEST_P(HeldEvents, DoNotWaitForLaterWork) {
  const Event Point = newEvent();
  S.enqueueEvent(Point);
  const Gate Held(S);
  EXPECT_OK(Point.sync());
  EXPECT_TRUE(Point.isDone());
}

TEST_P(HeldEvents, OrderTwoStreamsWithoutBlockingTheCaller) {
  Stream Consumer = newStream();
  auto Memory = upload(Ints(100));
  const auto In = pinned(sequence(100));
  const auto Out = pinned(Ints(100));
  const Event Produced = newEvent();
  const Event Consumed = newEvent();
  Gate Held(S);
  S.asyncCopyHToD(In, Memory).enqueueEvent(Produced);
  EXPECT_OK(Consumer.waitOnEvent(Produced));
  Consumer.asyncCopyDToH(Memory, Out).enqueueEvent(Consumed);
  linger();
  EXPECT_FALSE(Consumed.isDone());
  Held.open();
  EXPECT_OK(Consumer);
  EXPECT_EQ(toVector(Out), sequence(100));
}

TEST_P(HeldEvents, AWaitKeepsThePointThatItSaw) {
  Stream Waiter = newStream();
  Stream Idle = newStream();
  Event Point = newEvent();
  const Event Passed = newEvent();
  Gate Held(S);
  S.enqueueEvent(Point);
  EXPECT_OK(Waiter.waitOnEvent(Point));
  Waiter.enqueueEvent(Passed);
  Idle.enqueueEvent(Point);
  Point = Event();
  linger();
  EXPECT_FALSE(Passed.isDone());
  Held.open();
  EXPECT_OK(Passed.sync());
}

TEST_P(HeldEvents, OneThreadsWaitDoesNotBlockAnother) {
  const Event Point = newEvent();
  const Event Later = newEvent();
  Gate Held(S);
  S.enqueueEvent(Point);
  onThreads(3, [&](int Index) {
    if (Index == 0) {
      EXPECT_OK(Point.sync());
    } else if (Index == 1) {
      EXPECT_OK(S.sync());
    } else {
      linger();
      EXPECT_FALSE(Point.isDone());
      EXPECT_OK(S.enqueueEvent(Later).takeStatus());
      Held.open();
    }
  });
}

} // namespace
} // namespace acxxel::test
