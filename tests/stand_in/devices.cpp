// Symbols, devices and contexts.

#include "stand_in/driver.h"

#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

namespace acxxel::stand_in {
namespace {

Context Contexts[2];
thread_local Context *Current = nullptr;
thread_local Context *Pushed[8] = {};
thread_local std::size_t Depth = 0;
thread_local CUstreamCaptureMode CaptureMode = CU_STREAM_CAPTURE_MODE_GLOBAL;

auto &symbols() {
  static auto *const All = new std::map<std::string, std::pair<int, void *>>;
  return *All;
}

int version() {
  const char *Text = std::getenv("ACXXEL_STAND_IN_VERSION");
  return Text ? std::stoi(Text) : CUDA_VERSION;
}

int attribute(CUdevice_attribute Key) {
  switch (Key) {
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y:
    return 1024;
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z:
    return 64;
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
    return 0x7FFFFFFF;
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z:
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
    return 65535;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    return 9;
  default:
    return 0;
  }
}

void offerDevices() {
  const auto Describe = [](CUresult Result, const char **Text) {
    return answer(Text, Result == CUDA_ERROR_OUT_OF_MEMORY
                            ? "CUDA_ERROR_OUT_OF_MEMORY"
                            : "an error of the stand-in");
  };
  ACXXEL_OFFER(cuGetErrorName, 6000, Describe);
  ACXXEL_OFFER(cuGetErrorString, 6000, Describe);
  ACXXEL_OFFER(cuInit, 2000, [](unsigned) { return CUDA_SUCCESS; });
  ACXXEL_OFFER(cuDriverGetVersion, 2020,
               [](int *Out) { return answer(Out, version()); });
  ACXXEL_OFFER(cuDeviceGetCount, 2000, [](int *Out) { return answer(Out, 2); });
  ACXXEL_OFFER(cuDeviceGet, 2000,
               [](CUdevice *Out, int Index) { return answer(Out, Index); });
  ACXXEL_OFFER(cuDeviceGetName, 2000, [](char *Out, int Size, CUdevice Index) {
    static_cast<void>(std::snprintf(Out, static_cast<std::size_t>(Size),
                                    "Stand-in %d", Index));
    return CUDA_SUCCESS;
  });
  ACXXEL_OFFER(cuDeviceGetAttribute, 2000,
               [](int *Out, CUdevice_attribute Key, CUdevice) {
                 return answer(Out, attribute(Key));
               });
  ACXXEL_OFFER(cuDeviceTotalMem, 3020, [](std::size_t *Out, CUdevice) {
    return answer(Out, DeviceBytes);
  });
}

void offerContexts() {
  ACXXEL_OFFER(cuDevicePrimaryCtxRetain, 7000, [](CUcontext *Out, int Index) {
    return answer(Out, reinterpret_cast<CUcontext>(&Contexts[Index]));
  });
  ACXXEL_OFFER(cuCtxGetCurrent, 4000, [](CUcontext *Out) {
    return answer(Out, reinterpret_cast<CUcontext>(Current));
  });
  ACXXEL_OFFER(cuCtxSetCurrent, 4000, [](CUcontext Wanted) {
    require(Depth == 0, "nothing stays pushed between calls");
    return answer(&Current, contextOf(Wanted));
  });
  ACXXEL_OFFER(cuCtxPushCurrent, 4000, [](CUcontext Wanted) {
    require(Depth < std::size(Pushed), "each push is popped");
    Pushed[Depth++] = Current;
    return answer(&Current, contextOf(Wanted));
  });
  ACXXEL_OFFER(cuCtxPopCurrent, 4000, [](CUcontext *Out) {
    require(Depth > 0, "only what was pushed is popped");
    return answer(Out, reinterpret_cast<CUcontext>(
                           std::exchange(Current, Pushed[--Depth])));
  });
  ACXXEL_OFFER(cuCtxGetStreamPriorityRange, 5050, [](int *Least, int *Most) {
    current();
    *Least = 0;
    return answer(Most, -5);
  });
  ACXXEL_OFFER(cuCtxEnablePeerAccess, 4000, [](CUcontext Peer, unsigned) {
    require(contextOf(Peer) != current(), "a peer is another context");
    return CUDA_SUCCESS;
  });
  ACXXEL_OFFER(cuThreadExchangeStreamCaptureMode, 10010,
               [](CUstreamCaptureMode *Mode) {
                 return answer(Mode, std::exchange(CaptureMode, *Mode));
               });
}

} // namespace

void require(bool Holds, const char *Rule) {
  if (Holds)
    return;
  static_cast<void>(std::fprintf(stderr, "stand-in: broken rule: %s\n", Rule));
  std::abort();
}

Context *current() {
  require(Current != nullptr, "a context is current");
  return Current;
}

int ordinalOf(const Context *Owner) { return Owner == Contexts ? 0 : 1; }

void offer(const char *Name, int Version, void *Function) {
  symbols()[Name] = {Version, Function};
}

} // namespace acxxel::stand_in

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
[[gnu::visibility("default")]] CUresult
cuGetProcAddress(const char *Name, void **Function, int Version,
                 cuuint64_t Flags, CUdriverProcAddressQueryResult *) {
  using namespace acxxel::stand_in;
  static std::once_flag Offered;
  std::call_once(Offered, [] {
    for (const auto Offer : {offerDevices, offerContexts, offerMemory,
                             offerPrograms, offerStreams})
      Offer();
  });
  if (Version > version())
    return CUDA_ERROR_INVALID_VALUE;
  const auto Found = symbols().find(Name);
  require(Found != symbols().end(),
          "the stand-in has each symbol that is used");
  require(Found->second.first == Version,
          "a symbol is asked for at the version of its parameter list");
  require(Flags == CU_GET_PROC_ADDRESS_LEGACY_STREAM,
          "the null stream is the legacy one");
  *Function = Found->second.second;
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
