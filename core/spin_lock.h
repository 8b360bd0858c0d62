// A lock for a few instructions on a hot path.

#ifndef ACXXEL_CORE_SPIN_LOCK_H
#define ACXXEL_CORE_SPIN_LOCK_H

#include <atomic>
#include <thread>

namespace acxxel::core {

/// One atomic exchange, where a mutex takes two. Never held across a driver
/// call.
class SpinLock {
public:
  void lock() noexcept {
    while (Held.exchange(true, std::memory_order_acquire))
      for (int Spins = 0; Held.load(std::memory_order_relaxed); ++Spins)
        if (Spins > 256)
          std::this_thread::yield();
  }
  void unlock() noexcept { Held.store(false, std::memory_order_release); }

private:
  std::atomic<bool> Held = false;
};

} // namespace acxxel::core

#endif
