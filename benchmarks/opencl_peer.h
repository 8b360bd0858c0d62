/// \file
/// What every OpenCL peer needs: Acxxel's device, and Acxxel's kernels.

#ifndef ACXXEL_BENCHMARKS_OPENCL_PEER_H
#define ACXXEL_BENCHMARKS_OPENCL_PEER_H

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_TARGET_OPENCL_VERSION 200 // For shared virtual memory.
#include <CL/opencl.hpp>

#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

/// The first device of this name, on any platform.
inline cl::Device findOpenCLDevice(const std::string &Name) {
  std::vector<cl::Platform> Platforms;
  cl::Platform::get(&Platforms);
  for (const cl::Platform &Platform : Platforms) {
    std::vector<cl::Device> Devices;
    Platform.getDevices(CL_DEVICE_TYPE_ALL, &Devices);
    for (const cl::Device &Device : Devices)
      if (Device.getInfo<CL_DEVICE_NAME>().find(Name) != std::string::npos)
        return Device;
  }
  throw std::runtime_error("no OpenCL device is named " + Name);
}

inline cl::Program loadOpenCLProgram(const cl::Context &Context,
                                     const std::string &Binary) {
  cl::Program Program(Context, Context.getInfo<CL_CONTEXT_DEVICES>(),
                      cl::Program::Binaries{{Binary.begin(), Binary.end()}});
  Program.build();
  return Program;
}

} // namespace bench

#endif
