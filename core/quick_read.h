// Reads a few bytes from a device with the least latency.

#ifndef ACXXEL_CORE_QUICK_READ_H
#define ACXXEL_CORE_QUICK_READ_H

#include "core/staging.h"

#include <memory>
#include <mutex>
#include <vector>

namespace acxxel::core {

/// Copies into pinned memory and watches the bytes arrive, which saves the
/// driver's own staging and its wait. One for each device.
class QuickReader {
public:
  /// During a turn: reads after the stream's earlier work, and waits. False if
  /// it leaves this read to the driver.
  Expected<bool> tryRead(StreamState &Stream, const Transfer &Whole);

  /// Frees the idle mailboxes.
  void clear() noexcept;

private:
  using Mailbox = std::shared_ptr<backend::Pin>;

  Mailbox acquire(Device &Where);

  std::mutex Mutex;
  std::vector<Mailbox> Idle;
};

} // namespace acxxel::core

#endif
