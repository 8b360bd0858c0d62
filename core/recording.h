// A recording while it is open, and what it leaves.

#ifndef ACXXEL_CORE_RECORDING_H
#define ACXXEL_CORE_RECORDING_H

#include "core/command_list.h"
#include "core/fence.h"

#include <list>
#include <optional>
#include <unordered_map>
#include <unordered_set>

namespace acxxel::core {

/// Recorded work, which replays in flight go on using.
struct RecordedWork {
  std::unordered_set<std::shared_ptr<void>> Kept; ///< Kernels and views.
  std::list<RecordedCallback> Callbacks;
  CommandList List; ///< Unless there is Native.
  std::unique_ptr<backend::NativeGraph> Native;
  std::size_t Launches = 0; ///< Those that went through the library.
};

/// The memory that recorded work uses.
struct RecordedMemory {
  RecordedMemory() = default;
  RecordedMemory(const RecordedMemory &) = delete;
  RecordedMemory &operator=(const RecordedMemory &) = delete;
  ~RecordedMemory();

  std::unordered_set<Block *> Held;
  std::vector<Block *> StreamOrdered; ///< Those of Held that have a home.
  /// The caller's memory, which a graph cannot keep: by generation.
  std::unordered_map<Block *, std::uint64_t> Registered;
};

/// Belongs to the thread that opened it, and owns its streams until it ends.
class Recording {
public:
  explicit Recording(Device &Target);
  Recording(const Recording &) = delete;
  Recording &operator=(const Recording &) = delete;
  ~Recording();

  /// Records what \p Function enqueues into Work and Memory.
  Status run(Stream &Origin, detail::RecordedFunction Function);

  bool isEmpty() const noexcept { return Members.empty(); }

  /// Fails the recording, unless it has failed already.
  void fail(const Status &Error) noexcept {
    if (!Failure.isError())
      Failure = Error;
  }
  const Status &failure() const noexcept { return Failure; }

  void keep(Block &Used);
  void keep(std::shared_ptr<void> Used) { Work->Kept.insert(std::move(Used)); }

  Status addLaunch(const std::shared_ptr<BoundFunction> &Kernel,
                   const backend::Launch &Shape, StreamState &Member);
  Status addCallback(std::unique_ptr<detail::Callback> Function,
                     StreamState &Member);

  /// An event placed in a recording orders only that recording.
  Status placeEvent(const detail::Handle &Event, StreamState &Member);
  bool hasEvent(const Object *Event) const { return Events.count(Event) != 0; }
  /// Makes \p Waiting a part of the recording if it is not one yet.
  Status waitOnEvent(const Object *Event, Stream &Waiting);

  std::shared_ptr<RecordedWork> Work = std::make_shared<RecordedWork>();
  std::unique_ptr<RecordedMemory> Memory = std::make_unique<RecordedMemory>();

private:
  struct PlacedEvent {
    detail::Handle Event;
    backend::Marker *Point;
  };

  Status addMember(Stream &Added);
  Expected<backend::Marker *> mark(StreamState &Member);
  Status joinForks();
  Status finishCapture();

  Device &Where;
  const bool Native;
  std::optional<CaptureScope> Quiet;
  std::vector<detail::Handle> Members; ///< The first is the origin.
  std::vector<std::unique_ptr<backend::Marker>> Markers;
  std::unordered_map<const Object *, PlacedEvent> Events;
  Status Failure;
};

} // namespace acxxel::core

#endif
