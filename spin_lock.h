// A lock for hot paths, private to the library.

#ifndef ACXXEL_SPIN_LOCK_H
#define ACXXEL_SPIN_LOCK_H

#include <atomic>
#include <chrono>
#include <thread>

namespace acxxel {

/// Spins, then yields, then sleeps.
template <typename Predicate>
[[gnu::cold, gnu::noinline]] void waitUntil(Predicate Done) noexcept {
  for (unsigned long Tries = 0; !Done(); ++Tries)
    if (Tries > 2048)
      std::this_thread::sleep_for(
          std::chrono::microseconds(Tries > 4096 ? 1000 : 50));
    else if (Tries > 1024)
      std::this_thread::yield();
}

/// One atomic exchange, where a mutex takes two. For sections that are nearly
/// always short; a waiter falls back on sleeping.
class SpinLock {
public:
  void lock() noexcept {
    if (Held.exchange(true, std::memory_order_acquire))
      waitUntil([this] {
        return !Held.load(std::memory_order_relaxed) &&
               !Held.exchange(true, std::memory_order_acquire);
      });
  }
  void unlock() noexcept { Held.store(false, std::memory_order_release); }

private:
  std::atomic<bool> Held = false;
};

} // namespace acxxel

#endif
