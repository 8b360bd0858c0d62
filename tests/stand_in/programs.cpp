// Modules. Whatever its image, each has one kernel: `affine`, as in
// tests/hardening/fixture.h, under any symbol that holds that word. Given a
// null pointer, it fails the device.

#include "stand_in/driver.h"

#include <cstring>

namespace acxxel::stand_in {
namespace {

/// Also its own kernel.
struct Module {
  Context *Owner = current();
};
using Modules = Table<CUmodule, Module>;

void requireLoaded(CUfunction Kernel) {
  Modules::own(reinterpret_cast<CUmodule>(Kernel));
}

struct Arguments {
  unsigned *X = nullptr;
  unsigned Scale = 0;
  unsigned Shift = 0;
  unsigned Count = 0;
  void *Addresses[4] = {static_cast<void *>(&X), &Scale, &Shift, &Count};
};

std::size_t sizeOf(std::size_t Index) { return Index == 0 ? 8 : 4; }

CUresult launch(const CUlaunchConfig *Shape, CUfunction Kernel, void **Given,
                void **) {
  const Call Lock;
  requireLoaded(Kernel);
  const auto Kept = std::make_shared<Arguments>();
  for (std::size_t Index = 0; Index < 4; ++Index)
    std::memcpy(Kept->Addresses[Index], Given[Index], sizeOf(Index));
  const std::size_t Count = std::min<std::size_t>(
      Kept->Count, std::size_t{Shape->gridDimX} * Shape->blockDimX);
  require(!Kept->X || isDeviceMemory(reinterpret_cast<CUdeviceptr>(Kept->X),
                                     Count * sizeof(unsigned), current()),
          "a kernel's memory is its device's");
  Step Run = {[Kept, Count, Owner = current()] {
    if (!Kept->X)
      Owner->Failure = CUDA_ERROR_ILLEGAL_ADDRESS;
    for (std::size_t I = 0; Kept->X && I < Count; ++I)
      Kept->X[I] = Kept->X[I] * Kept->Scale + Kept->Shift;
  }};
  Run.Kernel.func = Kernel;
  Run.Kernel.kernelParams = Kept->Addresses;
  return Streams::own(Shape->hStream)->add(std::move(Run));
}

CUresult findKernel(CUfunction *Out, CUmodule Handle, const char *Name) {
  const Call Lock;
  Modules::own(Handle);
  return std::strstr(Name, "affine")
             ? answer(Out, reinterpret_cast<CUfunction>(Handle))
             : CUDA_ERROR_NOT_FOUND;
}

} // namespace

void offerPrograms() {
  ACXXEL_OFFER(
      cuModuleLoadDataEx, 2010,
      [](CUmodule *Out, const void *Image, unsigned, CUjit_option *, void **) {
        const Call Lock;
        if (std::strncmp(static_cast<const char *>(Image), ".version 99", 11) ==
            0)
          return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
        return answer(Out, Modules::add(std::make_shared<Module>()));
      });
  ACXXEL_OFFER(cuModuleUnload, 2000, [](CUmodule Handle) {
    Call Lock;
    waitForDevice(Lock);
    Lock.unlock();
    return Modules::destroy(Handle);
  });
  ACXXEL_OFFER(cuModuleGetFunction, 2000, findKernel);
  ACXXEL_OFFER(cuLaunchKernelEx, 11060, launch);
  ACXXEL_OFFER(cuFuncGetAttribute, 2020,
               [](int *Out, CUfunction_attribute Key, CUfunction Kernel) {
                 const Call Lock;
                 requireLoaded(Kernel);
                 return answer(
                     Out,
                     Key == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0);
               });
  ACXXEL_OFFER(cuFuncSetAttribute, 9000,
               [](CUfunction Kernel, CUfunction_attribute, int) {
                 const Call Lock;
                 requireLoaded(Kernel);
                 return CUDA_SUCCESS;
               });
  ACXXEL_OFFER(cuFuncGetName, 12030, [](const char **Out, CUfunction) {
    return answer(Out, "affine");
  });
  ACXXEL_OFFER(
      cuFuncGetParamInfo, 12040,
      [](CUfunction, std::size_t Index, std::size_t *, std::size_t *Size) {
        return Index < 4 ? answer(Size, sizeOf(Index))
                         : CUDA_ERROR_INVALID_VALUE;
      });
  ACXXEL_OFFER(cuModuleGetFunctionCount, 12040,
               [](unsigned *Out, CUmodule) { return answer(Out, 1); });
  ACXXEL_OFFER(cuModuleEnumerateFunctions, 12040,
               [](CUfunction *Out, unsigned, CUmodule Handle) {
                 return findKernel(Out, Handle, "affine");
               });
}

} // namespace acxxel::stand_in
