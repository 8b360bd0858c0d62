/// \file
/// The groups of rows. Each function registers its rows for one device.

#ifndef ACXXEL_BENCHMARKS_SUITES_H
#define ACXXEL_BENCHMARKS_SUITES_H

#include "rig.h"

namespace bench {

void addAlgorithms(Rig &On);
void addCalls(Rig &On);
void addCopies(Rig &On);
void addReplay(Rig &On);
void addMatmul(Rig &On);
void addStartup(Rig &On);
void addOperations(Rig &On);
void addWholePrograms(Rig &On);

/// These compare with the CUDA runtime, so they need nvcc.
void addCUDAAllocation(Rig &On);
void addCUDAOperations(Rig &On);
void addCUDAReplay(Rig &On);

} // namespace bench

#endif
