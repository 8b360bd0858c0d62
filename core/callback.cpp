#include "core/callback.h"

#include "core/cuda_runtime.h"
#include "core/platform.h"
#include "core/recording.h"

namespace acxxel {

namespace core {

namespace {

constexpr long MaxPendingCallbacks = 1 << 20;

Expected<Appointment> book(Stream &Target) {
  StreamState &Self = *streamOf(Target);
  Upkeep &Chores = Self.Where.Platform.Chores;
  if (Chores.pendingCallbacks() >= MaxPendingCallbacks)
    return failure(StatusCode::InvalidState, "the limit of ",
                   MaxPendingCallbacks, " pending callbacks is reached");
  collectLaunchError();
  Chores.beginCallback();
  return Appointment{detail::Access::state(Target), ++Self.Callbacks};
}

void unbook(const Appointment &Due) noexcept {
  ++streamOf(Due.Stream).CallbacksDone;
  streamOf(Due.Stream).Where.Platform.Chores.endCallback();
}

/// Makes the call, and gives up the appointment's hold on the stream.
void keep(Appointment Due, detail::Callback &Function,
          const Status &DeviceStatus) noexcept {
  StreamState &Self = streamOf(Due.Stream);
  Upkeep &Chores = Self.Where.Platform.Chores;
  StreamState *Outer = std::exchange(Thread.Callback, &Self);
  {
    // A handle of its own: the application's may have moved, or be gone.
    auto Owner = detail::Access::make<Stream>(Due.Stream);
    if (DeviceStatus.isError())
      Self.fail(DeviceStatus, Due.Position - 1);
    const Status Earlier = Self.errorBefore(Due.Position);
    try {
      Function.run(Owner, Earlier.isError() ? Earlier : DeviceStatus);
    } catch (...) {
      Self.fail(caughtError(StatusCode::CallbackFailed,
                            "addCallback: the callback threw: "),
                Due.Position);
    }
  }
  ++Self.CallbacksDone;
  Due.Stream = {};
  Thread.Callback = Outer;
  Chores.endCallback();
}

/// Owns itself from when it is enqueued.
class SingleCallback final : public backend::HostCall {
public:
  explicit SingleCallback(std::unique_ptr<detail::Callback> Call)
      : Function(std::move(Call)) {}

  void run(const Status &DeviceStatus) noexcept override {
    const std::shared_ptr<StreamState> Stream =
        streamOf(Due.Stream).shared_from_this();
    keep(std::move(Due), *Function, DeviceStatus);
    // What the function captured may call a driver when it is destroyed.
    StreamState::Leftovers Dead = std::move(Self);
    Stream->leave(Dead);
  }

  Appointment Due = {};
  StreamState::Leftovers Self;

private:
  std::unique_ptr<detail::Callback> Function;
};

} // namespace

RecordedCallback::~RecordedCallback() {
  while (!Due.empty())
    cancel();
  // The application's destructors may block, so they do not run in Upkeep.
  bestEffort(
      [&] { janitor::post([Dead = std::move(Function)] { return true; }); });
}

Status RecordedCallback::expect(Stream &Target) {
  ACXXEL_TRY_VALUE(Booked, book(Target));
  const std::lock_guard Lock(Mutex);
  try {
    Due.push_back(Booked);
  } catch (...) {
    unbook(Booked);
    throw;
  }
  return {};
}

void RecordedCallback::cancel() noexcept {
  const std::lock_guard Lock(Mutex);
  unbook(Due.back());
  Due.pop_back();
}

void RecordedCallback::run(const Status &DeviceStatus) noexcept {
  std::unique_lock Lock(Mutex);
  if (Due.empty())
    return;
  Appointment Next = std::move(Due.front());
  Due.pop_front();
  Lock.unlock();
  keep(std::move(Next), *Function, DeviceStatus);
}

} // namespace core

Stream &Stream::enqueueCallback(detail::Callback *Adopted) noexcept {
  std::unique_ptr<detail::Callback> Function(Adopted);
  return core::enqueue(
      *this, "addCallback", [&](core::StreamState &Self) -> Status {
        if (!Function)
          throw std::bad_alloc();
        // Its first word points into the code that made it, maybe a plugin.
        core::keepLoaded(core::pointerAt(Function.get()));
        if (core::Recording *Open = Self.recording())
          return Open->addCallback(std::move(Function), Self);

        const auto Call =
            std::make_shared<core::SingleCallback>(std::move(Function));
        core::StreamState::Leftovers Owner = {Call};
        ACXXEL_TRY_VALUE(Booked, core::book(*this));
        Call->Due = std::move(Booked);
        Call->Self = std::move(Owner);
        Status Result(core::attempt([&] { return Self.queue().call(*Call); }));
        if (Result.isError()) {
          core::unbook(Call->Due);
          Call->Self.clear();
        }
        return Result;
      });
}

} // namespace acxxel
