#include "core/staging.h"

#include "core/crew.h"
#include "core/entry.h"
#include "core/platform.h"

#include <algorithm>
#include <cstring>
#include <optional>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace acxxel::core {

namespace {

std::size_t tune(const char *Name, std::size_t Default) {
  const char *V = environment(Name);
  return *V ? std::strtoull(V, nullptr, 10) : Default;
}

constexpr std::size_t KiB = 1024;
constexpr std::size_t MiB = KiB * KiB;

#define SmallestStaged tune("T_MIN", 2 * MiB)
#define SmallestChunk tune("T_SMALL", 256 * KiB)
constexpr std::size_t LargestChunk = 4 * MiB;
#define MaxThreads tune("T_THREADS", 8)
constexpr std::size_t MaxLanes = 32;

/// Pinning a lane takes about as long as the driver needs to copy this much,
/// so a program that copies little never pays for one.
constexpr std::size_t TrafficPerLane = 16 * MiB;

/// A copy that bypasses the cache: it need not read the destination first, and
/// leaves no dirty lines for the device to wait on.
void copyStreaming(void *To, const void *From, std::size_t Bytes) noexcept {
  auto *Out = static_cast<char *>(To);
  const auto *In = static_cast<const char *>(From);
#ifdef __SSE2__
  constexpr std::size_t Line = 64;
  std::size_t Done =
      std::min(Bytes, -reinterpret_cast<std::uintptr_t>(To) % Line);
  std::memcpy(Out, In, Done);
  for (; Done + Line <= Bytes; Done += Line)
    for (std::size_t At = Done; At < Done + Line; At += sizeof(__m128i))
      _mm_stream_si128(
          reinterpret_cast<__m128i *>(Out + At),
          _mm_loadu_si128(reinterpret_cast<const __m128i *>(In + At)));
  _mm_sfence();
  std::memcpy(Out + Done, In + Done, Bytes - Done);
#else
  std::memcpy(Out, In, Bytes);
#endif
}

class StagedCopy {
public:
  StagedCopy(Device &Owner, backend::Queue &Target, const Transfer &Copy,
             std::size_t Threads) noexcept
      : Where(Owner), Queue(Target), Whole(Copy),
        Chunk(std::clamp((Copy.Bytes / (tune("T_DIV", 4) * Threads)) &
                             ~(4 * KiB - 1),
                         SmallestChunk, tune("T_LARGE", 2 * MiB))),
        NT(tune("T_NT", 1)), Own(tune("T_OWNQ", 0)) {}

  std::size_t chunks() const noexcept { return (Whole.Bytes - 1) / Chunk + 1; }

  bool work(const crew::Recalled &Leave) noexcept {
    if (Claimed >= Whole.Bytes)
      return false;
    std::unique_ptr<Lane> Mine = Where.Lanes.acquire(Where);
    if (!Mine)
      return false;
    const Status Result = attempt([&] {
      return Whole.ToDevice ? upload(*Mine, Leave) : download(*Mine, Leave);
    });
    if (Result.isError()) {
      Claimed = Whole.Bytes;
      // The driver may still be using the lane.
      static_cast<void>(attempt([&] { return Queue.sync(); }));
      const std::lock_guard Lock(Mutex);
      Failure = Result;
    }
    Where.Lanes.release(std::move(Mine));
    return Claimed < Whole.Bytes;
  }

  /// Leaves to the driver whatever found no lane.
  Status finish() {
    if (Failure.isError() || Claimed >= Whole.Bytes)
      return Failure;
    return issue(Queue, Whole.slice(Claimed, Whole.Bytes - Claimed));
  }

private:
  std::optional<Transfer> claim(const crew::Recalled &Leave) noexcept {
    if (Leave())
      return std::nullopt;
    const std::size_t Offset = Claimed.fetch_add(Chunk);
    if (Offset >= Whole.Bytes)
      return std::nullopt;
    return Whole.slice(Offset, std::min(Chunk, Whole.Bytes - Offset));
  }

  static void *chunkOf(Lane &Mine, unsigned Half) noexcept {
    return advance(Mine.Chunks->Data, Half * LargestChunk);
  }

  Status move(Lane &Mine, unsigned Half, Transfer Piece) {
    Piece.Host = chunkOf(Mine, Half);
    backend::Queue &Q = Own ? *Mine.Q : Queue;
    ACXXEL_TRY(issue(Q, Piece));
    return Q.record(*Mine.Moved[Half]);
  }
  void cp(void *To, const void *From, std::size_t Bytes) {
    if (NT)
      copyStreaming(To, From, Bytes);
    else
      std::memcpy(To, From, Bytes);
  }

