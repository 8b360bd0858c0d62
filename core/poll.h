// Waiting for a bounded time.

#ifndef ACXXEL_CORE_POLL_H
#define ACXXEL_CORE_POLL_H

#include <chrono>
#include <thread>

namespace acxxel::core {

/// Calls \p Done until it returns true or \p Limit has passed.
template <typename Predicate>
bool pollFor(std::chrono::microseconds Limit, Predicate Done) {
  const auto Start = std::chrono::steady_clock::now();
  while (!Done()) {
    const auto Waited = std::chrono::steady_clock::now() - Start;
    if (Waited > Limit)
      return false;
    if (Waited > std::chrono::milliseconds(1))
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    else
      std::this_thread::yield();
  }
  return true;
}

} // namespace acxxel::core

#endif
