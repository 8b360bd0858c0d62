// A backend that wraps a real one, fails on request, and counts what is alive.

#ifndef ACXXEL_TESTS_HARDENING_FAULTY_BACKEND_H
#define ACXXEL_TESTS_HARDENING_FAULTY_BACKEND_H

#include <acxxel.h>

#include <atomic>
#include <cstdint>

namespace acxxel::test {

/// Fails the Nth of some kind of event, on whichever thread that is.
class Countdown {
public:
  /// If \p ForGood, every later event fails too.
  void arm(long Nth, bool ForGood) noexcept {
    Lasting = ForGood;
    Seen = 0;
    Target = Nth;
  }

  /// Whether an event has failed since arm().
  bool disarm() noexcept { return Target.exchange(0) <= Seen; }

  bool failsNow() noexcept {
    // Relaxed, so that it hides no race from ThreadSanitizer.
    const long Nth = Target.load(std::memory_order_relaxed);
    if (Nth == 0)
      return false;
    const long Position = ++Seen;
    return Position == Nth || (Position > Nth && Lasting);
  }

private:
  std::atomic<long> Target = 0;
  std::atomic<long> Seen = 0;
  std::atomic<bool> Lasting = false;
};

/// The faulty backends' operations. A wait that fails has still waited, as on
/// a device whose work has failed.
inline Countdown Operations;

/// The program's own calls of `operator new`; not the drivers'.
inline Countdown HostAllocations;

/// If set, runs before each of this thread's Operations.
inline thread_local void (*BeforeOperations)() = nullptr;

/// What a failed operation returns.
inline std::atomic<StatusCode> InjectedCode = StatusCode::DriverError;
inline constexpr int InjectedDriverCode = 4242;

/// The objects and buffers that the core holds, and the buffers' bytes.
inline std::atomic<long> LiveHandles = 0;
inline std::atomic<std::size_t> LiveBytes = 0;

/// False while objects are made that last as long as the process.
inline std::atomic<bool> CountsHandles = true;

/// Device memory runs out when LiveBytes would pass this.
inline std::atomic<std::size_t> Capacity = SIZE_MAX;

/// Wraps a platform's backend, under the same name, by which the algorithms
/// choose their path. Its devices claim not to share the host's
/// memory, so that large copies are staged.
Platform &faultyTwinOf(Platform &Real);

/// Another such platform, none of whose devices is open yet.
Platform &newFaultyTwinOf(Platform &Real);

} // namespace acxxel::test

#endif
