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

} // namespace acxxel::algorithms

#endif
