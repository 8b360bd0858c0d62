// Proof that a device has finished its work up to some moment.

#ifndef ACXXEL_CORE_FENCE_H
#define ACXXEL_CORE_FENCE_H

#include "core/poll.h"

#include <acxxel/backend.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

namespace acxxel::core {

/// Work that has failed counts as done: it will never run, and its stream
/// reports why.
inline bool isOver(const Expected<bool> &Done) noexcept {
  return Done.isError() || Done.getValue();
}

/// Markers that are waited for together.
class Fence {
public:
  void add(std::shared_ptr<backend::Marker> Point) {
    if (Point)
      Markers.push_back(std::move(Point));
  }

  bool isDone() const {
    return std::all_of(Markers.begin(), Markers.end(), [](const auto &Point) {
      return isOver(Point->isDone());
    });
  }

  void wait() const {
    for (const auto &Point : Markers)
      static_cast<void>(Point->wait());
  }

private:
  std::vector<std::shared_ptr<backend::Marker>> Markers;
};

/// Note [Upkeep]. The library's own housekeeping must not disturb the program:
///
/// - Taking or polling a fence breaks any stream capture that is open.
/// - Releasing a driver object may wait for the whole device while it holds the
///   driver's lock. If a callback is meanwhile waiting for a thread that needs
///   that lock, nothing moves again. OpenCL leaves such a release undefined.
///
/// So housekeeping runs under one mutex for the platform, which captures and
/// callbacks pass through when they begin.
class Upkeep {
public:
  using Turn = std::unique_lock<std::recursive_mutex>;

  /// How many objects may wait for a moment without callbacks.
  static constexpr std::size_t MaxBacklog = 256;

  /// The right to take and poll fences; false while a capture is open.
  Turn enter() {
    Turn Lock(Mutex);
    if (Captures > 0)
      Lock.unlock();
    return Lock;
  }

  /// During a turn: whether to release driver objects now.
  bool mayRelease(std::size_t Backlog) const noexcept {
    return Callbacks == 0 || Backlog > MaxBacklog;
  }

  /// Whether taking a device's fence waits for it, as a release may.
  std::atomic<bool> FencesWait = false;

  void beginCapture() {
    const Turn Lock(Mutex);
    ++Captures;
  }
  void endCapture() noexcept { --Captures; }

  void beginCallback() {
    const Turn Lock(Mutex);
    ++Callbacks;
  }
  void endCallback() noexcept { --Callbacks; }
  long pendingCallbacks() const noexcept { return Callbacks; }

private:
  std::recursive_mutex Mutex;
  std::atomic<int> Captures = 0;
  std::atomic<long> Callbacks = 0;
};

/// Keeps housekeeping away from a capture while it lives.
class CaptureScope {
public:
  explicit CaptureScope(Upkeep &Platform) : Rules(Platform) {
    Rules.beginCapture();
  }
  CaptureScope(const CaptureScope &) = delete;
  CaptureScope &operator=(const CaptureScope &) = delete;
  ~CaptureScope() { Rules.endCapture(); }

private:
  Upkeep &Rules;
};

} // namespace acxxel::core

#endif
