// OpenCL events.

#ifndef ACXXEL_BACKENDS_OPENCL_MARKER_H
#define ACXXEL_BACKENDS_OPENCL_MARKER_H

#include "drivers/opencl_driver.h"
#include "spin_lock.h"

#include <acxxel/backend.h>

#include <memory>
#include <mutex>

namespace acxxel::opencl {

using drivers::Owned;
using SharedQueue = std::shared_ptr<std::remove_pointer_t<cl_command_queue>>;

/// Waits for an event; an error if its command failed.
Status waitForEvent(cl_event Event);

/// An OpenCL event marks one command, so each recording replaces it.
class Marker final : public backend::Marker {
public:
  /// For \p PollIsEnough, see QueueSite.
  explicit Marker(bool KeepsTime, bool PollIsEnough = false) noexcept
      : Timed(KeepsTime), TrustsPolls(PollIsEnough) {}

  static Marker &of(backend::Marker &Point) noexcept {
    return static_cast<Marker &>(Point);
  }

  /// Shares the application's event.
  static backend::Created<backend::Marker> wrap(cl_context Context,
                                                cl_event Lent);

  Status record(const SharedQueue &Queue);

  /// The event as it is now, flushed so that it will complete; null if there
  /// has been none.
  Owned<cl_event> current();

  /// The same, but null if it is known to be done.
  Owned<cl_event> pending() { return Passed ? nullptr : current(); }

  Expected<bool> isDone() override;
  Status wait() override;
  Expected<double> getSecondsSince(backend::Marker &Earlier) override;
  Expected<void *> getNative() override { return {current().get()}; }

  const bool Timed;

private:
  Expected<cl_ulong> nanoseconds();
  void notePassed(cl_event Seen) noexcept;

  const bool TrustsPolls;
  SpinLock Mutex;
  Owned<cl_event> Event;
  SharedQueue Source;
  bool Flushed = true;
  std::atomic<bool> Passed = false;
};

} // namespace acxxel::opencl

#endif
