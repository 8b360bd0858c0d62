#include "backends/opencl_device.h"

#include "backends/opencl_compiler.h"
#include "backends/opencl_copy.h"
#include "backends/opencl_function.h"
#include "backends/opencl_marker.h"
#include "backends/opencl_queue.h"

#include <algorithm>
#include <array>
#include <limits>
#include <sstream>

namespace acxxel::opencl {

namespace {

using backend::Created;
using drivers::checkCL;
using drivers::CL;
using drivers::query;

DeviceInfo describeDevice(cl_device_id Id) {
  DeviceInfo Info;
  Info.Name = askText(Id, CL_DEVICE_NAME);
  Info.Vendor = askText(Id, CL_DEVICE_VENDOR);
  Info.Driver = driverName(Id) + " " + askText(Id, CL_DRIVER_VERSION);
  Info.Kind = kindOf(Id);
  Info.TotalMemory = ask<cl_ulong>(Id, CL_DEVICE_GLOBAL_MEM_SIZE);
  // NVIDIA reports a quarter of its memory, and allocates all of it.
  Info.MaxAllocation = hasNVIDIADriver(Id)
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

void releaseBuffer(void *Buffer) noexcept {
  Function::forgetBuffers();
  // A kept sub-buffer would hold on to the memory.
  drivers::releaseKept();
  CL.ReleaseMemObject(static_cast<cl_mem>(Buffer));
}

/// A buffer that no command uses: OpenCL's way to pin host memory.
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

/// A reference to the application's buffer, or a buffer over shared virtual
/// memory, which kernels then take like any other.
struct SpecialBuffer final : backend::SpecialBuffer {
  explicit SpecialBuffer(cl_context Owner) noexcept : Context(Owner) {}
  ~SpecialBuffer() override {
    if (Buffer)
      releaseBuffer(Buffer);
    if (Host)
      CL.SVMFree(Context, Host);
  }
  cl_context Context;
};

class Device final : public backend::Device {
public:
  Device(const QueueSite &Place, DeviceInfo Described,
         Owned<cl_command_queue> Own)
      : Site(Place), Utility(std::move(Own)),
        Programs(makeCompiler(Site.Context, Site.Device)) {
    Info = std::move(Described);
    Native = Site.Device;
    NativeContext = Site.Context;
    Can.ViewAlignment = Info.Alignment;
    Can.MaxFillPattern = WidestPattern;
    Can.RegionCopies = true;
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

  void release(void *Buffer) noexcept override { releaseBuffer(Buffer); }

  Created<backend::SpecialBuffer> allocateManaged(std::size_t Bytes) override {
    if (!CL.SVMAlloc || (ask<cl_device_svm_capabilities>(
                             Site.Device, CL_DEVICE_SVM_CAPABILITIES) &
                         CL_DEVICE_SVM_FINE_GRAIN_BUFFER) == 0)
      return Status(StatusCode::Unsupported,
                    Info.Name +
                        " has no fine-grained shared virtual memory in OpenCL");
    auto Made = std::make_unique<SpecialBuffer>(Site.Context);
    Made->Host =
        CL.SVMAlloc(Site.Context,
                    CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, Bytes, 0);
    if (!Made->Host)
      return Status(StatusCode::OutOfMemory,
                    "clSVMAlloc refused " + std::to_string(Bytes) + " bytes");
    ACXXEL_TRY_VALUE(Buffer,
                     createBuffer(CL_MEM_USE_HOST_PTR, Bytes, Made->Host));
    Made->Buffer = Buffer.release();
    return std::unique_ptr<backend::SpecialBuffer>(std::move(Made));
  }

  Created<backend::SpecialBuffer> wrapBuffer(void *Handle,
                                             std::size_t Bytes) override {
    auto *Lent = static_cast<cl_mem>(Handle);
    const auto Get = CL.GetMemObjectInfo;
    if (query<cl_context>(Get, Lent, cl_uint{CL_MEM_CONTEXT}) != Site.Context ||
        query<cl_mem_object_type>(Get, Lent, cl_uint{CL_MEM_TYPE}) !=
            CL_MEM_OBJECT_BUFFER)
      return Status(StatusCode::InvalidArgument,
                    "the handle is not a buffer of this device's context; see "
                    "wrapOpenCLContext");
    ACXXEL_TRY(backend::checkWrappedSize(
        Bytes, query<std::size_t>(Get, Lent, cl_uint{CL_MEM_SIZE})));
    auto Made = std::make_unique<SpecialBuffer>(Site.Context);
    ACXXEL_TRY(checkCL(CL.RetainMemObject(Lent), "clRetainMemObject"));
    Made->Buffer = Lent;
    return std::unique_ptr<backend::SpecialBuffer>(std::move(Made));
  }

  Expected<void *> createView(backend::Location Start,
                              std::size_t Bytes) override {
    ACXXEL_TRY_VALUE(View, createSubBuffer(Start, Bytes));
    return {View.release()};
  }

  Created<backend::Queue> createQueue(const StreamOptions &Options) override {
    return opencl::createQueue(Site, Options.Urgency);
  }

  Created<backend::Queue> wrapQueue(void *Handle) override {
    return opencl::wrapQueue(Site, static_cast<cl_command_queue>(Handle));
  }

  Created<backend::Marker> wrapMarker(void *Handle) override {
    return Marker::wrap(Site.Context, static_cast<cl_event>(Handle));
  }

  Created<backend::Marker> createMarker(bool Timed) override {
    return std::unique_ptr<backend::Marker>(
        std::make_unique<Marker>(Timed, Site.PollIsEnough));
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
    // The buffer alone pins the caller's memory. Mapping it would write there.
    if (Data)
      return std::unique_ptr<backend::Pin>(std::move(Made));
    Made->Mapper = Utility.get();
    cl_int Result = CL_SUCCESS;
    Made->Mapped = CL.EnqueueMapBuffer(Utility.get(), Made->Buffer.get(),
                                       CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                       Bytes, 0, nullptr, nullptr, &Result);
    ACXXEL_TRY(checkCL(Result, "clEnqueueMapBuffer"));
    Made->Data = Made->Mapped;
    return std::unique_ptr<backend::Pin>(std::move(Made));
  }

private:
  Expected<Owned<cl_mem>> createBuffer(cl_mem_flags Flags, std::size_t Bytes,
                                       void *Host) {
    cl_int Result = CL_SUCCESS;
    Owned<cl_mem> Made(
        CL.CreateBuffer(Site.Context, Flags, Bytes, Host, &Result));
    const Status Outcome = checkCL(Result, "clCreateBuffer");
    if (Result == CL_INVALID_BUFFER_SIZE || Result == CL_OUT_OF_RESOURCES)
      return Status(StatusCode::OutOfMemory, Outcome.getMessage(), Result);
    ACXXEL_TRY(Outcome);
    return Made;
  }

  const QueueSite Site;
  Owned<cl_command_queue> Utility; ///< For work that belongs to no stream.
  std::unique_ptr<backend::Compiler> Programs;
};

} // namespace

bool hasVersion(cl_device_id Id, int Major, int Minor) {
  // "OpenCL 1.2", and then whatever the vendor likes.
  std::istringstream Text(askText(Id, CL_DEVICE_VERSION));
  Text.imbue(std::locale::classic());
  std::string Name;
  std::pair<int, int> Has;
  char Point = 0;
  Text >> Name >> Has.first >> Point >> Has.second;
  return Has >= std::pair(Major, Minor);
}

Created<backend::Device> openDevice(cl_context Context, cl_device_id Id) {
  DeviceInfo Info = describeDevice(Id);
  // These two need less than the specification asks, and a flush costs 2 us.
  const bool Eager =
      hasNVIDIADriver(Id) || (Info.Kind == DeviceKind::CPU &&
                              driverName(Id) == "Portable Computing Language");
  const bool HasPriorities =
      CL.CreateCommandQueueWithProperties && hasVersion(Id, 2, 0) &&
      askText(Id, CL_DEVICE_EXTENSIONS).find("cl_khr_priority_hints") !=
          std::string::npos;
  const QueueSite Site = {Context, Id, Eager, Eager, HasPriorities};
  ACXXEL_TRY_VALUE(Utility, createCommandQueue(Site, 0));
  return std::unique_ptr<backend::Device>(
      std::make_unique<Device>(Site, std::move(Info), std::move(Utility)));
}

Created<backend::Pin> pin(backend::Device &Opened, void *Data,
                          std::size_t Bytes) {
  return static_cast<Device &>(Opened).pin(Data, Bytes);
}

} // namespace acxxel::opencl
