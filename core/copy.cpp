// Copies: checks them, and picks the way that each one goes.

#include "core/layout.h"
#include "core/memory.h"
#include "core/peer.h"
#include "core/platform.h"
#include "core/recording.h"

#include <limits>

namespace acxxel {

namespace core {
namespace {

using detail::CopyKind;
using detail::CopySide;
using detail::MemoryRange;

const char *nameOf(CopyKind Kind) noexcept {
  constexpr const char *Names[] = {
      "syncCopyHToD",  "syncCopyDToH",  "syncCopyDToD",  "syncCopyPeer",
      "asyncCopyHToD", "asyncCopyDToH", "asyncCopyDToD", "asyncCopyPeer"};
  return Names[static_cast<int>(Kind)];
}

bool isSync(CopyKind Kind) noexcept { return Kind < CopyKind::AsyncHToD; }

/// One call, during its stream's turn.
class Copy {
public:
  Copy(StreamState &Target, CopyKind Form, const CopySide &From,
       const CopySide &To) noexcept
      : Stream(Target), Where(Target.Where), Kind(Form), Source(From),
        Destination(To) {}

  [[gnu::noinline]] Status run(detail::CopyCount Count,
                               std::ptrdiff_t ElementSize) {
    ACXXEL_TRY(checkSides());
    ACXXEL_TRY_VALUE(Checked,
                     layOut(Source.Range.Bytes, Destination.Range.Bytes, Count,
                            ElementSize));
    Shape = Checked;
    Status Issued =
        Shape.Width == 0 ? Status() : attempt([this] { return move(); });
    if (!isSync(Kind) || Finished)
      return Issued;
    // Even after a failure: the caller is about to reuse its memory.
    const Status Synced = Stream.queue().sync();
    return Issued.isError() ? Issued : Synced;
  }

private:
  bool is(CopyKind Sync, CopyKind Async) const noexcept {
    return Kind == Sync || Kind == Async;
  }

  Status checkSide(const MemoryRange &Range, const char *What) const {
    Status Result = checkMemory(Range, Where, What);
    if (!Result.isError() || !Range.Owner || !isAlive(Range))
      return Result;
    // To a sync copy, another platform's pinned memory is just memory.
    const bool Allowed = Range.Owner->Where
                             ? is(CopyKind::SyncPeer, CopyKind::AsyncPeer) &&
                                   Range.Owner->Platform == &Where.Platform
                             : isSync(Kind);
    return Allowed ? Status() : Result;
  }

  Status checkSides() const {
    ACXXEL_TRY(checkSide(Source.Range, "the source"));
    return checkSide(Destination.Range, "the destination");
  }

  Status move() {
    const trace::DeviceScope Timed(Stream, nameOf(Kind), Shape.bytes());
    if (is(CopyKind::SyncHToD, CopyKind::AsyncHToD))
      return transfer(true, Source, Destination.Range);
    if (is(CopyKind::SyncDToH, CopyKind::AsyncDToH))
      return transfer(false, Destination, Source.Range);
    const Device *From = Source.Range.Owner->Where;
    const Device *To = Destination.Range.Owner->Where;
    if (From != &Where && To != &Where)
      return invalid("neither side is on the stream's ", Where.describe());
    return From == To ? copyOnDevice(Source.Range, Destination.Range)
                      : copyBetweenDevices(Stream, Source.Range,
                                           Destination.Range, Shape);
  }

  bool driverTakesRegion() const noexcept {
    const auto Takes = [](Layout::Pitch Side) {
      return Side.Row <= std::numeric_limits<int>::max() &&
             Side.Slice % Side.Row == 0;
    };
    return Shape.rows() > 1 && Where.Driver.Can.RegionCopies &&
           Takes(Shape.From) && Takes(Shape.To);
  }

  Status copyRegion(void *ToHost, backend::Location To, void *FromHost,
                    backend::Location From) const {
    return Stream.queue().copyRegion(
        {{ToHost, To, Shape.To.Row, Shape.To.Slice},
         {FromHost, From, Shape.From.Row, Shape.From.Slice},
         Shape.Width,
         Shape.Height,
         Shape.Depth});
  }

  Status copyOnDevice(const MemoryRange &From, const MemoryRange &To) {
    const backend::Location Read = locationOf(From);
    const backend::Location Written = locationOf(To);
    const bool Within = Read.Buffer == Written.Buffer;
    const bool SamePitch =
        Shape.From.Row == Shape.To.Row && Shape.From.Slice == Shape.To.Slice;
    if (Within && SamePitch && Read.Offset == Written.Offset)
      return {};
    if (Within && overlaps(Shape, Read.Offset, Written.Offset))
      return invalid("the ranges overlap: ", Shape.bytes(), " bytes from byte ",
                     Read.Offset, " to byte ", Written.Offset,
                     " of one allocation");
    ACXXEL_TRY(use(*From.Owner, Stream));
    ACXXEL_TRY(use(*To.Owner, Stream));
    if (driverTakesRegion() && (!Within || SamePitch))
      return copyRegion(nullptr, Written, nullptr, Read);
    return Shape.forEachRow([&](std::size_t FromRow, std::size_t ToRow) {
      return Stream.queue().copy(locationOf(To, ToRow),
                                 locationOf(From, FromRow), Shape.Width);
    });
  }

