// The options and queries of streams and events.

#include "support/platform_test.h"
#include "support/threads.h"

namespace acxxel::test {
namespace {

ACXXEL_PLATFORM_SUITE(Options);
ACXXEL_PLATFORM_SUITE(HeldOptions);

TEST_P(Options, EveryKindOfStreamRunsWorkAndKeepsTime) {
  auto Cell = allocate(1);
  int Value = 0;
  for (const Priority Urgency :
       {Priority::Normal, Priority::Low, Priority::High})
    for (const bool NonBlocking : {false, true}) {
      Stream Own = take(P->createStream({Urgency, NonBlocking}));
      const Event Start = newEvent();
      const Event End = newEvent();
      Own.enqueueEvent(Start).asyncFillD(Cell, ++Value).enqueueEvent(End);
      EXPECT_EQ(take(Own.read(Cell)), Value);
      EXPECT_GE(take(End.getSecondsSince(Start)), 0);
    }
  EXPECT_INVALID(P->createStream(StreamOptions(), deviceCount()),
                 deviceCount());
}

TEST_P(HeldOptions, AnUntimedEventOrdersWorkButKeepsNoTime) {
  const Event Untimed = take(P->createEvent(Timing::Off));
  const Event Timed = newEvent();
  auto Cell = upload(Ints{0});
  Stream Other = newStream();
  Gate Held(Other);
  Other.asyncFillD(Cell, 4).enqueueEvent(Untimed).enqueueEvent(Timed);
  EXPECT_OK(S.waitOnEvent(Untimed));
  EXPECT_FALSE(Untimed.isDone());
  Held.openSoon();
  EXPECT_EQ(take(S.read(Cell)), 4);
  EXPECT_INVALID(Timed.getSecondsSince(Untimed), "earlier", "Timing::Off");
  EXPECT_INVALID(Untimed.getSecondsSince(Timed), "this", "Timing::Off");
}

TEST_P(HeldOptions, IsDoneFollowsTheWorkWithoutWaiting) {
  EXPECT_TRUE(eventually([&] { return S.isDone(); }));
  Gate Held(S);
  EXPECT_FALSE(S.isDone());
  linger();
  EXPECT_FALSE(S.isDone());
  Held.open();
  EXPECT_TRUE(eventually([&] { return S.isDone(); }));
  Gate Again(S);
  EXPECT_FALSE(S.isDone());
  Again.open();
  EXPECT_OK(S);
  EXPECT_TRUE(S.isDone());
}

TEST_P(Options, AnIdleStreamIsDoneAtTheFirstAsking) {
  EXPECT_TRUE(S.isDone());
  auto Cell = allocate(1);
  for (int Round = 0; Round < 50; ++Round) {
    EXPECT_OK(S.asyncFillD(Cell, Round));
    ASSERT_TRUE(S.isDone());
  }
}

TEST_P(Options, AStreamKnowsItsPlatformAndKeepsAReportedError) {
  EXPECT_EQ(S.getPlatform(), P);
  EXPECT_EQ(Stream().getPlatform(), nullptr);
  EXPECT_OK(S.reportError(Status()));
  S.reportError({StatusCode::NotFound, "first"}).reportError(Status("second"));
  EXPECT_ERROR(S, NotFound, "first");
  EXPECT_OK(S);
}

} // namespace
} // namespace acxxel::test
