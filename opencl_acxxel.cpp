// The OpenCL backend: its devices and their memory.

#include "backends/builtin.h"
#include "backends/opencl_compiler.h"
#include "backends/opencl_function.h"
#include "backends/opencl_marker.h"
#include "backends/opencl_queue.h"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <mutex>

namespace acxxel::opencl {

namespace {

using backend::Created;
using drivers::checkCL;
using drivers::CL;

constexpr cl_uint NVIDIA = 0x10DE;

template <typename T> T ask(cl_device_id Id, cl_device_info Key) {
  return drivers::query<T>(CL.GetDeviceInfo, Id, Key);
}

std::string askText(cl_device_id Id, cl_device_info Key) {
  return drivers::queryText(CL.GetDeviceInfo, Id, Key);
}

cl_platform_id platformOf(cl_device_id Id) {
  return ask<cl_platform_id>(Id, CL_DEVICE_PLATFORM);
}

DeviceKind kindOf(cl_device_id Id) {
  const auto Type = ask<cl_device_type>(Id, CL_DEVICE_TYPE);
  return (Type & CL_DEVICE_TYPE_CPU) != 0   ? DeviceKind::CPU
         : (Type & CL_DEVICE_TYPE_GPU) != 0 ? DeviceKind::GPU
                                            : DeviceKind::Other;
}

DeviceInfo describeDevice(cl_device_id Id) {
  DeviceInfo Info;
  Info.Name = askText(Id, CL_DEVICE_NAME);
  Info.Vendor = askText(Id, CL_DEVICE_VENDOR);
  Info.Driver = drivers::queryText(CL.GetPlatformInfo, platformOf(Id),
                                   cl_platform_info{CL_PLATFORM_NAME}) +
                " " + askText(Id, CL_DRIVER_VERSION);
  Info.Kind = kindOf(Id);
  Info.TotalMemory = ask<cl_ulong>(Id, CL_DEVICE_GLOBAL_MEM_SIZE);
  // NVIDIA reports a quarter of its memory, and allocates all of it.
  Info.MaxAllocation = ask<cl_uint>(Id, CL_DEVICE_VENDOR_ID) == NVIDIA
                           ? Info.TotalMemory
                           : ask<cl_ulong>(Id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  Info.Alignment =
      std::max(1U, ask<cl_uint>(Id, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8);
  Info.ComputeUnits =
      static_cast<int>(ask<cl_uint>(Id, CL_DEVICE_MAX_COMPUTE_UNITS));
  Info.MaxBlockSize =
      static_cast<int>(ask<std::size_t>(Id, CL_DEVICE_MAX_WORK_GROUP_SIZE));
  const auto Sides =
      ask<std::array<std::size_t, 16>>(Id, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  for (std::size_t Axis = 0; Axis < 3; ++Axis) {
    Info.MaxBlock[Axis] = static_cast<unsigned>(Sides[Axis]);
    // OpenCL states no limit; CUDA's keeps a program portable.
    Info.MaxGrid[Axis] = Axis == 0 ? std::numeric_limits<int>::max() : 65535;
  }
  Info.MaxSharedMemory = ask<cl_ulong>(Id, CL_DEVICE_LOCAL_MEM_SIZE);
  Info.HasDouble =
      ask<cl_device_fp_config>(Id, CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
  Info.SharesHostMemory = Info.Kind == DeviceKind::CPU ||
                          ask<cl_bool>(Id, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  return Info;
}

/// A buffer that stays mapped: OpenCL's way to pin host memory.
struct Pin final : backend::Pin {
  ~Pin() override {
    if (!Mapped)
      return;
    CL.EnqueueUnmapMemObject(Mapper, Buffer.get(), Mapped, 0, nullptr, nullptr);
    CL.Finish(Mapper);
  }

  Owned<cl_mem> Buffer;
  cl_command_queue Mapper = nullptr;
  void *Mapped = nullptr;
};

class Device final : public backend::Device {
public:
  Device(cl_context Shared, cl_device_id Handle, Owned<cl_command_queue> Own)
      : Context(Shared), Id(Handle), Utility(std::move(Own)),
        Programs(makeCompiler(Shared, Handle)) {
    Info = describeDevice(Id);
    Can.ViewAlignment = Info.Alignment;
    Can.MaxFillPattern = 128;
  }

  Expected<void *> allocate(std::size_t Bytes) override {
    ACXXEL_TRY_VALUE(Buffer, createBuffer(CL_MEM_READ_WRITE, Bytes, nullptr));
    // Drivers allocate on first use, which is too late to report a full device.
    if (cl_mem Handle = Buffer.get(); !Info.SharesHostMemory) {
      ACXXEL_TRY(checkCL(
          CL.EnqueueMigrateMemObjects(Utility.get(), 1, &Handle,
                                      CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED,
                                      0, nullptr, nullptr),
          "clEnqueueMigrateMemObjects"));
      ACXXEL_TRY(checkCL(CL.Finish(Utility.get()), "clFinish"));
    }
    return {Buffer.release()};
  }

  void release(void *Buffer) noexcept override {
    Function::forgetBuffers();
    CL.ReleaseMemObject(static_cast<cl_mem>(Buffer));
  }

  Expected<void *> createView(backend::Location Start,
                              std::size_t Bytes) override {
    const cl_buffer_region Region = {Start.Offset, Bytes};
    cl_int Result = CL_SUCCESS;
    cl_mem View =
        CL.CreateSubBuffer(static_cast<cl_mem>(Start.Buffer), CL_MEM_READ_WRITE,
                           CL_BUFFER_CREATE_TYPE_REGION, &Region, &Result);
    ACXXEL_TRY(checkCL(Result, "clCreateSubBuffer"));
    return {View};
  }

  Created<backend::Queue> createQueue() override {
    // These two start a command when it is enqueued, and a flush costs 2 us.
    const bool StartsAtOnce =
        ask<cl_uint>(Id, CL_DEVICE_VENDOR_ID) == NVIDIA ||
        Info.Driver.rfind("Portable Computing Language", 0) == 0;
    return opencl::createQueue(Context, Id, StartsAtOnce);
  }

  Created<backend::Marker> createMarker(bool Timed) override {
    return std::unique_ptr<backend::Marker>(std::make_unique<Marker>(Timed));
  }

  backend::Compiler *getCompiler() override { return Programs.get(); }

  /// Pins \p Data, or new memory if that is null.
  Created<backend::Pin> pin(void *Data, std::size_t Bytes) {
    auto Made = std::make_unique<Pin>();
    Made->Data = Data;
    // There is nothing to pin where the device reads the host's memory.
    if (Data && Info.SharesHostMemory)
      return std::unique_ptr<backend::Pin>(std::move(Made));

    ACXXEL_TRY_VALUE(
        Buffer, createBuffer(Data ? CL_MEM_USE_HOST_PTR : CL_MEM_ALLOC_HOST_PTR,
                             Bytes, Data));
    Made->Buffer = std::move(Buffer);
    Made->Mapper = Utility.get();
    cl_int Result = CL_SUCCESS;
    Made->Mapped =
        CL.EnqueueMapBuffer(Utility.get(), Made->Buffer.get(), CL_TRUE,
                            Data ? CL_MAP_READ : CL_MAP_READ | CL_MAP_WRITE, 0,
                            Bytes, 0, nullptr, nullptr, &Result);
    ACXXEL_TRY(checkCL(Result, "clEnqueueMapBuffer"));
    Made->Data = Made->Mapped;
    return std::unique_ptr<backend::Pin>(std::move(Made));
  }

private:
  Expected<Owned<cl_mem>> createBuffer(cl_mem_flags Flags, std::size_t Bytes,
                                       void *Host) {
    cl_int Result = CL_SUCCESS;
    Owned<cl_mem> Made(CL.CreateBuffer(Context, Flags, Bytes, Host, &Result));
    const Status Outcome = checkCL(Result, "clCreateBuffer");
    if (Result == CL_INVALID_BUFFER_SIZE || Result == CL_OUT_OF_RESOURCES)
      return Status(StatusCode::OutOfMemory, Outcome.getMessage(), Result);
    ACXXEL_TRY(Outcome);
    return Made;
  }

  cl_context Context;
  cl_device_id Id;
  Owned<cl_command_queue> Utility; ///< For work that belongs to no stream.
  std::unique_ptr<backend::Compiler> Programs;
};

class Backend final : public backend::Backend {
public:
  explicit Backend(std::vector<cl_device_id> Found) : Ids(std::move(Found)) {}

  std::string getName() const override { return "OpenCL"; }
  int getDeviceCount() const override { return static_cast<int>(Ids.size()); }

  Created<backend::Device> openDevice(int Index) override {
    cl_device_id Id = Ids[static_cast<std::size_t>(Index)];
    ACXXEL_TRY_VALUE(Context, contextFor(platformOf(Id)));
    ACXXEL_TRY_VALUE(Utility, createCommandQueue(Context, Id, 0));
    return std::unique_ptr<backend::Device>(
        std::make_unique<Device>(Context, Id, std::move(Utility)));
  }

  Created<backend::Pin> allocatePinned(backend::Device &Opened,
                                       std::size_t Bytes) override {
    return static_cast<Device &>(Opened).pin(nullptr, Bytes);
  }

  Created<backend::Pin> registerHost(backend::Device &Opened, void *Data,
                                     std::size_t Bytes) override {
    return static_cast<Device &>(Opened).pin(Data, Bytes);
  }

private:
  /// One driver's devices share a context, and with it their pinned memory.
  Expected<cl_context> contextFor(cl_platform_id Driver) {
    const std::lock_guard Lock(Mutex);
    cl_context &Context = Contexts[Driver];
    if (Context)
      return Context;
    std::vector<cl_device_id> Members;
    std::copy_if(
        Ids.begin(), Ids.end(), std::back_inserter(Members),
        [Driver](cl_device_id Id) { return platformOf(Id) == Driver; });
    const cl_context_properties Properties[] = {
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(Driver),
        0};
    cl_int Result = CL_SUCCESS;
    cl_context Made =
        CL.CreateContext(Properties, static_cast<cl_uint>(Members.size()),
                         Members.data(), nullptr, nullptr, &Result);
    ACXXEL_TRY(checkCL(Result, "clCreateContext"));
    return Context = Made;
  }

  const std::vector<cl_device_id> Ids;
  std::mutex Mutex;
  std::map<cl_platform_id, cl_context> Contexts;
};

/// The handles that a `clGet...IDs` function lists; none if it fails.
template <typename Handle, typename Getter, typename... Keys>
std::vector<Handle> list(Getter Get, Keys... Key) {
  cl_uint Count = 0;
  if (Get(Key..., 0, nullptr, &Count) != CL_SUCCESS)
    return {};
  std::vector<Handle> Handles(Count);
  if (Count == 0 || Get(Key..., Count, Handles.data(), nullptr) != CL_SUCCESS)
    return {};
  return Handles;
}

} // namespace

Created<backend::Backend> open() {
  ACXXEL_TRY(drivers::openOpenCL());
  std::vector<cl_device_id> Ids;
  for (cl_platform_id Driver : list<cl_platform_id>(CL.GetPlatformIDs))
    for (cl_device_id Id : list<cl_device_id>(
             CL.GetDeviceIDs, Driver, cl_device_type{CL_DEVICE_TYPE_ALL}))
      if (ask<cl_bool>(Id, CL_DEVICE_AVAILABLE) != 0)
        Ids.push_back(Id);
  if (Ids.empty())
    return Status(StatusCode::Unavailable,
                  "no OpenCL driver has a device; install your GPU vendor's "
                  "driver, or PoCL for the CPU (pocl-opencl-icd on Debian and "
                  "Ubuntu)");
  const auto Rank = [](cl_device_id Id) {
    const DeviceKind Kind = kindOf(Id);
    if (Kind == DeviceKind::GPU)
      return ask<cl_bool>(Id, CL_DEVICE_HOST_UNIFIED_MEMORY) == 0 ? 0 : 1;
    return Kind == DeviceKind::Other ? 2 : 3;
  };
  std::stable_sort(Ids.begin(), Ids.end(), [&](auto *Left, auto *Right) {
    return Rank(Left) < Rank(Right);
  });
  return std::unique_ptr<backend::Backend>(
      std::make_unique<Backend>(std::move(Ids)));
}

} // namespace acxxel::opencl
