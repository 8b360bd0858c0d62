#include "core/staging.h"

#include "core/crew.h"
#include "core/entry.h"
#include "core/host_copy.h"
#include "core/platform.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <thread>

namespace acxxel::core {

namespace {

constexpr std::size_t KiB = 1024;
constexpr std::size_t MiB = KiB * KiB;

/// Enough to fill PCIe 5.
constexpr std::size_t MaxThreads = 12;

/// What one thread copies at a time. The counts below are of these.
constexpr std::size_t PieceBytes = 128 * KiB;
constexpr std::size_t RingPieces = 128;
constexpr std::size_t ShortestMove = 4;
constexpr std::size_t LongestMove = 32;

constexpr std::size_t MaxMovesInFlight = 4;
constexpr std::size_t RingBytes = RingPieces * PieceBytes;
constexpr std::size_t MaxRings = 8;

/// Pinning a ring takes about as long as the driver needs to copy this much,
/// so a program that copies little never pays for one.
constexpr std::size_t TrafficPerRing = 32 * MiB;

} // namespace

struct Ring {
  std::unique_ptr<void, void (*)(void *)> Memory = {nullptr, std::free};
  std::unique_ptr<backend::Pin> Pinned;
  std::array<std::unique_ptr<backend::Marker>, MaxMovesInFlight> Markers;
};

namespace {

/// With many threads the ring would otherwise stay in their private caches.
CacheUse chooseCacheUse(const Transfer &Whole, std::size_t Threads) noexcept {
  if (!canDemoteLines())
    return CacheUse::Stream;
  if (Whole.ToDevice)
    return Threads >= 10 && Whole.Bytes >= 8 * MiB ? CacheUse::DemoteDestination
                                                   : CacheUse::Stream;
  return Threads >= 8 ? CacheUse::StreamAndDemoteSource : CacheUse::Stream;
}

/// Any thread copies pieces between the caller's memory and the ring. Only the
/// caller talks to the driver, which moves runs of pieces: threads that share a
/// driver spend their time on its lock.
class StagedCopy {
public:
  StagedCopy(Ring &Through, backend::Queue &Target, const Transfer &Copy,
             CacheUse Caches) noexcept
      : Buffer(Through), Queue(Target), Whole(Copy), Use(Caches),
        Pieces((Copy.Bytes - 1) / PieceBytes + 1),
        Allowed(Copy.ToDevice ? RingPieces : 0) {}

  Status lead() {
    while (Moved < Pieces || Copied < Pieces) {
      while (Copied < Pieces && Finished[Copied % RingPieces] == Copied + 1)
        ++Copied;
      ACXXEL_TRY(startMoves());
      ACXXEL_TRY(finishMoves());
      if (Whole.ToDevice && Issued == Pieces)
        break;
      copyPiece();
    }
    return {};
  }

  bool help(const crew::Recalled &Leave) noexcept {
    while (Claimed < Pieces) {
      if (Leave())
        return true;
      if (!copyPiece())
        std::this_thread::yield();
    }
    return false;
  }

  /// Sends the helpers away.
  void stop() noexcept { Claimed = Pieces; }

private:
  /// A run of pieces, with Host in the caller's memory.
  Transfer run(std::size_t First, std::size_t Count) const noexcept {
    const std::size_t Offset = First * PieceBytes;
    return Whole.slice(Offset,
                       std::min(Count * PieceBytes, Whole.Bytes - Offset));
  }

  void *slot(std::size_t Piece) const noexcept {
    return advance(Buffer.Memory.get(), Piece % RingPieces * PieceBytes);
  }

  bool copyPiece() noexcept {
    std::size_t Piece = Claimed;
    do {
      if (Piece >= std::min(Pieces, Allowed.load()))
        return false;
    } while (!Claimed.compare_exchange_weak(Piece, Piece + 1));
    const Transfer Part = run(Piece, 1);
    if (Whole.ToDevice)
      copyHost(slot(Piece), Part.Host, Part.Bytes, Use);
    else
      copyHost(Part.Host, slot(Piece), Part.Bytes, Use);
    Finished[Piece % RingPieces] = Piece + 1;
    return true;
  }

  Status startMoves() {
    while (Issued < Pieces && Started - Ended < MaxMovesInFlight) {
      // Short runs at both ends of a copy let the two stages overlap.
      const std::size_t Wanted =
          std::min({std::clamp(std::min(Issued, (Pieces - Issued) / 2),
                               ShortestMove, LongestMove),
                    Pieces - Issued, RingPieces - Issued % RingPieces});
      if (Issued + Wanted > Copied + (Whole.ToDevice ? 0 : RingPieces))
        break;
      Transfer Move = run(Issued, Wanted);
      Move.Host = slot(Issued);
      ACXXEL_TRY(issue(Queue, Move));
      ACXXEL_TRY(Queue.record(*Buffer.Markers[Started % MaxMovesInFlight]));
      Issued += Wanted;
      MoveEnds[Started++ % MaxMovesInFlight] = Issued;
    }
    return {};
  }

