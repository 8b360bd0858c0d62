/// \file
/// What a platform reports of its devices and their memory.

#ifndef ACXXEL_DEVICE_INFO_H
#define ACXXEL_DEVICE_INFO_H

#include <cstddef>
#include <string>

namespace acxxel {

/// What sort of processor a device is.
enum class DeviceKind : unsigned char {
  GPU,   ///< A graphics processor.
  CPU,   ///< The host's own processor.
  Other, ///< Any other accelerator.
};

/// A device's identity and limits.
struct DeviceInfo {
  std::string Name;                    ///< The product name.
  std::string Vendor;                  ///< Who makes it.
  std::string Driver;                  ///< The driver and its version.
  DeviceKind Kind = DeviceKind::Other; ///< The sort of processor.
  std::size_t TotalMemory = 0;         ///< In bytes.
  /// Bytes free now. On OpenCL, the total less what this library holds.
  std::size_t FreeMemory = 0;
  std::size_t MaxAllocation = 0;   ///< The largest allocation, in bytes.
  std::size_t Alignment = 0;       ///< Of every allocation, in bytes.
  int ComputeUnits = 0;            ///< Multiprocessors, or cores.
  int MaxBlockSize = 0;            ///< The most threads in a block.
  unsigned MaxBlock[3] = {};       ///< The longest side of a block, per axis.
  unsigned MaxGrid[3] = {};        ///< The most blocks, per axis.
  std::size_t MaxSharedMemory = 0; ///< Per block, static and dynamic together.
  bool HasDouble = false;          ///< Whether kernels can use `double`.
  bool SharesHostMemory = false;   ///< Whether its memory is the host's.
};

/// The bytes that one pool holds. Sizes are those of the blocks, after
/// rounding.
struct PoolStats {
  std::size_t InUse = 0;             ///< Owned by the program or by a graph.
  std::size_t Cached = 0;            ///< Freed, and kept for reuse.
  std::size_t CacheLimit = 0;        ///< What Cached is brought back under.
  std::size_t DriverAllocations = 0; ///< Blocks ever asked of the driver.
};

/// The memory that the library holds.
struct MemoryStats {
  PoolStats Device; ///< On one device.
  PoolStats Pinned; ///< Pinned host memory, of the whole platform.
};

} // namespace acxxel

#endif
