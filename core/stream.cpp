#include "core/stream.h"

#include "core/cuda_runtime.h"
#include "core/platform.h"
#include "core/recording.h"

#include <map>

namespace acxxel {

namespace core {

namespace {

std::atomic<std::uint64_t> StreamsMade = 0;

void warnOfLostError(const Status &Error) noexcept {
  if (Error.isError())
    bestEffort([&] {
      logWarning("a stream was destroyed with an error that nobody took: " +
                 Error.getMessage());
    });
}

} // namespace

StreamState::StreamState(Device &Owner, std::unique_ptr<backend::Queue> Backend,
                         bool Wrapped)
    : Where(Owner), Cache(Owner.Memory), Id(++StreamsMade), Exposed(Wrapped),
      Queue(std::move(Backend)), Current(Queue.get()), Borrowed(Wrapped) {}

Stream openStream(Device &Where, std::unique_ptr<backend::Queue> Queue,
                  bool Borrowed) {
  auto Made = std::make_unique<StreamObject>(
      std::make_shared<StreamState>(Where, std::move(Queue), Borrowed));
  Where.addStream(Made->State);
  return publish<Stream>(std::move(Made));
}

/// On a failed device a sync returns at once, ahead of the callbacks.
void StreamState::awaitCallbacks(std::uint64_t Count) const {
  pollFor(std::chrono::seconds(5), [&] { return CallbacksDone >= Count; });
}

Expected<bool> StreamState::isDone() {
  ACXXEL_TRY(requireLive());
  // The queue itself would count a marker that the janitor has just added.
  if (hasPassed(lastBusyEpoch()))
    return true;
  if (Where.Driver.Can.QueueQueries)
    return Queue->isDone();
  const std::uint64_t Before = Epoch;
  ACXXEL_TRY_VALUE(Point, checkpoint(lastBusyEpoch()));
  if (!Point)
    return true;
  // Even on an idle queue, a new marker takes a moment.
  if (Epoch != Before)
    pollFor(std::chrono::milliseconds(1),
            [&Waiting = *Point] { return isOver(Waiting.isDone()); });
  return Point->isDone();
}

Status StreamState::takeCheckpoint() {
  if (Exposed && !Closed && Queue->isCapturing())
    return failure(
        StatusCode::InvalidState,
        "the application is capturing a stream that this must wait for");
  ACXXEL_TRY_VALUE(Created, Where.Driver.createMarker(false));
  std::shared_ptr<backend::Marker> Point = std::move(Created);
  const std::uint64_t Ticket = ++Epoch;
  // The application may have destroyed a queue that it lent.
  ACXXEL_TRY(Borrowed && Closed && Where.Driver.Can.DeviceFence
                 ? Where.Driver.recordFence(*Point)
                 : Queue->record(*Point));
  Checkpoint = std::move(Point);
  CheckpointTicket = Ticket;
  return {};
}

Expected<std::shared_ptr<backend::Marker>>
StreamState::checkpoint(std::uint64_t Stamp) {
  std::shared_ptr<backend::Marker> Done;
  if (hasPassed(Stamp))
    return Done;
  const std::lock_guard Lock(CheckpointMutex);
  if (isGone())
    return Done;
  // A capture begins with a checkpoint, and no real work follows it.
  if (Stamp >= CheckpointTicket && !Capturing) {
    ACXXEL_TRY(takeCheckpoint());
    return Checkpoint;
  }
  if (const Expected<bool> Passed = Checkpoint->isDone();
      Passed.isError() || !Passed.getValue())
    return Checkpoint;
  raise(DoneBefore, CheckpointTicket);
  return Done;
}

void StreamState::waitFor(std::uint64_t Stamp) noexcept {
  bool Waited = false;
  bestEffort([&] {
    const auto Point = checkpoint(Stamp);
    if (!Point.isError() && Point.getValue())
      static_cast<void>(Point.getValue()->wait());
    Waited = !Point.isError();
  });
  if (Waited)
    return;
  bestEffort([&] {
    const std::lock_guard Lock(CheckpointMutex);
    if (Queue && !Capturing && !(Borrowed && Closed))
      static_cast<void>(Queue->sync());
  });
}

Status StreamState::waitFor(StreamState &Other, std::uint64_t Stamp) {
  ACXXEL_TRY_VALUE(Point, Other.checkpoint(Stamp));
  return Point ? Queue->wait(*Point) : Status();
}

bool StreamState::shareFromRecording() {
  if (Thread.Recorder == recording())
    return false;
  struct Waits {
    std::mutex Mutex;
    std::map<const Recording *, const StreamState *> Awaited;
  };
  auto &All = immortal<Waits>();
  std::unique_lock Lock(All.Mutex);
  // The last to join a cycle sees all of it.
  for (auto Next = All.Awaited.find(recording()); Next != All.Awaited.end();
       Next = All.Awaited.find(Next->second->recording()))
    if (Next->second->recording() == Thread.Recorder)
      throw Deadlock("the stream is part of another thread's recording, which "
                     "is waiting for this one");
  All.Awaited[Thread.Recorder] = this;
  Lock.unlock();
  Access.share();
  Lock.lock();
  All.Awaited.erase(Thread.Recorder);
  return true;
}

Status StreamState::beginRecording(Recording &Open, backend::Queue *Instead) {
  // Two recordings that each waited for the other's stream would never end.
  if (Open.isEmpty())
    Access.own();
  else if (!Access.tryOwn())
    return failure(StatusCode::InvalidState,
                   "the stream is part of another thread's recording");

  if (Instead) {
    Current = Instead;
  } else {
    const std::lock_guard Lock(CheckpointMutex);
    if (Status Taken = attempt([this] { return takeCheckpoint(); });
        Taken.isError()) {
      Access.disown();
      return Taken;
    }
    Capturing = true;
  }
  Recorder = &Open;
  return {};
}

void StreamState::endRecording() noexcept {
  {
    const std::lock_guard Lock(CheckpointMutex);
    Capturing = false;
  }
  Current = Queue.get();
  Recorder = nullptr;
  Access.disown();
}

void StreamState::fail(const Status &Error) noexcept {
  // An earlier `<<<>>>` launch's error comes first.
  collectLaunchError();
  if (Thread.Recorder && Thread.Recorder == recording())
    Thread.Recorder->fail(Error);
  else
    fail(Error, Callbacks);
}

void StreamState::fail(const Status &Error, std::uint64_t Position) noexcept {
  std::unique_lock Lock(Mutex);
  if (Closed) {
    Lock.unlock();
    warnOfLostError(Error);
  } else if (!FirstError.isError()) {
    FirstError = Error;
    ErrorPosition = Position;
    HasError = true;
  }
}

Status StreamState::takeError() noexcept {
  collectLaunchError();
  if (Thread.Recorder && Thread.Recorder == recording())
    return Thread.Recorder->failure();
  if (!HasError)
    return {};
  const std::lock_guard Lock(Mutex);
  HasError = false;
  return std::move(FirstError);
}

Status StreamState::errorBefore(std::uint64_t Position) noexcept {
  const std::lock_guard Lock(Mutex);
  return ErrorPosition < Position ? FirstError : Status();
}

void StreamState::leave(Leftovers &Dead) noexcept {
  std::unique_lock Lock(Mutex);
  Left.splice(Left.end(), Dead);
  HasLeftovers = true;
  if (ReapPosted)
    return;
  // It stays until a round finds nothing, so a run of callbacks wakes it once.
  const auto Reap = [Self = shared_from_this()] {
    std::unique_lock Guard(Self->Mutex);
    const bool Found = Self->ReapPosted = !Self->Left.empty();
    Guard.unlock();
    Self->reap();
    return !Found;
  };
  ReapPosted = bestEffort([&] { janitor::post(Reap); });
}

void StreamState::reap() noexcept {
  if (!HasLeftovers)
    return;
  // The last of them may hold the last reference.
  const std::shared_ptr<StreamState> Alive = shared_from_this();
  const std::lock_guard Reaping(ReapMutex);
  std::unique_lock Lock(Mutex);
  Leftovers Dead = std::move(Left);
  Left.clear();
  Lock.unlock();
  Dead.clear();
  Lock.lock();
  HasLeftovers = !Left.empty();
}

bool StreamState::close() noexcept {
  collectLaunchError();
  // The application's own work ends here, and a lent queue may soon be gone.
  if (Exposed) {
    noteBusy();
    if (mayCallDriver())
      bestEffort([this] { static_cast<void>(checkpoint(BusyEpoch)); });
    Exposed = false;
  }
  std::unique_lock Lock(Mutex);
  Closed = true;
  const Status Untaken = std::move(FirstError);
  Lock.unlock();
  warnOfLostError(Untaken);
  Cache.close();
  return mayCallDriver() && hasPassed(lastBusyEpoch()) &&
         Where.Platform.Chores.pendingCallbacks() == 0;
}

StreamObject::StreamObject(std::shared_ptr<StreamState> Opened)
    : State(std::move(Opened)),
      Ending(State.get(), [Kept = State](void *) { Kept->destroyQueue(); }) {}

StreamObject::~StreamObject() {
  if (!State->close())
    State->Where.retire(std::move(Ending));
}

void StreamState::destroyQueue() noexcept {
  Where.removeStream(shared_from_this());
  // A conversion of memory may still be taking a turn.
  Access.own();
  Access.disown();
  const std::lock_guard Lock(CheckpointMutex);
  DoneBefore = Forever;
  Checkpoint.reset();
  Current = nullptr;
  Queue.reset();
}

} // namespace core

Expected<Stream> Platform::createStream(const StreamOptions &Options,
                                        int Device) noexcept {
  return core::guarded("createStream", [&]() -> Expected<Stream> {
    ACXXEL_TRY_VALUE(Where, State->device(Device));
    ACXXEL_TRY_VALUE(Queue, Where->Driver.createQueue(Options));
    return core::openStream(*Where, std::move(Queue), false);
  });
}

Platform *Stream::getPlatform() const noexcept {
  const core::StreamState *Self = core::streamOf(*this);
  return Self ? &Self->Where.Platform.Public : nullptr;
}

bool Stream::isDone() const noexcept {
  bool Done = true;
  static_cast<void>(
      core::onStream(*this, "isDone", [&](core::StreamState &Self) -> Status {
        const core::StreamState::Turn Turn(Self);
        ACXXEL_TRY_VALUE(Answer, Self.isDone());
        Done = Answer;
        return {};
      }));
  return Done;
}

Stream &Stream::reportError(const Status &Error) noexcept {
  if (!Error.isError())
    return *this;
  core::noteError(Error);
  if (core::StreamState *Self = core::streamOf(*this);
      Self && core::Process != core::Phase::Forked)
    Self->fail(Error);
  return *this;
}

int Stream::getDeviceIndex() const noexcept {
  const core::StreamState *Self = core::streamOf(*this);
  return Self ? Self->Where.Index : -1;
}

Status Stream::sync() noexcept {
  const auto Sync = [](core::StreamState &Self) { return Self.queue().sync(); };
  return core::takeFirst(*this, core::complete(*this, "sync", Sync));
}

Status Stream::takeStatus() noexcept {
  core::StreamState *Self = core::streamOf(*this);
  if (Self && core::Process != core::Phase::Forked)
    return Self->takeError();
  return core::guarded("takeStatus", [] { return core::movedFrom("stream"); });
}

} // namespace acxxel
