// Large copies of pageable memory, through pinned chunks and a few threads.

#ifndef ACXXEL_CORE_STAGING_H
#define ACXXEL_CORE_STAGING_H

#include "core/block.h"

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

namespace acxxel::core {

/// A copy between the host and a device.
struct Transfer {
  bool ToDevice;
  void *Host;
  backend::Location Memory;
  std::size_t Bytes;

  Transfer slice(std::size_t Offset, std::size_t Size) const noexcept {
    return {ToDevice,
            advance(Host, Offset),
            {Memory.Buffer, Memory.Offset + Offset},
            Size};
  }
};

/// Hands a transfer to the driver as it is.
inline Status issue(backend::Queue &Queue, const Transfer &Piece) {
  return Piece.ToDevice ? Queue.write(Piece.Memory, Piece.Host, Piece.Bytes)
                        : Queue.read(Piece.Host, Piece.Memory, Piece.Bytes);
}

/// What one thread copies through: one chunk is filled while the other moves.
struct Lane {
  std::unique_ptr<backend::Pin> Chunks;
  std::unique_ptr<backend::Marker> Moved[2];
  std::unique_ptr<backend::Queue> Q;
};

/// A device's idle lanes.
class StagingLanes {
public:
  /// Counts a copy towards new lanes. Whether there is, or may be, any lane.
  bool earn(std::size_t Bytes) noexcept;
  /// Null if none is idle and no more has been earned, or can be made.
  std::unique_ptr<Lane> acquire(Device &Where) noexcept;
  void release(std::unique_ptr<Lane> Used) noexcept;
  /// Frees the idle lanes.
  void clear() noexcept;

private:
  std::mutex Mutex;
  std::vector<std::unique_ptr<Lane>> Idle;
  std::size_t Made = 0;
  std::size_t Traffic = 0;
};

/// Whether stage() would beat the driver on memory that we have not pinned.
bool paysToStage(Device &Where, const Transfer &Whole);

/// Copies after the queue's earlier work. The host's memory is free for reuse
/// once the queue has been synced.
Status stage(Device &Where, backend::Queue &Queue, const Transfer &Whole);

} // namespace acxxel::core

#endif
