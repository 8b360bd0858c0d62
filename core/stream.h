// What a Stream is: a queue, its first error, and how far it has got.

#ifndef ACXXEL_CORE_STREAM_H
#define ACXXEL_CORE_STREAM_H

#include "core/device.h"
#include "core/entry.h"
#include "core/object.h"
#include "gate.h"

#include <cstdint>
#include <limits>
#include <list>
#include <memory>
#include <mutex>

namespace acxxel::core {

[[gnu::cold]] Status cannotRecord();

/// Note [Epochs]. Every sync and every checkpoint starts a new epoch of its
/// stream. Work is stamped with the epoch read after it was enqueued, so it is
/// finished once a later epoch's sync or checkpoint is. Knowing that costs the
/// work itself no driver call.
class StreamState : public std::enable_shared_from_this<StreamState> {
public:
  StreamState(Device &Owner, std::unique_ptr<backend::Queue> Backend,
              bool Wrapped);

  /// The right to use the queue. It waits while another thread records.
  class Turn {
  public:
    explicit Turn(StreamState &Target) : Stream(Target) {
      if (ACXXEL_RARELY(Thread.Recorder))
        Shared = Stream.shareFromRecording();
      else
        Stream.Access.share();
    }
    Turn(const Turn &) = delete;
    Turn &operator=(const Turn &) = delete;
    ~Turn() {
      if (Shared)
        Stream.Access.unshare();
    }

  private:
    StreamState &Stream;
    bool Shared = true;
  };

  /// During a turn: where work goes.
  backend::Queue &queue() const noexcept { return *Current; }

  /// During a turn: the recording that takes this stream's work, if any.
  Recording *recording() const noexcept {
    return Recorder.load(std::memory_order_relaxed);
  }

  /// Gives the stream to a recording on this thread, and sends its work to
  /// \p Instead unless that is null.
  Status beginRecording(Recording &Open, backend::Queue *Instead);
  void endRecording() noexcept;

  std::uint64_t epoch() const noexcept { return Epoch; }

  /// Call after enqueuing work.
  void noteBusy() noexcept { raise(BusyEpoch, Epoch); }

  /// The epoch of the last work that went through the library.
  std::uint64_t ownBusyEpoch() const noexcept { return BusyEpoch; }

  /// The epoch of the last work, as far as the library can know.
  std::uint64_t lastBusyEpoch() const noexcept {
    return Exposed ? Epoch : BusyEpoch;
  }

  /// Whether the work of \p Stamp is known to be done.
  bool hasPassed(std::uint64_t Stamp) const noexcept {
    return Stamp < DoneBefore;
  }

  /// A marker after the work of \p Stamp; null if that is known to be done.
  Expected<std::shared_ptr<backend::Marker>> checkpoint(std::uint64_t Stamp);

  /// During a turn: whether all the work so far is done.
  Expected<bool> isDone();

  /// Blocks until the work of \p Stamp is done, or has failed.
  void waitFor(std::uint64_t Stamp) noexcept;

  /// During a turn: holds later work until \p Other's work of \p Stamp is done.
  Status waitFor(StreamState &Other, std::uint64_t Stamp);

  /// During a turn: runs \p Wait, which returns once the queue is empty.
  template <typename Body> Status finish(Body &&Wait) {
    ACXXEL_TRY(requireLive());
    const std::uint64_t Ticket = ++Epoch;
    const std::uint64_t Earlier = Callbacks;
    Status Result = Wait();
    if (!Result.isError())
      raise(DoneBefore, Ticket);
    else if (Result.getCode() == StatusCode::DriverError)
      awaitCallbacks(Earlier);
    return Result;
  }

  /// During a turn: an error if the stream is being recorded.
  Status requireLive() const { return recording() ? cannotRecord() : Status(); }

  /// Keeps an error if it is the first. It comes after \p Position callbacks.
  void fail(const Status &Error, std::uint64_t Position) noexcept;
  /// The same for an error of this thread's latest call.
  void fail(const Status &Error) noexcept;
  Status takeError() noexcept;
  /// The error that callback number \p Position should see.
  Status errorBefore(std::uint64_t Position) noexcept;

  using Leftovers = std::list<std::shared_ptr<void>>;
  /// Takes over what a callback leaves to be destroyed.
  void leave(Leftovers &Dead) noexcept;
  /// Destroys what finished callbacks have left. Not during a turn.
  void reap() noexcept;

  /// The application has let go of the stream. Whether it is idle, so that
  /// destroyQueue() need not wait for the janitor.
  bool close() noexcept;
  void destroyQueue() noexcept;
  bool isClosed() const noexcept { return Closed; }
  /// Whether its work is done and its queue destroyed.
  bool isGone() const noexcept { return DoneBefore == Forever; }

