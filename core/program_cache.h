// The disk cache: bytes by key, shared by the user's processes.
//
// Design note: no reader takes a lock. An entry appears by a rename, holds its
// whole key and a checksum, and anything wrong with it is a miss.

#ifndef ACXXEL_CORE_PROGRAM_CACHE_H
#define ACXXEL_CORE_PROGRAM_CACHE_H

#include "core/program_io.h"

#include <acxxel/cache.h>

#include <optional>
#include <string>
#include <string_view>

namespace acxxel::core {

class DiskCache {
public:
  /// The cache that the environment names now.
  DiskCache();

  /// False if it is off, or if there is nowhere to keep it.
  bool isEnabled() const { return !Directory.empty(); }

  std::optional<std::string> find(std::string_view Key) const;

  /// The right to make an entry, so that those who miss together make it once.
  /// PoCL can crash if they all fetch one program's binary.
  FileLock claim(std::string_view Key) const;

  /// Does nothing if the disk refuses.
  void store(std::string_view Key, std::string_view Value) const;

  Expected<CacheInfo> describe() const;
  Status clear() const;

private:
  std::string pathOf(std::string_view Key) const;
  void makeRoom(std::size_t Bytes) const;

  std::string Directory;
  std::size_t MaxBytes;
};

} // namespace acxxel::core

#endif
