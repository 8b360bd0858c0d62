// A reader-writer lock for hot paths, private to the library.

#ifndef ACXXEL_GATE_H
#define ACXXEL_GATE_H

#include "spin_lock.h"

#include <atomic>

namespace acxxel {

/// Those that share it pay one inline atomic each way. Waiting polls, so owning
/// it must be rare or brief. A thread must not share it twice.
class Gate {
public:
  void share() noexcept {
    while (State.fetch_add(1, std::memory_order_acquire) >= Owned) {
      unshare();
      waitUntil([this] { return State < Owned; });
    }
  }
  void unshare() noexcept { State.fetch_sub(1, std::memory_order_release); }

  /// False if another thread owns it. Else waits for those that share it.
  bool tryOwn() noexcept {
    if (State.fetch_or(Owned) >= Owned)
      return false;
    waitUntil([this] { return State == Owned; });
    return true;
  }
  void own() noexcept {
    waitUntil([this] { return tryOwn(); });
  }
  void disown() noexcept { State.fetch_and(~Owned); }

private:
  static constexpr unsigned Owned = 1U << 31;

  std::atomic<unsigned> State = 0;
};

} // namespace acxxel

#endif
