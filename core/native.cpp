// The drivers' own handles, going out and coming in.

#include "core/event.h"
#include "core/memory.h"
#include "core/platform.h"
#include "core/program.h"

namespace acxxel {

using core::guarded;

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
  return guarded("getNativeHandle", [&]() -> Expected<void *> {
    core::StreamState *Self = core::streamOf(*this);
    if (!Self)
      return core::movedFrom("stream");
    const core::StreamState::Turn Turn(*Self);
    Self->Exposed = true;
    Expected<void *> Native = Self->queue().getNative();
    // Work that went past the list would run now, and be missing from replays.
    if (Native.isError() && Self->recording())
      return core::failure(StatusCode::Unsupported,
                           "this backend cannot record work on a native queue");
    return Native;
  });
}

Expected<void *> Event::nativeHandle() const noexcept {
  return guarded("getNativeHandle", [&]() -> Expected<void *> {
    ACXXEL_TRY_VALUE(Self, core::eventOf(*this));
    ACXXEL_TRY_VALUE(Native, Self->Point->getNative());
    if (Native)
      Self->Enqueued = true;
    return Native;
  });
}

Expected<void *> Program::nativeHandle() const noexcept {
  return guarded("getNativeHandle", [&]() -> Expected<void *> {
    auto *Self = core::stateOf<core::ProgramState>(*this);
    if (!Self)
      return core::movedFrom("program");
    return Self->getModules().front()->Native;
  });
}

Expected<void *> Kernel::nativeHandle() const noexcept {
  return guarded("getNativeHandle", [&]() -> Expected<void *> {
    const auto *Self = core::stateOf<core::KernelState>(*this);
    if (!Self)
      return core::movedFrom("kernel");
    Self->Bound->Function->Exposed = true;
    return Self->Bound->Function->Native;
  });
}

Expected<Stream> Platform::wrapStream(void *Native, int Device) noexcept {
  return guarded("wrapStream", [&]() -> Expected<Stream> {
    ACXXEL_TRY_VALUE(Where, State->device(Device));
    ACXXEL_TRY_VALUE(Queue, Where->Driver.wrapQueue(Native));
    return core::openStream(*Where, std::move(Queue), true);
  });
}

Expected<Event> Platform::wrapEvent(void *Native, int Device) noexcept {
  return guarded("wrapEvent", [&]() -> Expected<Event> {
    ACXXEL_TRY_VALUE(Where, State->device(Device));
    if (!Native)
      return core::invalid("the handle is null");
    ACXXEL_TRY_VALUE(Point, Where->Driver.wrapMarker(Native));
    auto Made =
        std::make_unique<core::EventState>(*Where, std::move(Point), true);
    Made->Enqueued = true;
    return core::publish<Event>(std::move(Made));
  });
}

} // namespace acxxel
