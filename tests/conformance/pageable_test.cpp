// Sync copies of ordinary host memory, large enough to be staged.

#include "support/platform_test.h"
#include "support/threads.h"

#include <random>
#include <string_view>

namespace acxxel::test {
namespace {

constexpr std::ptrdiff_t MiB = 1 << 20;

/// Bytes that repeat with a prime period, so a misplaced chunk shows.
Span<const char> noise() {
  static const std::string Bytes = [] {
    std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
    std::string Period(100003, 0);
    for (char &Byte : Period)
      Byte = static_cast<char>(Random());
    std::string Whole;
    while (Whole.size() < 72 * MiB)
      Whole += Period;
    return Whole;
  }();
  return Bytes;
}

bool same(Span<const char> First, Span<const char> Second) {
  const auto View = [](Span<const char> Bytes) {
    return std::string_view(Bytes.data(),
                            static_cast<std::size_t>(Bytes.size()));
  };
  return View(First) == View(Second);
}

class Pageable : public PlatformTest {
protected:
  /// Staging starts, and gains workers, only as a process copies more.
  void SetUp() override {
    PlatformTest::SetUp();
    if (!P || info().SharesHostMemory)
      return;
    auto Device = allocate<char>(noise().size());
    for (int Round = 0; Round < 3; ++Round)
      S.syncCopyHToD(noise(), Device);
  }

  /// Copies there and back, \p Skew bytes off alignment, and checks the bytes
  /// on either side too.
  void roundTrip(Stream &Mover, std::ptrdiff_t Bytes, int Skew) {
    SCOPED_TRACE(testing::Message() << Bytes << " bytes, skew " << Skew);
    const Span<const char> Source = noise().subspan(Skew, Bytes);
    const int Margin = 2 * Skew + 1;
    auto Device = allocate<char>(Margin + Bytes + 1);
    Mover.asyncMemsetD(Device, 'd');
    Mover.syncCopyHToD(Source, Device.asSpan().subspan(Margin, Bytes));

    std::string Host(static_cast<std::size_t>(Skew + Bytes + 4), 'h');
    const Span<char> Back = Span<char>(Host).subspan(Skew);
    ASSERT_OK(Mover.syncCopyDToH(Device.asSpan().last(Bytes + 2),
                                 Back.subspan(1, Bytes + 2)));
    EXPECT_TRUE(same(Back.subspan(2, Bytes), Source));
    EXPECT_EQ(std::string(Back.data(), 2), "hd");
    EXPECT_EQ(std::string(Back.last(2).data(), 2), "dh");
  }
};
ACXXEL_ON_EACH_PLATFORM(Pageable);

TEST_P(Pageable, SmallAndMiddlingSizesAtAnyAlignment) {
  for (std::ptrdiff_t Power = 2; Power <= 4 * MiB; Power *= 2)
    for (const int Skew : {0, 1, 2})
      roundTrip(S, Power + Skew - 2, Skew * 7);
}

// Only a read that recurs earns pinned memory of its size.
TEST_P(Pageable, RecurringReadsOfMiddlingSizesStayApart) {
  onThreads(3, [&](int Index) {
    Stream Own = newStream();
    for (int Round = 0; Round < 60; ++Round)
      roundTrip(Index == 0 ? Own : S, (16383 << Round % 7) + Round, Index);
  });
}

using LargePageable = Pageable;
ACXXEL_ON_EACH_PLATFORM(LargePageable);

TEST_P(LargePageable, AnySizeAtAnyAlignment) {
  roundTrip(S, (8 * MiB) - 1, 63);
  roundTrip(S, 16 * MiB, 0);
  roundTrip(S, (16 * MiB) + 1, 1);
  roundTrip(S, (67 * MiB) + 4099, 17);
}

TEST_P(LargePageable, ConcurrentCopiesStayApart) {
  onThreads(6, [&](int Index) {
    Stream Own = newStream();
    for (int Round = 0; Round < 2; ++Round)
      roundTrip(Index < 2 ? S : Own, (9 + Index) * MiB + Index, Index + Round);
  });
}

using HeldPageable = Pageable;
ACXXEL_ON_EACH_PLATFORM(HeldPageable);

TEST_P(HeldPageable, StreamOrderHoldsInBothDirections) {
  const Span<const char> Source = noise().first(32 * MiB);
  std::string Host(32 * MiB, 0);
  auto Device = allocate<char>(32 * MiB);
  ASSERT_OK(S.asyncMemsetD(Device, 0)
                .syncCopyHToD(Host, Device)
                .syncCopyDToH(Device, Host));
  {
    Gate Held(S);
    S.asyncMemsetD(Device, 'x');
    Held.openSoon();
    S.syncCopyHToD(Source, Device);
  }
  // Another stream sees it all, since a sync copy is done when it returns.
  ASSERT_OK(newStream().syncCopyDToH(Device, Host));
  EXPECT_TRUE(same(Host, Source));

  Gate Held(S);
  S.asyncMemsetD(Device, 'y');
  Held.openSoon();
  S.syncCopyDToH(Device, Host);
  EXPECT_TRUE(Host == std::string(32 * MiB, 'y'));
}

} // namespace
} // namespace acxxel::test
