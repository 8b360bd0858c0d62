// The CUDA backend, on the driver API: its devices and their memory.

#include "backends/builtin.h"
#include "backends/cuda_compiler.h"
#include "backends/cuda_function.h"
#include "backends/cuda_queue.h"

namespace acxxel::cuda {

namespace {

using backend::Created;
using drivers::check;
using drivers::ContextScope;
using drivers::CU;

struct AllocationScope : ContextScope, drivers::RelaxedCapture {
  using ContextScope::ContextScope;
};

std::string nameOf(CUdevice Ordinal) {
  char Name[256] = {};
  CU.DeviceGetName(Name, sizeof(Name) - 1, Ordinal);
  return Name;
}

/// A driver's handle or address, as the core carries it.
template <typename Integer> void *asPointer(Integer Value) noexcept {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void *>(static_cast<std::uintptr_t>(Value));
}

struct Managed final : backend::SpecialBuffer {
  explicit Managed(backend::Device &Owner) noexcept : Where(Owner) {}
  ~Managed() override {
    if (Buffer)
      Where.release(Buffer);
  }
  backend::Device &Where;
};

Expected<DeviceInfo> describeDevice(CUdevice Ordinal) {
  DeviceInfo Info;
  int Version = 0;
  ACXXEL_TRY(check(CU.DriverGetVersion(&Version), "cuDriverGetVersion"));
  ACXXEL_TRY(
      check(CU.DeviceTotalMem(&Info.TotalMemory, Ordinal), "cuDeviceTotalMem"));
  const auto Get = [Ordinal](CUdevice_attribute Key) {
    int Value = 0;
    CU.DeviceGetAttribute(&Value, Key, Ordinal);
    return static_cast<unsigned>(Value);
  };
  Info.Name = nameOf(Ordinal);
  Info.Vendor = "NVIDIA";
  Info.Driver = "CUDA " + std::to_string(Version / 1000) + "." +
                std::to_string(Version % 1000 / 10);
  Info.Kind = DeviceKind::GPU;
  Info.MaxAllocation = Info.TotalMemory;
  Info.Alignment = 256;
  Info.ComputeUnits =
      static_cast<int>(Get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
  Info.MaxBlockSize =
      static_cast<int>(Get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK));
  Info.MaxBlock[0] = Get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X);
  Info.MaxBlock[1] = Get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y);
  Info.MaxBlock[2] = Get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z);
  Info.MaxGrid[0] = Get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
  Info.MaxGrid[1] = Get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y);
  Info.MaxGrid[2] = Get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z);
  Info.MaxSharedMemory =
      Get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  Info.HasDouble = true;
  Info.SharesHostMemory =
      Get(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0 ||
      Get(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES) !=
          0;
  return Info;
}

class Device final : public backend::Device {
public:
  Device(CUcontext Primary, CUdevice Ordinal, DeviceInfo Described)
      : Context(Primary), Programs(makeCompiler(Primary, Ordinal)) {
    Info = std::move(Described);
    Native = asPointer(Ordinal);
    NativeContext = Primary;
    Can.MaxFillPattern = 4;
    Can.QueueQueries = Can.RegionCopies = Can.PeerCopies = true;
    Can.DeviceFence = Can.NativeGraphs = Can.CUDARuntime = true;
    Can.FenceWaits = CU.CtxRecordEvent == nullptr;
  }

  static CUcontext contextOf(backend::Device &Opened) noexcept {
    return static_cast<Device &>(Opened).Context;
  }

  Expected<void *> allocate(std::size_t Bytes) override {
    const AllocationScope Scope(Context);
    CUdeviceptr Address = 0;
    ACXXEL_TRY(check(CU.MemAlloc(&Address, Bytes), "cuMemAlloc"));
    return asPointer(Address);
  }

  void release(void *Buffer) noexcept override {
    const AllocationScope Scope(Context);
    CU.MemFree(addressOf({Buffer, 0}));
  }

