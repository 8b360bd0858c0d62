// Makes one program of the skeletons and the user's code.

#ifndef ACXXEL_ALGORITHMS_JOIN_H
#define ACXXEL_ALGORITHMS_JOIN_H

#include "algorithms/kernel_source.h"

namespace acxxel::algorithms {

/// The files that skeletons/specialization.cl expects, with \p Settings before
/// the sources' own options. An error if one source would get a header of the
/// other's in the place of its own.
Expected<SourceCode> join(const ProgramOptions &Settings,
                          const detail::Job &Work);

} // namespace acxxel::algorithms

#endif
