// The files of one build: where they are found, each read and scanned once.

#ifndef ACXXEL_CORE_SOURCE_FILES_H
#define ACXXEL_CORE_SOURCE_FILES_H

#include "core/source_scan.h"

#include <acxxel.h>

#include <deque>
#include <functional>
#include <map>
#include <optional>

namespace acxxel::core {

/// The most bytes of a program's source and headers together.
inline constexpr std::size_t MaxSourceBytes = std::size_t{64} << 20;

struct SourceFile {
  enum Home : unsigned char {
    Disk,
    Toolkit,  ///< On disk, among the compiler's own headers.
    Embedded, ///< In the application.
    Builtin,  ///< In this library.
  };
  Home Where = Disk;
  std::string Path;
  std::size_t Identity = 0; ///< The same for every path to one file.
  Status Problem;           ///< Why it has no text.
  std::string Stamp;        ///< See stampOf; only on disk.
  bool Settled = true;      ///< Whether its next change must alter the stamp.
  std::string Text;
  ScannedSource Scanned;
};

inline std::string_view textOf(const EmbeddedFile &File) {
  return {File.Text.data(), static_cast<std::size_t>(File.Text.size())};
}

inline bool isOnDisk(SourceFile::Home Where) {
  return Where == SourceFile::Disk || Where == SourceFile::Toolkit;
}

/// What follows `#include`.
struct HeaderName {
  /// Reads the `"name"` or `<name>` that \p Text starts with.
  static std::optional<HeaderName> read(std::string_view Text);

  std::string Path;
  bool Quoted;
};

/// Replaces each `__has_include(name)` by what \p Answer says of the header.
/// Nothing if the name of one is not a literal.
std::optional<std::string>
answerHasInclude(std::string_view Text,
                 const std::function<bool(const HeaderName &)> &Answer);

class SourceFiles {
public:
  /// Searches the embedded program, if any, then each list of directories.
  SourceFiles(const EmbeddedProgram *Program,
              const std::vector<std::string> &UserDirectories,
              const std::vector<std::string> &ToolkitDirectories);

  /// Text in memory, which includes as if it were a file at \p Path.
  const SourceFile &add(SourceFile::Home Where, const std::string &Path,
                        std::string_view Bytes);

  /// The file at a path; see its Problem.
  const SourceFile &open(SourceFile::Home Where, const std::string &Path);

  /// Null if there is no such header.
  const SourceFile *find(const HeaderName &Name, const SourceFile &Includer);

  /// A new set that finds only what a compiler would, and that also reads the
  /// toolkit's headers, which this one only finds.
  SourceFiles asCompilerSees() const;

  using Place = std::pair<SourceFile::Home, std::string>;

  const std::vector<Place> &getDirectories() const { return Directories; }
  /// Every path that was tried, whether or not it had a file.
  const std::deque<SourceFile> &getFiles() const { return Files; }
  std::size_t getBytesRead() const { return BytesRead; }

private:
  SourceFile &load(const Place &At, const Expected<std::string> &Bytes);
  SourceFile &openEmbedded(const Place &At, const EmbeddedProgram &Program,
                           std::string_view Prefix);

  const EmbeddedProgram *Embedded;
  std::vector<Place> Directories;
  std::deque<SourceFile> Files;
  std::map<Place, const SourceFile *> ByPath;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> ByInode;
  std::size_t BytesRead = 0;
  bool ReadsToolkit = false;
};

/// While it lives, `<acxxel/kernel.h>` is on disk, for headers that the
/// compiler reads by itself.
class BuiltinDirectory {
public:
  BuiltinDirectory();
  BuiltinDirectory(const BuiltinDirectory &) = delete;
  BuiltinDirectory &operator=(const BuiltinDirectory &) = delete;
  ~BuiltinDirectory();

  std::string Path; ///< Empty if there is no room for it.
};

} // namespace acxxel::core

#endif
