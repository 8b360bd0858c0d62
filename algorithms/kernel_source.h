// The inside of a KernelSource.

#ifndef ACXXEL_ALGORITHMS_KERNEL_SOURCE_H
#define ACXXEL_ALGORITHMS_KERNEL_SOURCE_H

#include <acxxel/algorithms.h>

#include <string_view>
#include <vector>

namespace acxxel::algorithms {

/// The main file and then any others, as views into \p Source.
std::vector<EmbeddedFile> filesOf(const KernelSource &Source);

/// Adds to a cache's key, so that different lists of parts never give one key.
void addToKey(std::string &Key, std::string_view Part);

/// Adds the source's files and options.
void addSourceToKey(std::string &Key, const KernelSource &Source);

/// Adds \p More after \p Options.
void addOptions(ProgramOptions &Options, const ProgramOptions &More);

/// Directives for the options' defines, except the skeletons' own settings.
struct OwnMacros {
  std::string Define;
  std::string Undefine;
};
OwnMacros ownMacrosOf(const ProgramOptions &Options);

/// For two sources in one program: an error if \p Second would get a header
/// from the directories of \p First in the place of its own.
Status checkHeaders(const KernelSource &First, const KernelSource &Second);

} // namespace acxxel::algorithms

#endif
