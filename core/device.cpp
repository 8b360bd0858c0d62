#include "core/device.h"

#include "core/entry.h"
#include "core/kernel.h"
#include "core/platform.h"
#include "core/stream.h"

namespace acxxel::core {

/// Room that Retired keeps in hand, for when the host is out of memory.
constexpr std::size_t SpareRetirements = 256;

Device::Device(PlatformState &Owner, int Position,
               std::unique_ptr<backend::Device> Backend)
    : Opened(std::move(Backend)), Driver(*Opened), Platform(Owner),
      Index(Position), Memory(Owner, this, *this, Driver.Info.TotalMemory / 8) {
  Retired.reserve(2 * SpareRetirements);
  if (Driver.Can.FenceWaits)
    Platform.Chores.FencesWait = true;
}

std::string Device::describe() const {
  return concat(Platform.Name, " device ", Index);
}

Status Device::describeMismatch(const Device &Other, const char *What) const {
  return invalid(What, " belongs to another ",
                 &Platform == &Other.Platform ? "device" : "platform", ": to ",
                 Other.describe(), ", not ", describe());
}

Status Device::supply(Block &Blank) {
  if (Blank.Size > Driver.Info.MaxAllocation)
    return failure(StatusCode::OutOfMemory, "the largest allocation on ",
                   describe(), " is ", Driver.Info.MaxAllocation, " bytes");
  ACXXEL_TRY_VALUE(Buffer, Driver.allocate(Blank.Size));
  Blank.Handle = Buffer;
  return {};
}

std::size_t Device::freeBytes(std::size_t Held) {
  const Expected<std::size_t> Free = Driver.getFreeMemory();
  const std::size_t Total = Driver.Info.TotalMemory;
  return Free.isError() ? Total - std::min(Held, Total) : Free.getValue();
}

Status Device::addWork(Fence &Target) {
  if (Driver.Can.DeviceFence) {
    ACXXEL_TRY_VALUE(Point, Driver.createMarker(false));
    ACXXEL_TRY(Driver.recordFence(*Point));
    Target.add(std::move(Point));
    return {};
  }
  return addStreams(Target);
}

Status Device::addStreams(Fence &Target) {
  std::unique_lock Lock(Mutex);
  const std::vector Snapshot(Streams.begin(), Streams.end());
  Lock.unlock();
  for (const std::shared_ptr<StreamState> &Stream : Snapshot) {
    // The CUDA driver itself keeps what the application's own work needs.
    ACXXEL_TRY_VALUE(
        Point, Stream->checkpoint(Driver.Can.DeviceFence && !Stream->isClosed()
                                      ? Stream->ownBusyEpoch()
                                      : Stream->lastBusyEpoch()));
    Target.add(std::move(Point));
  }
  return {};
}

void Device::addStream(const std::shared_ptr<StreamState> &Added) {
  const std::lock_guard Lock(Mutex);
  Streams.insert(Added);
}

void Device::removeStream(
    const std::shared_ptr<StreamState> &Removed) noexcept {
  const std::lock_guard Lock(Mutex);
  Streams.erase(Removed);
}

std::shared_ptr<RecordedWork>
Device::swapSpareWork(std::shared_ptr<RecordedWork> Idle) noexcept {
  const std::lock_guard Lock(Mutex);
  return std::exchange(SpareWork, std::move(Idle));
}

void Device::retire(std::shared_ptr<void> Dead) noexcept {
  if (!Dead)
    return;
  bestEffort([&] {
    const std::lock_guard Lock(Mutex);
    Retired.push_back(std::move(Dead));
    if (Retired.capacity() < Retired.size() + SpareRetirements)
      Retired.reserve(2 * Retired.capacity());
  });
  if (Dead) {
    // With no memory even for this, a leak is the only safe end.
    alignas(std::shared_ptr<void>) unsigned char Lost[sizeof(Dead)];
    new (Lost) std::shared_ptr<void>(std::move(Dead));
  }
  Tidying.request();
}

void Device::drain() {
  retireSpareWork();
  // Nothing is released until they have run, and one may be waiting for us.
  if (Platform.Chores.pendingCallbacks() > 0 || tidy())
    return;
  Fence Newest;
  if (const Upkeep::Turn Turn = Platform.Chores.enter();
      Turn && !Fenced.empty())
    Newest = Fenced.back().Proof;
  Newest.wait();
  tidy();
}

bool Device::tidy() {
  const Upkeep::Turn Turn = Platform.Chores.enter();
  if (!Turn)
    return false;

  std::unique_lock Lock(Mutex);
  const auto Count = static_cast<std::ptrdiff_t>(Retired.size());
  Lock.unlock();
  if (Count > 0) {
    Fence Proof;
    // Not a device fence, which would break a capture that the application has
    // open at this unforeseeable moment.
    if (const Status Taken = addStreams(Proof); Taken.isError())
      return Taken.getCode() == StatusCode::DriverError;
    Lock.lock();
    const auto First = Retired.begin();
    Fenced.push_back({{First, First + Count}, std::move(Proof)});
    Retired.erase(First, First + Count);
    Backlog += static_cast<std::size_t>(Count);
    Lock.unlock();
  }

  while (!Fenced.empty() && Platform.Chores.mayRelease(Backlog) &&
         Fenced.front().Proof.isDone()) {
    const Batch Done = std::move(Fenced.front());
    Fenced.pop_front();
    Backlog -= Done.Objects.size();
  }
  // Staying for one more round spares a run of destructors from waking us.
  return Fenced.empty() && Count == 0;
}

KernelState::~KernelState() { Owner.retire(std::move(Bound)); }

} // namespace acxxel::core
