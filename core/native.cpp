// The drivers' own handles, going out and coming in.

#include "core/event.h"
#include "core/memory.h"
#include "core/platform.h"
#include "core/program.h"

namespace acxxel {

using namespace core;

namespace {

template <typename State, typename Public, typename Body>
Expected<void *> handleOf(const Public &Wrapper, Body Find) noexcept {
  return guardedOn<State>(
      Wrapper, "getNativeHandle",
      [&](State &Self) -> Expected<void *> { return Find(Self); });
}

} // namespace

Expected<void *> Platform::nativeHandle(bool Context,
                                        int Device) const noexcept {
  return guarded(Context ? "getNativeContext" : "getNativeDevice",
                 [&]() -> Expected<void *> {
                   ACXXEL_TRY_VALUE(Where, State->device(Device));
                   if (!Where->Driver.NativeContext)
                     return backend::unsupported("native handles");
                   return Context ? Where->Driver.NativeContext
                                  : Where->Driver.Native;
                 });
}

Expected<void *> Stream::nativeHandle() const noexcept {
  return handleOf<StreamObject>(
      *this, [](StreamObject &Held) -> Expected<void *> {
        StreamState &Self = *Held.State;
        const StreamState::Turn Turn(Self);
        Self.Exposed = true;
        Expected<void *> Native = Self.queue().getNative();
        // Work that went past the list would run now, and be missing from
        // replays.
        if (Native.isError() && Self.recording())
          return failure(StatusCode::Unsupported,
                         "this backend cannot record work on a native queue");
        return Native;
      });
}

Expected<void *> Event::nativeHandle() const noexcept {
  return handleOf<EventState>(*this, [](EventState &Self) {
    Expected<void *> Native = Self.Point->getNative();
    if (!Native.isError() && Native.getValue())
      Self.Enqueued = true;
    return Native;
  });
}

Expected<void *> Program::nativeHandle() const noexcept {
  return handleOf<ProgramState>(*this, [](ProgramState &Self) {
    return Self.getModules().front()->Native;
  });
}

Expected<void *> Kernel::nativeHandle() const noexcept {
  return handleOf<KernelState>(*this, [](KernelState &Self) {
    Self.Bound->Function->Exposed = true;
    return Self.Bound->Function->Native;
  });
}

Expected<Stream> Platform::wrapStream(void *Native, int Device) noexcept {
  return guarded("wrapStream", [&]() -> Expected<Stream> {
    ACXXEL_TRY_VALUE(Where, State->device(Device));
    ACXXEL_TRY_VALUE(Queue, Where->Driver.wrapQueue(Native));
    return openStream(*Where, std::move(Queue), true);
  });
}

Expected<Event> Platform::wrapEvent(void *Native, int Device) noexcept {
  return guarded("wrapEvent", [&]() -> Expected<Event> {
    ACXXEL_TRY_VALUE(Where, State->device(Device));
    if (!Native)
      return invalid("the handle is null");
    ACXXEL_TRY_VALUE(Point, Where->Driver.wrapMarker(Native));
    auto Made = std::make_unique<EventState>(*Where, std::move(Point), true);
    Made->Enqueued = true;
    return publish<Event>(std::move(Made));
  });
}

} // namespace acxxel
