// Copies host memory to and from a buffer that a device moves.

#ifndef ACXXEL_CORE_HOST_COPY_H
#define ACXXEL_CORE_HOST_COPY_H

#include <cstddef>

namespace acxxel::core {

/// A device is slow to reach lines that sit in a core's private cache.
enum class CacheUse : unsigned char {
  /// Non-temporal stores: the fastest for one thread.
  Stream,
  /// The same, and each line read moves out to the shared cache.
  StreamAndDemoteSource,
  /// Plain stores, and each line written moves out to the shared cache, where
  /// the device finds it without going to memory.
  DemoteDestination,
};

/// Whether the processor can demote lines. It halves each thread's rate, so it
/// pays only with many.
bool canDemoteLines() noexcept;

void copyHost(void *To, const void *From, std::size_t Bytes,
              CacheUse Use) noexcept;

} // namespace acxxel::core

#endif
