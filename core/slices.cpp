#include "core/slices.h"

#include "core/memory.h"
#include "core/recording.h"

namespace acxxel::core {

namespace {

/// An argument that overlaps \p Part from another start, where either is
/// written, so that no copy can stand in for it; or null.
const BoundArguments::Memory *findConflict(const BoundArguments &Bound,
                                           const Slice &Part,
                                           bool Writable) noexcept {
  for (const BoundArguments::Memory &Other : Bound.Memories)
    if (Other.Part.Owner == Part.Owner && Other.Part.Offset != Part.Offset &&
        (Writable || Other.Writable) && Other.Part.Bytes > 0 &&
        Other.Part.Offset < Part.Offset + Part.Bytes &&
        Part.Offset < Other.Part.Offset + Other.Part.Bytes)
      return &Other;
  return nullptr;
}

} // namespace

Status SliceHandles::prepare(BoundArguments &Bound) {
  for (const BoundArguments::Memory &Argument : Bound.Memories) {
    ACXXEL_TRY(use(*Argument.Part.Owner, Stream));
    if (Argument.HasHandle)
      continue;
    ACXXEL_TRY_VALUE(Handle, handleFor(Bound, Argument));
    std::uint64_t &Word = Bound.Words[Argument.Position];
    Word = reinterpret_cast<std::uintptr_t>(Handle);
    Bound.Values[Argument.Position] = &Word;
  }
  return {};
}

Expected<void *>
SliceHandles::handleFor(const BoundArguments &Bound,
                        const BoundArguments::Memory &Argument) {
  const Slice &Part = Argument.Part;
  const std::size_t Alignment = Stream.Where.Driver.Can.ViewAlignment;
  if (Alignment == 0 || Part.Offset == 0)
    return advance(Part.Owner->Handle, Part.Offset);
  if (Part.Bytes == 0)
    return {nullptr};
  if (Part.Offset % Alignment != 0)
    return standInFor(Bound, Part);

  ACXXEL_TRY_VALUE(Shared, launchView(*Part.Owner, Part.Offset));
  if (Recording *Open = Stream.recording())
    Open->keep(Shared);
  Views.push_back(Shared);
  return Shared->Buffer;
}

Expected<void *> SliceHandles::standInFor(const BoundArguments &Bound,
                                          Slice Part) {
  for (const StandIn &Made : StandIns)
    if (Made.Original.Owner == Part.Owner &&
        Made.Original.Offset == Part.Offset)
      return Made.Copy.Owner->Handle;

  // Arguments that start at the same place share one stand-in.
  bool Writable = false;
  for (const BoundArguments::Memory &Other : Bound.Memories)
    if (Other.Part.Owner == Part.Owner && Other.Part.Offset == Part.Offset) {
      Part.Bytes = std::max(Part.Bytes, Other.Part.Bytes);
      Writable = Writable || Other.Writable;
    }
  if (const auto *Other = findConflict(Bound, Part, Writable))
    return failure(StatusCode::Unsupported, "argument ", Other->Position + 1,
                   " overlaps a slice that starts at byte ", Part.Offset,
                   ", and one of them is writable; away from multiples of ",
                   Stream.Where.Driver.Can.ViewAlignment,
                   " bytes this backend needs the kernel's source for that, "
                   "with plain parameters; or pass disjoint slices");

  ACXXEL_TRY_VALUE(Range, allocateOn(Stream, Part.Bytes));
  StandIns.push_back({Part, Writable, detail::OwnedRange(Range)});
  ACXXEL_TRY(Stream.queue().copy(
      locationOf(Range), {Part.Owner->Handle, Part.Offset}, Part.Bytes));
  return Range.Owner->Handle;
}

Status SliceHandles::copyBack() {
  for (const StandIn &Made : StandIns)
    if (Made.Writable)
      ACXXEL_TRY(Stream.queue().copy(
          {Made.Original.Owner->Handle, Made.Original.Offset},
          locationOf(Made.Copy), Made.Original.Bytes));
  return {};
}

} // namespace acxxel::core
