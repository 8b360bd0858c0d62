// Copies, fills and reads.

#include "support/platform_test.h"
#include "support/threads.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <thread>

namespace acxxel::test {
namespace {

ACXXEL_PLATFORM_SUITE(Copy);

TEST_P(Copy, SyncCopiesTakeAnyHostRange) {
  const int Array[] = {1, 2, 3};
  auto First = allocate(3);
  auto Second = allocate(3);
  std::array<int, 3> Fixed = {};
  Ints Longer(5);
  const auto Pinned = pinned(Ints(3));
  S.syncCopyHToD(Array, First).syncCopyDToD(First, Second);
  S.syncCopyDToH(Second, Fixed)
      .syncCopyDToH(std::as_const(Second), Span<int>(Longer).subspan(1, 3))
      .syncCopyDToH(Second.asSpan(), Pinned);
  EXPECT_EQ(toVector(Fixed), (Ints{1, 2, 3}));
  EXPECT_EQ(Longer, (Ints{0, 1, 2, 3, 0}));
  EXPECT_EQ(toVector(Pinned), (Ints{1, 2, 3}));
}

TEST_P(Copy, AsyncCopiesRunInOrderBetweenSlices) {
  const auto In = pinned(sequence(8));
  Ints Host(8, -1);
  const auto Out = take(P->registerHostMem(Host));
  auto First = allocate(8);
  auto Second = allocate(8);
  EXPECT_OK(
      S.asyncCopyHToD(In.asSpan().last(5), First.asSpan().subspan(1, 5))
          .asyncCopyDToD(First.asSpan().subspan(2, 4), Second.asSpan().last(4))
          .asyncCopyDToH(Second.asSpan().last(3), Out.asSpan().subspan(2, 3)));
  EXPECT_EQ(Host, (Ints{-1, -1, 5, 6, 7, -1, -1, -1}));
}

/// Makes each of the six copies, from a source that counts from 1 to a
/// destination of zeros.
class EveryCopy : public PlatformTest {
protected:
  static constexpr const char *Names[] = {"syncCopyHToD",  "syncCopyDToH",
                                          "syncCopyDToD",  "asyncCopyHToD",
                                          "asyncCopyDToH", "asyncCopyDToD"};

  struct Outcome {
    Status Result;
    Ints Destination;
  };

  template <typename... Count>
  Outcome copy(const std::string &Name, int From, int To, Count... Elements) {
    const auto HostIn = pinned(sequence(From, 1));
    const auto HostOut = pinned(Ints(static_cast<std::size_t>(To)));
    const auto DeviceIn = upload(toVector(HostIn));
    auto DeviceOut = upload(toVector(HostOut));
    if (Name == "syncCopyHToD")
      S.syncCopyHToD(HostIn, DeviceOut, Elements...);
    else if (Name == "syncCopyDToH")
      S.syncCopyDToH(DeviceIn, HostOut, Elements...);
    else if (Name == "syncCopyDToD")
      S.syncCopyDToD(DeviceIn, DeviceOut, Elements...);
    else if (Name == "asyncCopyHToD")
      S.asyncCopyHToD(HostIn, DeviceOut, Elements...);
    else if (Name == "asyncCopyDToH")
      S.asyncCopyDToH(DeviceIn, HostOut, Elements...);
    else
      S.asyncCopyDToD(DeviceIn, DeviceOut, Elements...);
    return {S.sync(),
            Name.back() == 'H' ? toVector(HostOut) : download(DeviceOut)};
  }

  template <typename... Count>
  void expectCopied(const Ints &Wanted, int From, Count... Elements) {
    for (const char *Name : Names) {
      const Outcome Got =
          copy(Name, From, static_cast<int>(Wanted.size()), Elements...);
      EXPECT_OK(Got.Result) << Name;
      EXPECT_EQ(Got.Destination, Wanted) << Name;
    }
  }

