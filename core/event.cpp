// Events, and the stream calls that take them.

#include "core/event.h"

#include "core/platform.h"
#include "core/recording.h"
#include "core/stream.h"

namespace acxxel {

namespace core {
namespace {

Status waitOnHost(EventState &Event) {
  if (ACXXEL_RARELY(Thread.Recorder)) {
    const Status Refusal = cannotRecord();
    Thread.Recorder->fail(prefixed("waiting for an event", Refusal));
    return Refusal;
  }
  return Event.Point->wait();
}

} // namespace
} // namespace core

using core::EventState;
using core::guarded;
using core::guardedOn;

Expected<Event> Platform::createEvent(Timing Clock, int Device) noexcept {
  return guarded("createEvent", [&]() -> Expected<Event> {
    ACXXEL_TRY_VALUE(Where, State->device(Device));
    const bool Timed = Clock == Timing::On;
    ACXXEL_TRY_VALUE(Point, Where->Driver.createMarker(Timed));
    return core::publish<Event>(
        std::make_unique<EventState>(*Where, std::move(Point), Timed));
  });
}

bool Event::isDone() const noexcept {
  return core::isOver(guardedOn<EventState>(
      *this, "isDone", [](EventState &Self) { return Self.Point->isDone(); }));
}

Status Event::sync() const noexcept {
  return guardedOn<EventState>(*this, "Event::sync", core::waitOnHost);
}

Expected<float> Event::getSecondsSince(const Event &Earlier) const noexcept {
  return guarded("getSecondsSince", [&]() -> Expected<float> {
    ACXXEL_TRY_VALUE(End, core::eventOf(*this));
    ACXXEL_TRY_VALUE(Start, core::eventOf(Earlier));
    ACXXEL_TRY(End->Where.requireSame(Start->Where, "the earlier event"));
    if (!Start->Timed || !End->Timed)
      return core::invalid(Start->Timed ? "this" : "the earlier",
                           " event was made with Timing::Off");
    if (!Start->Enqueued || !End->Enqueued)
      return core::invalid(Start->Enqueued ? "this" : "the earlier",
                           " event was never enqueued");
    // In this order only one of them usually has to block.
    ACXXEL_TRY(core::waitOnHost(*End));
    ACXXEL_TRY(core::waitOnHost(*Start));
    ACXXEL_TRY_VALUE(Seconds, End->Point->getSecondsSince(*Start->Point));
    if (Seconds < 0)
      return core::invalid("the events are in reverse order: the earlier one "
                           "came ",
                           static_cast<long long>(-Seconds * 1e9),
                           " ns after this one");
    return static_cast<float>(Seconds);
  });
}

Stream &Stream::enqueueEvent(const Event &Point) noexcept {
  return core::enqueue(
      *this, "enqueueEvent", [&](core::StreamState &Self) -> Status {
        ACXXEL_TRY_VALUE(Target, core::eventOf(Point));
        ACXXEL_TRY(Self.Where.requireSame(Target->Where, "the event"));
        if (core::Recording *Open = Self.recording())
          return Open->placeEvent(detail::Access::state(Point), Self);
        ACXXEL_TRY(Self.queue().record(*Target->Point));
        Self.HasNewEvents.store(true, std::memory_order_relaxed);
        Target->Enqueued.store(true, std::memory_order_release);
        return {};
      });
}

Status Stream::waitOnEvent(const Event &Point) noexcept {
  const auto Wait = [&](core::StreamState &Self) -> Status {
    ACXXEL_TRY_VALUE(Target, core::eventOf(Point));
    if (&Self.Where.Platform != &Target->Where.Platform)
      return Self.Where.requireSame(Target->Where, "the event");
    if (core::Recording *Open = core::Thread.Recorder;
        Open && Open->hasEvent(Target))
      return Open->waitOnEvent(Target, *this);

    const core::StreamState::Turn Turn(Self);
    if (!Self.recording()) {
      ACXXEL_TRY(Self.queue().wait(*Target->Point));
      Self.noteBusy();
      return {};
    }
    ACXXEL_TRY_VALUE(Done, Target->Point->isDone());
    return Done ? Status()
                : core::failure(StatusCode::InvalidState,
                                "a recording cannot wait for pending work "
                                "outside it; wait before the replay instead");
  };
  return core::takeFirst(*this, core::onStream(*this, "waitOnEvent", Wait));
}

} // namespace acxxel
