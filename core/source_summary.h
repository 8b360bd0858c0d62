// Sums up the headers that the compiler reads by itself, for the cache's key.
//
// Design note: a toolkit header reaches megabytes of others, and reading them
// costs many times a cache hit. So a summary is itself cached, with the stamp
// of every path that went into it, those that had no file included.

#ifndef ACXXEL_CORE_SOURCE_SUMMARY_H
#define ACXXEL_CORE_SOURCE_SUMMARY_H

#include "core/source_files.h"

#include <cstdint>

namespace acxxel::core {

struct HeaderSummary {
  std::uint64_t Checksum = 0; ///< Of the path and text of each header reached.
  bool Complete = true;       ///< False if an include could not be followed.
  bool ReachesUserHeaders = false;
  /// The macros that the toolkit includes by. They name its own headers, unless
  /// the user defines them.
  std::vector<std::string> ToolkitMacros;
};

/// Follows every include of \p Headers, in every branch.
HeaderSummary summariseHeaders(const SourceFiles &Search,
                               const std::vector<const SourceFile *> &Headers);

} // namespace acxxel::core

#endif
