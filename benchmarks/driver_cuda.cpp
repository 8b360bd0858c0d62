#include "check.h"
#include "driver.h"

#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>

// cuda.h's macros turn each name into that of its current version.
#define SYMBOL_NAME(Function) #Function
/// Looks the function up on first use: the program must start without CUDA.
#define UNCHECKED(Function)                                                    \
  ([] {                                                                        \
    static const auto Address =                                                \
        reinterpret_cast<decltype(&(Function))>(find(SYMBOL_NAME(Function)));  \
    return Address;                                                            \
  }())
#define CALL(Function, ...)                                                    \
  checkCode(UNCHECKED(Function)(__VA_ARGS__), #Function)

namespace bench {

namespace {

void *find(const std::string &Name) {
  const std::string File =
      Name.rfind("nvrtc", 0) == 0
          ? "libnvrtc.so." + std::to_string(CUDA_VERSION / 1000)
          : "libcuda.so.1";
  void *Library = dlopen(File.c_str(), RTLD_LAZY);
  void *Address = Library ? dlsym(Library, Name.c_str()) : nullptr;
  if (!Address)
    throw std::runtime_error("cannot load " + Name + " from " + File);
  return Address;
}

CUdeviceptr address(void *Memory) {
  return reinterpret_cast<CUdeviceptr>(Memory);
}

std::size_t size(std::ptrdiff_t Bytes) {
  return static_cast<std::size_t>(Bytes);
}

Driver::Resource own(CUdeviceptr Memory) {
  return {reinterpret_cast<void *>(Memory),
          [](void *Made) { UNCHECKED(cuMemFree)(address(Made)); }};
}

class CUDADriver final : public Driver {
public:
  CUDADriver() {
    CALL(cuInit, 0);
    CALL(cuDeviceGet, &Device, 0);
    CUcontext Context = nullptr;
    CALL(cuDevicePrimaryCtxRetain, &Context, Device);
    CALL(cuCtxSetCurrent, Context);
    CALL(cuStreamCreate, &Stream, CU_STREAM_DEFAULT);
    // With timing, as Acxxel's events have.
    CALL(cuEventCreate, &First, CU_EVENT_DEFAULT);
    CALL(cuEventCreate, &Second, CU_EVENT_DEFAULT);
  }

  void share(void *Native) override { Stream = static_cast<CUstream>(Native); }

  void *nativeStream(bool /*Timed*/) override { return Stream; }

  std::string deviceName() override {
    char Name[256] = {};
    CALL(cuDeviceGetName, Name, sizeof(Name) - 1, Device);
    return Name;
  }

  Resource allocate(std::ptrdiff_t Bytes) override {
    CUdeviceptr Memory = 0;
    CALL(cuMemAlloc, &Memory, size(Bytes));
    return own(Memory);
  }
  Resource allocatePinned(std::ptrdiff_t Bytes) override {
    void *Memory = nullptr;
    CALL(cuMemHostAlloc, &Memory, size(Bytes), 0);
    return {Memory, UNCHECKED(cuMemFreeHost)};
  }
  Resource registerHost(void *Data, std::ptrdiff_t Bytes) override {
    CALL(cuMemHostRegister, Data, size(Bytes), 0);
    return {Data, UNCHECKED(cuMemHostUnregister)};
  }
  Resource allocateManaged(std::ptrdiff_t Bytes) override {
    CUdeviceptr Memory = 0;
    CALL(cuMemAllocManaged, &Memory, size(Bytes), CU_MEM_ATTACH_GLOBAL);
    return own(Memory);
  }
  void recordNewEvent() override {
    CUevent Made = nullptr;
    CALL(cuEventCreate, &Made, CU_EVENT_DISABLE_TIMING);
    CALL(cuEventRecord, Made, Stream);
    CALL(cuEventDestroy, Made);
  }
  Resource createStream() override {
    CUstream Made = nullptr;
    CALL(cuStreamCreate, &Made, CU_STREAM_DEFAULT);
    return {Made, UNCHECKED(cuStreamDestroy)};
  }

  void write(void *To, const void *From, std::ptrdiff_t Bytes,
             bool Wait) override {
    CALL(cuMemcpyHtoDAsync, address(To), From, size(Bytes), Stream);
    if (Wait)
      sync();
  }
  void read(void *To, void *From, std::ptrdiff_t Bytes, bool Wait) override {
    CALL(cuMemcpyDtoHAsync, To, address(From), size(Bytes), Stream);
    if (Wait)
      sync();
  }
  void copy(void *To, void *From, std::ptrdiff_t Bytes) override {
    CALL(cuMemcpyDtoDAsync, address(To), address(From), size(Bytes), Stream);
  }
  void copyHalfRows(void *To, void *From, bool FromHost,
                    std::ptrdiff_t RowBytes, std::ptrdiff_t Rows) override {
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization)
    CUDA_MEMCPY2D Box = {};
    Box.srcMemoryType = FromHost ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    Box.srcHost = From;
    Box.srcDevice = address(From);
    Box.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    Box.dstDevice = address(To);
    Box.srcPitch = Box.dstPitch = size(RowBytes);
    Box.WidthInBytes = size(RowBytes / 2);
    Box.Height = size(Rows);
    CALL(cuMemcpy2DAsync, &Box, Stream);
  }
  void fillBytes(void *To, std::ptrdiff_t Bytes) override {
    CALL(cuMemsetD8Async, address(To), 1, size(Bytes), Stream);
  }
  void fillWords(void *To, std::ptrdiff_t Bytes) override {
    CALL(cuMemsetD32Async, address(To), 1, size(Bytes) / 4, Stream);
  }

  void loadCompiler() override { find("nvrtcCompileProgram"); }
  Resource compile(const std::string &Source) override {
    int Major = 0;
    int Minor = 0;
    CALL(cuDeviceGetAttribute, &Major,
         CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, Device);
    CALL(cuDeviceGetAttribute, &Minor,
         CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, Device);
    const std::string Target = "-arch=sm_" + std::to_string(Major * 10 + Minor);
    const char *Options[] = {Target.c_str()};
    nvrtcProgram Program = nullptr;
    CALL(nvrtcCreateProgram, &Program, Source.c_str(), "advance.cu", 0, nullptr,
         nullptr);
    CALL(nvrtcCompileProgram, Program, 1, Options);
    std::size_t Bytes = 0;
    CALL(nvrtcGetCUBINSize, Program, &Bytes);
    std::string Binary(Bytes, '\0');
    CALL(nvrtcGetCUBIN, Program, Binary.data());
    CALL(nvrtcDestroyProgram, &Program);
    return loadProgram(Binary);
  }
  Resource loadProgram(const std::string &Binary) override {
    CUmodule Module = nullptr;
    CALL(cuModuleLoadData, &Module, Binary.c_str());
    return {Module, UNCHECKED(cuModuleUnload)};
  }
  void findKernel(const Resource &Program) override {
    CALL(cuModuleGetFunction, &Kernel, static_cast<CUmodule>(Program.get()),
         "advance");
  }
  void setArguments(void *NewCounter, int NewAmount) override {
    Counter = NewCounter;
    Amount = NewAmount;
  }
  void launch() override {
    void *Arguments[] = {&Counter, &Amount};
    CALL(cuLaunchKernel, Kernel, 1, 1, 1, 1, 1, 1, 0, Stream, Arguments,
         nullptr);
  }

  void record() override { CALL(cuEventRecord, First, Stream); }
  bool isDone() override {
    return UNCHECKED(cuEventQuery)(First) != CUDA_ERROR_NOT_READY;
  }
  void syncEvent() override { CALL(cuEventSynchronize, First); }
  void waitOnEvent() override { CALL(cuStreamWaitEvent, Stream, First, 0); }
  float timeInterval() override {
    record();
    CALL(cuEventRecord, Second, Stream);
    CALL(cuEventSynchronize, Second);
    float Milliseconds = 0;
    CALL(cuEventElapsedTime, &Milliseconds, First, Second);
    return Milliseconds / 1000;
  }

  void callback() override {
    CALL(cuLaunchHostFunc, Stream, [](void *) {}, nullptr);
  }
  void sync() override { CALL(cuStreamSynchronize, Stream); }

private:
  CUdevice Device = 0;
  CUstream Stream = nullptr;
  CUevent First = nullptr;
  CUevent Second = nullptr;
  CUfunction Kernel = nullptr;
  void *Counter = nullptr;
  int Amount = 0;
};

} // namespace

std::unique_ptr<Driver> openCUDADriver() {
  return std::make_unique<CUDADriver>();
}

} // namespace bench
