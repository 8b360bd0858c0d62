#include "drivers/opencl_driver.h"

#include "drivers/library.h"

#include <array>
#include <mutex>

namespace acxxel::drivers {

OpenCLDriver CL;
std::atomic<long> UnsetUserEvents = 0;

namespace {

struct KeptObject {
  void *Handle;
  void (*Release)(void *);
};

std::mutex KeptMutex;
std::array<KeptObject, 256> Kept;
std::size_t KeptCount = 0;

bool keep(KeptObject Object) noexcept {
  const std::lock_guard Lock(KeptMutex);
  if (KeptCount == Kept.size())
    return false;
  Kept[KeptCount++] = Object;
  return true;
}

template <auto Call, typename Handle>
void releaseOrKeep(Handle Object) noexcept {
  const auto Release = [](void *Erased) {
    (CL.*Call)(static_cast<Handle>(Erased));
  };
  if (UnsetUserEvents == 0)
    releaseKept();
  else if (keep({Object, Release}))
    return;
  Release(Object);
}

std::string errorName(cl_int Result) {
#define ACXXEL_NAME(Code)                                                      \
  case Code:                                                                   \
    return #Code;
  switch (Result) {
    ACXXEL_NAME(CL_DEVICE_NOT_FOUND)
    ACXXEL_NAME(CL_DEVICE_NOT_AVAILABLE)
    ACXXEL_NAME(CL_COMPILER_NOT_AVAILABLE)
    ACXXEL_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE)
    ACXXEL_NAME(CL_OUT_OF_RESOURCES)
    ACXXEL_NAME(CL_OUT_OF_HOST_MEMORY)
    ACXXEL_NAME(CL_PROFILING_INFO_NOT_AVAILABLE)
    ACXXEL_NAME(CL_MEM_COPY_OVERLAP)
    ACXXEL_NAME(CL_IMAGE_FORMAT_NOT_SUPPORTED)
    ACXXEL_NAME(CL_BUILD_PROGRAM_FAILURE)
    ACXXEL_NAME(CL_MAP_FAILURE)
    ACXXEL_NAME(CL_MISALIGNED_SUB_BUFFER_OFFSET)
    ACXXEL_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    ACXXEL_NAME(CL_COMPILE_PROGRAM_FAILURE)
    ACXXEL_NAME(CL_KERNEL_ARG_INFO_NOT_AVAILABLE)
    ACXXEL_NAME(CL_INVALID_VALUE)
    ACXXEL_NAME(CL_INVALID_DEVICE_TYPE)
    ACXXEL_NAME(CL_INVALID_PLATFORM)
    ACXXEL_NAME(CL_INVALID_DEVICE)
    ACXXEL_NAME(CL_INVALID_CONTEXT)
    ACXXEL_NAME(CL_INVALID_QUEUE_PROPERTIES)
    ACXXEL_NAME(CL_INVALID_COMMAND_QUEUE)
    ACXXEL_NAME(CL_INVALID_HOST_PTR)
    ACXXEL_NAME(CL_INVALID_MEM_OBJECT)
    ACXXEL_NAME(CL_INVALID_IMAGE_SIZE)
    ACXXEL_NAME(CL_INVALID_SAMPLER)
    ACXXEL_NAME(CL_INVALID_BINARY)
    ACXXEL_NAME(CL_INVALID_BUILD_OPTIONS)
    ACXXEL_NAME(CL_INVALID_PROGRAM)
    ACXXEL_NAME(CL_INVALID_PROGRAM_EXECUTABLE)
    ACXXEL_NAME(CL_INVALID_KERNEL_NAME)
    ACXXEL_NAME(CL_INVALID_KERNEL_DEFINITION)
    ACXXEL_NAME(CL_INVALID_KERNEL)
    ACXXEL_NAME(CL_INVALID_ARG_INDEX)
    ACXXEL_NAME(CL_INVALID_ARG_VALUE)
    ACXXEL_NAME(CL_INVALID_ARG_SIZE)
    ACXXEL_NAME(CL_INVALID_KERNEL_ARGS)
    ACXXEL_NAME(CL_INVALID_WORK_DIMENSION)
    ACXXEL_NAME(CL_INVALID_WORK_GROUP_SIZE)
    ACXXEL_NAME(CL_INVALID_WORK_ITEM_SIZE)
    ACXXEL_NAME(CL_INVALID_GLOBAL_OFFSET)
    ACXXEL_NAME(CL_INVALID_EVENT_WAIT_LIST)
    ACXXEL_NAME(CL_INVALID_EVENT)
    ACXXEL_NAME(CL_INVALID_OPERATION)
    ACXXEL_NAME(CL_INVALID_BUFFER_SIZE)
    ACXXEL_NAME(CL_INVALID_GLOBAL_WORK_SIZE)
    ACXXEL_NAME(CL_INVALID_PROPERTY)
    ACXXEL_NAME(CL_INVALID_COMPILER_OPTIONS)
    ACXXEL_NAME(CL_MAX_SIZE_RESTRICTION_EXCEEDED)
  default:
    return "error " + std::to_string(Result);
  }
#undef ACXXEL_NAME
}

Status load() {
  const std::string File = "libOpenCL.so.1";
  const std::string Advice =
      "install an OpenCL ICD loader (ocl-icd-libopencl1 on Debian and Ubuntu)";
  Expected<void *> Library = openLibrary(File, Advice);
  if (Library.isError())
    return Library.getError();
#define ACXXEL_FIND(Name)                                                      \
  if (!resolve(Library.getValue(), "cl" #Name, CL.Name))                       \
    return missingSymbol(File, "cl" #Name, Advice);
  ACXXEL_OPENCL_REQUIRED(ACXXEL_FIND)
#undef ACXXEL_FIND
#define ACXXEL_FIND(Name) resolve(Library.getValue(), "cl" #Name, CL.Name);
  ACXXEL_OPENCL_OPTIONAL(ACXXEL_FIND)
#undef ACXXEL_FIND
  return {};
}

} // namespace

void releaseWhenSafe(cl_command_queue Queue) noexcept {
  releaseOrKeep<&OpenCLDriver::ReleaseCommandQueue>(Queue);
}
void releaseWhenSafe(cl_kernel Kernel) noexcept {
  releaseOrKeep<&OpenCLDriver::ReleaseKernel>(Kernel);
}
void releaseWhenSafe(cl_program Program) noexcept {
  releaseOrKeep<&OpenCLDriver::ReleaseProgram>(Program);
}
void releaseWhenSafe(cl_mem Buffer) noexcept {
  releaseOrKeep<&OpenCLDriver::ReleaseMemObject>(Buffer);
}

void releaseKept() noexcept {
  std::unique_lock Lock(KeptMutex);
  while (KeptCount > 0) {
    const KeptObject Next = Kept[--KeptCount];
    Lock.unlock();
    Next.Release(Next.Handle);
    Lock.lock();
  }
}

Status describeOpenCLError(cl_int Result, const char *Call) {
  const bool OutOfMemory = Result == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                           Result == CL_OUT_OF_HOST_MEMORY;
  return {OutOfMemory ? StatusCode::OutOfMemory : StatusCode::DriverError,
          std::string(Call) + " failed with " + errorName(Result), Result};
}

Status openOpenCL() {
  static const Status *const Outcome = new Status(load());
  return *Outcome;
}

} // namespace acxxel::drivers
