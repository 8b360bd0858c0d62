// Copies host memory that the CPU is not going to read again soon.

#ifndef ACXXEL_CORE_HOST_COPY_H
#define ACXXEL_CORE_HOST_COPY_H

#include <cstddef>

namespace acxxel::core {

/// Bypasses the cache where the processor can: the destination need not be read
/// first, and no dirty lines are left for a device to wait on.
void copyStreaming(void *To, const void *From, std::size_t Bytes,
                   int Mode) noexcept;

} // namespace acxxel::core

#endif