  Status finishMoves() {
    for (; Ended < Started; ++Ended) {
      ACXXEL_TRY_VALUE(Done,
                       Buffer.Markers[Ended % MaxMovesInFlight]->isDone());
      if (!Done)
        break;
      Moved = MoveEnds[Ended % MaxMovesInFlight];
      Allowed = Moved + (Whole.ToDevice ? RingPieces : 0);
    }
    return {};
  }

  Ring &Buffer;
  backend::Queue &Queue;
  const Transfer Whole;
  const CacheUse Use;
  const std::size_t Pieces;

  // The caller's own. Each counts an unbroken run from the start.
  std::size_t Copied = 0;  ///< Pieces that the host has copied.
  std::size_t Issued = 0;  ///< Pieces that the driver has been given.
  std::size_t Moved = 0;   ///< Pieces that the driver has moved.
  std::size_t Started = 0; ///< Moves.
  std::size_t Ended = 0;   ///< Moves.
  std::array<std::size_t, MaxMovesInFlight> MoveEnds = {};

  alignas(64) std::atomic<std::size_t> Claimed = 0;
  std::atomic<std::size_t> Allowed; ///< The host may copy the pieces before it.
  /// For each slot, one more than the last piece that was copied there.
  alignas(64) std::array<std::atomic<std::size_t>, RingPieces> Finished = {};
};

Expected<std::shared_ptr<Ring>> makeRing(Device &Where) {
  auto Made = std::make_shared<Ring>();
  // Huge pages pin several times faster than the driver's own allocation.
  Made->Memory.reset(std::aligned_alloc(2 * MiB, RingBytes));
  if (!Made->Memory)
    throw std::bad_alloc();
  madvise(Made->Memory.get(), RingBytes, MADV_HUGEPAGE);
  ACXXEL_TRY_VALUE(Pinned, Where.Platform.Driver->registerHost(
                               Where.Driver, Made->Memory.get(), RingBytes));
  Made->Pinned = std::move(Pinned);
  for (std::unique_ptr<backend::Marker> &Slot : Made->Markers) {
    ACXXEL_TRY_VALUE(Point, Where.Driver.createMarker(false));
    Slot = std::move(Point);
  }
  return Made;
}

} // namespace

std::shared_ptr<Ring> StagingRings::acquire(Device &Where, std::size_t Bytes) {
  std::shared_ptr<Ring> Found;
  std::unique_lock Lock(Mutex);
  if (!Idle.empty()) {
    Found = std::move(Idle.back());
    Idle.pop_back();
    return Found;
  }
  Traffic += Bytes;
  if (Traffic < TrafficPerRing || Made == MaxRings)
    return Found;
  Idle.reserve(MaxRings);
  Traffic = 0;
  ++Made;
  Lock.unlock();
  bestEffort([&] {
    if (auto Fresh = makeRing(Where); !Fresh.isError())
      Found = Fresh.takeValue();
  });
  Lock.lock();
  Made -= Found ? 0 : 1;
  return Found;
}

void StagingRings::release(std::shared_ptr<Ring> Used) noexcept {
  const std::lock_guard Lock(Mutex);
  Idle.push_back(std::move(Used));
}

void StagingRings::clear() noexcept {
  const std::lock_guard Lock(Mutex);
  Made -= Idle.size();
  Idle.clear();
}

bool paysToStage(Device &Where, const Transfer &Whole) {
  return Whole.Bytes >=
             (Whole.ToDevice ? SmallestStagedUpload : SmallestStagedDownload) &&
         !Where.Driver.Info.SharesHostMemory && crew::usableCPUs() > 1 &&
         !isPinnedElsewhere(Where, Whole.Host, Whole.Bytes);
}

Status stage(Device &Where, backend::Queue &Queue, const Transfer &Whole) {
  // Helpers must not spin on this stream's earlier work, nor read the host's
  // memory before that work has written it.
  ACXXEL_TRY(Queue.sync());
  std::shared_ptr<Ring> Through = Where.Rings.acquire(Where, Whole.Bytes);
  if (!Through)
    return issue(Queue, Whole);

  const std::size_t Threads =
      std::min({MaxThreads, static_cast<std::size_t>(crew::usableCPUs()),
                Whole.Bytes / (2 * PieceBytes)});
  StagedCopy Copy(*Through, Queue, Whole, chooseCacheUse(Whole, Threads));
  Status Result;
  const auto Lead = [&] {
    Result = attempt([&] { return Copy.lead(); });
    Copy.stop();
  };
  if (!bestEffort([&] {
        crew::run(
            Lead, [&](const crew::Recalled &Leave) { return Copy.help(Leave); },
            static_cast<int>(Threads) - 1);
      }))
    Lead();
  const Status Synced = attempt([&] { return Queue.sync(); });
  Where.Rings.release(std::move(Through));
  return Result.isError() ? Result : Synced;
}

} // namespace acxxel::core
