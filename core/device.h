// One open device: its streams, its pool, and what waits to be destroyed.

#ifndef ACXXEL_CORE_DEVICE_H
#define ACXXEL_CORE_DEVICE_H

#include "core/pool.h"
#include "core/quick_read.h"
#include "core/staging.h"

#include <deque>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace acxxel::core {

struct BoundFunction;
struct RecordedWork;

/// Lives as long as the process.
class Device final : Pool::Supplier {
  std::unique_ptr<backend::Device> Opened;

public:
  Device(PlatformState &Owner, int Position,
         std::unique_ptr<backend::Device> Backend);

  /// An error unless \p Other, where \p What belongs, is this device.
  Status requireSame(const Device &Other, const char *What) const {
    return this == &Other ? Status() : describeMismatch(Other, What);
  }

  /// Such as "CUDA device 1".
  std::string describe() const;

  /// Drops \p Dead on the janitor's thread, once the library's streams have
  /// done the work in flight.
  ///
  /// Note [Endings]. A destructor cannot report that the host is out of memory.
  /// So what it passes here, or to StreamState::leave, is allocated in advance.
  void retire(std::shared_ptr<void> Dead) noexcept;

  /// Swaps \p Idle, which may be null, for the work that is kept so that the
  /// next graph of its shape need not be instantiated.
  std::shared_ptr<RecordedWork>
  swapSpareWork(std::shared_ptr<RecordedWork> Idle) noexcept;
  void retireSpareWork() noexcept { retire(swapSpareWork(nullptr)); }

  /// Drops what has been retired and is no longer in use. Whether that was all.
  bool tidy();
  /// The same, after waiting for the work in flight.
  void drain();

  /// Needs a turn of the platform's Upkeep.
  Status addWork(Fence &Target) override;

  std::size_t freeBytes(std::size_t Held) override;

  /// Fences cover a stream from addStream until removeStream.
  void addStream(const std::shared_ptr<StreamState> &Added);
  void removeStream(const std::shared_ptr<StreamState> &Removed) noexcept;

  backend::Device &Driver;
  PlatformState &Platform;
  const int Index;
  Pool Memory;
  StagingRings Rings;
  QuickReader Reader;

  /// What the application's own CUDA runtime has loaded, by host address.
  struct {
    std::mutex Mutex;
    std::unordered_map<const void *, BlockPtr> Symbols;
    std::unordered_map<const void *, std::shared_ptr<BoundFunction>> Kernels;
  } Linked;

private:
  struct Batch {
    std::vector<std::shared_ptr<void>> Objects;
    Fence Proof;
  };

  Status addStreams(Fence &Target);
  Status supply(Block &Blank) override;
  [[gnu::cold]] Status describeMismatch(const Device &Other,
                                        const char *What) const;

  std::mutex Mutex; ///< For the next three.
  std::shared_ptr<RecordedWork> SpareWork;
  std::unordered_set<std::shared_ptr<StreamState>> Streams;
  std::vector<std::shared_ptr<void>> Retired;

  // Guarded by the platform's Upkeep.
  std::deque<Batch> Fenced;
  std::size_t Backlog = 0;

  janitor::Chore Tidying{[this] { return tidy(); }};
};

} // namespace acxxel::core

#endif
