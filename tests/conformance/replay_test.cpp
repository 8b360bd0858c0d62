// Recording and replaying copies, fills, callbacks and events.

#include "support/platform_test.h"
#include "support/threads.h"

#include <array>
#include <atomic>

namespace acxxel::test {
namespace {

class Replay : public PlatformTest {
protected:
  using Work = std::function<void(Stream &)>;

  Graph record(const Work &Recorded) { return take(S.record(Recorded)); }

  static Work filling(DeviceMemory<int> &Memory, int Value) {
    return [&Memory, Value](Stream &In) { In.asyncFillD(Memory, Value); };
  }

  /// Expects \p Misuse to fail a recording, with nothing run and no harm done.
  void expectFails(Word Cause, const Work &Misuse) {
    SCOPED_TRACE(Cause.Text);
    auto Cell = upload(Ints{0});
    const Expected<Graph> Failed = S.record([&](Stream &In) {
      In.asyncFillD(Cell, 1);
      Misuse(In);
      In.asyncFillD(Cell, 2);
    });
    EXPECT_TRUE(mentions(Failed.getError().getMessage(), {std::move(Cause)}));
    EXPECT_EQ(download(Cell), Ints{0});
    S.replay(record(filling(Cell, 3)));
    EXPECT_EQ(download(Cell), Ints{3});
  }
};
ACXXEL_ON_EACH_PLATFORM(Replay);

TEST_P(Replay, RecordingRunsNothingAndEachReplayRunsAll) {
  const auto Host = pinned(Ints{1, 2, 3, 4});
  auto First = upload(Ints(4));
  auto Second = allocate(4);
  int Recordings = 0;
  const Graph Recorded = record([&](Stream &In) {
    ++Recordings;
    In.addCallback([&](Stream &, const Status &) { ++Host[0]; });
    In.asyncCopyHToD(Host, First).asyncCopyDToD(First, Second);
    In.asyncFillD(Second.asSpan().last(2), 9)
        .asyncMemsetD(Second.asSpan().last(1), 0);
    In.asyncCopyDToH(Second, Host);
  });
  EXPECT_EQ(download(First), Ints(4));
  EXPECT_EQ(Host[0], 1);
  ASSERT_OK(S.replay(Recorded).replay(Recorded));
  ASSERT_OK(newStream().replay(Recorded));
  EXPECT_EQ(toVector(Host), (Ints{4, 2, 9, 0}));
  EXPECT_EQ(Recordings, 1);
}

TEST_P(Replay, AnEmptyRecordingIsAGraph) {
  EXPECT_OK(S.replay(record([](Stream &) {})));
  EXPECT_INVALID(S.replay(Graph()), "replay", "moved");
}

TEST_P(Replay, RecordsAFillOfAnyElement) {
  using Triple = std::array<int, 3>;
  auto Memory = allocate<Triple>(100);
  S.replay(record([&](Stream &In) { In.asyncFillD(Memory, {1, 2, 3}); }));
  EXPECT_EQ(download(Memory), std::vector<Triple>(100, {1, 2, 3}));
}

TEST_P(Replay, BelongsToOneDevice) {
  if (deviceCount() < 2)
    GTEST_SKIP() << "the platform has one device";
  EXPECT_INVALID(newStream(1).replay(record([](Stream &) {})), "replay",
                 "device");
}

TEST_P(Replay, OutlivesTheStreamThatRecordedIt) {
  auto Cell = allocate(1);
  int Calls = 0;
  const Graph Recorded = take(newStream().record([&](Stream &In) {
    In.asyncFillD(Cell, 5).addCallback(
        [&](Stream &, const Status &) { ++Calls; });
  }));
  S.replay(Recorded);
  EXPECT_EQ(download(Cell), Ints{5});
  EXPECT_EQ(Calls, 1);
}

TEST_P(Replay, ACallbacksExceptionGoesToTheReplayingStream) {
  const Graph Recorded = record([](Stream &In) {
    In.addCallback([](Stream &, const Status &) {
      throw std::runtime_error("the cause");
    });
  });
  Stream Other = newStream();
  EXPECT_ERROR(Other.replay(Recorded), CallbackFailed, "the cause");
  EXPECT_OK(S);
  EXPECT_ERROR(S.replay(Recorded), CallbackFailed, "the cause");
}

TEST_P(Replay, FollowsForksWhetherOrNotTheyAreJoined) {
  for (const bool Joined : {true, false}) {
    Stream Side = newStream();
    const Event Fork = newEvent();
    const Event Join = newEvent();
    auto First = allocate(10);
    auto Second = upload(Ints(10));
    const Graph Recorded = record([&](Stream &In) {
      In.asyncFillD(First, 5).enqueueEvent(Fork);
      EXPECT_OK(Side.waitOnEvent(Fork));
      Side.addCallback([](Stream &, const Status &) { linger(); });
      Side.asyncCopyDToD(First, Second).enqueueEvent(Join);
      if (Joined) {
        EXPECT_OK(In.waitOnEvent(Join));
        In.asyncFillD(First, 6);
      }
    });
    EXPECT_OK(Side);
    EXPECT_EQ(download(Second), Ints(10));
    S.replay(Recorded);
    EXPECT_EQ(download(Second), Ints(10, 5)) << Joined;
    // The stream and the events are ordinary ones again.
    EXPECT_OK(Side.asyncFillD(Second, 7).enqueueEvent(Join).waitOnEvent(Join));
    EXPECT_OK(Join.sync());
    EXPECT_EQ(download(Second), Ints(10, 7));
  }
}

TEST_P(Replay, KeepsItsMemoryAndCallbacksUntilItIsDestroyed) {
  ASSERT_OK(P->trimMemory());
  const MemoryStats Before = stats();
  const auto Token = std::make_shared<int>();
  {
    auto In = pinned(sequence(256));
    auto Outer = allocate(256);
    auto Out = allocate(256);
    const Graph Recorded = record([&](Stream &Target) {
      auto Ordered = take(Target.mallocD<int>(256));
      auto Plain = allocate(256);
      Target.asyncCopyHToD(In, Outer).asyncCopyDToD(Outer, Ordered);
      Target.asyncCopyDToD(Ordered, Plain).asyncCopyDToD(Plain, Out);
      Target.addCallback([Token](Stream &, const Status &) { ++*Token; });
    });
    In = {};
    Outer = {};
    ASSERT_OK(P->trimMemory());
    std::vector<DeviceMemory<int>> Others;
    for (int Round = 0; Round < 8; ++Round) {
      Others.push_back(Round % 2 ? allocate(256) : take(S.mallocD<int>(256)));
      S.syncCopyHToD(pinned(Ints(256, -1)), Others.back());
    }
    S.replay(Recorded);
    EXPECT_EQ(download(Out), sequence(256));
    EXPECT_EQ(*Token, 1);
    for (const DeviceMemory<int> &Other : Others)
      EXPECT_EQ(download(Other), Ints(256, -1));
  }
  ASSERT_OK(S);
  ASSERT_OK(P->trimMemory());
  EXPECT_TRUE(eventually([&] { return Token.use_count() == 1; }));
  EXPECT_EQ(stats().Device.InUse, Before.Device.InUse);
  EXPECT_EQ(stats().Pinned.InUse, Before.Pinned.InUse);
}

TEST_P(Replay, NeedsItsRegistrations) {
  const auto Device = upload(Ints{5});
  Ints Host = {0};
  auto Registered = take(P->registerHostMem(Host));
  const Graph Recorded =
      record([&](Stream &In) { In.asyncCopyDToH(Device, Registered); });
  S.addCallback([](Stream &, const Status &) { linger(); }).replay(Recorded);
  Registered = {};
  EXPECT_EQ(Host, Ints{5});
  Host[0] = 0;
  EXPECT_TRUE(
      mentions(S.replay(Recorded).sync().getMessage(), {"replay", "regist"}));
  EXPECT_EQ(Host, Ints{0});
}

TEST_P(Replay, WhatCannotBeRecordedFailsTheRecording) {
  auto First = allocate(1);
  auto Second = allocate(1);
  Ints Host(1);
  const Event Point = newEvent();
  const Graph Earlier = record(filling(First, 1));
  expectFails("sync", [](Stream &In) { EXPECT_TRUE(In.sync().isError()); });
  expectFails("syncCopyHToD",
              [&](Stream &In) { In.syncCopyHToD(Host, First); });
  expectFails("syncCopyDToH",
              [&](Stream &In) { In.syncCopyDToH(First, Host); });
  expectFails("syncCopyDToD",
              [&](Stream &In) { In.syncCopyDToD(First, Second); });
  expectFails("read",
              [&](Stream &In) { EXPECT_TRUE(In.read(First).isError()); });
  expectFails("replay", [&](Stream &In) { In.replay(Earlier); });
  expectFails("record", [](Stream &In) {
    EXPECT_TRUE(In.record([](Stream &) {}).isError());
  });
  expectFails("event", [&](Stream &In) {
    In.enqueueEvent(Point);
    EXPECT_TRUE(Point.sync().isError());
  });
}

TEST_P(Replay, AnErrorOrExceptionFailsTheRecording) {
  auto Memory = allocate(13);
  const auto Head = Memory.asSpan().first(12);
  const auto Tail = Memory.asSpan().last(12);
  Stream Side = newStream();
  const Event Fork = newEvent();
  expectFails("the cause",
              [](Stream &) { throw std::runtime_error("the cause"); });
  expectFails("overlap", [&](Stream &In) { In.asyncCopyDToD(Head, Tail); });
  expectFails("overlap", [&](Stream &In) {
    EXPECT_INVALID(In.asyncCopyDToD(Head, Tail).takeStatus(), "overlap");
  });
  expectFails("overlap", [&](Stream &In) {
    In.enqueueEvent(Fork);
    EXPECT_OK(Side.waitOnEvent(Fork));
    Side.asyncCopyDToD(Head, Tail);
  });
  EXPECT_EQ(take(Side.asyncFillD(Memory, 4).read(Memory.asSpan().last(1))), 4);
}

TEST_P(Replay, AnEarlierErrorStaysOnTheStream) {
  auto Cell = allocate(1);
  S.syncCopyHToD(Ints(13), Cell);
  EXPECT_OK(S.record(filling(Cell, 1)));
  EXPECT_INVALID(S, 13);
}

TEST_P(Replay, AnUpdateMayChangeValuesOrShapeAndAFailedOneChangesNothing) {
  auto First = upload(Ints{0});
  auto Second = upload(Ints{0});
  Graph Recorded = record(filling(First, 1));
  EXPECT_OK(S.update(Recorded, filling(Second, 2)));
  EXPECT_TRUE(S.update(Recorded, [&](Stream &In) {
                 static_cast<void>(In.asyncFillD(Second, 3).sync());
               }).isError());
  S.replay(Recorded);
  EXPECT_EQ(download(First), Ints{0});
  EXPECT_EQ(download(Second), Ints{2});

  EXPECT_OK(S.update(Recorded, [&](Stream &In) {
    In.asyncCopyDToD(Second, First).asyncFillD(Second, 4);
  }));
  S.replay(Recorded);
  EXPECT_EQ(download(First), Ints{2});
  EXPECT_EQ(download(Second), Ints{4});
}

TEST_P(Replay, OtherThreadsGoOnWhileARecordingIsOpen) {
  auto Cell = allocate(1);
  S.replay(record([&](Stream &In) {
    In.asyncFillD(Cell, 1);
    onThreads(2, [&](int Index) {
      Stream Own = newStream();
      for (const int Round : sequence(30)) {
        const int Count = 1000 * (1 + (Round % 3));
        auto Memory = Index ? allocate(Count) : take(Own.mallocD<int>(Count));
        Ints Back(static_cast<std::size_t>(Count));
        ASSERT_OK(Own.asyncCopyHToD(pinned(sequence(Count, Round)), Memory)
                      .syncCopyDToH(Memory, Back));
        ASSERT_TRUE(Back == sequence(Count, Round));
      }
      EXPECT_OK(Own.replay(take(Own.record(filling(Cell, 9)))));
    });
    In.asyncFillD(Cell, 2);
  }));
  EXPECT_EQ(download(Cell), Ints{2});
}

TEST_P(Replay, AnotherThreadsCallOnTheSameStreamIsNotRecorded) {
  auto Mine = upload(Ints{0});
  auto Theirs = upload(Ints{0});
  std::atomic<bool> Open = false;
  Graph Recorded;
  onThreads(2, [&](int Index) {
    if (Index == 0)
      Recorded = record([&](Stream &In) {
        Open = true;
        linger();
        In.asyncFillD(Mine, 1);
      });
    else if (eventually([&] { return Open.load(); }))
      S.asyncFillD(Theirs, 2);
  });
  EXPECT_EQ(download(Theirs), Ints{2});
  S.asyncFillD(Theirs, 3).replay(Recorded);
  EXPECT_EQ(download(Mine), Ints{1});
  EXPECT_EQ(download(Theirs), Ints{3});
}

using HeldReplay = Replay;
ACXXEL_ON_EACH_PLATFORM(HeldReplay);

TEST_P(HeldReplay, APendingReplaySurvivesAnUpdateAndDestruction) {
  auto Out = upload(Ints(2));
  const auto Copying = [&](int Value, int At) -> Work {
    return [&Out, At,
            Host = std::make_shared<OwnedAsyncHostMemory<int>>(
                pinned(Ints{Value}))](Stream &In) {
      In.asyncCopyHToD(*Host, Out.asSpan().subspan(At, 1));
    };
  };
  Graph Recorded = record(Copying(1, 0));
  const Work Second = Copying(2, 1);
  ASSERT_OK(S.replay(Recorded).asyncMemsetD(Out, 0));
  Gate Held(S);
  S.replay(Recorded);
  Held.openSoon(); // A driver may wait for the device to update a graph.
  EXPECT_OK(S.update(Recorded, Second));
  S.replay(Recorded);
  Recorded = Graph();
  EXPECT_EQ(download(Out), (Ints{1, 2}));
}

TEST_P(HeldReplay, NeitherReplayNorDestructionBlocks) {
  auto Cell = allocate(1);
  Graph Recorded = record(filling(Cell, 5));
  ASSERT_OK(S.replay(Recorded).asyncFillD(Cell, 0));
  Gate Held(S);
  S.replay(Recorded).replay(Recorded);
  Recorded = Graph();
  Held.open();
  EXPECT_EQ(download(Cell), Ints{5});
}

TEST_P(HeldReplay, ReplaysOnTwoStreamsRunOneAfterAnother) {
  auto Cell = allocate(1);
  Stream Other = newStream();
  const Event Done = newEvent();
  const Graph Recorded = record(filling(Cell, 5));
  ASSERT_OK(Other.replay(Recorded));
  Gate Held(S);
  S.replay(Recorded);
  Other.replay(Recorded).enqueueEvent(Done);
  linger();
  EXPECT_FALSE(Done.isDone());
  Held.open();
  EXPECT_OK(Other);
}

} // namespace
} // namespace acxxel::test
