#include "core/recording.h"

#include "core/cuda_runtime.h"
#include "core/memory.h"
#include "core/platform.h"

namespace acxxel::core {

Status cannotRecord() {
  return failure(StatusCode::InvalidState,
                 "this call cannot be recorded: nothing runs during a "
                 "recording, so there is nothing to wait for or to replay");
}

RecordedMemory::~RecordedMemory() {
  for (Block *Used : Held)
    letGo(*Used);
}

Recording::Recording(Device &Target)
    : Where(Target), Native(Target.Driver.Can.NativeGraphs) {
  if (Native)
    Quiet.emplace(Where.Platform.Chores);
}

Recording::~Recording() {
  for (const detail::Handle &Member : Members)
    streamOf(Member).endRecording();
}

Status Recording::addMember(Stream &Added) {
  Members.reserve(Members.size() + 1);
  ACXXEL_TRY(
      streamOf(Added)->beginRecording(*this, Native ? nullptr : &Work->List));
  Members.push_back(detail::Access::state(Added));
  return {};
}

Status Recording::run(Stream &Origin, detail::RecordedFunction Function) {
  // Errors from before stay with their streams.
  collectLaunchError();
  ACXXEL_TRY(addMember(Origin));
  if (Native)
    ACXXEL_TRY(streamOf(Members.front()).queue().beginCapture());

  Thread.Recorder = this;
  try {
    Function.Run(Function.Object, Origin);
  } catch (...) {
    fail(caughtError(StatusCode::CallbackFailed, "the function threw: "));
  }
  collectLaunchError();
  Thread.Recorder = nullptr;

  if (Native) {
    fail(attempt([this] { return joinForks(); }));
    fail(attempt([this] { return finishCapture(); }));
  }
  return Failure;
}

Status Recording::joinForks() {
  backend::Queue &Origin = streamOf(Members.front()).queue();
  for (std::size_t I = 1; I < Members.size(); ++I) {
    ACXXEL_TRY_VALUE(End, mark(streamOf(Members[I])));
    ACXXEL_TRY(Origin.wait(*End));
  }
  return {};
}

Status Recording::finishCapture() {
  ACXXEL_TRY_VALUE(Captured, streamOf(Members.front()).queue().endCapture());
  Work->Native = std::move(Captured);
  // Kernels that the library never saw may have been given its memory.
  Work->Native->forEachAddress([this](void *Address) {
    if (Block *Used = findAddress(Address).Owner)
      keep(*Used);
  });
  return {};
}

void Recording::keep(Block &Used) {
  if (Used.Registered) {
    Memory->Registered.try_emplace(&Used, Used.Generation);
    return;
  }
  const auto [Entry, Added] = Memory->Held.insert(&Used);
  if (!Added)
    return;
  if (!tryHold(Used)) {
    Memory->Held.erase(Entry);
    return;
  }
  Used.Roamed = true;
  if (Used.Home && Used.Where == &Where)
    Memory->StreamOrdered.push_back(&Used);
}

Status Recording::addLaunch(const std::shared_ptr<BoundFunction> &Kernel,
                            const backend::Launch &Shape, StreamState &Member) {
  keep(Kernel);
  ++Work->Launches;
  return Native ? Member.queue().launch(*Kernel->Function, Shape)
                : Work->List.addLaunch(*Kernel, Shape);
}

Status Recording::addCallback(std::unique_ptr<detail::Callback> Function,
                              StreamState &Member) {
  RecordedCallback &Call = Work->Callbacks.emplace_back(std::move(Function));
  return Native ? Member.queue().call(Call) : Work->List.addCallback(Call);
}

Expected<backend::Marker *> Recording::mark(StreamState &Member) {
  ACXXEL_TRY_VALUE(Point, Where.Driver.createMarker(false));
  Markers.push_back(std::move(Point));
  ACXXEL_TRY(Member.queue().record(*Markers.back()));
  return Markers.back().get();
}

Status Recording::placeEvent(const detail::Handle &Event, StreamState &Member) {
  ACXXEL_TRY_VALUE(Point, mark(Member));
  Events.insert_or_assign(Event.get(), PlacedEvent{Event, Point});
  return {};
}

Status Recording::waitOnEvent(const Object *Event, Stream &Waiting) {
  StreamState &Member = streamOf(detail::Access::state(Waiting));
  const bool Joins = Member.recording() != this;
  Status Result = attempt([&]() -> Status {
    ACXXEL_TRY(Where.requireSame(Member.Where, "the stream"));
    if (Joins)
      ACXXEL_TRY(addMember(Waiting));
    return Member.queue().wait(*Events.at(Event).Point);
  });
  // It is the wait that makes the driver capture a stream's work.
  if (Result.isError() && Joins && Member.recording() == this) {
    Member.endRecording();
    Members.pop_back();
  }
  fail(Result);
  return Result;
}

} // namespace acxxel::core
