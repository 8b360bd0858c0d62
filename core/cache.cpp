#include "core/entry.h"
#include "core/program_cache.h"

#include <acxxel/cache.h>

namespace acxxel {

Expected<CacheInfo> getCacheInfo() noexcept {
  return core::guarded("getCacheInfo",
                       [] { return core::DiskCache().describe(); });
}

Status clearCache() noexcept {
  return core::guarded("clearCache", [] { return core::DiskCache().clear(); });
}

std::string detail::findInCache(const std::string &Key) {
  return core::DiskCache().find(Key).value_or("");
}

void detail::storeInCache(const std::string &Key, const std::string &Value) {
  core::DiskCache().store(Key, Value);
}

} // namespace acxxel
