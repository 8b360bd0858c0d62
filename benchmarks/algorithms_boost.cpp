#include "algorithms.h"
#include "opencl_peer.h"

#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/container/vector.hpp>

#include <memory>

namespace bench {

namespace {

namespace compute = boost::compute;

/// One context for all rows, since Boost.Compute keeps its programs by context.
compute::command_queue &queueOn(const std::string &DeviceName) {
  static auto &Queue = *[&] {
    const compute::device Device(findOpenCLDevice(DeviceName).get());
    return new compute::command_queue(compute::context(Device), Device);
  }();
  return Queue;
}

} // namespace

template <typename T>
Sums<T> sumsWithBoost(const std::string &DeviceName, std::ptrdiff_t Count) {
  compute::command_queue &Queue = queueOn(DeviceName);
  const auto Size = static_cast<std::size_t>(Count);
  const auto In = std::make_shared<compute::vector<T>>(Size, T{1}, Queue);
  const auto Out = std::make_shared<compute::vector<T>>(Size, T{0}, Queue);
  return {[In, &Queue] {
            T Sum = 0;
            compute::reduce(In->begin(), In->end(), &Sum, Queue);
            return Sum;
          },
          [In, Out, &Queue] {
            compute::inclusive_scan(In->begin(), In->end(), Out->begin(),
                                    Queue);
            Queue.finish();
          },
          [Out, &Queue] { return (Out->end() - 1).read(Queue); }};
}

template Sums<int> sumsWithBoost(const std::string &, std::ptrdiff_t);
template Sums<float> sumsWithBoost(const std::string &, std::ptrdiff_t);

} // namespace bench
