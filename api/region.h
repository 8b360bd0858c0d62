/// \file
/// The shape of a strided copy.

#ifndef ACXXEL_REGION_H
#define ACXXEL_REGION_H

#include <cstddef>

namespace acxxel {

/// A rectangle or box of elements, given to a copy in place of a count. It
/// starts at the first element of each range; take a `subspan` to start later.
///
///     Stream.syncCopyDToH(Image.asSpan().subspan(Y * Width + X), Tile,
///                         Region(16, 16).sourcePitch(Width));
struct Region {
  /// How many elements lie between the starts of two rows, and of two slices.
  /// 0 means that there is no gap.
  struct Pitch {
    std::ptrdiff_t Row = 0;   ///< At least the width.
    std::ptrdiff_t Slice = 0; ///< At least the height times the row pitch.
  };

  /// A region that is dense on both sides.
  constexpr Region(std::ptrdiff_t Columns, std::ptrdiff_t Rows,
                   std::ptrdiff_t Slices = 1) noexcept
      : Width(Columns), Height(Rows), Depth(Slices) {}

  /// The same region with these pitches in the source.
  constexpr Region sourcePitch(std::ptrdiff_t Row,
                               std::ptrdiff_t Slice = 0) const noexcept {
    Region Changed = *this;
    Changed.Source = {Row, Slice};
    return Changed;
  }

  /// The same region with these pitches in the destination.
  constexpr Region destinationPitch(std::ptrdiff_t Row,
                                    std::ptrdiff_t Slice = 0) const noexcept {
    Region Changed = *this;
    Changed.Destination = {Row, Slice};
    return Changed;
  }

  std::ptrdiff_t Width;  ///< Elements in a row.
  std::ptrdiff_t Height; ///< Rows in a slice.
  std::ptrdiff_t Depth;  ///< Slices.
  Pitch Source;          ///< The source's layout.
  Pitch Destination;     ///< The destination's layout.
};

} // namespace acxxel

#endif
