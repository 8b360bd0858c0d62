// Reads from a device what is too small to stage.

#ifndef ACXXEL_CORE_QUICK_READ_H
#define ACXXEL_CORE_QUICK_READ_H

#include "core/staging.h"

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

namespace acxxel::core {

/// Copies through pinned memory, which is quicker than the driver's own
/// staging, and watches a few bytes arrive, which saves its wait. One for each
/// device.
class QuickReader {
public:
  /// During a turn: reads after the stream's earlier work, and waits.
  /// \p Pinned is of the host's side.
  Status read(StreamState &Stream, const Transfer &Whole, bool Pinned);

  /// Frees the idle mailboxes.
  void clear() noexcept;

private:
  struct Mailbox {
    std::shared_ptr<backend::Pin> Memory;
    std::size_t Bytes = 0;
  };

  bool pays(Device &Where, const Transfer &Whole, bool Pinned) const;
  Status readThrough(Mailbox Box, StreamState &Stream, const Transfer &Whole);
  /// One with no memory if it would not yet pay to pin that much.
  Mailbox acquire(Device &Where, std::size_t Bytes);

  std::atomic<int> Readers = 0;
  std::mutex Mutex;
  std::vector<Mailbox> Idle;
  unsigned Misses = 0; ///< Reads that found no mailbox large enough.
};

} // namespace acxxel::core

#endif
