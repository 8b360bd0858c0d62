#include "core/program_cache.h"

#include "core/message.h"
#include "core/process.h"
#include "core/program_format.h"

#include <acxxel/backend.h>

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <ctime>
#include <mutex>
#include <system_error>

namespace acxxel::core {
namespace {

constexpr std::uint32_t DefaultMebibytes = 256;
/// Bounds the time that a store spends looking at the other entries.
constexpr std::size_t MaxEntries = 4096;
/// A draft as old as this has lost its writer.
constexpr std::time_t DraftSeconds = 600;
/// A process that holds a claim longer than this may have been stopped.
constexpr std::chrono::seconds LongestClaim(30);

std::string chooseDirectory() {
  if (std::string Chosen = environment("ACXXEL_CACHE_DIR"); !Chosen.empty())
    return strcasecmp(Chosen.c_str(), "off") == 0 ? "" : Chosen;
  // The XDG specification ignores relative paths.
  if (const std::string Base = environment("XDG_CACHE_HOME"); Base[0] == '/')
    return Base + "/acxxel";
  const std::string Home = environment("HOME");
  return Home[0] == '/' ? Home + "/.cache/acxxel" : "";
}

std::size_t chooseLimit() {
  const std::string Text = environment("ACXXEL_CACHE_MIB");
  const char *End = Text.data() + Text.size();
  std::uint32_t Mebibytes = DefaultMebibytes;
  const auto Read = std::from_chars(Text.data(), End, Mebibytes);
  if (!Text.empty() && (Read.ptr != End || Read.ec != std::errc())) {
    Mebibytes = DefaultMebibytes;
    if (static std::atomic<bool> Warned = false; !Warned.exchange(true))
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

struct Entry {
  std::string Path;
  std::size_t Bytes;
  std::pair<std::time_t, long> Used;
};

Status refusal(const char *Action, const std::string &Path) {
  const std::string Cause = std::generic_category().message(errno);
  return failure(StatusCode::InvalidState, "cannot ", Action, " '", Path,
                 "': ", Cause);
}

/// Removes abandoned drafts on the way. The directory may hold other files.
Expected<std::vector<Entry>> listEntries(const std::string &Directory) {
  std::vector<Entry> Entries;
  const std::unique_ptr<DIR, int (*)(DIR *)> Listing(opendir(Directory.c_str()),
                                                     closedir);
  if (!Listing && errno != ENOENT)
    return refusal("list", Directory);
  if (!Listing)
    return Entries;
  const int Folder = dirfd(Listing.get());
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is this thread's own.
  while (const dirent *Each = readdir(Listing.get())) {
    const char *Name = Each->d_name;
    const bool IsDraft = fnmatch("[0-9]*.acxxel-entry.??????", Name, 0) == 0;
    struct stat Facts{};
    if ((!IsDraft && fnmatch("[0-9]*.acxxel-entry", Name, 0) != 0) ||
        fstatat(Folder, Name, &Facts, AT_SYMLINK_NOFOLLOW) != 0)
      continue;
    if (IsDraft && Facts.st_mtime < std::time(nullptr) - DraftSeconds)
      unlinkat(Folder, Name, 0);
    else if (!IsDraft || Facts.st_size > 0) // An empty one is a claim.
      Entries.push_back({concat(Directory, "/", Name),
                         static_cast<std::size_t>(Facts.st_size),
                         {Facts.st_mtime, Facts.st_mtim.tv_nsec}});
  }
  return Entries;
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
  const InputFile File(pathOf(Key));
  // An entry is code, so one that another user could have written is not used.
  if (!isOurs(File.Facts))
    return std::nullopt;
  const Expected<std::string> Bytes = File.read(MaxBytes);
  if (Bytes.isError())
    return std::nullopt;
  const Expected<Unsealed> Parts = unseal(Bytes.getValue());
  if (Parts.isError() || Parts.getValue().Label != Key)
    return std::nullopt;
  File.touch();
  return std::string(Parts.getValue().Payload);
}

FileLock DiskCache::claim(std::string_view Key) const {
  makePrivateDirectories(Directory);
  // Named as a draft is, so that one which a crash leaves is removed.
  return {pathOf(Key) + ".locked", LongestClaim};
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

Expected<CacheInfo> DiskCache::describe() const {
  ACXXEL_TRY_VALUE(Entries, listEntries(Directory));
  CacheInfo Info = {Directory, Entries.size(), 0, MaxBytes};
  for (const Entry &Each : Entries)
    Info.Bytes += Each.Bytes;
  return Info;
}

Status DiskCache::clear() const {
  ACXXEL_TRY_VALUE(Entries, listEntries(Directory));
  for (const Entry &Each : Entries)
    if (unlink(Each.Path.c_str()) != 0 && errno != ENOENT)
      return refusal("remove", Each.Path);
  return {};
}

// Removes the entries used longest ago. Listing them all for each store would
// be quadratic, so the room that one listing finds serves a few more stores.
void DiskCache::makeRoom(std::size_t Bytes) const {
  struct Room {
    std::mutex Mutex;
    std::pair<std::string, std::size_t> Cache; ///< Its directory and limit.
    std::size_t Stores = 0;
    std::size_t Bytes = 0;
  };
  auto &Left = immortal<Room>();
  const std::lock_guard Lock(Left.Mutex);
  if (Left.Cache == std::pair(Directory, MaxBytes) && Left.Stores > 0 &&
      Left.Bytes >= Bytes) {
    --Left.Stores;
    Left.Bytes -= Bytes;
    return;
  }

  Expected<std::vector<Entry>> Listed = listEntries(Directory);
  if (Listed.isError())
    return;
  std::vector<Entry> &Entries = Listed.getValue();
  for (const Entry &Each : Entries)
    Bytes += Each.Bytes;

  std::sort(Entries.begin(), Entries.end(),
            [](const Entry &A, const Entry &B) { return A.Used < B.Used; });
  std::size_t Count = Entries.size();
  for (const Entry &Each : Entries) {
    if (Bytes <= MaxBytes && Count < MaxEntries)
      break;
    unlink(Each.Path.c_str());
    Bytes -= Each.Bytes;
    --Count;
  }
  // Only an eighth of it, as other processes may be storing too.
  Left.Cache = {Directory, MaxBytes};
  Left.Stores = std::min(Count, MaxEntries - 1 - Count) / 8;
  Left.Bytes = (MaxBytes - Bytes) / 8;
}

} // namespace acxxel::core
