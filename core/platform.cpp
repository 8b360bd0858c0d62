#include "core/platform.h"

#include "core/entry.h"
#include "core/object.h"

#include <unistd.h>

#include <cstring>

namespace acxxel {

namespace core {

namespace {

struct PlatformList {
  std::mutex Mutex;
  std::vector<PlatformState *> All;
};

std::size_t hostPagesInBytes(int Which) noexcept {
  return static_cast<std::size_t>(sysconf(Which) * sysconf(_SC_PAGESIZE));
}

std::size_t pinnedCacheLimit() noexcept {
  return std::min(hostPagesInBytes(_SC_PHYS_PAGES) / 16, std::size_t{4} << 30);
}

struct GuardState final : Object, CaptureScope {
  using CaptureScope::CaptureScope;
};

} // namespace

PlatformState::PlatformState(std::unique_ptr<backend::Backend> Backend,
                             int Chosen)
    : Driver(std::move(Backend)), Name(Driver->getName()),
      Public(detail::Access::make<Platform>(this)),
      Pinned(*this, nullptr, *this, pinnedCacheLimit()), First(Chosen),
      Devices(static_cast<std::size_t>(Driver->getDeviceCount())) {}

Expected<Device *> PlatformState::open(int Index) {
  if (Index < 0 || static_cast<std::size_t>(Index) >= Devices.size())
    return invalid("device index ", Index, " is out of range: ", Name, " has ",
                   Devices.size(),
                   Devices.size() == 1 ? " device" : " devices");
  const std::lock_guard Lock(OpenMutex);
  std::atomic<Device *> &Slot = Devices[static_cast<std::size_t>(Index)];
  if (!Slot) {
    ACXXEL_TRY_VALUE(
        Opened, Driver->openDevice(
                    Index == 0 ? First : Index - (Index <= First ? 1 : 0)));
    watchProcess();
    Slot = new Device(*this, Index, std::move(Opened));
  }
  return Slot.load();
}

std::vector<Device *> PlatformState::openDevices() const {
  std::vector<Device *> Open;
  for (Device *Each : Devices)
    if (Each)
      Open.push_back(Each);
  return Open;
}

Expected<Device *> PlatformState::anyDevice() {
  for (Device *Each : Devices)
    if (Each)
      return Each;
  return open(0);
}

Status checkPinnable(std::size_t Bytes) {
  static const std::size_t Installed = hostPagesInBytes(_SC_PHYS_PAGES);
  return Bytes <= Installed
             ? Status()
             : failure(StatusCode::OutOfMemory, "the host has ", Installed,
                       " bytes, and cannot pin ", Bytes);
}

Status PlatformState::supply(Block &Blank) {
  ACXXEL_TRY(checkPinnable(Blank.Size));
  ACXXEL_TRY_VALUE(Through, anyDevice());
  ACXXEL_TRY_VALUE(Memory, Driver->allocatePinned(Through->Driver, Blank.Size));
  Blank.Handle = Memory->Data;
  Blank.Pinned = std::move(Memory);
  return {};
}

Status PlatformState::addWork(Fence &Target) {
  for (Device *Each : openDevices())
    ACXXEL_TRY(Each->addWork(Target));
  return {};
}

std::size_t PlatformState::freeBytes(std::size_t /*Held*/) {
  return hostPagesInBytes(_SC_AVPHYS_PAGES);
}

void PlatformState::drain() {
  for (Device *Each : openDevices())
    Each->drain();
}

void PlatformState::finishWork() {
  Fence All;
  if (const Upkeep::Turn Turn = Chores.enter(); !Turn || addWork(All).isError())
    return;
  // A callback may be waiting for something that will now never happen.
  pollFor(std::chrono::seconds(Chores.pendingCallbacks() > 0 ? 2 : 10),
          [&] { return All.isDone(); });
}

void PlatformState::releaseIdle() {
  if (Chores.pendingCallbacks() > 0)
    return;
  for (Device *Each : openDevices()) {
    Each->retireSpareWork();
    pollFor(std::chrono::milliseconds(1), [Each] { return Each->tidy(); });
    Each->Rings.clear();
    Each->Reader.clear();
    static_cast<void>(Each->Memory.trim(false));
  }
  static_cast<void>(Pinned.trim(false));
}

Expected<Platform *> addPlatform(std::unique_ptr<backend::Backend> Added,
                                 int First) {
  watchProcess();
  auto Made = std::make_unique<PlatformState>(std::move(Added), First);
  auto &List = immortal<PlatformList>();
  const std::lock_guard Lock(List.Mutex);
  List.All.push_back(Made.get());
  return &Made.release()->Public;
}

bool isDeviceChosenByIndex() noexcept {
  const char *Wanted = environment("ACXXEL_DEVICE");
  return *Wanted && Wanted[std::strspn(Wanted, "0123456789")] == '\0';
}

Expected<int> chosenDevice(const backend::Backend &Devices) {
  const std::string Wanted = environment("ACXXEL_DEVICE");
  if (Wanted.empty())
    return 0;
  std::string Known;
  for (int Index = 0; Index < Devices.getDeviceCount(); ++Index) {
    const std::string Name = Devices.getDeviceName(Index);
    if (isDeviceChosenByIndex()
            ? Wanted == concat(Index)
            : strcasestr(Name.c_str(), Wanted.c_str()) != nullptr)
      return Index;
    Known += concat(Index == 0 ? "" : ", ", Index, ": ", Name);
  }
  return failure(StatusCode::NotFound, "ACXXEL_DEVICE is '", Wanted, "', but ",
                 Devices.getName(), " has only ", Known);
}

std::vector<PlatformState *> allPlatforms() {
  auto &List = immortal<PlatformList>();
  const std::lock_guard Lock(List.Mutex);
  return List.All;
}

} // namespace core

using core::guarded;

Expected<Platform *>
backend::addPlatform(std::unique_ptr<Backend> Added) noexcept {
  return guarded("addPlatform", [&]() -> Expected<Platform *> {
    if (!Added || Added->getDeviceCount() < 1)
      return core::invalid("a platform needs a backend with a device");
    ACXXEL_TRY_VALUE(First, core::chosenDevice(*Added));
    return core::addPlatform(std::move(Added), First);
  });
}

const std::string &Platform::getName() const noexcept { return State->Name; }

Expected<int> Platform::getDeviceCount() const noexcept {
  return State->Driver->getDeviceCount();
}

Expected<DeviceInfo> Platform::getDeviceInfo(int Device) const noexcept {
  return guarded("getDeviceInfo", [&]() -> Expected<DeviceInfo> {
    ACXXEL_TRY_VALUE(Where, State->device(Device));
    DeviceInfo Info = Where->Driver.Info;
    const PoolStats Stats = Where->Memory.getStats();
    Info.FreeMemory = Where->freeBytes(Stats.InUse + Stats.Cached);
    return Info;
  });
}

Expected<CaptureGuard> Platform::guardCapture() noexcept {
  return guarded("guardCapture", [&]() -> Expected<CaptureGuard> {
    return core::publish<CaptureGuard>(
        std::make_unique<core::GuardState>(State->Chores));
  });
}

} // namespace acxxel
