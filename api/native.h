/// \file
/// Drivers' own handles, without their headers.

#ifndef ACXXEL_NATIVE_H
#define ACXXEL_NATIVE_H

#include <acxxel/status.h>

#include <cstdint>
#include <type_traits>

namespace acxxel::detail {

/// All are pointers, except CUDA's device, which is an integer.
template <typename Native>
Expected<Native> castNative(const Expected<void *> &Erased) noexcept {
  if (Erased.isError())
    return Erased.getError();
  if constexpr (std::is_pointer_v<Native>)
    return static_cast<Native>(Erased.getValue());
  else
    return static_cast<Native>(
        reinterpret_cast<std::intptr_t>(Erased.getValue()));
}

} // namespace acxxel::detail

#endif
