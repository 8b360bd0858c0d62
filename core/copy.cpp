// Copies and fills.

#include "core/memory.h"
#include "core/platform.h"
#include "core/recording.h"

#include <cstring>

namespace acxxel {

namespace core {
namespace {

using detail::CopyKind;
using detail::CopySide;
using detail::MemoryRange;

constexpr const char *CopyNames[] = {"syncCopyHToD",  "syncCopyDToH",
                                     "syncCopyDToD",  "asyncCopyHToD",
                                     "asyncCopyDToH", "asyncCopyDToD"};

/// How many bytes a copy moves.
Expected<std::size_t> measure(Device &Where, const MemoryRange &Source,
                              const MemoryRange &Destination,
                              detail::CopyCount Count,
                              std::ptrdiff_t ElementSize) {
  ACXXEL_TRY(checkMemory(Source, Where, "the source"));
  ACXXEL_TRY(checkMemory(Destination, Where, "the destination"));
  if (!Count.Given) {
    if (Source.Bytes != Destination.Bytes)
      return invalid(
          "the sizes are unequal: the source has ", Source.Bytes / ElementSize,
          " elements and the destination ", Destination.Bytes / ElementSize);
    return static_cast<std::size_t>(Source.Bytes);
  }
  if (Count.Elements < 0)
    return invalid("the count ", Count.Elements, " is negative");
  const std::ptrdiff_t Limit =
      std::min(Source.Bytes, Destination.Bytes) / ElementSize;
  if (Count.Elements > Limit)
    return invalid("the count ", Count.Elements, " is more than the ", Limit,
                   " elements of the ",
                   Source.Bytes < Destination.Bytes ? "source" : "destination");
  return static_cast<std::size_t>(Count.Elements * ElementSize);
}

Status copyOnDevice(StreamState &Stream, const MemoryRange &Source,
                    const MemoryRange &Destination, std::size_t Bytes) {
  if (Source.Owner == Destination.Owner) {
    if (Source.Offset == Destination.Offset)
      return {};
    if (static_cast<std::size_t>(std::abs(Source.Offset - Destination.Offset)) <
        Bytes)
      return invalid("the ranges overlap: ", Bytes, " bytes from byte ",
                     Source.Offset, " to byte ", Destination.Offset,
                     " of one allocation");
  }
  ACXXEL_TRY(use(*Source.Owner, Stream));
  ACXXEL_TRY(use(*Destination.Owner, Stream));
  return Stream.queue().copy(locationOf(Destination), locationOf(Source),
                             Bytes);
}

/// Calls `Move(Piece, Pinned)` for each part between registrations' edges.
template <typename Mover>
Status forEachPiece(HostRegistry &Registered, Transfer Rest, Mover Move) {
  while (Rest.Bytes > 0) {
    const auto [Bytes, Pinned] = Registered.firstPiece(Rest.Host, Rest.Bytes);
    ACXXEL_TRY(Move(Rest.slice(0, Bytes), Pinned));
    Rest = Rest.slice(Bytes, Rest.Bytes - Bytes);
  }
  return {};
}

Status transferAsync(StreamState &Stream, Block &Host, const Transfer &Whole) {
  Recording *Open = Stream.recording();
  if (Open)
    Open->keep(Host);
  Registration *Registered = Host.Registered.get();
  if (!Registered)
    return issue(Stream.queue(), Whole);

  if (!Open)
    Registered->expectUse(Stream);
  Status Result = attempt([&] {
    if (Registered->Segments.size() == 1)
      return issue(Stream.queue(), Whole);
    return forEachPiece(Stream.Where.Platform.Registered, Whole,
                        [&](const Transfer &Piece, bool /*Pinned*/) {
                          return issue(Stream.queue(), Piece);
                        });
  });
  if (!Open)
    Registered->noteUse(Stream);
  return Result;
}

Status transferSync(StreamState &Stream, const Transfer &Whole, bool Pinned) {
  Device &Where = Stream.Where;
  backend::Queue &Queue = Stream.queue();
  bool Finished = false;
  const Status Issued = attempt([&] {
    return forEachPiece(
        Where.Platform.Registered, Whole,
        [&](const Transfer &Piece, bool Registered) {
          if (!Pinned && !Registered && paysToStage(Where, Piece))
            return stage(Where, Queue, Piece);
          if (Piece.ToDevice || Piece.Bytes < Whole.Bytes)
            return issue(Queue, Piece);
          Finished = true;
          return Queue.readNow(Piece.Host, Piece.Memory, Piece.Bytes);
        });
  });
  // Even after a failure: the caller is about to reuse its memory.
  const Status Synced = Finished ? Status() : Queue.sync();
  return Issued.isError() ? Issued : Synced;
}

Status copy(StreamState &Stream, CopyKind Kind, const CopySide &Source,
            const CopySide &Destination, std::size_t Bytes) {
  const bool Sync = Kind < CopyKind::AsyncHToD;
  if (Bytes == 0)
    return Sync ? Stream.queue().sync() : Status();
  const trace::DeviceScope Timed(Stream, CopyNames[static_cast<int>(Kind)],
                                 Bytes);
  if (Kind == CopyKind::SyncDToD || Kind == CopyKind::AsyncDToD) {
    ACXXEL_TRY(copyOnDevice(Stream, Source.Range, Destination.Range, Bytes));
    return Sync ? Stream.queue().sync() : Status();
  }

  const bool ToDevice =
      Kind == CopyKind::SyncHToD || Kind == CopyKind::AsyncHToD;
  const CopySide &Host = ToDevice ? Source : Destination;
  const MemoryRange &Memory = (ToDevice ? Destination : Source).Range;
  ACXXEL_TRY(use(*Memory.Owner, Stream));
  const Transfer Whole = {ToDevice,
                          Host.Range.Owner ? detail::hostAddress(Host.Range)
                                           : const_cast<void *>(Host.Host),
                          locationOf(Memory), Bytes};
  return Sync ? transferSync(Stream, Whole, Host.Range.Owner != nullptr)
              : transferAsync(Stream, *Host.Range.Owner, Whole);
}

Status fill(StreamState &Stream, backend::Location Start, std::size_t Bytes,
            const char *Pattern, std::size_t PatternBytes) {
  backend::Queue &Queue = Stream.queue();
  std::size_t Widest = Stream.Where.Driver.Can.MaxFillPattern;
  while (PatternBytes % Widest != 0 || Start.Offset % Widest != 0)
    Widest /= 2;
  if (std::memcmp(Pattern, Pattern + Widest, PatternBytes - Widest) == 0)
    return Queue.fill(Start, Bytes, Pattern, Widest);

  // Write one element piece by piece, then keep doubling it.
  const auto At = [&](std::size_t Offset) {
    return backend::Location{Start.Buffer, Start.Offset + Offset};
  };
  for (std::size_t Done = 0; Done < PatternBytes; Done += Widest)
    ACXXEL_TRY(Queue.fill(At(Done), Widest, Pattern + Done, Widest));
  for (std::size_t Done = PatternBytes; Done < Bytes; Done *= 2)
    ACXXEL_TRY(Queue.copy(At(Done), Start, std::min(Done, Bytes - Done)));
  return {};
}

} // namespace
} // namespace core

Stream &Stream::copyBytes(detail::CopyKind Kind, const detail::CopySide &Source,
                          const detail::CopySide &Destination,
                          detail::CopyCount Count,
                          std::ptrdiff_t ElementSize) noexcept {
  const auto Copy = [&](core::StreamState &Self) -> Status {
    ACXXEL_TRY_VALUE(Bytes,
                     core::measure(Self.Where, Source.Range, Destination.Range,
                                   Count, ElementSize));
    return core::copy(Self, Kind, Source, Destination, Bytes);
  };
  const char *Operation = core::CopyNames[static_cast<int>(Kind)];
  if (Kind >= detail::CopyKind::AsyncHToD)
    return core::enqueue(*this, Operation, Copy);
  static_cast<void>(core::complete(*this, Operation, Copy));
  return *this;
}

Status Stream::readElement(const detail::MemoryRange &Source, void *Value,
                           std::ptrdiff_t Bytes) noexcept {
  const auto Read = [&](core::StreamState &Self) -> Status {
    ACXXEL_TRY(core::checkMemory(Source, Self.Where, "the source"));
    if (Source.Bytes != Bytes)
      return core::invalid("the source has ", Source.Bytes / Bytes,
                           " elements, not 1");
    return core::copy(Self, detail::CopyKind::SyncDToH, {Source, nullptr},
                      {{}, Value}, static_cast<std::size_t>(Bytes));
  };
  return core::takeFirst(*this, core::complete(*this, "read", Read));
}

Stream &Stream::fill(const char *Operation,
                     const detail::MemoryRange &Destination,
                     const void *Pattern, std::size_t Bytes) noexcept {
  return core::enqueue(
      *this, Operation, [&](core::StreamState &Self) -> Status {
        ACXXEL_TRY(
            core::checkMemory(Destination, Self.Where, "the destination"));
        const auto Total = static_cast<std::size_t>(Destination.Bytes);
        if (Total == 0)
          return {};
        ACXXEL_TRY(core::use(*Destination.Owner, Self));
        const core::trace::DeviceScope Timed(Self, Operation, Total);
        return core::fill(Self, core::locationOf(Destination), Total,
                          static_cast<const char *>(Pattern), Bytes);
      });
}

} // namespace acxxel
