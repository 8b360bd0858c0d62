// The CUDA driver API, opened at run time.

#ifndef ACXXEL_DRIVERS_CUDA_DRIVER_H
#define ACXXEL_DRIVERS_CUDA_DRIVER_H

#include <acxxel/status.h>

#include <cuda.h>
#include <cudaTypedefs.h>

#include <cstddef>

struct CUgraphEdgeData_st; // Of eight bytes.

// Each symbol is pinned to the version whose parameter list we call.
// X(member, name, version)
#define ACXXEL_CUDA_REQUIRED(X)                                                \
  X(Init, cuInit, 2000)                                                        \
  X(GetErrorName, cuGetErrorName, 6000)                                        \
  X(GetErrorString, cuGetErrorString, 6000)                                    \
  X(DriverGetVersion, cuDriverGetVersion, 2020)                                \
  X(DeviceGet, cuDeviceGet, 2000)                                              \
  X(DeviceGetCount, cuDeviceGetCount, 2000)                                    \
  X(DeviceGetName, cuDeviceGetName, 2000)                                      \
  X(DeviceGetAttribute, cuDeviceGetAttribute, 2000)                            \
  X(DeviceTotalMem, cuDeviceTotalMem, 3020)                                    \
  X(DevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain, 7000)                    \
  X(CtxGetCurrent, cuCtxGetCurrent, 4000)                                      \
  X(CtxSetCurrent, cuCtxSetCurrent, 4000)                                      \
  X(CtxPushCurrent, cuCtxPushCurrent, 4000)                                    \
  X(CtxPopCurrent, cuCtxPopCurrent, 4000)                                      \
  X(CtxSynchronize, cuCtxSynchronize, 2000)                                    \
  X(CtxGetStreamPriorityRange, cuCtxGetStreamPriorityRange, 5050)              \
  X(CtxEnablePeerAccess, cuCtxEnablePeerAccess, 4000)                          \
  X(StreamGetCtx, cuStreamGetCtx, 9020)                                        \
  X(MemAllocManaged, cuMemAllocManaged, 6000)                                  \
  X(Memcpy3DAsync, cuMemcpy3DAsync, 3020)                                      \
  X(MemcpyPeerAsync, cuMemcpyPeerAsync, 4000)                                  \
  X(MemGetInfo, cuMemGetInfo, 3020)                                            \
  X(MemAlloc, cuMemAlloc, 3020)                                                \
  X(MemFree, cuMemFree, 3020)                                                  \
  X(MemHostAlloc, cuMemHostAlloc, 2020)                                        \
  X(MemFreeHost, cuMemFreeHost, 2000)                                          \
  X(MemHostRegister, cuMemHostRegister, 6050)                                  \
  X(MemHostUnregister, cuMemHostUnregister, 4000)                              \
  X(PointerGetAttributes, cuPointerGetAttributes, 7000)                        \
  X(MemcpyHtoDAsync, cuMemcpyHtoDAsync, 3020)                                  \
  X(MemcpyDtoHAsync, cuMemcpyDtoHAsync, 3020)                                  \
  X(MemcpyDtoDAsync, cuMemcpyDtoDAsync, 3020)                                  \
  X(MemsetD8Async, cuMemsetD8Async, 3020)                                      \
  X(MemsetD16Async, cuMemsetD16Async, 3020)                                    \
  X(MemsetD32Async, cuMemsetD32Async, 3020)                                    \
  X(StreamCreateWithPriority, cuStreamCreateWithPriority, 5050)                \
  X(StreamDestroy, cuStreamDestroy, 4000)                                      \
  X(StreamSynchronize, cuStreamSynchronize, 2000)                              \
  X(StreamQuery, cuStreamQuery, 2000)                                          \
  X(StreamWaitEvent, cuStreamWaitEvent, 3020)                                  \
  X(StreamAddCallback, cuStreamAddCallback, 5000)                              \
  X(StreamBeginCapture, cuStreamBeginCapture, 10010)                           \
  X(StreamEndCapture, cuStreamEndCapture, 10000)                               \
  X(StreamIsCapturing, cuStreamIsCapturing, 10000)                             \
  X(ThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode, 10010) \
  X(LaunchHostFunc, cuLaunchHostFunc, 10000)                                   \
  X(LaunchKernelEx, cuLaunchKernelEx, 11060)                                   \
  X(EventCreate, cuEventCreate, 2000)                                          \
  X(EventDestroy, cuEventDestroy, 4000)                                        \
  X(EventRecord, cuEventRecord, 2000)                                          \
  X(EventQuery, cuEventQuery, 2000)                                            \
  X(EventSynchronize, cuEventSynchronize, 2000)                                \
  X(EventElapsedTime, cuEventElapsedTime, 2000)                                \
  X(ModuleLoadDataEx, cuModuleLoadDataEx, 2010)                                \
  X(ModuleUnload, cuModuleUnload, 2000)                                        \
  X(ModuleGetFunction, cuModuleGetFunction, 2000)                              \
  X(FuncGetAttribute, cuFuncGetAttribute, 2020)                                \
  X(FuncSetAttribute, cuFuncSetAttribute, 9000)                                \
  X(GraphInstantiateWithFlags, cuGraphInstantiateWithFlags, 11040)             \
  X(GraphExecUpdate, cuGraphExecUpdate, 12000)                                 \
  X(GraphExecDestroy, cuGraphExecDestroy, 10000)                               \
  X(GraphDestroy, cuGraphDestroy, 10000)                                       \
  X(GraphLaunch, cuGraphLaunch, 10000)                                         \
  X(GraphGetNodes, cuGraphGetNodes, 10000)                                     \
  X(GraphNodeGetType, cuGraphNodeGetType, 10000)                               \
  X(GraphKernelNodeGetParams, cuGraphKernelNodeGetParams, 12000)

