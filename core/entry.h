// What every public call goes through.

#ifndef ACXXEL_CORE_ENTRY_H
#define ACXXEL_CORE_ENTRY_H

#include "core/message.h"
#include "core/object.h"
#include "core/process.h"
#include "core/trace.h"

#include <acxxel/backend.h>

#include <stdexcept>
#include <type_traits>

namespace acxxel::core {

class Recording;
class StreamState;

/// What the calling thread is in the middle of.
struct ThreadState {
  StreamState *Callback; ///< The stream whose callback it is running.
  Recording *Recorder;   ///< The recording that it has open.
};
inline thread_local ThreadState Thread = {};

/// Whether a destructor may call a driver here and now.
inline bool mayCallDriver() noexcept {
  return !Thread.Callback && Process == Phase::Running;
}

/// Names the operation in an error, and notes it for takeFirstError.
[[gnu::cold]] Status report(const char *Operation,
                            const Status &Error) noexcept;

/// Notes an error that already names its operation.
void noteError(const Status &Error) noexcept;

/// Ends a call that would never return, from where no Status can be returned.
struct Deadlock : std::logic_error {
  using std::logic_error::logic_error;
};

/// The exception being handled, as an error of kind \p Code unless it is a
/// lack of memory.
Status caughtError(StatusCode Code = StatusCode::Unknown,
                   const char *Prefix = "") noexcept;

/// Why this thread may not use a device.
Status refuseEntry();

inline Status errorOf(const Status &Result) noexcept { return Result; }
template <typename T> Status errorOf(const Expected<T> &Result) noexcept {
  return Result.getError();
}

/// Runs the body of a public call, which returns a Status or an Expected.
template <typename Body>
std::invoke_result_t<Body> guarded(const char *Operation,
                                   Body &&Work) noexcept {
  try {
    if (ACXXEL_RARELY(Thread.Callback) ||
        ACXXEL_RARELY(Process == Phase::Forked))
      return report(Operation, refuseEntry());
    const trace::Scope Timed(Operation);
    auto Result = Work();
    if (Result.isError())
      return report(Operation, errorOf(Result));
    return Result;
  } catch (...) {
    return report(Operation, caughtError());
  }
}

/// The same for a call on the \p State behind \p Wrapper, which \p Work takes.
template <typename State, typename Public, typename Body>
auto guardedOn(const Public &Wrapper, const char *Operation,
               Body &&Work) noexcept {
  return guarded(Operation, [&]() -> std::invoke_result_t<Body, State &> {
    if (State *Self = stateOf<State>(Wrapper))
      return Work(*Self);
    return movedFrom(State::Noun);
  });
}

/// Runs \p Work, which returns a Status, and turns an exception into one.
template <typename Body> Status attempt(Body &&Work) noexcept {
  try {
    return Work();
  } catch (...) {
    return caughtError();
  }
}

/// For clean-up that has no caller to tell. Whether it ran to its end.
template <typename Body> bool bestEffort(Body &&Work) noexcept {
  try {
    Work();
    return true;
  } catch (...) {
    return false;
  }
}

} // namespace acxxel::core

#endif
