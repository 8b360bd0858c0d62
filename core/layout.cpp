#include "core/layout.h"

#include "core/message.h"

#include <algorithm>

namespace acxxel::core {

namespace {

std::size_t inBytes(std::ptrdiff_t Elements, std::ptrdiff_t Size) noexcept {
  return static_cast<std::size_t>(Elements) * static_cast<std::size_t>(Size);
}

Expected<Layout::Pitch> pitchOf(const Region &Shape, Region::Pitch Given,
                                std::ptrdiff_t Elements, std::ptrdiff_t Size,
                                const char *Side) {
  const std::ptrdiff_t Row = Given.Row != 0 ? Given.Row : Shape.Width;
  if (Row < Shape.Width)
    return invalid("the ", Side, "'s row pitch ", Row,
                   " is less than the width ", Shape.Width);
  std::ptrdiff_t Dense = 0;
  std::ptrdiff_t Last = 0;
  bool Overflows = __builtin_mul_overflow(Row, Shape.Height, &Dense);
  const std::ptrdiff_t Slice = Given.Slice != 0 ? Given.Slice : Dense;
  if (!Overflows && Slice < Dense)
    return invalid("the ", Side, "'s slice pitch ", Slice, " is less than the ",
                   Dense, " elements of its rows");
  Overflows = Overflows ||
              __builtin_mul_overflow(Slice, Shape.Depth - 1, &Last) ||
              __builtin_add_overflow(Last, Dense - Row + Shape.Width, &Last);
  if (Overflows || Last > Elements)
    return invalid("the region spans ", Overflows ? "too many" : concat(Last),
                   " elements, but the ", Side, " has ", Elements);
  // A pitch that is never stepped over may be of any size, so it is dropped.
  const std::ptrdiff_t UsedRow = Shape.Height > 1 ? Row : Shape.Width;
  return Layout::Pitch{
      inBytes(UsedRow, Size),
      inBytes(Shape.Depth > 1 ? Slice : UsedRow * Shape.Height, Size)};
}

Expected<Layout> layOutRegion(const Region &Shape, std::ptrdiff_t Source,
                              std::ptrdiff_t Destination, std::ptrdiff_t Size) {
  const std::ptrdiff_t Shortest =
      std::min({Shape.Width, Shape.Height, Shape.Depth});
  if (Shortest < 0)
    return invalid("the region's side ", Shortest, " is negative");
  if (Shortest == 0)
    return Layout();
  ACXXEL_TRY_VALUE(From, pitchOf(Shape, Shape.Source, Source, Size, "source"));
  ACXXEL_TRY_VALUE(
      To, pitchOf(Shape, Shape.Destination, Destination, Size, "destination"));
  const Layout Box = {inBytes(Shape.Width, Size), inBytes(Shape.Height, 1),
                      inBytes(Shape.Depth, 1), From, To};
  if (Box.extent(From) == Box.bytes() && Box.extent(To) == Box.bytes())
    return Layout{Box.bytes()};
  if (Box.Height == 1)
    return Layout{Box.Width,
                  Box.Depth,
                  1,
                  {From.Slice, From.Slice * Box.Depth},
                  {To.Slice, To.Slice * Box.Depth}};
  return Box;
}

} // namespace

Expected<Layout> layOut(std::ptrdiff_t SourceBytes,
                        std::ptrdiff_t DestinationBytes,
                        detail::CopyCount Count, std::ptrdiff_t ElementSize) {
  if (!Count.Given && !Count.Strided && SourceBytes == DestinationBytes)
    return Layout{inBytes(SourceBytes, 1)};
  const std::ptrdiff_t Source = SourceBytes / ElementSize;
  const std::ptrdiff_t Destination = DestinationBytes / ElementSize;
  if (Count.Strided)
    return layOutRegion(*Count.Strided, Source, Destination, ElementSize);
  if (!Count.Given)
    return invalid("the sizes are unequal: the source has ", Source,
                   " elements and the destination ", Destination);
  if (Count.Elements < 0)
    return invalid("the count ", Count.Elements, " is negative");
  if (Count.Elements > std::min(Source, Destination))
    return invalid("the count ", Count.Elements, " is more than the ",
                   std::min(Source, Destination), " elements of the ",
                   Source < Destination ? "source" : "destination");
  return Layout{inBytes(Count.Elements, ElementSize)};
}

bool overlaps(const Layout &Shape, std::size_t SourceOffset,
              std::size_t DestinationOffset) noexcept {
  // The rows of each side are in order, so the two lists can be merged.
  for (std::size_t Read = 0, Written = 0;
       Read < Shape.rows() && Written < Shape.rows();) {
    const std::size_t From = SourceOffset + Shape.offsetOf(Read, Shape.From);
    const std::size_t To =
        DestinationOffset + Shape.offsetOf(Written, Shape.To);
    if (From + Shape.Width <= To)
      ++Read;
    else if (To + Shape.Width <= From)
      ++Written;
    else
      return true;
  }
  return false;
}

} // namespace acxxel::core
