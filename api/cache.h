/// \file
/// The disk cache. `<acxxel.h>` leaves it out.

#ifndef ACXXEL_CACHE_H
#define ACXXEL_CACHE_H

#include <acxxel/status.h>

#include <cstddef>
#include <string>

namespace acxxel {

/// Where compiled programs are kept between runs, and how much is there.
struct CacheInfo {
  std::string Directory;    ///< Empty if the cache is off.
  std::size_t Entries = 0;  ///< How many it holds.
  std::size_t Bytes = 0;    ///< Their size.
  std::size_t MaxBytes = 0; ///< The size past which the oldest are removed.
};

/// The cache that the environment names now.
ACXXEL_API Expected<CacheInfo> getCacheInfo() noexcept;

/// Removes the cache's entries, and no other file of its directory. Other
/// processes may be using it.
ACXXEL_API Status clearCache() noexcept;

} // namespace acxxel

namespace acxxel::detail {

/// What was stored under \p Key, or nothing.
ACXXEL_API std::string findInCache(const std::string &Key);

/// Does nothing if the cache is off or the disk refuses.
ACXXEL_API void storeInCache(const std::string &Key, const std::string &Value);

} // namespace acxxel::detail

#endif
