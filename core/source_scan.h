// Finds the preprocessor directives of a source file.

#ifndef ACXXEL_CORE_SOURCE_SCAN_H
#define ACXXEL_CORE_SOURCE_SCAN_H

#include <acxxel/status.h>

#include <string>
#include <string_view>
#include <vector>

namespace acxxel::core {

struct Directive {
  std::size_t Begin;    ///< Where its `#` is.
  std::size_t End;      ///< Past its newline.
  std::size_t NextLine; ///< The number of the line at End.
  std::string Name;     ///< Such as "include".
  std::string Rest;     ///< Trimmed, without comments and continuations.
};

struct ScannedSource {
  std::vector<Directive> Directives;
  /// The macro of an include guard around the whole file, or empty.
  std::string Guard;
  /// Whether every comment, raw string and conditional ends in the file.
  bool Closed = true;
};

/// Drops a byte-order mark and blanks after a continuation's backslash, and
/// makes every line end in `\n`. Text that cannot
/// be UTF-8 is an error that names \p FileName.
Expected<std::string> cleanSource(std::string_view Bytes,
                                  const std::string &FileName);

/// Scans what cleanSource gave.
ScannedSource scanSource(std::string_view Text);

/// The identifier that \p Text starts with, or "".
std::string_view leadingIdentifier(std::string_view Text);

std::string_view trim(std::string_view Text);

inline bool startsWith(std::string_view Text, std::string_view Prefix) {
  return Text.substr(0, Prefix.size()) == Prefix;
}

inline bool opensConditional(const Directive &Line) {
  return Line.Name == "if" || Line.Name == "ifdef" || Line.Name == "ifndef";
}

inline bool startsAnotherBranch(const Directive &Line) {
  return Line.Name == "else" || startsWith(Line.Name, "elif");
}

} // namespace acxxel::core

#endif