// Newer than CUDA 12.0, so possibly null, and unknown to older headers.
// X(member, name, version, parameters...)
#define ACXXEL_CUDA_OPTIONAL(X)                                                \
  X(CtxRecordEvent, cuCtxRecordEvent, 12050, CUcontext, CUevent)               \
  X(GraphGetEdges, cuGraphGetEdges, 12030, CUgraph, CUgraphNode *,             \
    CUgraphNode *, CUgraphEdgeData_st *, std::size_t *)                        \
  X(FuncGetName, cuFuncGetName, 12030, const char **, CUfunction)              \
  X(FuncGetParamInfo, cuFuncGetParamInfo, 12040, CUfunction, std::size_t,      \
    std::size_t *, std::size_t *)                                              \
  X(ModuleGetFunctionCount, cuModuleGetFunctionCount, 12040, unsigned *,       \
    CUmodule)                                                                  \
  X(ModuleEnumerateFunctions, cuModuleEnumerateFunctions, 12040, CUfunction *, \
    unsigned, CUmodule)

namespace acxxel::drivers {

struct CUDADriver {
#define ACXXEL_DECLARE(Member, Name, Version)                                  \
  PFN_##Name##_v##Version Member = nullptr;
  ACXXEL_CUDA_REQUIRED(ACXXEL_DECLARE)
#undef ACXXEL_DECLARE
#define ACXXEL_DECLARE(Member, Name, Version, ...)                             \
  CUresult (*Member)(__VA_ARGS__) = nullptr; // NOLINT(*-macro-parentheses)
  ACXXEL_CUDA_OPTIONAL(ACXXEL_DECLARE)
#undef ACXXEL_DECLARE
};

/// Usable once openCUDA has succeeded.
extern CUDADriver CU;

/// Opens libcuda and initialises it. Call it once.
Status openCUDA();

[[gnu::cold]] Status describeCUDAError(CUresult Result, const char *Call);

inline Status check(CUresult Result, const char *Call) {
  return Result == CUDA_SUCCESS ? Status() : describeCUDAError(Result, Call);
}

/// Makes a context current, and leaves the thread as it was found.
class ContextScope {
public:
  explicit ContextScope(CUcontext Wanted) noexcept {
    CUcontext Current = nullptr;
    CU.CtxGetCurrent(&Current);
    // If this fails, so does the call that it guards, which reports it.
    Pushed = Current != Wanted && CU.CtxPushCurrent(Wanted) == CUDA_SUCCESS;
  }
  ContextScope(const ContextScope &) = delete;
  ContextScope &operator=(const ContextScope &) = delete;
  ~ContextScope() {
    CUcontext Popped = nullptr;
    if (Pushed)
      CU.CtxPopCurrent(&Popped);
  }

private:
  bool Pushed;
};

/// For calls that another thread's stream capture would otherwise forbid, and
/// be broken by.
class RelaxedCapture {
public:
  RelaxedCapture() noexcept { CU.ThreadExchangeStreamCaptureMode(&Mode); }
  RelaxedCapture(const RelaxedCapture &) = delete;
  RelaxedCapture &operator=(const RelaxedCapture &) = delete;
  ~RelaxedCapture() { CU.ThreadExchangeStreamCaptureMode(&Mode); }

private:
  CUstreamCaptureMode Mode = CU_STREAM_CAPTURE_MODE_RELAXED;
};

} // namespace acxxel::drivers

#endif
