// Graphs: making, updating and replaying them.

#include "core/memory.h"
#include "core/recording.h"
#include "core/registration.h"

#include <tuple>

namespace acxxel {

namespace core {
namespace {

/// A failed device skips the host work of a graph, but not this call after it,
/// which lets the callbacks see the error. It owns itself once it is enqueued.
struct FailureSweep final : backend::HostCall {
  FailureSweep(Device &Owner,
               const std::shared_ptr<RecordedWork> &Replayed) noexcept
      : Where(Owner), Work(Replayed) {}

  void run(const Status &DeviceStatus) noexcept override {
    const std::unique_ptr<FailureSweep> Self(this);
    if (auto Failed = DeviceStatus.isError() ? Work.lock() : nullptr) {
      for (RecordedCallback &Skipped : Failed->Callbacks)
        Skipped.run(DeviceStatus);
      Where.retire(std::move(Failed));
    }
  }

  Device &Where;
  std::weak_ptr<RecordedWork> Work;
};

class GraphState final : public Object {
public:
  explicit GraphState(Device &Owner) noexcept : Where(Owner) {}
  ~GraphState() override {
    // Only the library's own kernels are sure to outlast a spare.
    if (Work && Work->Native && Work->Launches > 0 &&
        Work->Launches == Work->Native->Nodes &&
        (!Last || Last->hasPassed(LastEpoch)))
      Work = Where.swapSpareWork(std::move(Work));
    Where.retire(std::move(Work));
  }

  /// Replaces the graph's work with a finished recording's.
  Status adopt(std::shared_ptr<RecordedWork> NewWork,
               std::unique_ptr<RecordedMemory> NewMemory) {
    const std::lock_guard Lock(Mutex);
    if (NewWork->Native) {
      if (!Work)
        Work = Where.swapSpareWork(nullptr);
      ACXXEL_TRY(
          NewWork->Native->instantiate(Work ? Work->Native.get() : nullptr));
    }
    Where.retire(std::exchange(Work, std::move(NewWork)));
    Memory = std::move(NewMemory);
    DriverKeepsOrder = false;
    return {};
  }

  /// During a turn of \p Target.
  Status replay(Stream &Target) {
    StreamState &Self = *streamOf(Target);
    const std::lock_guard Lock(Mutex);
    for (const auto &[Host, Generation] : Memory->Registered) {
      if (Host->Generation != Generation)
        return invalid("the graph copies registered host memory whose "
                       "AsyncHostMemory has been destroyed");
      Host->Registered->expectUse(Self);
    }
    for (Block *Used : Memory->StreamOrdered)
      ACXXEL_TRY(use(*Used, Self));
    if (Last.get() != &Self) {
      if (Last && !DriverKeepsOrder)
        ACXXEL_TRY(Self.waitFor(*Last, LastEpoch));
      Last = Self.shared_from_this();
    }

    const trace::DeviceScope Timed(Self, "replay", 0);
    Status Result = attempt([&] {
      return Work->Native ? replayNative(Target) : Work->List.replayOn(Target);
    });
    LastEpoch = Self.epoch();
    DriverKeepsOrder = Work->Native && !Result.isError();
    for (const auto &[Host, Generation] : Memory->Registered)
      Host->Registered->noteUse(Self);
    return Result;
  }

  Device &Where;

private:
  Status replayNative(Stream &Target) {
    backend::Queue &Queue = streamOf(Target)->queue();
    if (Work->Callbacks.empty())
      return Queue.replay(*Work->Native);

    auto Sweep = std::make_unique<FailureSweep>(Where, Work);
    auto Unbooked = Work->Callbacks.begin();
    Status Result = attempt([&]() -> Status {
      for (; Unbooked != Work->Callbacks.end(); ++Unbooked)
        ACXXEL_TRY(Unbooked->expect(Target));
      return Queue.replay(*Work->Native);
    });
    if (Result.isError()) {
      while (Unbooked != Work->Callbacks.begin())
        (--Unbooked)->cancel();
      return Result;
    }
    ACXXEL_TRY(Queue.call(*Sweep));
    std::ignore = Sweep.release();
    return {};
  }

  std::mutex Mutex;
  std::shared_ptr<RecordedWork> Work;
  std::unique_ptr<RecordedMemory> Memory;

  // Replays share the graph's temporaries, so each follows the last.
  std::shared_ptr<StreamState> Last;
  std::uint64_t LastEpoch = 0;
  bool DriverKeepsOrder = false;
};

Status recordGraph(Stream &Origin, GraphState &Target,
                   detail::RecordedFunction Function) {
  std::shared_ptr<RecordedWork> Work;
  std::unique_ptr<RecordedMemory> Memory;
  {
    Recording Open(Target.Where);
    ACXXEL_TRY(Open.run(Origin, Function));
    Work = Open.Work;
    Memory = std::move(Open.Memory);
  }
  return Target.adopt(std::move(Work), std::move(Memory));
}

} // namespace
} // namespace core

Status Stream::recordInto(Graph &Recorded, bool Fresh,
                          detail::RecordedFunction Work) noexcept {
  Status Result = core::guarded(Fresh ? "record" : "update", [&]() -> Status {
    const core::StreamState *Self = core::streamOf(*this);
    if (!Self)
      return core::movedFrom("stream");
    if (core::Thread.Recorder)
      return core::failure(StatusCode::InvalidState,
                           "a recording cannot be nested in another");
    if (Fresh)
      Recorded =
          core::publish<Graph>(std::make_unique<core::GraphState>(Self->Where));
    // The function may destroy the graph that it is updating.
    const detail::Handle Held = detail::Access::state(Recorded);
    auto *Target = static_cast<core::GraphState *>(Held.get());
    if (!Target)
      return core::movedFrom("graph");
    ACXXEL_TRY(Self->Where.requireSame(Target->Where, "the graph"));
    return core::recordGraph(*this, *Target, Work);
  });
  if (core::Thread.Recorder)
    core::Thread.Recorder->fail(Result);
  return Result;
}

Stream &Stream::replay(const Graph &Recorded) noexcept {
  return core::enqueue(*this, "replay", [&](core::StreamState &Self) -> Status {
    auto *Target = core::stateOf<core::GraphState>(Recorded);
    if (!Target)
      return core::movedFrom("graph");
    ACXXEL_TRY(Self.Where.requireSame(Target->Where, "the graph"));
    ACXXEL_TRY(Self.requireLive());
    return Target->replay(*this);
  });
}

} // namespace acxxel