  Status upload(Lane &Mine, const crew::Recalled &Leave) {
    for (unsigned Half = 0; const auto Piece = claim(Leave); Half ^= 1) {
      ACXXEL_TRY(Mine.Moved[Half]->wait());
      cp(chunkOf(Mine, Half), Piece->Host, Piece->Bytes);
      ACXXEL_TRY(move(Mine, Half, *Piece));
    }
    ACXXEL_TRY(Mine.Moved[0]->wait());
    return Mine.Moved[1]->wait();
  }

  Status download(Lane &Mine, const crew::Recalled &Leave) {
    std::optional<Transfer> Arriving;
    for (unsigned Half = 0;; Half ^= 1) {
      const std::optional<Transfer> Next = claim(Leave);
      if (Next)
        ACXXEL_TRY(move(Mine, Half, *Next));
      if (Arriving) {
        ACXXEL_TRY(Mine.Moved[Half ^ 1]->wait());
        cp(Arriving->Host, chunkOf(Mine, Half ^ 1), Arriving->Bytes);
      }
      if (!Next)
        return {};
      Arriving = Next;
    }
  }

  Device &Where;
  backend::Queue &Queue;
  const Transfer Whole;
  const std::size_t Chunk;
  bool NT, Own;
  std::atomic<std::size_t> Claimed = 0;
  std::mutex Mutex;
  Status Failure;
};

Expected<std::unique_ptr<Lane>> makeLane(Device &Where) {
  auto Made = std::make_unique<Lane>();
  ACXXEL_TRY_VALUE(Chunks, Where.Platform.Driver->allocatePinned(
                               Where.Driver, 2 * LargestChunk));
  Made->Chunks = std::move(Chunks);
  Made->Q = Where.Driver.createQueue().takeValue();
  for (std::unique_ptr<backend::Marker> &Moved : Made->Moved) {
    ACXXEL_TRY_VALUE(Point, Where.Driver.createMarker(false));
    Moved = std::move(Point);
  }
  return Made;
}

} // namespace

bool StagingLanes::earn(std::size_t Bytes) noexcept {
  const std::lock_guard Lock(Mutex);
  Traffic += Bytes;
  return Traffic >= 2 * TrafficPerLane;
}

std::unique_ptr<Lane> StagingLanes::acquire(Device &Where) noexcept {
  std::unique_ptr<Lane> Found;
  std::unique_lock Lock(Mutex);
  if (!Idle.empty()) {
    Found = std::move(Idle.back());
    Idle.pop_back();
    return Found;
  }
  if (Made >= std::min(MaxLanes, Traffic / TrafficPerLane) ||
      !bestEffort([&] { Idle.reserve(MaxLanes); }))
    return Found;
  ++Made;
  Lock.unlock();
  bestEffort([&] {
    if (auto Fresh = makeLane(Where); !Fresh.isError())
      Found = Fresh.takeValue();
  });
  Lock.lock();
  Made -= Found ? 0 : 1;
  return Found;
}

void StagingLanes::release(std::unique_ptr<Lane> Used) noexcept {
  const std::lock_guard Lock(Mutex);
  Idle.push_back(std::move(Used));
}

void StagingLanes::clear() noexcept {
  const std::lock_guard Lock(Mutex);
  Made -= Idle.size();
  Idle.clear();
}

bool paysToStage(Device &Where, const Transfer &Whole) {
  return Whole.Bytes >= 256 * KiB && Whole.Bytes >= SmallestStaged &&
         !Where.Driver.Info.SharesHostMemory && crew::usableCPUs() > 1 &&
         !isPinnedElsewhere(Where, Whole.Host, Whole.Bytes) &&
         Where.Lanes.earn(Whole.Bytes);
}

Status stage(Device &Where, backend::Queue &Queue, const Transfer &Whole) {
  // Helpers must not sit waiting for this stream while other copies need them.
  ACXXEL_TRY(Queue.sync());
  const std::size_t Threads =
      std::min(MaxThreads, static_cast<std::size_t>(crew::usableCPUs()));
  StagedCopy Copy(Where, Queue, Whole, Threads);
  crew::run([&](const crew::Recalled &Leave) { return Copy.work(Leave); },
            static_cast<int>(std::min(Threads, Copy.chunks()) - 1));
  return Copy.finish();
}

} // namespace acxxel::core
