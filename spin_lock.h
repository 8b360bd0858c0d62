// A lock for hot paths, private to the library.

#ifndef ACXXEL_SPIN_LOCK_H
#define ACXXEL_SPIN_LOCK_H

#include <atomic>
#include <chrono>
#include <thread>

namespace acxxel {

/// One atomic exchange, where a mutex takes two. For sections that are nearly
/// always short; a waiter falls back on sleeping.
class SpinLock {
public:
  void lock() noexcept {
    if (Held.exchange(true, std::memory_order_acquire))
      wait();
  }
  void unlock() noexcept { Held.store(false, std::memory_order_release); }

private:
  [[gnu::noinline]] void wait() noexcept {
    for (unsigned Tries = 0; Held.load(std::memory_order_relaxed) ||
                             Held.exchange(true, std::memory_order_acquire);
         ++Tries)
      if (Tries > 2048)
        std::this_thread::sleep_for(std::chrono::microseconds(50));
      else if (Tries > 1024)
        std::this_thread::yield();
  }

  std::atomic<bool> Held = false;
};

} // namespace acxxel

#endif
