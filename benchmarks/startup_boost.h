/// \file
/// The part of acxxel-bench-child that needs Boost.

#ifndef ACXXEL_BENCHMARKS_STARTUP_BOOST_H
#define ACXXEL_BENCHMARKS_STARTUP_BOOST_H

#include <string>

namespace bench {

/// Gets a first result. Returns the seconds from the source to the kernel.
double startBoostCompute(const std::string &DeviceName);

} // namespace bench

#endif
