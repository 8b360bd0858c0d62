// One OpenCL device and its memory.

#ifndef ACXXEL_BACKENDS_OPENCL_DEVICE_H
#define ACXXEL_BACKENDS_OPENCL_DEVICE_H

#include "drivers/opencl_driver.h"

#include <acxxel/backend.h>

namespace acxxel::opencl {

template <typename T> T ask(cl_device_id Id, cl_device_info Key) {
  return drivers::query<T>(drivers::CL.GetDeviceInfo, Id, Key);
}

inline std::string askText(cl_device_id Id, cl_device_info Key) {
  return drivers::queryText(drivers::CL.GetDeviceInfo, Id, Key);
}

inline cl_platform_id platformOf(cl_device_id Id) {
  return ask<cl_platform_id>(Id, CL_DEVICE_PLATFORM);
}

inline std::string driverName(cl_device_id Id) {
  return drivers::queryText(drivers::CL.GetPlatformInfo, platformOf(Id),
                            cl_platform_info{CL_PLATFORM_NAME});
}

/// Not by the vendor's id, which Mesa and PoCL also give for NVIDIA's GPUs.
inline bool hasNVIDIADriver(cl_device_id Id) {
  return driverName(Id).rfind("NVIDIA", 0) == 0;
}

/// Whether the device has OpenCL \p Major.\p Minor or later.
bool hasVersion(cl_device_id Id, int Major, int Minor);

inline DeviceKind kindOf(cl_device_id Id) {
  const auto Type = ask<cl_device_type>(Id, CL_DEVICE_TYPE);
  return (Type & CL_DEVICE_TYPE_CPU) != 0   ? DeviceKind::CPU
         : (Type & CL_DEVICE_TYPE_GPU) != 0 ? DeviceKind::GPU
                                            : DeviceKind::Other;
}

backend::Created<backend::Device> openDevice(cl_context Context,
                                             cl_device_id Id);

/// Pins \p Data, or new memory if that is null, for the device's context.
backend::Created<backend::Pin> pin(backend::Device &Opened, void *Data,
                                   std::size_t Bytes);

} // namespace acxxel::opencl

#endif
