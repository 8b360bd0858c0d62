// Large copies of pageable memory, through a pinned ring and a few threads.

#ifndef ACXXEL_CORE_STAGING_H
#define ACXXEL_CORE_STAGING_H

#include "core/block.h"

#include <memory>
#include <mutex>
#include <vector>

namespace acxxel::core {

/// Below these, waking threads costs what they save.
constexpr std::size_t SmallestStagedUpload = std::size_t{1} << 20;
constexpr std::size_t SmallestStagedDownload = std::size_t{2} << 20;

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

struct Ring;

/// A device's idle rings of pinned memory; each copy in progress has its own.
class StagingRings {
public:
  /// Counts \p Bytes towards a new ring. Null if none is idle and no more has
  /// been earned, or can be made.
  std::shared_ptr<Ring> acquire(Device &Where, std::size_t Bytes);
  void release(std::shared_ptr<Ring> Used) noexcept;
  /// Frees the idle rings.
  void clear() noexcept;

private:
  std::mutex Mutex;
  std::vector<std::shared_ptr<Ring>> Idle;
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
