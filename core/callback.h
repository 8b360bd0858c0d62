// The application's functions, in a stream or in a graph.

#ifndef ACXXEL_CORE_CALLBACK_H
#define ACXXEL_CORE_CALLBACK_H

#include "core/stream.h"

#include <deque>
#include <memory>
#include <mutex>

namespace acxxel::core {

/// One call that a stream is going to make.
struct Appointment {
  detail::Handle Stream;
  std::uint64_t Position; ///< Among the stream's callbacks.
};

/// A callback that runs once in each replay of a graph.
class RecordedCallback final : public backend::HostCall {
public:
  explicit RecordedCallback(std::shared_ptr<detail::Callback> Call)
      : Function(std::move(Call)) {
    Repeatable = true;
  }
  ~RecordedCallback() override;

  /// Call before a replay on \p Target is enqueued.
  Status expect(Stream &Target);
  /// Undoes the last expect(), for a replay that did not get this far.
  void cancel() noexcept;

  void run(const Status &DeviceStatus) noexcept override;

private:
  std::shared_ptr<detail::Callback> Function;
  std::mutex Mutex;
  std::deque<Appointment> Due; ///< Replays of a graph never overtake.
};

} // namespace acxxel::core

#endif
