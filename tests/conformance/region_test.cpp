// Strided copies, against a model on the host.

#include "support/platform_test.h"

#include <limits>
#include <random>
#include <set>

namespace acxxel::test {
namespace {

constexpr std::ptrdiff_t Size = 6000;
constexpr int Rounds = 120;

/// A region, and where it starts in two ranges of Size elements.
struct Case {
  /// The index of each element on one side, in the order of the copy.
  std::vector<std::size_t> cells(std::ptrdiff_t Start,
                                 Region::Pitch Pitch) const {
    const std::ptrdiff_t Row = Pitch.Row != 0 ? Pitch.Row : Shape.Width;
    const std::ptrdiff_t Slice =
        Pitch.Slice != 0 ? Pitch.Slice : Row * Shape.Height;
    std::vector<std::size_t> Cells;
    for (std::ptrdiff_t Z = 0; Z < Shape.Depth; ++Z)
      for (std::ptrdiff_t Y = 0; Y < Shape.Height; ++Y)
        for (std::ptrdiff_t X = 0; X < Shape.Width; ++X)
          Cells.push_back(
              static_cast<std::size_t>(Start + Z * Slice + Y * Row + X));
    return Cells;
  }
  std::vector<std::size_t> read() const { return cells(From, Shape.Source); }
  std::vector<std::size_t> written() const {
    return cells(To, Shape.Destination);
  }

  Ints apply(const Ints &Source, Ints Destination) const {
    const auto Read = read();
    const auto Written = written();
    for (std::size_t I = 0; I < Read.size(); ++I)
      Destination[Written[I]] = Source[Read[I]];
    return Destination;
  }

  Region Shape = {1, 1};
  std::ptrdiff_t From = 0;
  std::ptrdiff_t To = 0;
};

testing::Message describe(const Case &Each) {
  const Region &Shape = Each.Shape;
  return testing::Message()
         << Shape.Width << "x" << Shape.Height << "x" << Shape.Depth << " from "
         << Each.From << " by " << Shape.Source.Row << "/" << Shape.Source.Slice
         << " to " << Each.To << " by " << Shape.Destination.Row << "/"
         << Shape.Destination.Slice;
}

class Regions : public PlatformTest {
protected:
  std::ptrdiff_t between(std::ptrdiff_t Low, std::ptrdiff_t High) {
    return std::uniform_int_distribution<std::ptrdiff_t>(Low, High)(Random);
  }

  Region::Pitch anyPitch(const Region &Shape) {
    const std::ptrdiff_t Row = Shape.Width + between(0, 2) * between(0, 30);
    const std::ptrdiff_t Slices[] = {0, Row * (Shape.Height + between(0, 3)),
                                     Row * Shape.Height + between(1, 9)};
    return {Row == Shape.Width && between(0, 1) == 0 ? 0 : Row,
            Slices[between(0, 2)]};
  }

  /// Often one that ends with its range, where drivers' checks are touchy.
  std::ptrdiff_t anyStart(const Case &Each, Region::Pitch Pitch) {
    const std::ptrdiff_t Last =
        Size - 1 - static_cast<std::ptrdiff_t>(Each.cells(0, Pitch).back());
    return between(0, 3) == 0 ? Last : between(0, Last);
  }

  Case anyCase() {
    Case Made;
    Made.Shape = Region{between(1, 40), between(1, 7), between(1, 4)};
    Made.Shape.Source = anyPitch(Made.Shape);
    Made.Shape.Destination =
        between(0, 1) == 0 ? Made.Shape.Source : anyPitch(Made.Shape);
    Made.From = anyStart(Made, Made.Shape.Source);
    Made.To = anyStart(Made, Made.Shape.Destination);
    return Made;
  }

  /// Checks `Run(Case)`, which copies Values over Blank and gives the outcome.
  template <typename Function> void checkRandomCases(Function Run) {
    for (int Round = 0; Round < Rounds && !HasFailure(); ++Round) {
      const Case Each = anyCase();
      SCOPED_TRACE(describe(Each));
      EXPECT_TRUE(Run(Each) == Each.apply(Values, Blank));
    }
  }

  /// Goes up and down again through async copies of two pinned ranges.
  void checkAsync(AsyncHostMemorySpan<int> Host) {
    const auto Source = upload(Values);
    checkRandomCases([&](const Case &Each) {
      std::copy(Values.begin(), Values.end(), Host.data());
      auto Memory = upload(Blank);
      S.asyncCopyHToD(Host.subspan(Each.From), Memory.asSpan().subspan(Each.To),
                      Each.Shape);
      return download(Memory);
    });
    checkRandomCases([&](const Case &Each) {
      std::copy(Blank.begin(), Blank.end(), Host.data());
      EXPECT_OK(S.asyncCopyDToH(Source.asSpan().subspan(Each.From),
                                Host.subspan(Each.To), Each.Shape));
      return Ints(Host.data(), Host.data() + Size);
    });
  }

  /// The same through sync copies of any host memory.
  void checkSync(Span<int> Host) {
    const auto Source = upload(Values);
    checkRandomCases([&](const Case &Each) {
      std::copy(Values.begin(), Values.end(), Host.begin());
      auto Memory = upload(Blank);
      S.syncCopyHToD(Host.subspan(Each.From), Memory.asSpan().subspan(Each.To),
                     Each.Shape);
      return download(Memory);
    });
    checkRandomCases([&](const Case &Each) {
      std::copy(Blank.begin(), Blank.end(), Host.begin());
      S.syncCopyDToH(Source.asSpan().subspan(Each.From), Host.subspan(Each.To),
                     Each.Shape);
      return toVector(Host);
    });
  }

