// One backend, with the state that its devices share.

#ifndef ACXXEL_CORE_PLATFORM_H
#define ACXXEL_CORE_PLATFORM_H

#include "core/device.h"
#include "core/registration.h"

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

namespace acxxel::core {

/// Lives as long as the process.
class PlatformState final : Pool::Supplier {
public:
  /// The backend's device \p Chosen becomes device 0.
  PlatformState(std::unique_ptr<backend::Backend> Backend, int Chosen);

  /// Opens the device on its first use.
  Expected<Device *> device(int Index) {
    if (Index >= 0 && static_cast<std::size_t>(Index) < Devices.size())
      if (Device *Open = Devices[static_cast<std::size_t>(Index)])
        return Open;
    return open(Index);
  }

  /// A device for work that belongs to none, without opening one needlessly.
  Expected<Device *> anyDevice();

  /// Drops what has been retired on any device, for the memory that it holds.
  void drain();

  /// At exit: waits a bounded time for the work in flight.
  void finishWork();
  /// At exit: gives back what is idle, so that leak checkers see only leaks.
  void releaseIdle();

  const std::unique_ptr<backend::Backend> Driver;
  const std::string Name;
  Platform Public;
  Upkeep Chores;
  Pool Pinned;
  HostRegistry Registered;

private:
  Expected<Device *> open(int Index);
  std::vector<Device *> openDevices() const;

  Status supply(Block &Blank) override;
  Status addWork(Fence &Target) override;
  std::size_t freeBytes(std::size_t Held) override;

  const int First;
  std::mutex OpenMutex;
  std::vector<std::atomic<Device *>> Devices;
};

/// Past the host's memory, a driver may pin until the system kills the process.
Status checkPinnable(std::size_t Bytes);

/// Adds a platform whose devices are in the backend's order, but for \p First.
Expected<Platform *> addPlatform(std::unique_ptr<backend::Backend> Added,
                                 int First);

/// Whether ACXXEL_DEVICE is a number.
bool isDeviceChosenByIndex() noexcept;

/// The device that ACXXEL_DEVICE names, else 0.
Expected<int> chosenDevice(const backend::Backend &Devices);

/// Every platform made so far.
std::vector<PlatformState *> allPlatforms();

} // namespace acxxel::core

#endif
