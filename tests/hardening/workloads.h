// Short programs that together use every feature, and check their own results.

#ifndef ACXXEL_TESTS_HARDENING_WORKLOADS_H
#define ACXXEL_TESTS_HARDENING_WORKLOADS_H

#include "hardening/fixture.h"

namespace acxxel::test {

/// What a workload is given, made while nothing fails. Workloads allocate no
/// host memory of their own.
struct Workbench {
  Platform &P;
  Kernel Affine;
  std::string Path; ///< Of a file that includes affineSource().
  std::string Binary;
  Words Large;
};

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
Status peers(Workbench &On);
Status algorithms(Workbench &On);
Status handles(Workbench &On);
} // namespace workloads

} // namespace acxxel::test

#endif
