#include "core/program_io.h"

#include "core/message.h"
#include "core/poll.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>

namespace acxxel::core {
namespace {

Status cannotRead(const std::string &Path, int Error) {
  return failure(
      Error == ENOENT || Error == ENOTDIR ? StatusCode::NotFound
                                          : StatusCode::InvalidArgument,
      "cannot read ", Path, ": ", std::generic_category().message(Error));
}

} // namespace

// Without O_NONBLOCK, opening a pipe would wait for its writer.
InputFile::InputFile(std::string FilePath)
    : Path(std::move(FilePath)),
      Descriptor(open(Path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)),
      OpenError(errno) {
  if (Descriptor >= 0)
    fstat(Descriptor, &Facts);
}

InputFile::~InputFile() {
  if (Descriptor >= 0)
    close(Descriptor);
}

Expected<std::string> InputFile::read(std::size_t MaxBytes) const {
  if (Descriptor < 0)
    return cannotRead(Path, OpenError);
  if (!S_ISREG(Facts.st_mode))
    return invalid(Path, S_ISDIR(Facts.st_mode) ? " is a directory, not a file"
                                                : " is not a regular file");
  const auto Size = static_cast<std::size_t>(Facts.st_size);
  if (Size > MaxBytes)
    return invalid(Path, " has ", Size, " bytes; the limit is ", MaxBytes);
  std::string Bytes(Size, '\0');
  for (std::size_t Done = 0; Done < Bytes.size();) {
    const ssize_t Count =
        TEMP_FAILURE_RETRY(::read(Descriptor, &Bytes[Done], Size - Done));
    if (Count < 0)
      return cannotRead(Path, errno);
    if (Count == 0)
      Bytes.resize(Done);
    Done += static_cast<std::size_t>(Count);
  }
  return Bytes;
}

void InputFile::touch() const { futimens(Descriptor, nullptr); }

FileLock::FileLock(std::string FilePath, std::chrono::seconds Patience)
    : Path(std::move(FilePath)),
      Descriptor(open(Path.c_str(),
                      O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
                      S_IRUSR | S_IWUSR)) {
  if (Descriptor < 0)
    return;
  const auto IsHeld = [this](int How) {
    return flock(Descriptor, How | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  };
  if (struct stat Facts{}; fstat(Descriptor, &Facts) == 0 && isOurs(Facts)) {
    if (!IsHeld(LOCK_EX))
      return;
    pollFor(Patience, [&] { return !IsHeld(LOCK_SH); });
  }
  close(std::exchange(Descriptor, -1));
}

FileLock::~FileLock() {
  if (Descriptor < 0)
    return;
  unlink(Path.c_str());
  flock(Descriptor, LOCK_UN); // A forked child may share the descriptor.
  close(Descriptor);
}

bool isOurs(const struct stat &Facts) {
  return Facts.st_uid == geteuid() &&
         (Facts.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::string stampOf(const struct stat &Facts) {
  return concat(Facts.st_ino, " ", Facts.st_size, " ", Facts.st_mtime, " ",
                Facts.st_ctime, ".", Facts.st_ctim.tv_nsec);
}

bool replaceFile(const std::string &Path, std::string_view Bytes) {
  // Writing past this limit would raise a fatal signal.
  if (rlimit Limit{};
      getrlimit(RLIMIT_FSIZE, &Limit) == 0 && Bytes.size() > Limit.rlim_cur)
    return false;
  std::string Draft = Path + ".XXXXXX";
  const int Descriptor = mkostemp(Draft.data(), O_CLOEXEC);
  if (Descriptor < 0)
    return false;
  while (!Bytes.empty()) {
    const ssize_t Count =
        TEMP_FAILURE_RETRY(write(Descriptor, Bytes.data(), Bytes.size()));
    if (Count <= 0)
      break;
    Bytes.remove_prefix(static_cast<std::size_t>(Count));
  }
  if (close(Descriptor) == 0 && Bytes.empty() &&
      std::rename(Draft.c_str(), Path.c_str()) == 0)
    return true;
  unlink(Draft.c_str());
  return false;
}

// Each step is reversible, so a change within one word always shows.
std::uint64_t checksum(std::string_view Bytes) {
  std::uint64_t Sum = Bytes.size();
  const auto Mix = [&Sum](std::uint64_t Word) {
    for (int Round = 0; Round < 2; ++Round, Word = 0) {
      Sum = (Sum ^ Word) * 0x9E3779B97F4A7C15;
      Sum ^= Sum >> 32;
    }
  };
  std::uint64_t Word = 0;
  for (; Bytes.size() >= sizeof(Word); Bytes.remove_prefix(sizeof(Word))) {
    std::memcpy(&Word, Bytes.data(), sizeof(Word));
    Mix(Word);
  }
  Word = 1;
  for (const char Byte : Bytes)
    Word = Word << 8 | static_cast<unsigned char>(Byte);
  Mix(Word);
  return Sum;
}

} // namespace acxxel::core
