// Reuses device and pinned memory, once it is proven idle.

#ifndef ACXXEL_CORE_POOL_H
#define ACXXEL_CORE_POOL_H

#include "core/fence.h"
#include "core/free_lists.h"
#include "core/janitor.h"
#include "spin_lock.h"

#include <deque>
#include <functional>
#include <unordered_set>

namespace acxxel::core {

class StreamCache;

/// Note [Quarantine]. A freed block may still be in use by work that the
/// library never saw, so it goes
///
///   owner -> Open -> a batch behind a fence -> Idle -> the next owner
///
/// and only Idle is ever handed out. Freeing is a push onto Open; a miss takes
/// one fence for everything there.
class Pool {
public:
  /// Where a pool's memory comes from.
  struct Supplier {
    virtual ~Supplier() = default;
    /// Sets a new block's Handle, and its Pinned for host memory.
    virtual Status supply(Block &Blank) = 0;
    /// Adds all the work that could be using such memory.
    virtual Status addWork(Fence &Target) = 0;
    /// The bytes that the driver has left, given that we hold \p Held.
    virtual std::size_t freeBytes(std::size_t Held) = 0;
  };

  /// \p CacheLimit is the most to keep cached.
  Pool(PlatformState &Owner, Device *Location, Supplier &Origin,
       std::size_t CacheLimit);

  /// An idle block of at least \p Bytes.
  Expected<Block *> take(std::size_t Bytes) {
    if (Block *Found = popIdle(Bytes))
      return Found;
    return takeSlowly(Bytes);
  }

  /// Takes back a block that work in flight may be using.
  void give(Block &Freed) noexcept;

  /// Gives all that is cached back to the driver, waiting if \p Wait.
  Status trim(bool Wait);

  PoolStats getStats();

private:
  friend class StreamCache;

  struct Batch {
    BlockList Blocks;
    std::shared_ptr<Fence> Proof;
  };

  Block *popIdle(std::size_t Bytes) noexcept {
    const std::lock_guard Guard(Lock);
    Block *Found = Idle.pop(Bytes);
    Cached -= Found ? Found->Size : 0;
    return Found;
  }

  Expected<Block *> takeSlowly(std::size_t Bytes);
  Block *recycle(std::size_t Bytes);
  Expected<Block *> allocate(std::size_t Bytes, bool Reusable);
  bool waitForOldest();
  std::size_t budget() const noexcept;
  std::size_t excess() const noexcept;
  void shrink() noexcept;
  bool tidy();
  void flushCaches();
  bool lend(std::size_t Bytes) noexcept;

  // These need a turn of the platform's Upkeep.
  Status seal(bool MayWait);
  void collect();
  void evict();
  void releaseDoomed();

  PlatformState &Platform;
  Device *Where;
  Supplier &Source;
  const std::size_t Limit; ///< 0 if pooling is off.

  SpinLock Lock; ///< For the members down to Lent.
  FreeLists Idle;
  BlockList Open;
  std::size_t Cached = 0;   ///< Bytes in Open, Fenced, Idle and Doomed.
  std::size_t Unwanted = 0; ///< How many of those blocks are not reusable.
  std::size_t Lent = 0;     ///< The part of Limit that stream caches hold.

  // Guarded by the platform's Upkeep.
  std::deque<Batch> Fenced;
  std::size_t FencedBlocks = 0;
  std::size_t FencedBytes = 0;
  BlockList Doomed; ///< Idle, and on the way to the driver.
  std::uint64_t Clock = 0;
  unsigned SmallBatches = 0;

  std::mutex CachesMutex;
  std::unordered_set<StreamCache *> Caches;

  std::atomic<std::size_t> Held = 0; ///< Bytes that the driver has given us.
  std::atomic<std::size_t> DriverAllocations = 0;
  janitor::Chore Tidying{[this] { return tidy(); }};
};

/// The blocks that one stream has freed, and may reuse without any wait.
class StreamCache {
public:
  explicit StreamCache(Pool &Shared);
  StreamCache(const StreamCache &) = delete;
  StreamCache &operator=(const StreamCache &) = delete;
  ~StreamCache() { close(); }

  Block *take(std::size_t Bytes) noexcept {
    const std::lock_guard Guard(Lock);
    return Free.pop(Bytes);
  }

  /// False if the block must go to the pool instead.
  bool give(Block &Freed) noexcept {
    return keep(Freed, 0) || borrowFor(Freed);
  }

  /// Empties the cache for good.
  void close() noexcept;

private:
  friend class Pool;

  bool keep(Block &Freed, std::size_t Borrowed) noexcept {
    const std::lock_guard Guard(Lock);
    if (Closed || Free.bytes() + Freed.Size > Credit + Borrowed)
      return false;
    Credit += Borrowed;
    Free.push(Freed);
    return true;
  }

  bool borrowFor(Block &Freed) noexcept;
  void repay(std::size_t Bytes) noexcept;
  void drainInto(BlockList &Target) noexcept;

  Pool &Parent;
  SpinLock Lock;
  FreeLists Free;
  std::size_t Credit = 0; ///< This cache's part of the pool's limit.
  bool Closed = false;
};

} // namespace acxxel::core

#endif
