#include "startup_boost.h"

#include "check.h"
#include "driver.h"
#include "harness.h"
#include "opencl_peer.h"

#define BOOST_COMPUTE_USE_OFFLINE_CACHE
#include <boost/compute/command_queue.hpp>
#include <boost/compute/kernel.hpp>
#include <boost/compute/program.hpp>

double bench::startBoostCompute(const std::string &DeviceName) {
  namespace compute = boost::compute;
  const compute::device Device(findOpenCLDevice(DeviceName).get());
  const compute::context Context(Device);
  compute::command_queue Queue(Context, Device);
  compute::kernel Advance;
  const double Ready = secondsOf([&] {
    Advance = compute::program::build_with_source(advanceSource(false), Context)
                  .create_kernel("advance");
  });
  int Value = 1;
  const compute::buffer Counter(Context, sizeof(Value));
  Queue.enqueue_write_buffer(Counter, 0, sizeof(Value), &Value);
  Advance.set_args(Counter, 2);
  Queue.enqueue_1d_range_kernel(Advance, 0, 1, 1);
  Queue.enqueue_read_buffer(Counter, 0, sizeof(Value), &Value);
  require(Value == 3, "the first result is wrong");
  return Ready;
}