  Status transfer(bool ToDevice, const CopySide &Host,
                  const MemoryRange &Memory) {
    ACXXEL_TRY(use(*Memory.Owner, Stream));
    Block *Pinned = Host.Range.Owner;
    const Transfer Whole = {ToDevice,
                            Pinned ? detail::hostAddress(Host.Range)
                                   : const_cast<void *>(Host.Host),
                            locationOf(Memory), Shape.Width};
    OnePin = Pinned && Pinned->Platform == &Where.Platform &&
             (!Pinned->Registered || Pinned->Registered->Segments.size() == 1);
    if (isSync(Kind) || !Pinned)
      return transferRows(Whole);

    if (Recording *Open = Stream.recording())
      Open->keep(*Pinned);
    if (!Pinned->Registered || Stream.recording())
      return transferRows(Whole);
    Pinned->Registered->expectUse(Stream);
    Status Result = attempt([&] { return transferRows(Whole); });
    Pinned->Registered->noteUse(Stream);
    return Result;
  }

  /// The start of a host range, as far as a registration's edge.
  HostRegistry::Piece firstPiece(void *Start, std::size_t Bytes) const {
    return OnePin ? HostRegistry::Piece{Bytes, true}
                  : Where.Platform.Registered.firstPiece(Start, Bytes);
  }

  Status transferRows(const Transfer &First) {
    if (Shape.rows() == 1)
      return transferRow(First);
    const bool Up = First.ToDevice;
    if (driverTakesRegion()) {
      const std::size_t Extent = Shape.extent(Up ? Shape.From : Shape.To);
      if (firstPiece(First.Host, Extent).Bytes == Extent)
        return Up ? copyRegion(nullptr, First.Memory, First.Host, {})
                  : copyRegion(First.Host, {}, nullptr, First.Memory);
    }
    return Shape.forEachRow([&](std::size_t From, std::size_t To) {
      Transfer Row = First;
      Row.Host = advance(Row.Host, Up ? From : To);
      Row.Memory.Offset += Up ? To : From;
      return transferRow(Row);
    });
  }

  Status transferRow(Transfer Rest) {
    backend::Queue &Queue = Stream.queue();
    while (Rest.Bytes > 0) {
      const auto [Bytes, Pinned] = firstPiece(Rest.Host, Rest.Bytes);
      const Transfer Piece = Rest.slice(0, Bytes);
      if (isSync(Kind) && !Pinned && paysToStage(Where, Piece)) {
        ACXXEL_TRY(stage(Where, Queue, Piece));
      } else if (isSync(Kind) && !Piece.ToDevice && Bytes == Shape.bytes()) {
        ACXXEL_TRY(Where.Reader.read(Stream, Piece, Pinned));
        Finished = true;
      } else {
        ACXXEL_TRY(issue(Queue, Piece));
      }
      Rest = Rest.slice(Bytes, Rest.Bytes - Bytes);
    }
    return {};
  }

  StreamState &Stream;
  Device &Where;
  const CopyKind Kind;
  const CopySide &Source;
  const CopySide &Destination;
  Layout Shape;
  bool OnePin = false;   ///< Whether the host's side is pinned in one piece.
  bool Finished = false; ///< Whether the stream has been waited for.
};

/// Whether an async copy between the host and a device needs nothing but the
/// driver's call. Copy takes all others, and so all errors.
bool isPlain(const StreamState &Stream, const MemoryRange &Host,
             const MemoryRange &Memory, detail::CopyCount Count) noexcept {
  return !Count.Given && !Count.Strided && Host.Bytes == Memory.Bytes &&
         Host.Bytes > 0 && isAlive(Host) && isAlive(Memory) &&
         !Host.Owner->Registered &&
         Host.Owner->Platform == &Stream.Where.Platform &&
         Memory.Owner->Where == &Stream.Where &&
         needsNoOrdering(*Memory.Owner, Stream) && !Stream.recording() &&
         !trace::isWanted();
}

} // namespace
} // namespace core

Stream &Stream::copyBytes(detail::CopyKind Kind, const detail::CopySide &Source,
                          const detail::CopySide &Destination,
                          detail::CopyCount Count,
                          std::ptrdiff_t ElementSize) noexcept {
  const auto Run = [&](core::StreamState &Self) {
    const bool Up = Kind == detail::CopyKind::AsyncHToD;
    const detail::MemoryRange &Host = (Up ? Source : Destination).Range;
    const detail::MemoryRange &Memory = (Up ? Destination : Source).Range;
    if ((Up || Kind == detail::CopyKind::AsyncDToH) &&
        core::isPlain(Self, Host, Memory, Count))
      return core::issue(Self.queue(), {Up, detail::hostAddress(Host),
                                        core::locationOf(Memory),
                                        static_cast<std::size_t>(Host.Bytes)});
    return core::Copy(Self, Kind, Source, Destination).run(Count, ElementSize);
  };
  if (!core::isSync(Kind))
    return core::enqueue(*this, core::nameOf(Kind), Run);
  static_cast<void>(core::complete(*this, core::nameOf(Kind), Run));
  return *this;
}

Status Stream::readElement(const detail::MemoryRange &Source, void *Value,
                           std::ptrdiff_t Bytes) noexcept {
  const auto Read = [&](core::StreamState &Self) -> Status {
    ACXXEL_TRY(core::checkMemory(Source, Self.Where, "the source"));
    if (Source.Bytes != Bytes)
      return core::invalid("the source has ", Source.Bytes / Bytes,
                           " elements, not 1");
    return core::Copy(Self, detail::CopyKind::SyncDToH, {Source, nullptr},
                      {{nullptr, 0, 0, Bytes}, Value})
        .run({}, Bytes);
  };
  return core::takeFirst(*this, core::complete(*this, "read", Read));
}

Status Stream::uploadBytes(const detail::CopySide &Source,
                           const detail::MemoryRange &Destination) noexcept {
  const auto Write = [&](core::StreamState &Self) {
    return core::Copy(Self, detail::CopyKind::SyncHToD, Source,
                      {Destination, nullptr})
        .run({}, 1);
  };
  return core::takeFirst(*this, core::complete(*this, "upload", Write));
}

} // namespace acxxel