  std::mt19937 Random{6}; // NOLINT(*-random-generator-seed,cert-msc*)
  const Ints Values = sequence(Size, 1);
  const Ints Blank = Ints(Size, -1);
};
ACXXEL_ON_EACH_PLATFORM(Regions);

TEST_P(Regions, PageableMemory) {
  Ints Host(Size);
  checkSync(Host);
}

TEST_P(Regions, PinnedMemory) {
  auto Host = pinned(Blank);
  checkAsync(Host);
}

TEST_P(Regions, AcrossTheEdgesOfRegistrations) {
  Ints Host(Size);
  const auto Left = take(P->registerHostMem(Span<int>(Host).subspan(900, 700)));
  const auto Right = take(P->registerHostMem(Span<int>(Host).last(2500)));
  checkSync(Host);
  auto Whole = take(P->registerHostMem(Host));
  checkAsync(Whole);
}

TEST_P(Regions, BetweenAllocations) {
  const auto Source = upload(Values);
  checkRandomCases([&](const Case &Each) {
    auto Memory = upload(Blank);
    S.asyncCopyDToD(Source.asSpan().subspan(Each.From),
                    Memory.asSpan().subspan(Each.To), Each.Shape);
    return download(Memory);
  });
}

TEST_P(Regions, InOneAllocationOnlyASharedElementIsRefused) {
  int Refused = 0;
  for (int Round = 0; Round < 4 * Rounds && !HasFailure(); ++Round) {
    const Case Each = anyCase();
    SCOPED_TRACE(describe(Each));
    auto Memory = upload(Values);
    S.syncCopyDToD(Memory.asSpan().subspan(Each.From),
                   Memory.asSpan().subspan(Each.To), Each.Shape);
    const auto Read = Each.read();
    const auto Written = Each.written();
    std::set<std::size_t> Touched(Read.begin(), Read.end());
    Touched.insert(Written.begin(), Written.end());
    const bool Overlaps = Read != Written && Touched.size() < 2 * Read.size();
    if (Overlaps) {
      ++Refused;
      EXPECT_INVALID(S, "overlap");
    }
    EXPECT_TRUE(download(Memory) ==
                (Overlaps ? Values : Each.apply(Values, Values)));
  }
  EXPECT_GT(Refused, 0);
}

TEST_P(Regions, Recorded) {
  const auto In = pinned(Values);
  checkRandomCases([&](const Case &Each) {
    auto Out = pinned(Blank);
    auto First = allocate(Size);
    auto Second = allocate(Size);
    const Graph Work = take(S.record([&](Stream &Into) {
      Region Same = Each.Shape;
      Same.Destination = Same.Source;
      Into.asyncCopyHToD(AsyncHostMemorySpan<const int>(In).subspan(Each.From),
                         First, Same);
      Into.asyncCopyDToD(First, Second, Each.Shape);
      Same.Source = Same.Destination = Each.Shape.Destination;
      Into.asyncCopyDToH(Second, AsyncHostMemorySpan<int>(Out).subspan(Each.To),
                         Same);
    }));
    EXPECT_OK(S.replay(Work));
    return toVector(Out);
  });
}

TEST_P(Regions, BetweenDevices) {
  if (deviceCount() < 2)
    GTEST_SKIP() << "there is one device";
  Stream Far = newStream(1);
  const auto Source = upload(Values);
  checkRandomCases([&](const Case &Each) {
    auto Memory = take(Far.upload(Blank));
    EXPECT_OK((Each.From % 2 == 0 ? S : Far)
                  .syncCopyPeer(Source.asSpan().subspan(Each.From),
                                Memory.asSpan().subspan(Each.To), Each.Shape)
                  .takeStatus());
    Ints Host(Size);
    EXPECT_OK(Far.syncCopyDToH(Memory, Host));
    return Host;
  });
}

TEST_P(Regions, ABadShapeIsRefusedAndCopiesNothing) {
  constexpr auto Huge = std::numeric_limits<std::ptrdiff_t>::max();
  const Ints Host = sequence(100);
  auto Memory = upload(Ints(50));
  const auto Try = [&](const Region &Shape) {
    return S.syncCopyHToD(Host, Memory, Shape).takeStatus();
  };
  EXPECT_INVALID(Try(Region(-2, 3)), "-2", "negative");
  EXPECT_INVALID(Try(Region(4, 3).sourcePitch(3)), "source", "row pitch", 3, 4);
  EXPECT_INVALID(Try(Region(4, 3).sourcePitch(-8)), "source", "-8");
  EXPECT_INVALID(Try(Region(4, 3, 2).destinationPitch(5, 14)), "destination",
                 "slice pitch", 14, 15);
  EXPECT_INVALID(Try(Region(17, 3)), "destination", 51, 50);
  EXPECT_INVALID(Try(Region(2, 2).sourcePitch(99)), "source", 101, 100);
  EXPECT_INVALID(Try(Region(Huge, Huge, Huge)), "too many");
  EXPECT_INVALID(Try(Region(1, 1, 3).sourcePitch(1, Huge)), "too many");
  EXPECT_OK(Try(Region(0, 9, 9)));
  EXPECT_OK(Try(Region(9, 9, 0)));
  EXPECT_EQ(download(Memory), Ints(50));

  // A pitch that is never stepped over may be of any size.
  EXPECT_OK(Try(Region(2, 1).sourcePitch(Huge)));
  EXPECT_EQ(download(Memory.asSpan().first(3)), (Ints{0, 1, 0}));
}

} // namespace
} // namespace acxxel::test