  Created<backend::SpecialBuffer> allocateManaged(std::size_t Bytes) override {
    auto Made = std::make_unique<Managed>(*this);
    const AllocationScope Scope(Context);
    CUdeviceptr Address = 0;
    const CUresult Result =
        CU.MemAllocManaged(&Address, Bytes, CU_MEM_ATTACH_GLOBAL);
    if (Result == CUDA_ERROR_NOT_SUPPORTED)
      return Status(StatusCode::Unsupported,
                    Info.Name + " has no managed memory", Result);
    ACXXEL_TRY(check(Result, "cuMemAllocManaged"));
    Made->Buffer = Made->Host = asPointer(Address);
    return std::unique_ptr<backend::SpecialBuffer>(std::move(Made));
  }

  Created<backend::SpecialBuffer> wrapBuffer(void *Handle,
                                             std::size_t Bytes) override {
    unsigned Type = 0;
    unsigned IsManaged = 0;
    int Ordinal = 0;
    CUdeviceptr Start = 0;
    std::size_t Size = 0;
    CUpointer_attribute Keys[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *Answers[] = {&Type, &IsManaged, &Ordinal, &Start, &Size};
    const CUdeviceptr Address = addressOf({Handle, 0});
    const ContextScope Scope(Context);
    ACXXEL_TRY(
        check(CU.PointerGetAttributes(std::size(Keys), Keys, Answers, Address),
              "cuPointerGetAttributes"));
    if (IsManaged == 0 &&
        (Type != CU_MEMORYTYPE_DEVICE || asPointer(Ordinal) != Native))
      return Status(StatusCode::InvalidArgument,
                    "the pointer is not to this device's memory");
    ACXXEL_TRY(backend::checkWrappedSize(Bytes, Start + Size - Address));
    auto Made = std::make_unique<backend::SpecialBuffer>();
    Made->Buffer = Handle;
    return Made;
  }

  Created<backend::Queue> createQueue(const StreamOptions &Options) override {
    return cuda::createQueue(Context, Options);
  }

  Created<backend::Queue> wrapQueue(void *Handle) override {
    return cuda::wrapQueue(Context, static_cast<CUstream>(Handle));
  }

  Created<backend::Marker> wrapMarker(void *Handle) override {
    return std::unique_ptr<backend::Marker>(
        std::make_unique<Marker>(Context, static_cast<CUevent>(Handle)));
  }

  Created<backend::Marker> createMarker(bool Timed) override {
    return Marker::create(Context, Timed);
  }

  backend::Compiler *getCompiler() override { return Programs.get(); }

  Expected<std::size_t> getFreeMemory() override {
    const AllocationScope Scope(Context);
    std::size_t Free = 0;
    std::size_t Total = 0;
    ACXXEL_TRY(check(CU.MemGetInfo(&Free, &Total), "cuMemGetInfo"));
    return Free;
  }

  Status recordFence(backend::Marker &Point) override {
    const ContextScope Scope(Context);
    if (CU.CtxRecordEvent)
      return check(CU.CtxRecordEvent(Context, Marker::of(Point)),
                   "cuCtxRecordEvent");
    // Before CUDA 12.5: wait here, and leave the marker as it is, done.
    return check(CU.CtxSynchronize(), "cuCtxSynchronize");
  }

  Status makeCurrent() override {
    CUcontext Current = nullptr;
    CU.CtxGetCurrent(&Current);
    return Current == Context
               ? Status()
               : check(CU.CtxSetCurrent(Context), "cuCtxSetCurrent");
  }

  Status whileCurrent(const std::function<Status()> &Work) override {
    const ContextScope Scope(Context);
    return Work();
  }

  Created<backend::Function> wrapFunction(void *Handle) override {
    const ContextScope Scope(Context);
    auto *Kernel = static_cast<CUfunction>(Handle);
    ACXXEL_TRY_VALUE(Made, Function::create(Kernel, false));
    const char *Name = "__global__ function";
    if (CU.FuncGetName)
      CU.FuncGetName(&Name, Kernel);
    Made->Info.Name = Name;
    return std::move(Made);
  }

private:
  CUcontext Context;
  std::unique_ptr<backend::Compiler> Programs;
};

struct Pin final : backend::Pin {
  using Releaser = CUresult (*)(void *);

