#include "core/program_cache.h"

#include "core/message.h"
#include "core/program_format.h"
#include "core/program_io.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <ctime>
#include <tuple>

namespace acxxel::core {
namespace {

constexpr std::uint32_t DefaultMebibytes = 256;
/// Bounds the time that a store spends looking at the other entries.
constexpr std::size_t MaxEntries = 4096;
/// A draft as old as this has lost its writer.
constexpr std::time_t DraftSeconds = 600;

std::string variable(const char *Name) {
  const char *Value = secure_getenv(Name);
  return Value ? Value : "";
}

std::string chooseDirectory() {
  if (std::string Chosen = variable("ACXXEL_CACHE_DIR"); !Chosen.empty())
    return strcasecmp(Chosen.c_str(), "off") == 0 ? "" : Chosen;
  // The XDG specification ignores relative paths.
  if (const std::string Base = variable("XDG_CACHE_HOME"); Base[0] == '/')
    return Base + "/acxxel";
  const std::string Home = variable("HOME");
  return Home[0] == '/' ? Home + "/.cache/acxxel" : "";
}

std::size_t chooseLimit() {
  const std::string Text = variable("ACXXEL_CACHE_MIB");
  const char *End = Text.data() + Text.size();
  std::uint32_t Mebibytes = DefaultMebibytes;
  const auto Read = std::from_chars(Text.data(), End, Mebibytes);
  if (!Text.empty() && (Read.ptr != End || Read.ec != std::errc())) {
    Mebibytes = DefaultMebibytes;
    logWarning(concat("ACXXEL_CACHE_MIB is '", Text,
                      "', not a whole number; using ", Mebibytes));
  }
  return std::size_t{Mebibytes} << 20;
}

void makePrivateDirectories(const std::string &Path) {
  for (std::size_t End = 0; End != std::string::npos;) {
    End = Path.find('/', End + 1);
    mkdir(Path.substr(0, End).c_str(), S_IRWXU);
  }
}

/// An entry is code, so one that another user could have written is not used.
bool isOurs(const struct stat &Facts) {
  return Facts.st_uid == geteuid() &&
         (Facts.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

} // namespace

DiskCache::DiskCache()
    : Directory(chooseDirectory()), MaxBytes(chooseLimit()) {}

std::string DiskCache::pathOf(std::string_view Key) const {
  return concat(Directory, "/", checksum(Key), ".acxxel-entry");
}

std::optional<std::string> DiskCache::find(std::string_view Key) const {
  if (!isEnabled())
    return std::nullopt;
  const InputFile Entry(pathOf(Key));
  if (!isOurs(Entry.Facts))
    return std::nullopt;
  const Expected<std::string> Bytes = Entry.read(MaxBytes);
  if (Bytes.isError())
    return std::nullopt;
  const Expected<Unsealed> Parts = unseal(Bytes.getValue());
  if (Parts.isError() || Parts.getValue().Label != Key)
    return std::nullopt;
  Entry.touch();
  return std::string(Parts.getValue().Payload);
}

void DiskCache::store(std::string_view Key, std::string_view Value) const {
  if (!isEnabled())
    return;
  const std::string Bytes = seal(Key, Value);
  if (Bytes.size() > MaxBytes)
    return;
  makePrivateDirectories(Directory);
  makeRoom(Bytes.size());
  replaceFile(pathOf(Key), Bytes);
}

// Removes the entries used longest ago. The directory may hold other files.
void DiskCache::makeRoom(std::size_t Bytes) const {
  const std::unique_ptr<DIR, int (*)(DIR *)> Listing(opendir(Directory.c_str()),
                                                     closedir);
  if (!Listing)
    return;
  const int Folder = dirfd(Listing.get());
  std::vector<std::tuple<std::time_t, long, std::size_t, std::string>> Entries;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is this thread's own.
  while (const dirent *Each = readdir(Listing.get())) {
    const char *Name = Each->d_name;
    const bool IsDraft = fnmatch("[0-9]*.acxxel-entry.??????", Name, 0) == 0;
    struct stat Facts{};
    if ((!IsDraft && fnmatch("[0-9]*.acxxel-entry", Name, 0) != 0) ||
        fstatat(Folder, Name, &Facts, AT_SYMLINK_NOFOLLOW) != 0)
      continue;
    if (IsDraft && Facts.st_mtime < std::time(nullptr) - DraftSeconds) {
      unlinkat(Folder, Name, 0);
      continue;
    }
    const auto Size = static_cast<std::size_t>(Facts.st_size);
    Entries.emplace_back(Facts.st_mtime, Facts.st_mtim.tv_nsec, Size, Name);
    Bytes += Size;
  }

  std::sort(Entries.begin(), Entries.end());
  std::size_t Count = Entries.size();
  for (const auto &[Seconds, Nanoseconds, Size, Name] : Entries) {
    if (Bytes <= MaxBytes && Count < MaxEntries)
      break;
    unlinkat(Folder, Name.c_str(), 0);
    Bytes -= Size;
    --Count;
  }
}

} // namespace acxxel::core
