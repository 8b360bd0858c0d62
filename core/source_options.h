// ProgramOptions, checked and sorted by kind.

#ifndef ACXXEL_CORE_SOURCE_OPTIONS_H
#define ACXXEL_CORE_SOURCE_OPTIONS_H

#include <acxxel.h>

#include <string>
#include <vector>

namespace acxxel::core {

struct BuildOptions {
  /// The directives that come before the source. As text they need no quoting,
  /// on which compilers disagree.
  std::string Preamble;
  std::vector<std::string> IncludeDirectories;
  std::vector<std::string> Flags; ///< Those that only the compiler knows.
  bool FlagsReadFiles = false;    ///< Files that the cache's key cannot cover.
};

/// Also takes the defines, directories and includes out of the flags.
Expected<BuildOptions> readOptions(const ProgramOptions &Given);

} // namespace acxxel::core

#endif
