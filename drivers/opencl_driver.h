// The OpenCL ICD loader, opened at run time.

#ifndef ACXXEL_DRIVERS_OPENCL_DRIVER_H
#define ACXXEL_DRIVERS_OPENCL_DRIVER_H

#include <acxxel/status.h>

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <atomic>
#include <cstddef>
#include <cstring>
#include <memory>
#include <string>
#include <type_traits>

// OpenCL 1.2. X(name without "cl")
#define ACXXEL_OPENCL_REQUIRED(X)                                              \
  X(GetPlatformIDs)                                                            \
  X(GetPlatformInfo)                                                           \
  X(GetExtensionFunctionAddressForPlatform)                                    \
  X(GetDeviceIDs)                                                              \
  X(GetDeviceInfo)                                                             \
  X(CreateContext)                                                             \
  X(CreateCommandQueue)                                                        \
  X(RetainContext)                                                             \
  X(GetContextInfo)                                                            \
  X(RetainCommandQueue)                                                        \
  X(GetCommandQueueInfo)                                                       \
  X(RetainMemObject)                                                           \
  X(GetMemObjectInfo)                                                          \
  X(EnqueueReadBufferRect)                                                     \
  X(EnqueueWriteBufferRect)                                                    \
  X(EnqueueCopyBufferRect)                                                     \
  X(ReleaseCommandQueue)                                                       \
  X(Flush)                                                                     \
  X(Finish)                                                                    \
  X(CreateBuffer)                                                              \
  X(CreateSubBuffer)                                                           \
  X(ReleaseMemObject)                                                          \
  X(EnqueueReadBuffer)                                                         \
  X(EnqueueWriteBuffer)                                                        \
  X(EnqueueCopyBuffer)                                                         \
  X(EnqueueFillBuffer)                                                         \
  X(EnqueueMapBuffer)                                                          \
  X(EnqueueUnmapMemObject)                                                     \
  X(EnqueueMigrateMemObjects)                                                  \
  X(EnqueueMarkerWithWaitList)                                                 \
  X(EnqueueBarrierWithWaitList)                                                \
  X(EnqueueNDRangeKernel)                                                      \
  X(CreateUserEvent)                                                           \
  X(SetUserEventStatus)                                                        \
  X(WaitForEvents)                                                             \
  X(GetEventInfo)                                                              \
  X(GetEventProfilingInfo)                                                     \
  X(RetainEvent)                                                               \
  X(ReleaseEvent)                                                              \
  X(CreateProgramWithSource)                                                   \
  X(CreateProgramWithBinary)                                                   \
  X(BuildProgram)                                                              \
  X(GetProgramInfo)                                                            \
  X(GetProgramBuildInfo)                                                       \
  X(ReleaseProgram)                                                            \
  X(CreateKernel)                                                              \
  X(GetKernelInfo)                                                             \
  X(GetKernelArgInfo)                                                          \
  X(GetKernelWorkGroupInfo)                                                    \
  X(SetKernelArg)                                                              \
  X(ReleaseKernel)

// Newer than 1.2, so possibly null. The loader passes a call on blindly, so
// check the device as well.
#define ACXXEL_OPENCL_OPTIONAL(X)                                              \
  X(CreateProgramWithIL)                                                       \
  X(CreateCommandQueueWithProperties) X(SVMAlloc) X(SVMFree)

namespace acxxel::drivers {

struct OpenCLDriver {
#define ACXXEL_DECLARE(Name)                                                   \
  decltype(&::cl##Name) Name = nullptr; // NOLINT(*-macro-parentheses)
  ACXXEL_OPENCL_REQUIRED(ACXXEL_DECLARE)
  ACXXEL_OPENCL_OPTIONAL(ACXXEL_DECLARE)
#undef ACXXEL_DECLARE
};

/// Usable once openOpenCL has succeeded.
extern OpenCLDriver CL;

/// Opens the ICD loader. Any call gives the first one's result.
Status openOpenCL();

/// Note [User events]. While a command waits for a user event, releasing any
/// object but an event is undefined. The core chooses the moment for its own
/// buffers. Any other object is kept until a later release finds this count
/// at zero, unless a few hundred are kept already.
extern std::atomic<long> UnsetUserEvents;

void releaseWhenSafe(cl_command_queue Queue) noexcept;
void releaseWhenSafe(cl_kernel Kernel) noexcept;
void releaseWhenSafe(cl_program Program) noexcept;
void releaseWhenSafe(cl_mem Buffer) noexcept;

/// Releases the kept objects, whatever the count.
void releaseKept() noexcept;

struct Releaser {
  template <typename Handle> void operator()(Handle Object) const noexcept {
    releaseWhenSafe(Object);
  }
  void operator()(cl_event Event) const noexcept { CL.ReleaseEvent(Event); }
  /// At once: its memory is wanted, or is the caller's and about to go.
  void operator()(cl_mem Buffer) const noexcept { CL.ReleaseMemObject(Buffer); }
};

/// One reference to an OpenCL object.
template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser>;

[[gnu::cold]] Status describeOpenCLError(cl_int Result, const char *Call);

inline Status checkCL(cl_int Result, const char *Call) {
  return Result == CL_SUCCESS ? Status() : describeOpenCLError(Result, Call);
}

/// The answer of a `clGet...Info` function, or zero if it has none.
template <typename T, typename Getter, typename... Keys>
T query(Getter Get, Keys... Key) {
  T Value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some answers are handles.
  Get(Key..., sizeof(T), static_cast<void *>(&Value), nullptr);
  return Value;
}

/// The text from a `clGet...Info` function, or "" if it has none.
template <typename Getter, typename... Keys>
std::string queryText(Getter Get, Keys... Key) {
  std::size_t Size = 0;
  if (Get(Key..., 0, nullptr, &Size) != CL_SUCCESS)
    return {};
  std::string Text(Size, '\0');
  Get(Key..., Size, Text.data(), nullptr);
  Text.resize(std::strlen(Text.c_str()));
  return Text;
}

} // namespace acxxel::drivers

#endif
