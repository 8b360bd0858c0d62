#include "driver.h"

#include <acxxel/config.h>

#include <stdexcept>

namespace bench {

std::string advanceSource(bool ForCUDA) {
  return std::string(ForCUDA ? "extern \"C\" __global__ void advance("
                             : "__kernel void advance(__global ") +
         "int *Counter, int Amount) { *Counter += Amount; }";
}

std::unique_ptr<Driver>
openDriver(const std::string &Backend,
           [[maybe_unused]] const std::string &DeviceName) {
#ifdef ACXXEL_ENABLE_CUDA
  if (Backend == "cuda")
    return openCUDADriver();
#endif
#ifdef ACXXEL_ENABLE_OPENCL
  if (Backend == "opencl")
    return openOpenCLDriver(DeviceName);
#endif
  throw std::runtime_error("this build has no backend " + Backend);
}

} // namespace bench
