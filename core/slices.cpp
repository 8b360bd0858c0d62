#include "core/slices.h"

#include "core/memory.h"
#include "core/recording.h"

namespace acxxel::core {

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
                                          const Slice &Part) {
  // Copying back would undo whatever other work wrote there meanwhile.
  for (const BoundArguments::Memory &Other : Bound.Memories)
    if (Other.Writable && Other.Part.Owner == Part.Owner &&
        Other.Part.Bytes > 0 && Other.Part.Offset < Part.Offset + Part.Bytes &&
        Part.Offset < Other.Part.Offset + Other.Part.Bytes)
      return failure(StatusCode::Unsupported, "argument ", Other.Position + 1,
                     " may write to a slice that starts at byte ", Part.Offset,
                     "; away from multiples of ",
                     Stream.Where.Driver.Can.ViewAlignment,
                     " bytes this backend must rebuild the kernel for that, "
                     "and cannot rebuild this one; "
                     "pass the slice's base() and its offset() instead");

  ACXXEL_TRY_VALUE(Range, allocateOn(Stream, Part.Bytes));
  StandIns.push_back(detail::OwnedRange(Range));
  ACXXEL_TRY(Stream.queue().copy(
      locationOf(Range), {Part.Owner->Handle, Part.Offset}, Part.Bytes));
  return Range.Owner->Handle;
}

} // namespace acxxel::core
