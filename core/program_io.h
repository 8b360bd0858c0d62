// Whole files, their locks and their checksums.

#ifndef ACXXEL_CORE_PROGRAM_IO_H
#define ACXXEL_CORE_PROGRAM_IO_H

#include <acxxel/status.h>

#include <sys/stat.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace acxxel::core {

/// A regular file, open for reading.
class InputFile {
public:
  explicit InputFile(std::string FilePath);
  InputFile(const InputFile &) = delete;
  InputFile &operator=(const InputFile &) = delete;
  ~InputFile();

  /// A missing file is StatusCode::NotFound.
  Expected<std::string> read(std::size_t MaxBytes) const;

  /// Marks it as modified now, if that is allowed.
  void touch() const;

  struct stat Facts{}; ///< Zeros if it did not open.

private:
  std::string Path;
  int Descriptor;
  int OpenError;
};

/// The first thread or process to make one holds it. Any other waits for that
/// one to end, for at most \p Patience, and then goes on without holding it.
class FileLock {
public:
  FileLock(std::string FilePath, std::chrono::seconds Patience);
  FileLock(const FileLock &) = delete;
  FileLock &operator=(const FileLock &) = delete;
  ~FileLock();

private:
  std::string Path;
  int Descriptor;
};

/// Whether no other user can write to the file.
bool isOurs(const struct stat &Facts);

/// Text that changes whenever the file does.
std::string stampOf(const struct stat &Facts);

/// Puts a private file at \p Path, whole or not at all. It is first written to
/// that path with a suffix.
bool replaceFile(const std::string &Path, std::string_view Bytes);

/// Guards against damage, not against malice. The same on every build.
std::uint64_t checksum(std::string_view Bytes);

} // namespace acxxel::core

#endif
