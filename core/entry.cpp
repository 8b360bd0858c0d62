#include "core/entry.h"

#include "core/object.h"
#include "core/thread_slot.h"

#include <exception>

namespace acxxel {

namespace core {

namespace {
using FirstError = ThreadSlot<Status>;
} // namespace

void noteError(const Status &Error) noexcept {
  if (Status &First = FirstError::get(); !First.isError())
    First = Error;
}

Status report(const char *Operation, const Status &Error) noexcept {
  Status Named = Error;
  bestEffort([&] { Named = prefixed(Operation, Error); });
  noteError(Named);
  return Named;
}

Status caughtError(StatusCode Code, const char *Prefix) noexcept {
  try {
    try {
      throw;
    } catch (const std::bad_alloc &) {
      return failure(StatusCode::OutOfMemory, Prefix, "out of host memory");
    } catch (const Deadlock &Cause) {
      return failure(StatusCode::InvalidState, Cause.what());
    } catch (const std::exception &Thrown) {
      return failure(Code, Prefix, Thrown.what());
    } catch (...) {
      return failure(Code, Prefix, "an exception of unknown type");
    }
  } catch (...) {
    return {StatusCode::OutOfMemory, "out of memory"};
  }
}

Status refuseEntry() {
  return failure(StatusCode::InvalidState,
                 Thread.Callback
                     ? "a stream callback cannot use a device, as its stream "
                       "is waiting for it"
                     : "drivers do not survive fork; start the child with "
                       "exec, or fork before the first use of a platform");
}

} // namespace core

Status takeFirstError() noexcept { return std::move(core::FirstError::get()); }

void detail::retain(core::Object *Target) noexcept { ++Target->Handles; }

void detail::release(core::Object *Target) noexcept {
  // After a fork, any lock may be held by a thread that is gone.
  if (--Target->Handles == 0 && core::Process != core::Phase::Forked)
    delete Target;
}

} // namespace acxxel
