#include "core/pool.h"

#include "core/entry.h"
#include "core/platform.h"

#include <strings.h>

#include <algorithm>

namespace acxxel::core {

namespace {

/// Past this many blocks in quarantine, or a quarter of the limit in bytes,
/// allocation waits for the oldest fence.
constexpr std::size_t MaxQuarantinedBlocks = 16384;

// A loop that misses every time pays for a fence every time. It earns one more
// block for each few such fences, until a fence serves a full batch.
constexpr unsigned FencesPerSpare = 8;
constexpr std::size_t FullBatchBlocks = 32;
constexpr std::size_t FullBatchBytes = std::size_t{64} << 20;

bool poolingIsOff() {
  const char *Setting = environment("ACXXEL_POOL");
  const bool Off = strcasecmp(Setting, "off") == 0;
  static std::atomic<bool> Warned = false;
  if (!Off && *Setting && strcasecmp(Setting, "on") != 0 &&
      !Warned.exchange(true))
    logWarning(concat("ACXXEL_POOL is '", Setting,
                      "', not 'on' or 'off'; the pool stays on"));
  return Off;
}

void giveAll(Pool &Target, BlockList &Blocks) noexcept {
  while (Block *Freed = Blocks.pop())
    Target.give(*Freed);
}

} // namespace

Pool::Pool(PlatformState &Owner, Device *Location, Supplier &Origin,
           std::size_t CacheLimit)
    : Platform(Owner), Where(Location), Source(Origin),
      Limit(poolingIsOff() ? 0 : CacheLimit) {}

Expected<Block *> Pool::takeSlowly(std::size_t Bytes) {
  if (Block *Found = recycle(Bytes))
    return Found;

  const bool Pooled = Limit > 0;
  Expected<Block *> Fresh =
      allocate(Pooled ? FreeLists::roundUp(Bytes) : Bytes, Pooled);
  if (Fresh.getError().getCode() != StatusCode::OutOfMemory)
    return Fresh;

  static_cast<void>(trim(true));
  Fresh = allocate(Bytes, Pooled && Bytes == FreeLists::roundUp(Bytes));
  if (Fresh.getError().getCode() != StatusCode::OutOfMemory)
    return Fresh;
  const PoolStats Stats = getStats();
  return prefixed(concat("out of ", Where ? "device" : "pinned",
                         " memory: ", Bytes, " bytes requested, ", Stats.InUse,
                         " in use, ", Stats.Cached, " cached, ",
                         Source.freeBytes(Held), " free"),
                  Fresh.getError());
}

Block *Pool::recycle(std::size_t Bytes) {
  for (bool First = true;; First = false) {
    {
      const Upkeep::Turn Turn = Platform.Chores.enter();
      if (!Turn)
        return nullptr;
      collect();
      if (First) {
        const std::size_t Before = Fenced.size();
        static_cast<void>(seal(false));
        if (Fenced.size() > Before) {
          const BlockList &Sealed = Fenced.back().Blocks;
          if (Sealed.Count < FullBatchBlocks && Before == 0 &&
              Sealed.Bytes + 8 * Bytes <= std::min(FullBatchBytes, Limit / 8) &&
              ++SmallBatches % FencesPerSpare == 0)
            return nullptr;
        }
      }
      if (Block *Found = popIdle(Bytes))
        return Found;
      collect();
      if (Block *Found = popIdle(Bytes))
        return Found;
      if (FencedBytes <= budget() && FencedBlocks <= MaxQuarantinedBlocks)
        return nullptr;
    }
    waitForOldest();
  }
}

Expected<Block *> Pool::allocate(std::size_t Bytes, bool Reusable) {
  const trace::Scope Timed("driver allocation", {}, Bytes);
  BlockPtr Made = newBlock(Platform, Where);
  Made->Size = Bytes;
  Made->Reusable = Reusable;
  ACXXEL_TRY(Source.supply(*Made));
  Made->Source = this;
  indexBlock(*Made);
  Held += Bytes;
  ++DriverAllocations;
  return Made.release();
}

void Pool::give(Block &Freed) noexcept {
  if (Freed.Home)
    Freed.Home.reset();
  const bool Reusable = Freed.Reusable.load(std::memory_order_relaxed);
  bool TooMuch = false;
  {
    const std::lock_guard Guard(Lock);
    Open.push(Freed);
    Cached += Freed.Size;
    Unwanted += Reusable ? 0 : 1;
    TooMuch = excess() > 0;
  }
  if (TooMuch)
    shrink();
  else if (!Reusable)
    Tidying.request();
}

/// Without pooling, a budget of nothing would serialise the program.
std::size_t Pool::budget() const noexcept {
  return Limit > 0 ? Limit / 4 : std::size_t{1} << 30;
}

std::size_t Pool::excess() const noexcept {
  return Cached + Lent > Limit ? Cached + Lent - Limit : 0;
}

/// An idle device gets its memory back before the free returns, since the next
/// line of the program may ask another library for it.
void Pool::shrink() noexcept {
  bool Done = false;
  if (mayCallDriver() && Platform.Chores.pendingCallbacks() == 0)
    bestEffort([&] {
      Done = pollFor(std::chrono::microseconds(100), [this] { return tidy(); });
    });
  if (!Done)
    Tidying.request();
}

bool Pool::tidy() {
  const Upkeep::Turn Turn = Platform.Chores.enter();
  if (!Turn)
    return false;
  // A device that cannot take a fence has failed; asking again will not help.
  if (seal(false).isError())
    return true;
  collect();
  evict();
  std::unique_lock Guard(Lock);
  const bool Urgent = Limit > 0 && excess() > 0;
  Guard.unlock();
  if (Urgent || Platform.Chores.mayRelease(Doomed.Count))
    releaseDoomed();
  Guard.lock();
  return excess() == 0 && Unwanted == 0 && !Doomed.Head;
}

Status Pool::seal(bool MayWait) {
  std::unique_lock Guard(Lock);
  if (!Open.Head)
    return {};
  // See Note [Upkeep]: a pending callback may be waiting for this thread.
  if (Platform.Chores.FencesWait && !MayWait && Open.Bytes <= budget() &&
      !Platform.Chores.mayRelease(Open.Count))
    return {};
  Guard.unlock();

  // The blocks are taken before the fence, which must be younger than them all.
  Batch &Sealed = Fenced.emplace_back(Batch{{}, std::make_shared<Fence>()});
  Guard.lock();
  Sealed.Blocks = std::exchange(Open, {});
  Guard.unlock();
  Status Result = attempt([&] { return Source.addWork(*Sealed.Proof); });
  if (Result.isError()) {
    Guard.lock();
    while (Block *Unproven = Sealed.Blocks.pop())
      Open.push(*Unproven);
    Guard.unlock();
    Fenced.pop_back();
    return Result;
  }
  FencedBlocks += Sealed.Blocks.Count;
  FencedBytes += Sealed.Blocks.Bytes;
  return {};
}

void Pool::collect() {
  for (; !Fenced.empty() && Fenced.front().Proof->isDone();
       Fenced.pop_front()) {
    BlockList &Blocks = Fenced.front().Blocks;
    FencedBlocks -= Blocks.Count;
    FencedBytes -= Blocks.Bytes;
    const std::lock_guard Guard(Lock);
    while (Block *Proven = Blocks.pop()) {
      Proven->IdleSince = ++Clock;
      if (Proven->Reusable.load(std::memory_order_relaxed))
        Idle.push(*Proven);
      else
        Doomed.push(*Proven);
    }
  }
}

/// Dooms the blocks that have been idle longest, a little past what is needed
/// so that the next free does not evict again.
void Pool::evict() {
  const std::lock_guard Guard(Lock);
  if (excess() <= Doomed.Bytes)
    return;
  std::vector<std::pair<std::uint64_t, std::size_t>> Ages;
  Idle.extract(Doomed, [&](const Block &Candidate) {
    Ages.emplace_back(Candidate.IdleSince, Candidate.Size);
    return false;
  });
  std::sort(Ages.begin(), Ages.end());
  std::uint64_t Cutoff = 0;
  std::size_t Going = Doomed.Bytes;
  for (const auto &[Since, Size] : Ages) {
    if (Going >= excess() + Limit / 16)
      break;
    Cutoff = Since;
    Going += Size;
  }
  Idle.extract(Doomed, [Cutoff](const Block &Candidate) {
    return Candidate.IdleSince <= Cutoff;
  });
}

void Pool::releaseDoomed() {
  while (Block *Dead = Doomed.pop()) {
    const BlockPtr Release(Dead);
    const std::lock_guard Guard(Lock);
    Cached -= Dead->Size;
    Held -= Dead->Size;
    Unwanted -= Dead->Reusable ? 0 : 1;
  }
}

bool Pool::waitForOldest() {
  std::shared_ptr<Fence> Oldest;
  if (const Upkeep::Turn Turn = Platform.Chores.enter();
      Turn && !Fenced.empty())
    Oldest = Fenced.front().Proof;
  if (Oldest)
    Oldest->wait();
  return Oldest != nullptr;
}

Status Pool::trim(bool Wait) {
  if (Wait)
    Platform.drain();
  flushCaches();
  const auto Captured = [] {
    return failure(
        StatusCode::InvalidState,
        "memory cannot be proven idle under a recording or a CaptureGuard");
  };
  Upkeep::Turn Turn = Platform.Chores.enter();
  if (!Turn)
    return Captured();
  ACXXEL_TRY(seal(Wait));
  if (!Fenced.empty()) {
    // Each fence covers the ones before it.
    const std::shared_ptr<Fence> Newest = Fenced.back().Proof;
    Turn.unlock();
    if (Wait)
      Newest->wait();
    else
      pollFor(std::chrono::milliseconds(1), [&] { return Newest->isDone(); });
    Turn = Platform.Chores.enter();
    if (!Turn)
      return Captured();
  }
  collect();
  {
    const std::lock_guard Guard(Lock);
    Idle.extract(Doomed, [](const Block &) { return true; });
  }
  releaseDoomed();
  return {};
}

PoolStats Pool::getStats() {
  std::size_t Spare = 0;
  const std::lock_guard CachesGuard(CachesMutex);
  for (StreamCache *Cache : Caches) {
    const std::lock_guard Guard(Cache->Lock);
    Spare += Cache->Free.bytes();
  }
  const std::lock_guard Guard(Lock);
  const std::size_t Total = Held;
  Spare = std::min(Spare + Cached, Total);
  return {Total - Spare, Spare, Limit, DriverAllocations};
}

void Pool::flushCaches() {
  BlockList Flushed;
  {
    const std::lock_guard Guard(CachesMutex);
    for (StreamCache *Cache : Caches)
      Cache->drainInto(Flushed);
  }
  giveAll(*this, Flushed);
}

bool Pool::lend(std::size_t Bytes) noexcept {
  const std::size_t Lendable = Limit / 4 * 3;
  if (Bytes > Lendable)
    return false;
  std::unique_lock Guard(Lock);
  if (Lent + Bytes > Lendable) {
    // Start afresh: the caches hold sizes, or serve streams, no longer in use.
    Guard.unlock();
    flushCaches();
    return false;
  }
  Lent += Bytes;
  const bool TooMuch = excess() > 0;
  Guard.unlock();
  if (TooMuch)
    shrink();
  return true;
}

StreamCache::StreamCache(Pool &Shared) : Parent(Shared) {
  const std::lock_guard Guard(Parent.CachesMutex);
  Parent.Caches.insert(this);
}

bool StreamCache::borrowFor(Block &Freed) noexcept {
  if (!Parent.lend(Freed.Size))
    return false;
  if (keep(Freed, Freed.Size))
    return true;
  repay(Freed.Size);
  return false;
}

void StreamCache::repay(std::size_t Bytes) noexcept {
  const std::lock_guard Guard(Parent.Lock);
  Parent.Lent -= Bytes;
}

void StreamCache::drainInto(BlockList &Target) noexcept {
  const std::lock_guard Guard(Lock);
  Free.extract(Target, [](const Block &) { return true; });
  repay(std::exchange(Credit, 0));
}

void StreamCache::close() noexcept {
  {
    const std::lock_guard Guard(Lock);
    if (std::exchange(Closed, true))
      return;
  }
  BlockList Flushed;
  {
    const std::lock_guard Guard(Parent.CachesMutex);
    Parent.Caches.erase(this);
    drainInto(Flushed);
  }
  giveAll(Parent, Flushed);
}

} // namespace acxxel::core
