// Which bytes of two ranges a copy moves.

#ifndef ACXXEL_CORE_LAYOUT_H
#define ACXXEL_CORE_LAYOUT_H

#include <acxxel/backend.h>

namespace acxxel::core {

/// In bytes, from the start of each range. A plain copy is one row.
struct Layout {
  struct Pitch {
    std::size_t Row = 0;
    std::size_t Slice = 0;
  };

  std::size_t Width = 0;
  std::size_t Height = 1;
  std::size_t Depth = 1;
  Pitch From = {};
  Pitch To = {};

  std::size_t rows() const noexcept { return Height * Depth; }
  std::size_t bytes() const noexcept { return Width * rows(); }

  std::size_t offsetOf(std::size_t Row, Pitch Side) const noexcept {
    return Row == 0 ? 0 : Row / Height * Side.Slice + Row % Height * Side.Row;
  }

  /// From the first byte to after the last.
  std::size_t extent(Pitch Side) const noexcept {
    return offsetOf(rows() - 1, Side) + Width;
  }

  /// Calls `Move(SourceOffset, DestinationOffset)` for each row.
  template <typename Mover> Status forEachRow(Mover Move) const {
    for (std::size_t Row = 0; Row < rows(); ++Row)
      ACXXEL_TRY(Move(offsetOf(Row, From), offsetOf(Row, To)));
    return {};
  }
};

/// Checks a count or a region against the sizes of both sides.
Expected<Layout> layOut(std::ptrdiff_t SourceBytes,
                        std::ptrdiff_t DestinationBytes,
                        detail::CopyCount Count, std::ptrdiff_t ElementSize);

/// Whether a copy within one allocation would write a byte that it reads.
bool overlaps(const Layout &Shape, std::size_t SourceOffset,
              std::size_t DestinationOffset) noexcept;

} // namespace acxxel::core

#endif
