/// \file
/// The disk cache, for layers above the runtime. `<acxxel.h>` leaves it out.

#ifndef ACXXEL_CACHE_H
#define ACXXEL_CACHE_H

#include <acxxel/config.h>

#include <string>

namespace acxxel::detail {

/// What was stored under \p Key, or nothing.
ACXXEL_API std::string findInCache(const std::string &Key);

/// Does nothing if the cache is off or the disk refuses.
ACXXEL_API void storeInCache(const std::string &Key, const std::string &Value);

} // namespace acxxel::detail

#endif
