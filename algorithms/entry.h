// What this layer's calls share: views of erased memory, keys and errors.

#ifndef ACXXEL_ALGORITHMS_ENTRY_H
#define ACXXEL_ALGORITHMS_ENTRY_H

#include <acxxel.h>

#include <new>
#include <string_view>

namespace acxxel::algorithms {

using Bytes = DeviceMemorySpan<std::uint8_t>;

inline Bytes bytesOf(const detail::MemoryRange &Range) noexcept {
  return detail::Access::make<Bytes>(Range);
}

inline const detail::MemoryRange &rangeOf(const detail::Argument &Memory) {
  return *static_cast<const detail::MemoryRange *>(Memory.Data);
}

/// Adds to a cache's key, so that different lists of parts never give one key.
inline void addToKey(std::string &Key, std::string_view Part) {
  Key.append(std::to_string(Part.size())).append(1, ':').append(Part);
}

/// Its message is short enough to need no memory.
inline Status outOfMemory() noexcept {
  return {StatusCode::OutOfMemory, "out of memory"};
}

inline Status invalid(const std::string &Message) noexcept {
  return {StatusCode::InvalidArgument, Message};
}

/// The same error, with \p Context before its message.
inline Status within(const std::string &Context, const Status &Error) {
  return {Error.getCode(), Context + ": " + Error.getMessage(),
          Error.getDriverCode()};
}

/// While it lives, takeFirstError() knows only of the errors since it was made.
/// Afterwards it knows only of those before.
class ErrorScope {
public:
  ErrorScope() = default;
  ErrorScope(const ErrorScope &) = delete;
  ErrorScope &operator=(const ErrorScope &) = delete;
  ~ErrorScope() {
    static_cast<void>(takeFirstError());
    Stream().reportError(Earlier); // With no stream, only the thread gets it.
  }

private:
  const Status Earlier = takeFirstError();
};

/// The error of \p Call, which reports into a stream. The stream cannot tell:
/// another thread may take its error, or have put its own there.
template <typename Body> Status errorOf(Body Call) {
  const ErrorScope Fresh;
  Call();
  return takeFirstError();
}

/// Runs \p Work, which returns a Status, and reports its error into the stream.
/// Returns that error too, because another thread may take it from there.
template <typename Body>
Status reportInto(Stream &Target, const char *Operation, Body Work) noexcept {
  Status Result;
  try {
    Result = Target.getPlatform()
                 ? Work()
                 : invalid("the stream is empty or moved from");
    if (Result.isError())
      Result = within(Operation, Result);
  } catch (const std::bad_alloc &) {
    Result = outOfMemory();
  }
  if (Result.isError())
    Target.reportError(Result);
  return Result;
}

/// The stream's first error or, if another thread has taken that, \p Own.
inline Status takeOutcome(Stream &Target, const Status &Own) noexcept {
  const Status First = Target.takeStatus();
  return First.isError() ? First : Own;
}

} // namespace acxxel::algorithms

#endif