  template <typename... Count>
  void expectRefused(std::initializer_list<Word> Words, int From, int To,
                     Count... Elements) {
    for (const char *Name : Names) {
      const Outcome Got = copy(Name, From, To, Elements...);
      EXPECT_TRUE(isFailure(Got.Result, StatusCode::InvalidArgument, Words));
      EXPECT_EQ(Got.Result.getMessage().rfind(Name, 0), 0U) << Name;
      EXPECT_EQ(Got.Destination, Ints(static_cast<std::size_t>(To))) << Name;
    }
  }
};
ACXXEL_ON_EACH_PLATFORM(EveryCopy);

TEST_P(EveryCopy, CopiesAllOfEqualSizes) { expectCopied({1, 2, 3}, 3); }

TEST_P(EveryCopy, CopiesOnlyTheCount) {
  expectCopied({1, 2, 0}, 5, 2);
  expectCopied({1, 2, 0, 0}, 2, 2);
}

TEST_P(EveryCopy, OfNothingDoesNothing) {
  expectCopied({}, 0);
  expectCopied({0, 0}, 3, 0);
  expectCopied({0, 0}, 0, 0);
}

TEST_P(EveryCopy, RefusesUnequalSizes) {
  expectRefused({13, 17}, 13, 17);
  expectRefused({17, 13}, 17, 13);
  expectRefused({13}, 0, 13);
}

TEST_P(EveryCopy, RefusesACountThatEitherSideLacks) {
  expectRefused({15, 13}, 13, 17, 15);
  expectRefused({15, 13}, 17, 13, 15);
  expectRefused({-1}, 13, 13, -1);
  const std::ptrdiff_t WrapsToOneElement = (std::ptrdiff_t{1} << 62) + 1;
  expectRefused({WrapsToOneElement}, 13, 13, WrapsToOneElement);
}

TEST_P(Copy, WithinOneAllocationMustNotOverlap) {
  auto Memory = upload(sequence(6));
  const auto All = Memory.asSpan();
  EXPECT_INVALID(S.asyncCopyDToD(All.first(4), All.last(4)), "overlap");
  EXPECT_INVALID(S.syncCopyDToD(All.last(4), All.first(4)), "overlap");
  EXPECT_EQ(download(Memory), sequence(6));
  S.asyncCopyDToD(All.first(3), All.last(3));
  EXPECT_EQ(download(Memory), (Ints{0, 1, 2, 0, 1, 2}));
  S.asyncCopyDToD(All, All.subspan(2), 2);
  EXPECT_EQ(download(Memory), (Ints{0, 1, 0, 1, 1, 2}));
}

class Fill : public PlatformTest {
protected:
  /// Fills slices with elements of this many bytes, all different.
  template <std::size_t Bytes> void fillSlices() {
    using Element = std::array<unsigned char, Bytes>;
    Element Value;
    std::iota(Value.begin(), Value.end(), static_cast<unsigned char>(1));
    for (const int Count : {0, 1, 2, 7, 1000}) {
      std::vector<Element> Wanted(1003);
      auto Memory = upload(Wanted);
      S.asyncFillD(Memory.asSpan().subspan(1, Count), Value);
      std::fill_n(Wanted.begin() + 1, Count, Value);
      EXPECT_TRUE(download(Memory) == Wanted) << Count << " of " << Bytes;
    }
  }
};
ACXXEL_ON_EACH_PLATFORM(Fill);

TEST_P(Fill, MemsetSetsEveryByteOfASlice) {
  auto Memory = upload(Ints(4));
  S.asyncMemsetD(Memory, 1).asyncMemsetD(Memory.asSpan().subspan(1, 2), '\xff');
  S.asyncMemsetD(Memory.asSpan().last(0), 2);
  EXPECT_EQ(download(Memory), (Ints{0x01010101, -1, -1, 0x01010101}));
}

TEST_P(Fill, TakesElementsOfAnySize) {
  fillSlices<1>();
  fillSlices<2>();
  fillSlices<3>();
  fillSlices<4>();
  fillSlices<8>();
  fillSlices<12>();
  fillSlices<16>();
  fillSlices<256>();
}

TEST_P(Fill, ALargeSliceKeepsItsEdges) {
  constexpr std::ptrdiff_t Size = 3000001;
  auto Memory = allocate<short>(Size);
  S.asyncMemsetD(Memory, 0).asyncFillD(Memory.asSpan().subspan(3, Size - 5),
                                       0x1234);
  std::vector<short> Wanted(Size);
  std::fill(Wanted.begin() + 3, Wanted.end() - 2, 0x1234);
  EXPECT_TRUE(download(Memory) == Wanted);
}

ACXXEL_PLATFORM_SUITE(Read);

TEST_P(Read, GivesTheElementAfterEarlierWork) {
  auto Memory = allocate<double>(3);
  for (const int Step : sequence(200)) {
    S.asyncFillD(Memory, Step * 0.5);
    ASSERT_EQ(take(S.read(Memory.asSpan().subspan(Step % 3, 1))), Step * 0.5);
  }
}

TEST_P(Read, TakesElementsOfAnySize) {
  const auto Bytes = upload(std::vector<char>{'a', 'b', 'c'});
  EXPECT_EQ(take(S.read(Bytes.asSpan().last(1))), 'c');
  std::vector<std::array<int, 3000>> Rows(2);
  std::iota(Rows[1].begin(), Rows[1].end(), 0);
  const auto Memory = upload(Rows);
  EXPECT_EQ(take(S.read(Memory.asSpan().last(1))), Rows[1]);
}

TEST_P(Read, NeedsExactlyOneElement) {
  auto Memory = allocate(13);
  EXPECT_INVALID(S.read(Memory), "read", 13);
  EXPECT_INVALID(S.read(Memory.asSpan().first(0)), "read", 0);
}

TEST_P(Read, TakesTheStreamsError) {
  auto Cell = upload(Ints{5});
  S.syncCopyHToD(Ints(13), Cell);
  EXPECT_INVALID(S.read(Cell), "syncCopyHToD");
  EXPECT_EQ(take(S.read(Cell)), 5);
}

TEST_P(Read, ThreadsOnOneStreamGetTheirOwnValues) {
  const auto Memory = upload(sequence(8));
  onThreads(8, [&](int Index) {
    for (int Round = 0; Round < 50; ++Round)
      ASSERT_EQ(take(S.read(Memory.asSpan().subspan(Index, 1))), Index);
  });
}

ACXXEL_PLATFORM_SUITE(HeldCopy);

TEST_P(HeldCopy, AsyncCallsReturnWhileTheStreamIsHeld) {
  constexpr int Count = 1 << 20;
  const auto Owned = pinned(Ints(Count));
  Ints Host(Count);
  const auto Registered = take(P->registerHostMem(Host));
  auto First = allocate(Count);
  auto Second = allocate(Count);
  const auto Enqueue = [&] {
    S.asyncCopyHToD(Owned, First).asyncCopyDToD(First, Second);
    S.asyncCopyDToH(Second, Registered).asyncCopyHToD(Registered, First);
    S.asyncMemsetD(First.asSpan().first(1), 0).asyncCopyDToH(First, Owned);
  };
  Enqueue(); // A driver may load its own kernels on first use.
  ASSERT_OK(S);

  Gate Held(S);
  Enqueue();
  linger();
  // The source is read when the copy runs, not when it is enqueued.
  std::fill(Owned.begin(), Owned.end(), 7);
  Held.open();
  ASSERT_OK(S);
  EXPECT_TRUE(Host == Ints(Count, 7));
  EXPECT_EQ(Owned[0], 0);
  EXPECT_EQ(Owned[Count - 1], 7);
}

TEST_P(HeldCopy, AFillKeepsItsOwnCopyOfTheValue) {
  using Triple = std::array<int, 3>;
  auto Memory = allocate<Triple>(5);
  ASSERT_OK(S.asyncFillD(Memory, Triple{4, 5, 6}));
  Gate Held(S);
  Triple Value = {1, 2, 3};
  S.asyncFillD(Memory, Value);
  Value.fill(0);
  Held.open();
  EXPECT_EQ(download(Memory), std::vector<Triple>(5, {1, 2, 3}));
}

TEST_P(HeldCopy, SyncCallsWaitForEarlierWork) {
  auto First = upload(Ints{1});
  auto Second = allocate(1);
  Ints Host = {2};
  const auto ExpectWaits = [&](const char *Name, const auto &Call) {
    Gate Held(S);
    Held.openSoon();
    Call();
    EXPECT_TRUE(Held.isOpen()) << Name;
  };
  ExpectWaits("to device", [&] { S.syncCopyHToD(Host, First); });
  ExpectWaits("to host", [&] { S.syncCopyDToH(First, Host); });
  ExpectWaits("on device", [&] { S.syncCopyDToD(First, Second); });
  ExpectWaits("read", [&] { EXPECT_EQ(take(S.read(Second)), 2); });
}

TEST_P(HeldCopy, WorkRunsWhileTheHostMakesNoCall) {
  const auto Cell = upload(Ints{5});
  const auto Host = pinned(Ints{0, 0, 0});
  const auto Arrives = [&](std::ptrdiff_t Index) {
    S.asyncCopyDToH(Cell, Host.asSpan().subspan(Index, 1));
    const volatile int &Seen = Host[Index];
    for (int Tries = 0; Tries < 5000 && Seen == 0; ++Tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return Seen == 5;
  };
  const auto Pause = [](Stream &, const Status &) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  };
  EXPECT_TRUE(Arrives(0));
  S.addCallback(Pause);
  EXPECT_TRUE(Arrives(1));
  Stream Other = take(P->createStream());
  const Event Point = newEvent();
  Other.addCallback(Pause).enqueueEvent(Point);
  EXPECT_OK(S.waitOnEvent(Point));
  EXPECT_TRUE(Arrives(2));
  EXPECT_OK(S);
}

TEST_P(HeldCopy, ALongReadLeavesTheProcessorIdle) {
  const auto Cell = upload(Ints{5});
  const auto ThreadSeconds = [] {
    timespec Time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &Time);
    return static_cast<double>(Time.tv_sec) +
           (1e-9 * static_cast<double>(Time.tv_nsec));
  };
  ASSERT_OK(S.read(Cell));
  S.addCallback([](Stream &, const Status &) {
    std::this_thread::sleep_for(std::chrono::milliseconds(400));
  });
  const double Start = ThreadSeconds();
  EXPECT_EQ(take(S.read(Cell)), 5);
  EXPECT_LT(ThreadSeconds() - Start, 0.2);
}

} // namespace
} // namespace acxxel::test
