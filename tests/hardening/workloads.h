// Short programs that together use every feature, and check their own results.

#ifndef ACXXEL_TESTS_HARDENING_WORKLOADS_H
#define ACXXEL_TESTS_HARDENING_WORKLOADS_H

#include "hardening/fixture.h"
#include "support/files.h"

#include <acxxel/algorithms.h>

namespace acxxel::test {

/// What a workload is given, made while nothing fails. Workloads allocate no
/// host memory of their own.
struct Workbench {
  explicit Workbench(Platform &Target);

  Platform &P;
  bool IsCUDA;
  Folder Files;
  std::string Path; ///< Of a file that gives affineSource().
  Kernel Affine;
  std::string Binary;
  Words Large;
  std::optional<Kernel> Fresh; ///< From a workload that compiles, for works().
  /// Two sources, each with a header of its own under one name.
  std::string Rivals[2];
};

/// The kernel of affineSource(), in CUDA C++.
inline constexpr const char *AffineFunction = R"(
extern "C" __global__ void affine(unsigned *X, unsigned Scale, unsigned Shift,
                                  int N) {
  const int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < N) X[I] = X[I] * Scale + Shift;
})";
inline constexpr const char *AffineTemplate = R"(
template <class T> __global__ void affine(T *X, T Scale, T Shift, int N) {
  const int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < N) X[I] = X[I] * Scale + Shift;
})";

/// Each returns the library's first error. Only a wrong result is Unknown.
namespace workloads {
Status copies(Workbench &On);
Status registrations(Workbench &On);
Status staging(Workbench &On);
Status pools(Workbench &On);
Status events(Workbench &On);
Status callbacks(Workbench &On);
Status launches(Workbench &On);
Status programs(Workbench &On);
Status graphs(Workbench &On);
Status spareGraphs(Workbench &On);
Status mailboxes(Workbench &On);
Status peers(Workbench &On);
Status handles(Workbench &On);
Status queries(Workbench &On);
Status algorithms(Workbench &On);
Status sources(Workbench &On);
Status tuning(Workbench &On);
Status builds(Workbench &On);
Status templates(Workbench &On);
Status refusedBuilds(Workbench &On);

/// Whether a new kernel knows its parameters' types, and runs. It is no part of
/// a workload, where each of its faults would cost a build.
Status works(Workbench &On, const Kernel &Affine);
} // namespace workloads

} // namespace acxxel::test

#endif
