// Stream and event options, queries, uploads and managed memory.

#include "support/platform_test.h"
#include "support/threads.h"

#include <limits>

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

TEST_P(Options, UploadTakesAnyHostRange) {
  const int Array[] = {4, 5};
  EXPECT_EQ(download(take(S.upload(Array))), (Ints{4, 5}));
  EXPECT_EQ(download(take(S.upload(sequence(1000)))), sequence(1000));
  EXPECT_EQ(download(take(S.upload(pinned(Floats{1.5F})))), Floats{1.5F});
  EXPECT_TRUE(take(S.upload(Ints())).empty());
  EXPECT_TRUE(Stream().upload(Array).isError());

  S.reportError({StatusCode::NotFound, "earlier"});
  EXPECT_ERROR(S.upload(Array), NotFound, "earlier");
}

TEST_P(Options, BaseReachesBackToTheAllocationsStart) {
  auto Memory = upload(sequence(9));
  const auto Base = Memory.asSpan().subspan(3, 2).base();
  EXPECT_EQ(Base.offset(), 0);
  EXPECT_EQ(download(Base), sequence(5));
  EXPECT_TRUE(DeviceMemorySpan<int>().base().empty());
}

TEST_P(Options, ManagedMemoryIsSharedOrSaysThatThereIsNone) {
  for (int Device = 0; Device < deviceCount(); ++Device) {
    Expected<ManagedMemory<int>> Made = P->mallocManaged<int>(4, Device);
    if (Made.isError()) {
      EXPECT_FALSE(isCUDA());
      EXPECT_ERROR(Made, Unsupported, "memory");
      continue;
    }
    ManagedMemory<int> Shared = Made.takeValue();
    std::iota(Shared.host().begin(), Shared.host().end(), 1);
    Stream Own = newStream(Device);
    EXPECT_OK(
        Own.asyncCopyDToD(Shared.device().first(2), Shared.device().last(2))
            .asyncFillD(Shared.device().first(1), 9));
    EXPECT_EQ(toVector(Shared.host()), (Ints{9, 2, 1, 2}));

    const ManagedMemory<int> Moved = std::move(Shared);
    EXPECT_EQ(Moved.host()[0], 9);
    EXPECT_TRUE(take(P->mallocManaged<int>(0, Device)).host().empty());
  }
  EXPECT_INVALID(P->mallocManaged<int>(-1), "-1");
  EXPECT_TRUE(P->mallocManaged<int>(std::numeric_limits<std::ptrdiff_t>::max())
                  .isError());
}

TEST_P(HeldOptions, ManagedMemoryOutlivesItsOwnerWhileInUse) {
  const int Device = deviceCount() - 1;
  Expected<ManagedMemory<int>> Made = P->mallocManaged<int>(1 << 18, Device);
  if (Made.getError().getCode() == StatusCode::Unsupported)
    GTEST_SKIP() << Made.getError().getMessage();
  ManagedMemory<int> Shared = take(std::move(Made));
  Shared.host()[0] = 8;
  auto Cell = allocate(1, Device);
  Stream Own = newStream(Device);
  Gate Held(Own);
  Own.asyncCopyDToD(Shared.device(), Cell, 1);
  Shared = {};
  Held.openSoon();
  EXPECT_EQ(take(Own.read(Cell)), 8);
}

} // namespace
} // namespace acxxel::test
