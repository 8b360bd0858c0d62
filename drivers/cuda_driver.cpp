#include "drivers/cuda_driver.h"

#include "drivers/library.h"

#include <string>

namespace acxxel::drivers {

CUDADriver CU;

Status describeCUDAError(CUresult Result, const char *Call) {
  const char *Name = nullptr;
  const char *Text = nullptr;
  CU.GetErrorName(Result, &Name);
  CU.GetErrorString(Result, &Text);
  return {Result == CUDA_ERROR_OUT_OF_MEMORY ? StatusCode::OutOfMemory
                                             : StatusCode::DriverError,
          std::string(Call) + " failed with " +
              (Name ? Name : std::to_string(Result)) + " (" +
              (Text ? Text : "unknown error") + ")",
          static_cast<int>(Result)};
}

Status openCUDA() {
  const std::string File = "libcuda.so.1";
  const std::string Advice = "install an NVIDIA driver for CUDA 12.0 or later";
  Expected<void *> Library = openLibrary(File, Advice);
  if (Library.isError())
    return Library.getError();

  PFN_cuGetProcAddress_v12000 Lookup = nullptr;
  if (!resolve(Library.getValue(), "cuGetProcAddress_v2", Lookup))
    return missingSymbol(File, "cuGetProcAddress_v2", Advice);
  auto Find = [Lookup](const char *Name, int Version, auto &Slot) {
    return Lookup(Name, reinterpret_cast<void **>(&Slot), Version,
                  CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr) == CUDA_SUCCESS &&
           Slot != nullptr;
  };
#define ACXXEL_FIND(Member, Name, Version)                                     \
  if (!Find(#Name, Version, CU.Member))                                        \
    return missingSymbol(File, #Name, Advice);
  ACXXEL_CUDA_REQUIRED(ACXXEL_FIND)
#undef ACXXEL_FIND
#define ACXXEL_FIND(Member, Name, Version, ...) Find(#Name, Version, CU.Member);
  ACXXEL_CUDA_OPTIONAL(ACXXEL_FIND)
#undef ACXXEL_FIND

  const Status Started = check(CU.Init(0), "cuInit");
  if (Started.isError())
    return {StatusCode::Unavailable,
            Started.getMessage() +
                "; check nvidia-smi and CUDA_VISIBLE_DEVICES",
            Started.getDriverCode()};
  return {};
}

} // namespace acxxel::drivers
