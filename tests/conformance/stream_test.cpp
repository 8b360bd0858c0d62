// A stream's errors, callbacks and threads.

#include "support/platform_test.h"
#include "support/process.h"
#include "support/threads.h"

#include <atomic>
#include <thread>

namespace acxxel::test {
namespace {

class StreamErrors : public PlatformTest {
protected:
  /// Gives \p Target an error whose message holds \p Mark.
  static Stream &fail(Stream &Target, int Mark) {
    return Target.syncCopyHToD(sequence(Mark), DeviceMemory<int>());
  }
};
ACXXEL_ON_EACH_PLATFORM(StreamErrors);

TEST_P(StreamErrors, TheFirstIsKeptAndLaterWorkRuns) {
  auto Memory = upload(Ints(2));
  fail(S, 13);
  fail(S, 17).asyncFillD(Memory, 5);
  EXPECT_INVALID(S.sync(), 13);
  EXPECT_EQ(download(Memory), Ints(2, 5));
}

TEST_P(StreamErrors, EachTakerClearsIt) {
  EXPECT_INVALID(fail(S, 13).takeStatus(), 13);
  EXPECT_INVALID(fail(S, 17).waitOnEvent(newEvent()), 17);
  EXPECT_INVALID(fail(S, 19).sync(), 19);
  EXPECT_OK(S.takeStatus());
}

TEST_P(StreamErrors, StayOnTheirOwnStreamAndFollowAMove) {
  Stream Other = newStream();
  fail(Other, 13);
  EXPECT_OK(S);
  Stream Moved = std::move(Other);
  EXPECT_INVALID(Moved, 13);
}

TEST_P(StreamErrors, AnUntakenOneWarnsOnDestruction) {
  WarningLog Log;
  {
    Stream Careful = newStream();
    EXPECT_INVALID(fail(Careful, 17), 17);
    Stream Careless = newStream();
    fail(Careless, 13);
  }
  const std::vector<std::string> Warnings = Log.take();
  ASSERT_EQ(Warnings.size(), 1U);
  EXPECT_TRUE(mentions(Warnings[0], {"syncCopyHToD", 13}));
}

TEST_P(StreamErrors, TheThreadRemembersItsFirst) {
  EXPECT_OK(takeFirstError());
  EXPECT_INVALID(P->mallocD<int>(-67), -67);
  EXPECT_INVALID(fail(S, 13), 13);
  onThreads(1, [&](int) {
    EXPECT_OK(takeFirstError());
    fail(S, 17);
    EXPECT_INVALID(takeFirstError(), 17);
  });
  EXPECT_INVALID(takeFirstError(), "mallocD", -67);
  EXPECT_OK(takeFirstError());
  EXPECT_INVALID(S, 17);
}

TEST_P(StreamErrors, EveryCallOnAnEmptyStreamFails) {
  auto Memory = upload(Ints{1});
  const Event Point = newEvent();
  Stream None;
  EXPECT_EQ(None.getDeviceIndex(), -1);
  EXPECT_INVALID(None.sync(), "moved");
  EXPECT_INVALID(None.takeStatus(), "moved");
  EXPECT_INVALID(None.waitOnEvent(Point), "moved");
  EXPECT_INVALID(None.read(Memory), "moved");
  EXPECT_INVALID(None.mallocD<int>(1), "moved");
  EXPECT_INVALID(None.record([](Stream &) {}), "moved");
  EXPECT_INVALID(None.asyncMemsetD(Memory, 0).enqueueEvent(Point), "moved");
  EXPECT_INVALID(None.syncCopyHToD(Ints{2}, Memory).replay(Graph()), "moved");
  EXPECT_INVALID(None.launch(Kernel(), 1), "moved");
  EXPECT_INVALID(
      None.addCallback([](Stream &, const Status &) { ADD_FAILURE(); }),
      "moved");
  EXPECT_EQ(download(Memory), Ints{1});
}

TEST_P(StreamErrors, OnlyCUDAHasACUDAStream) {
  const CUstream_st *Native = S;
  EXPECT_EQ(Native != nullptr, isCUDA());
  EXPECT_EQ(S.sync().isError(), !isCUDA());
}

using Callbacks = StreamErrors;
ACXXEL_ON_EACH_PLATFORM(Callbacks);

TEST_P(Callbacks, RunInOrderOnAnotherThread) {
  Ints Order;
  const std::thread::id Caller = std::this_thread::get_id();
  for (const int Index : sequence(100))
    S.addCallback([&, Index](Stream &Owner, const Status &SoFar) {
      EXPECT_NE(std::this_thread::get_id(), Caller);
      EXPECT_EQ(Owner.getDeviceIndex(), 0);
      EXPECT_OK(SoFar);
      Order.push_back(Index);
    });
  ASSERT_OK(S);
  EXPECT_EQ(Order, sequence(100));
}

TEST_P(Callbacks, RunWithoutASync) {
  std::atomic<bool> Ran = false;
  S.addCallback([&](Stream &, const Status &) { Ran = true; });
  EXPECT_TRUE(eventually([&] { return Ran.load(); }));
  EXPECT_OK(S);
}

TEST_P(Callbacks, FollowEarlierWorkAndHoldLaterWork) {
  auto Device = upload(Ints{20});
  const auto Host = pinned(Ints{0});
  S.asyncCopyDToH(Device, Host)
      .addCallback([&](Stream &, const Status &) {
        linger();
        Host[0] += 1;
      })
      .asyncCopyHToD(Host, Device);
  EXPECT_EQ(download(Device), Ints{21});
}

TEST_P(Callbacks, SeeTheErrorSoFarAndLeaveIt) {
  Status Seen;
  fail(S, 13).addCallback([&](Stream &, const Status &SoFar) { Seen = SoFar; });
  EXPECT_INVALID(S, 13);
  EXPECT_INVALID(Seen, 13);
}

TEST_P(Callbacks, MayTakeTheStatus) {
  Status Taken;
  fail(S, 13).addCallback(
      [&](Stream &Owner, const Status &) { Taken = Owner.takeStatus(); });
  EXPECT_OK(S);
  EXPECT_INVALID(Taken, 13);
}

TEST_P(Callbacks, AnExceptionBecomesTheStreamsError) {
  Status Seen;
  S.addCallback([](Stream &, const Status &) {
     throw std::runtime_error("the cause");
   }).addCallback([&](Stream &, const Status &SoFar) { Seen = SoFar; });
  EXPECT_ERROR(S, CallbackFailed, "the cause");
  EXPECT_ERROR(Seen, CallbackFailed, "the cause");
  EXPECT_ERROR(S.addCallback([](Stream &, const Status &) { throw 1; }),
               CallbackFailed, "");
}

TEST_P(Callbacks, CannotUseADevice) {
  auto Memory = upload(Ints{1});
  Stream Other = newStream();
  const Event Point = newEvent();
  S.enqueueEvent(Point).addCallback([&](Stream &Owner, const Status &) {
    EXPECT_ERROR(Owner.sync(), InvalidState, "callback");
    EXPECT_ERROR(Other.sync(), InvalidState, "callback");
    EXPECT_ERROR(Point.sync(), InvalidState, "callback");
    EXPECT_ERROR(Owner.read(Memory), InvalidState, "callback");
    EXPECT_ERROR(Owner.asyncMemsetD(Memory, 0).takeStatus(), InvalidState,
                 "callback");
    EXPECT_ERROR(P->createStream(), InvalidState, "callback");
    EXPECT_ERROR(P->mallocD<int>(1), InvalidState, "callback");
    EXPECT_ERROR(P->trimMemory(), InvalidState, "callback");
  });
  EXPECT_OK(S);
  EXPECT_EQ(download(Memory), Ints{1});
}

TEST_P(Callbacks, AreDestroyedBeforeSyncReturns) {
  const auto Token = std::make_shared<int>();
  for (int Round = 0; Round < 100; ++Round) {
    S.addCallback([Token, MoveOnly = std::make_unique<int>()](
                      Stream &, const Status &) mutable { ++*Token; });
    ASSERT_OK(S);
    ASSERT_EQ(Token.use_count(), 1);
  }
  EXPECT_EQ(*Token, 100);
}

using HeldCallbacks = StreamErrors;
ACXXEL_ON_EACH_PLATFORM(HeldCallbacks);

TEST_P(HeldCallbacks, DoNotSeeALaterError) {
  Status Seen("never called");
  Gate Held(S);
  S.addCallback([&](Stream &, const Status &SoFar) { Seen = SoFar; });
  fail(S, 13);
  Held.open();
  EXPECT_INVALID(S, 13);
  EXPECT_OK(Seen);
}

TEST_P(HeldCallbacks, LeaveOtherStreamsRunning) {
  Stream Other = newStream();
  auto Memory = upload(Ints{0});
  const auto Host = pinned(Ints{5});
  ASSERT_OK(Other.read(Memory));
  const Gate Held(S);
  EXPECT_OK(S.takeStatus());
  EXPECT_EQ(take(Other.asyncCopyHToD(Host, Memory).read(Memory)), 5);
}

ACXXEL_PLATFORM_SUITE(StreamThreads);

TEST_P(StreamThreads, EightShareOneStream) {
  int Calls = 0; // The callbacks of one stream never overlap.
  onThreads(8, [&](int Index) {
    for (const int Round : sequence(20)) {
      const Ints Values = sequence(500, (Index * 1000) + Round);
      auto First = upload(Values);
      auto Second = take(S.mallocD<int>(500));
      S.asyncCopyDToD(First, Second).addCallback([&](Stream &, const Status &) {
        ++Calls;
      });
      ASSERT_EQ(download(Second), Values);
    }
  });
  EXPECT_OK(S);
  EXPECT_EQ(Calls, 160);
}

} // namespace
} // namespace acxxel::test