  Pin(CUcontext Owner, Releaser Undo) noexcept
      : Context(Owner), Release(Undo) {}
  ~Pin() override {
    const AllocationScope Scope(Context);
    if (Data)
      Release(Data);
  }

  CUcontext Context;
  Releaser Release;
};

class Backend final : public backend::Backend {
public:
  explicit Backend(int Devices) noexcept : Count(Devices) {}

  std::string getName() const override { return "CUDA"; }
  int getDeviceCount() const override { return Count; }

  // Else its calls would break any stream capture in the global mode.
  void adoptThread() noexcept override {
    CUstreamCaptureMode Mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    CU.ThreadExchangeStreamCaptureMode(&Mode);
  }

  std::string getDeviceName(int Index) const override {
    CUdevice Ordinal = 0;
    return CU.DeviceGet(&Ordinal, Index) == CUDA_SUCCESS ? nameOf(Ordinal) : "";
  }

  Created<backend::Device> openDevice(int Index) override {
    CUdevice Ordinal = 0;
    CUcontext Primary = nullptr;
    ACXXEL_TRY(check(CU.DeviceGet(&Ordinal, Index), "cuDeviceGet"));
    ACXXEL_TRY_VALUE(Info, describeDevice(Ordinal));
    ACXXEL_TRY(check(CU.DevicePrimaryCtxRetain(&Primary, Ordinal),
                     "cuDevicePrimaryCtxRetain"));
    return std::unique_ptr<backend::Device>(
        std::make_unique<Device>(Primary, Ordinal, std::move(Info)));
  }

  Created<backend::Pin> allocatePinned(backend::Device &Opened,
                                       std::size_t Bytes) override {
    auto Made =
        std::make_unique<Pin>(Device::contextOf(Opened), CU.MemFreeHost);
    const AllocationScope Scope(Made->Context);
    void *Data = nullptr;
    ACXXEL_TRY(check(CU.MemHostAlloc(&Data, Bytes, CU_MEMHOSTALLOC_PORTABLE),
                     "cuMemHostAlloc"));
    Made->Data = Data;
    return std::unique_ptr<backend::Pin>(std::move(Made));
  }

  Created<backend::Pin> registerHost(backend::Device &Opened, void *Data,
                                     std::size_t Bytes) override {
    auto Made =
        std::make_unique<Pin>(Device::contextOf(Opened), CU.MemHostUnregister);
    const AllocationScope Scope(Made->Context);
    constexpr unsigned Portable = CU_MEMHOSTREGISTER_PORTABLE;
    const CUresult Result = CU.MemHostRegister(Data, Bytes, Portable);
    // Constant data lies in pages that cannot be pinned for writing.
    if (Result != CUDA_SUCCESS &&
        CU.MemHostRegister(Data, Bytes,
                           Portable | CU_MEMHOSTREGISTER_READ_ONLY) !=
            CUDA_SUCCESS)
      return check(Result, "cuMemHostRegister");
    Made->Data = Data;
    return std::unique_ptr<backend::Pin>(std::move(Made));
  }

  bool isPinned(backend::Device &Opened, const void *Data) override {
    const ContextScope Scope(Device::contextOf(Opened));
    CUpointer_attribute Key = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    unsigned Type = 0;
    void *Answer = &Type;
    return CU.PointerGetAttributes(1, &Key, &Answer,
                                   reinterpret_cast<CUdeviceptr>(Data)) ==
               CUDA_SUCCESS &&
           Type != 0;
  }

private:
  int Count;
};

} // namespace

Created<backend::Backend> open() {
  ACXXEL_TRY(drivers::openCUDA());
  int Count = 0;
  ACXXEL_TRY(check(CU.DeviceGetCount(&Count), "cuDeviceGetCount"));
  if (Count == 0)
    return Status(StatusCode::Unavailable,
                  "the driver has no device; check nvidia-smi and "
                  "CUDA_VISIBLE_DEVICES");
  return std::unique_ptr<backend::Backend>(std::make_unique<Backend>(Count));
}

} // namespace acxxel::cuda
