// The candidates of a SearchSpace, by number.

#ifndef ACXXEL_ALGORITHMS_CANDIDATES_H
#define ACXXEL_ALGORITHMS_CANDIDATES_H

#include <acxxel/algorithms.h>

namespace acxxel::algorithms {

struct Candidate {
  ProgramOptions Defines;
  KernelLaunchDimensions Dimensions;
  std::string Description;
  std::size_t Build = 0; ///< Neighbours with one number share a program.
};

/// The number of candidates, or what is wrong with the space.
Expected<std::size_t> countCandidates(const SearchSpace &Space);

/// The candidate at \p Index, of a space that could be counted.
Candidate candidateAt(const SearchSpace &Space, std::size_t Index);

/// Adds all that decides the candidates to a cache's key.
void addSpaceToKey(std::string &Key, const SearchSpace &Space);

} // namespace acxxel::algorithms

#endif
