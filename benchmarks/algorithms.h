/// \file
/// The peers of reduce and scan, for int and float.

#ifndef ACXXEL_BENCHMARKS_ALGORITHMS_H
#define ACXXEL_BENCHMARKS_ALGORITHMS_H

#include <cstddef>
#include <functional>
#include <string>

namespace bench {

/// Sums over an array of ones that is already on the device.
template <typename T> struct Sums {
  std::function<T()> Reduce;      ///< Brings the sum to the host.
  std::function<void()> Scan;     ///< Scans into a second array, and waits.
  std::function<T()> LastScanned; ///< That array's last element.
};

template <typename T> Sums<T> sumsWithCUB(std::ptrdiff_t Elements);
template <typename T>
Sums<T> sumsWithBoost(const std::string &DeviceName, std::ptrdiff_t Count);

} // namespace bench

#endif
