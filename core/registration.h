// Pins the caller's memory, in ranges that may repeat or overlap.

#ifndef ACXXEL_CORE_REGISTRATION_H
#define ACXXEL_CORE_REGISTRATION_H

#include "core/block.h"
#include "spin_lock.h"

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

namespace acxxel::core {

/// A platform's registered memory. A driver pins each byte once, and refuses a
/// copy that crosses the edge of what it has pinned; so ranges are kept as
/// disjoint segments, and copies are cut at their edges.
class HostRegistry {
public:
  /// Pins what is not yet pinned of a range. Undo it with remove(), also after
  /// a failure, giving the starts that were added to \p Held.
  Status add(PlatformState &Platform, char *Start, std::size_t Bytes,
             std::vector<char *> &Held);
  void remove(const std::vector<char *> &Held) noexcept;

  struct Piece {
    std::size_t Bytes;
    bool Pinned;
  };

  /// The start of a range, as far as the next edge.
  Piece firstPiece(void *Start, std::size_t Bytes) {
    return Empty ? Piece{Bytes, false} : search(Start, Bytes);
  }

private:
  struct Segment {
    char *End;
    std::unique_ptr<backend::Pin> Pinned; ///< Null if someone else pinned it.
    int Users;
  };
  using SegmentMap = std::map<char *, Segment>;

  Piece search(void *Start, std::size_t Bytes);
  std::pair<SegmentMap::iterator, Piece> locate(char *Start, std::size_t Bytes);

  std::mutex ChangeMutex; ///< Held across the driver's calls.
  std::mutex Mutex;       ///< For Segments.
  SegmentMap Segments;
  std::atomic<bool> Empty = true;
};

/// One AsyncHostMemory. Destroying it waits for the copies that use it.
class Registration {
public:
  explicit Registration(HostRegistry &Owner) noexcept : Registry(Owner) {}
  Registration(const Registration &) = delete;
  Registration &operator=(const Registration &) = delete;
  ~Registration();

  /// Call before enqueuing a copy, so that noteUse cannot fail after it.
  void expectUse(StreamState &Stream);
  void noteUse(StreamState &Stream) noexcept;

  std::vector<char *> Segments;

private:
  HostRegistry &Registry;
  struct Use {
    std::shared_ptr<StreamState> Stream;
    std::uint64_t Epoch; ///< Of its last copy.
  };

  SpinLock Mutex;
  std::map<const StreamState *, Use> Uses;
};

/// Whether memory outside every registration is pinned all the same.
bool isPinnedElsewhere(Device &Through, void *Start, std::size_t Bytes);

} // namespace acxxel::core

#endif
