// The record of one allocation, and finding it from an address.

#ifndef ACXXEL_CORE_BLOCK_H
#define ACXXEL_CORE_BLOCK_H

#include <acxxel/backend.h>

#include <atomic>
#include <cstdint>
#include <cstring>
#include <list>
#include <map>
#include <memory>
#include <mutex>

namespace acxxel::core {

class Device;
class PlatformState;
class Pool;
class Registration;
class StreamState;

/// A part of a buffer, under a handle of its own.
struct View {
  View(backend::Device &Owner, void *Part) noexcept
      : Driver(Owner), Buffer(Part) {}
  View(const View &) = delete;
  View &operator=(const View &) = delete;
  ~View();

  /// The buffer or, where the driver has none for this offset, a token.
  void *handle() noexcept { return Buffer ? Buffer : this; }

  backend::Device &Driver;
  void *Buffer;
};

/// Records are reused but never freed, so a stale view can always compare its
/// generation.
struct Block {
  std::atomic<std::uint64_t> Generation = 0; ///< Grows when its owner frees it.
  std::atomic<int> Holders = 0;              ///< Its owner, and graphs.

  void *Handle = nullptr;    ///< The backend's buffer, or the host address.
  std::size_t Size = 0;      ///< What the driver gave.
  std::size_t Requested = 0; ///< What the owner asked for.
  PlatformState *Platform = nullptr;
  Device *Where = nullptr; ///< Null for host memory.
  Pool *Source = nullptr;  ///< Null unless it is a pool's.
  bool Indexed = false;    ///< Whether findAddress finds it.

  /// False once it must go back to the driver rather than to a new owner.
  std::atomic<bool> Reusable = true;
  Block *Next = nullptr;       ///< In a list of free blocks.
  std::uint64_t IdleSince = 0; ///< Orders idle blocks by age.

  // See Note [Stream order].
  std::shared_ptr<StreamState> Home; ///< The stream that allocated it, if any.
  std::uint64_t BusyEpoch = 0;       ///< Of an earlier owner's work, or 0.
  std::atomic<bool> Roamed = false;  ///< Whether another stream has used it.

  std::unique_ptr<backend::Pin> Pinned;
  std::shared_ptr<Registration> Registered;
  std::unique_ptr<backend::SpecialBuffer> Special; ///< Managed, or borrowed.

  /// Owns a block that is no pool's, while it is live. See Note [Endings].
  std::list<std::shared_ptr<void>> Self;

  std::mutex ViewMutex;
  /// By offset, to the end of the buffer: for launches, and disposable.
  std::map<std::size_t, std::shared_ptr<View>> LaunchViews;
  /// By offset and size: the application holds their handles.
  std::map<std::pair<std::size_t, std::size_t>, std::shared_ptr<View>>
      ExposedViews;

  /// Gives the block to a new owner.
  detail::MemoryRange handOut(std::size_t Bytes) noexcept {
    Requested = Bytes;
    Holders.store(1, std::memory_order_release);
    return {this, Generation.load(std::memory_order_relaxed), 0,
            static_cast<std::ptrdiff_t>(Bytes)};
  }
};

/// Gives a block's memory back to the driver, and its record to the spares.
struct BlockDeleter {
  void operator()(Block *Dead) const noexcept;
};
using BlockPtr = std::unique_ptr<Block, BlockDeleter>;

/// A blank record.
BlockPtr newBlock(PlatformState &Platform, Device *Where);

/// Gives all of a block that is no pool's to its only owner.
detail::MemoryRange handOutWhole(BlockPtr Made);

/// The bytes of a block that a handle or an address stands for.
struct Slice {
  Block *Owner = nullptr;
  std::size_t Offset = 0;
  std::size_t Bytes = 0;
};

/// Lets findAddress find a block whose Handle and Size are set.
void indexBlock(Block &Added);

/// What \p Address names, of any platform; no owner if it is not ours. The
/// block may be free.
Slice findAddress(const void *Address);

/// A buffer that starts \p Offset bytes into the block, which must be a
/// multiple of Capabilities::ViewAlignment.
Expected<std::shared_ptr<View>> launchView(Block &Whole, std::size_t Offset);

/// A handle for the application, which findAddress resolves.
Expected<void *> exposedView(const Slice &Part);

/// An address's place in a table of 64 recent answers.
inline std::size_t slotOf(const void *Address) noexcept {
  return reinterpret_cast<std::uintptr_t>(Address) * 0x9E3779B97F4A7C15 >> 58;
}

/// The pointer stored at an address of any alignment.
inline void *pointerAt(const void *Address) noexcept {
  void *Pointer = nullptr;
  std::memcpy(static_cast<void *>(&Pointer), Address, sizeof(Pointer));
  return Pointer;
}

inline void *advance(void *Address, std::size_t Bytes) noexcept {
  return static_cast<char *>(Address) + Bytes;
}

} // namespace acxxel::core

#endif
