// Errors, warnings and loud misuse.

#include "core/entry.h"

#include <acxxel/span.h>
#include <acxxel/status.h>

#include <atomic>
#include <cstdio>
#include <exception>

namespace acxxel {

namespace detail {

struct Error {
  std::atomic<long> Handles;
  StatusCode Code;
  int DriverCode;
  std::string Message;
};

namespace {

/// Stands in for an error that there is no memory to describe. It is never
/// destroyed, and its message fits inside the string.
Error *noMemory() noexcept {
  alignas(Error) static unsigned char Storage[sizeof(Error)];
  static auto *const Only =
      new (Storage) Error{1, StatusCode::OutOfMemory, 0, "out of memory"};
  retain(Only);
  return Only;
}

Error *makeError(StatusCode Code, const std::string &Message,
                 int DriverCode) noexcept {
  try {
    return new Error{1, Code == StatusCode::Ok ? StatusCode::Unknown : Code,
                     DriverCode, Message};
  } catch (const std::bad_alloc &) {
    return noMemory();
  }
}

} // namespace

void retain(Error *Target) noexcept { ++Target->Handles; }

void release(Error *Target) noexcept {
  if (--Target->Handles == 0)
    delete Target;
}

void fatal(const char *Cause, const char *Detail) noexcept {
  static_cast<void>(
      std::fprintf(stderr, "acxxel: fatal: %s%s\n", Cause, Detail));
  std::terminate();
}

void outOfRange(std::ptrdiff_t Offset, std::ptrdiff_t Count,
                std::ptrdiff_t Size) noexcept {
  char Detail[128];
  static_cast<void>(std::snprintf(Detail, sizeof(Detail),
                                  "offset %td and count %td, but size %td",
                                  Offset, Count, Size));
  fatal("span access out of range: ", Detail);
}

} // namespace detail

Status::Status(StatusCode Code, const std::string &Message,
               int DriverCode) noexcept
    : Failure(detail::makeError(Code, Message, DriverCode)) {}

const std::string &Status::getMessage() const noexcept {
  alignas(std::string) static unsigned char Storage[sizeof(std::string)];
  static const auto *const Empty = new (Storage) std::string();
  return isError() ? Failure.get()->Message : *Empty;
}

StatusCode Status::getCode() const noexcept {
  return isError() ? Failure.get()->Code : StatusCode::Ok;
}

int Status::getDriverCode() const noexcept {
  return isError() ? Failure.get()->DriverCode : 0;
}

namespace {
std::atomic<WarningHandler> Warn = nullptr;
} // namespace

WarningHandler setWarningHandler(WarningHandler Handler) noexcept {
  return Warn.exchange(Handler);
}

void logWarning(const std::string &Message) noexcept {
  if (const WarningHandler Handler = Warn)
    core::bestEffort([&] { Handler(Message); });
  else
    static_cast<void>(
        std::fprintf(stderr, "acxxel: warning: %s\n", Message.c_str()));
}

} // namespace acxxel
