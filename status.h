/// \file
/// Errors as values: Status and Expected.

#ifndef ACXXEL_STATUS_H
#define ACXXEL_STATUS_H

#include <acxxel/config.h>
#include <acxxel/handle.h>

#include <new>
#include <string>
#include <type_traits>
#include <utility>

namespace acxxel {

namespace detail {
/// Prints the cause of a misuse that cannot return a status, and terminates.
[[noreturn, gnu::cold]] ACXXEL_API void fatal(const char *Cause,
                                              const char *Detail = "") noexcept;
} // namespace detail

/// What kind of thing went wrong.
enum class StatusCode : unsigned char {
  Ok,              ///< Nothing.
  InvalidArgument, ///< The call's input was refused, and nothing changed.
  InvalidState,    ///< The call cannot work at this point, or on this thread.
  NotFound,        ///< A file, kernel, device or platform does not exist.
  OutOfMemory,     ///< Device or host memory ran out.
  Unavailable,     ///< A driver or compiler is missing.
  Unsupported,     ///< The backend or device cannot do this.
  BuildFailed,     ///< A program did not compile; the message holds the log.
  CallbackFailed,  ///< The caller's function threw.
  DriverError,     ///< The driver or the device failed.
  Unknown,         ///< An error made from a message alone.
};

/// Success, or an error with a message. Success is one null word; copies share
/// an error, and a status that was moved from is a success.
class [[nodiscard]] Status {
public:
  /// Success.
  constexpr Status() noexcept = default;

  /// An error of kind StatusCode::Unknown.
  explicit Status(const std::string &Message) noexcept
      : Status(StatusCode::Unknown, Message) {}

  /// An error of a given kind, with the driver's own code if it has one.
  ACXXEL_API Status(StatusCode Code, const std::string &Message,
                    int DriverCode = 0) noexcept;

  /// Whether this is an error.
  bool isError() const noexcept { return ACXXEL_RARELY(Failure.get()); }

  /// True on success.
  operator bool() const noexcept { return !isError(); }

  /// The error's message; empty on success.
  ACXXEL_API const std::string &getMessage() const noexcept;

  /// The error's kind; StatusCode::Ok on success.
  ACXXEL_API StatusCode getCode() const noexcept;

  /// The `CUresult`, `cudaError_t` or OpenCL code behind the error, or 0.
  ACXXEL_API int getDriverCode() const noexcept;

private:
  detail::Counted<detail::Error> Failure;
};

/// A value, or the error that stands in its place.
///
/// Asking a failed Expected for its value prints the error and terminates.
template <typename T> class [[nodiscard]] Expected {
  template <typename U>
  using IfConverts = std::enable_if_t<!std::is_same_v<T, std::decay_t<U>> &&
                                      std::is_convertible_v<U, T>>;

public:
  /// Holds a copy of a value.
  Expected(const T &Initial) : Value(Initial) {}

  /// Holds a value.
  Expected(T &&Initial) : Value(std::move(Initial)) {}

  /// Holds an error. A success has no place here, and terminates.
  Expected(Status Error) noexcept : Failure(std::move(Error)) {
    if (!Failure.isError())
      detail::fatal("an Expected was made from a successful Status");
  }

  /// Copies the other's value or error.
  Expected(const Expected &Other) : Failure(Other.Failure) {
    if (!isError())
      construct(Other.Value);
  }

  /// Takes the other's value, or shares its error.
  Expected(Expected &&Other) noexcept(std::is_nothrow_move_constructible_v<T>)
      // NOLINTNEXTLINE(performance-move-constructor-init)
      : Failure(Other.getError()) {
    if (!isError())
      construct(std::move(Other.Value));
  }

  /// Converts a copy of the other's value, or shares its error.
  template <typename U, typename = IfConverts<const U &>>
  Expected(const Expected<U> &Other) : Failure(Other.getError()) {
    if (!isError())
      construct(Other.getValue());
  }

  /// Converts the other's value, or shares its error.
  template <typename U, typename = IfConverts<U>>
  Expected(Expected<U> &&Other) : Failure(Other.getError()) {
    if (!isError())
      construct(std::move(Other).takeValue());
  }

  /// Replaces the value or error.
  Expected &operator=(Expected Other) { // NOLINT(*-unnecessary-value-param)
    if (!isError() && !Other.isError()) {
      Value = std::move(Other.Value);
      return *this;
    }
    if (!isError())
      Value.~T();
    else if (!Other.isError())
      construct(std::move(Other.Value));
    Failure = Other.Failure;
    return *this;
  }

  ~Expected() {
    if (!isError())
      Value.~T();
  }

  /// Whether this holds an error.
  bool isError() const noexcept { return Failure.isError(); }

  /// The error, or a success if this holds a value.
  const Status &getError() const noexcept { return Failure; }

  /// The value.
  T &getValue() noexcept {
    requireValue();
    return Value;
  }

  /// The value.
  const T &getValue() const noexcept {
    requireValue();
    return Value;
  }

  /// Moves the value out.
  T takeValue() { return std::move(getValue()); }

private:
  template <typename U> void construct(U &&Source) {
    ::new (static_cast<void *>(__builtin_addressof(Value)))
        T(std::forward<U>(Source));
  }

  void requireValue() const noexcept {
    if (isError())
      detail::fatal("the value of a failed Expected was used: ",
                    Failure.getMessage().c_str());
  }

  Status Failure;
  union {
    T Value; ///< Alive when there is no error.
  };
};

/// Returns the calling thread's first error since it last asked, whichever
/// call made it, and forgets it.
ACXXEL_API Status takeFirstError() noexcept;

/// Receives warnings, on any thread.
using WarningHandler = void (*)(const std::string &Message);

/// Sends warnings to \p Handler, or to standard error if it is null. Returns
/// the previous handler.
ACXXEL_API WarningHandler setWarningHandler(WarningHandler Handler) noexcept;

/// Passes a message to the warning handler.
ACXXEL_API void logWarning(const std::string &Message) noexcept;

} // namespace acxxel

#endif
