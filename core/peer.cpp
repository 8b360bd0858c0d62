#include "core/peer.h"

#include "core/memory.h"
#include "core/platform.h"

namespace acxxel::core {

namespace {

using detail::MemoryRange;

constexpr std::size_t LargestChunk = std::size_t{32} << 20;

Status copyDirectly(StreamState &Stream, Block &Far, const MemoryRange &Source,
                    const MemoryRange &Destination, const Layout &Shape) {
  // The far device's fences do not see this stream, so the block stays held
  // until this device has finished.
  tryHold(Far);
  std::shared_ptr<void> Hold(&Far, [](Block *Held) { letGo(*Held); });
  Status Result = attempt([&]() -> Status {
    ACXXEL_TRY(use(Far, Stream));
    return Shape.forEachRow([&](std::size_t From, std::size_t To) {
      return Stream.queue().copyPeer(
          Destination.Owner->Where->Driver, locationOf(Destination, To),
          Source.Owner->Where->Driver, locationOf(Source, From), Shape.Width);
    });
  });
  Stream.noteBusy();
  Stream.Where.retire(std::move(Hold));
  return Result;
}

/// A stream of the far device's does its half, in step with this one.
Status copyThroughHost(StreamState &Stream, Block &Far,
                       const MemoryRange &Source,
                       const MemoryRange &Destination, const Layout &Shape) {
  PlatformState &Platform = Stream.Where.Platform;
  const std::size_t Chunk = std::min(Shape.Width, LargestChunk);
  ACXXEL_TRY_VALUE(Pinned, Platform.Pinned.take(Chunk));
  const detail::OwnedRange Buffer(Pinned->handOut(Chunk));
  ACXXEL_TRY_VALUE(Public, Platform.Public.createStream(Far.Where->Index));
  StreamState &Helper = *streamOf(Public);
  StreamState &Reader = Source.Owner == &Far ? Helper : Stream;
  StreamState &Writer = Source.Owner == &Far ? Stream : Helper;

  const auto CopyRow = [&](std::size_t From, std::size_t To) -> Status {
    for (std::size_t Done = 0; Done < Shape.Width; Done += Chunk) {
      const std::size_t Bytes = std::min(Chunk, Shape.Width - Done);
      ACXXEL_TRY(Reader.waitFor(Writer, Writer.epoch()));
      ACXXEL_TRY(Reader.queue().read(Pinned->Handle,
                                     locationOf(Source, From + Done), Bytes));
      ACXXEL_TRY(Writer.waitFor(Reader, Reader.epoch()));
      ACXXEL_TRY(Writer.queue().write(locationOf(Destination, To + Done),
                                      Pinned->Handle, Bytes));
    }
    return {};
  };
  const Status Copied = attempt([&]() -> Status {
    ACXXEL_TRY(use(Far, Helper));
    return Shape.forEachRow(CopyRow);
  });
  Helper.noteBusy();
  // Even after a failure, later work must not overtake the helper's.
  const Status Joined =
      attempt([&] { return Stream.waitFor(Helper, Helper.epoch()); });
  if (Joined.isError())
    Helper.waitFor(Helper.epoch());
  Stream.noteBusy();
  return Copied.isError() ? Copied : Joined;
}

} // namespace

Status copyBetweenDevices(StreamState &Stream, const MemoryRange &Source,
                          const MemoryRange &Destination, const Layout &Shape) {
  ACXXEL_TRY(Stream.requireLive());
  const bool Pulls = Destination.Owner->Where == &Stream.Where;
  Block &Far = *(Pulls ? Source : Destination).Owner;
  ACXXEL_TRY(use(*(Pulls ? Destination : Source).Owner, Stream));
  return Stream.Where.Driver.Can.PeerCopies
             ? copyDirectly(Stream, Far, Source, Destination, Shape)
             : copyThroughHost(Stream, Far, Source, Destination, Shape);
}

} // namespace acxxel::core
