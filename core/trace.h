// The ACXXEL_TRACE timeline, and ranges for a profiler.

#ifndef ACXXEL_CORE_TRACE_H
#define ACXXEL_CORE_TRACE_H

#include <acxxel/config.h>

#include <atomic>
#include <cstddef>
#include <string_view>

namespace acxxel::core {
class StreamState;
} // namespace acxxel::core

namespace acxxel::core::trace {

/// False once it is known that nothing is listening.
inline std::atomic<bool> Wanted = true;

inline bool isWanted() noexcept {
  return ACXXEL_RARELY(Wanted.load(std::memory_order_relaxed));
}

/// How to name ranges for a profiler.
struct Annotator {
  void (*Push)(const char *Name);
  void (*Pop)();
};

/// That of a profiler which is attached, or nulls. It stands beside the choice
/// of backends, since it is a vendor's.
Annotator findAnnotator() noexcept;

struct HostSpan;
HostSpan *beginHost(const char *Category, const char *Name,
                    std::string_view Detail, std::size_t Bytes) noexcept;
void endHost(HostSpan *Open) noexcept;

/// Times a stretch of the calling thread.
class Scope {
public:
  explicit Scope(const char *Name, std::string_view Detail = {},
                 std::size_t Bytes = 0, const char *Category = "host") noexcept
      : Open(isWanted() ? beginHost(Category, Name, Detail, Bytes) : nullptr) {}
  Scope(const Scope &) = delete;
  Scope &operator=(const Scope &) = delete;
  ~Scope() {
    if (ACXXEL_RARELY(Open))
      endHost(Open);
  }

private:
  HostSpan *Open;
};

void setHostBytes(std::size_t Bytes) noexcept;

/// Gives the innermost Scope a size.
inline void noteBytes(std::size_t Bytes) noexcept {
  if (isWanted())
    setHostBytes(Bytes);
}

struct DeviceSpan;
DeviceSpan *beginDevice(StreamState &Stream, const char *Name,
                        std::size_t Bytes) noexcept;
void endDevice(StreamState &Stream, DeviceSpan *Open) noexcept;

/// Times, on the device, what is enqueued while it lives. During a turn.
class DeviceScope {
public:
  DeviceScope(StreamState &Target, const char *Name, std::size_t Bytes) noexcept
      : Stream(Target),
        Open(isWanted() ? beginDevice(Target, Name, Bytes) : nullptr) {}
  DeviceScope(const DeviceScope &) = delete;
  DeviceScope &operator=(const DeviceScope &) = delete;
  ~DeviceScope() {
    if (ACXXEL_RARELY(Open))
      endDevice(Stream, Open);
  }

private:
  StreamState &Stream;
  DeviceSpan *Open;
};

/// Writes the device spans that have finished. Whether that was all of them.
bool collectDeviceSpans();

} // namespace acxxel::core::trace

#endif