  Device &Where;
  StreamCache Cache;
  const std::uint64_t Id;
  std::atomic<std::uint64_t> Callbacks = 0; ///< How many were ever added.
  std::atomic<std::uint64_t> CallbacksDone = 0;
  /// Whether the application may enqueue work behind the library's back.
  std::atomic<bool> Exposed;
  /// Whether an Event has been enqueued since the last quick read.
  std::atomic<bool> HasNewEvents = false;

private:
  static constexpr auto Forever = std::numeric_limits<std::uint64_t>::max();

  static void raise(std::atomic<std::uint64_t> &Value,
                    std::uint64_t To) noexcept {
    std::uint64_t Seen = Value;
    while (ACXXEL_RARELY(Seen < To) && !Value.compare_exchange_weak(Seen, To))
      ;
  }

  void awaitCallbacks(std::uint64_t Count) const;
  Status takeCheckpoint();
  /// False if this thread's recording owns the stream already. Throws Deadlock
  /// rather than wait for a recording that waits for ours.
  [[gnu::cold]] bool shareFromRecording();

  std::unique_ptr<backend::Queue> Queue;
  backend::Queue *Current;
  const bool Borrowed; ///< Whether the queue is the application's.
  Gate Access;
  std::atomic<Recording *> Recorder = nullptr;

  std::atomic<std::uint64_t> Epoch = 1;
  std::atomic<std::uint64_t> BusyEpoch = 0;
  std::atomic<std::uint64_t> DoneBefore = 1;

  /// For the next three, and so that no recording begins under a checkpoint.
  std::mutex CheckpointMutex;
  std::shared_ptr<backend::Marker> Checkpoint;
  std::uint64_t CheckpointTicket = 0;
  bool Capturing = false;

  std::mutex Mutex; ///< For the members down to Left.
  Status FirstError;
  std::uint64_t ErrorPosition = 0;
  std::atomic<bool> Closed = false;
  bool ReapPosted = false;
  Leftovers Left;

  std::atomic<bool> HasError = false;
  std::atomic<bool> HasLeftovers = false;
  std::recursive_mutex ReapMutex;
};

/// What the application and pending callbacks hold of a stream. Blocks and
/// fences hold only the state, which does not keep the stream open.
class StreamObject final : public Object {
public:
  static constexpr const char *Noun = "stream";

  explicit StreamObject(std::shared_ptr<StreamState> Opened);
  ~StreamObject() override;

  const std::shared_ptr<StreamState> State;

private:
  /// Destroys the queue when it is dropped. See Note [Endings].
  std::shared_ptr<void> Ending;
};

Stream openStream(Device &Where, std::unique_ptr<backend::Queue> Queue,
                  bool Borrowed);

inline StreamState &streamOf(const detail::Handle &Held) noexcept {
  return *static_cast<StreamObject *>(Held.get())->State;
}

inline StreamState *streamOf(const Stream &Public) noexcept {
  const detail::Handle &Held = detail::Access::state(Public);
  return Held.get() ? &streamOf(Held) : nullptr;
}

/// Runs the body of a call that reports into its stream. Returns the call's own
/// result.
template <typename Body>
Status onStream(const Stream &Public, const char *Operation,
                Body &&Work) noexcept {
  StreamState *Self = streamOf(Public);
  Status Result = guarded(
      Operation, [&] { return Self ? Work(*Self) : movedFrom("stream"); });
  if (Result.isError() && Self && Process != Phase::Forked)
    Self->fail(Result);
  return Result;
}

/// The same for a call that adds work.
template <typename Body>
Stream &enqueue(Stream &Public, const char *Operation, Body &&Work) noexcept {
  static_cast<void>(
      onStream(Public, Operation, [&](StreamState &Self) -> Status {
        const StreamState::Turn Turn(Self);
        // A call that fails, or throws, may have enqueued a part of its work.
        struct NoteBusy {
          StreamState &Used;
          ~NoteBusy() { Used.noteBusy(); }
        } const Afterwards{Self};
        return Work(Self);
      }));
  return Public;
}

/// The same for a call that returns with all the stream's work done.
template <typename Body>
Status complete(Stream &Public, const char *Operation, Body &&Work) noexcept {
  return onStream(Public, Operation, [&](StreamState &Self) {
    Status Result = [&] {
      const StreamState::Turn Turn(Self);
      return Self.finish([&] { return Work(Self); });
    }();
    Self.reap();
    return Result;
  });
}

/// Takes a stream's first error after a call whose result was \p Own, which
/// stands even if another thread has taken it meanwhile.
inline Status takeFirst(Stream &Public, const Status &Own) noexcept {
  StreamState *Self = streamOf(Public);
  Status First = Self && Process != Phase::Forked ? Self->takeError() : Own;
  return First.isError() ? First : Own;
}

} // namespace acxxel::core

#endif
