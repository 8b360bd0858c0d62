// Lets calls share a stream, and a recording own it.

#ifndef ACXXEL_CORE_GATE_H
#define ACXXEL_CORE_GATE_H

#include "core/fence.h"

#include <atomic>
#include <chrono>

namespace acxxel::core {

/// A reader-writer lock whose readers, which every call is, pay one inline
/// atomic each way. Waiting polls, since only a recording causes any. A thread
/// must not share it twice.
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

  template <typename Predicate>
  [[gnu::noinline]] static void waitUntil(Predicate Done) noexcept {
    while (!pollFor(std::chrono::hours(1), Done))
      ;
  }

  std::atomic<unsigned> State = 0;
};

} // namespace acxxel::core

#endif
