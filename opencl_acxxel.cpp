// The OpenCL backend: finds the devices, and gives them contexts.

#include "backends/builtin.h"
#include "backends/opencl_device.h"
#include "drivers/opencl_preload.h"

#include <algorithm>
#include <map>
#include <mutex>

namespace acxxel::opencl {

namespace {

using backend::Created;
using drivers::checkCL;
using drivers::CL;

class Backend final : public backend::Backend {
public:
  /// \p Lent, if given, is the context of all the devices.
  explicit Backend(std::vector<cl_device_id> Found, cl_context Lent = nullptr)
      : Ids(std::move(Found)) {
    if (Lent)
      Contexts[platformOf(Ids.front())] = Lent;
  }

  std::string getName() const override { return "OpenCL"; }
  int getDeviceCount() const override { return static_cast<int>(Ids.size()); }

  std::string getDeviceName(int Index) const override {
    return askText(Ids[static_cast<std::size_t>(Index)], CL_DEVICE_NAME);
  }

  Created<backend::Device> openDevice(int Index) override {
    cl_device_id Id = Ids[static_cast<std::size_t>(Index)];
    ACXXEL_TRY_VALUE(Context, contextFor(platformOf(Id)));
    return opencl::openDevice(Context, Id);
  }

  Created<backend::Pin> allocatePinned(backend::Device &Opened,
                                       std::size_t Bytes) override {
    return pin(Opened, nullptr, Bytes);
  }

  Created<backend::Pin> registerHost(backend::Device &Opened, void *Data,
                                     std::size_t Bytes) override {
    return pin(Opened, Data, Bytes);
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
    const auto Create = [&] {
      Context =
          CL.CreateContext(Properties, static_cast<cl_uint>(Members.size()),
                           Members.data(), nullptr, nullptr, &Result);
    };
    if (hasNVIDIADriver(Members.front()))
      drivers::withNVIDIACompilerOpening(Create);
    else
      Create();
    ACXXEL_TRY(checkCL(Result, "clCreateContext"));
    return Context;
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

/// An older driver has no fills, markers or barriers of the kind used here.
bool isNewEnough(cl_device_id Id) { return hasVersion(Id, 1, 2); }

} // namespace

Created<backend::Backend> open() {
  ACXXEL_TRY(drivers::openOpenCL());
  std::vector<cl_device_id> Ids;
  for (cl_platform_id Driver : list<cl_platform_id>(CL.GetPlatformIDs))
    for (cl_device_id Id : list<cl_device_id>(
             CL.GetDeviceIDs, Driver, cl_device_type{CL_DEVICE_TYPE_ALL}))
      if (ask<cl_bool>(Id, CL_DEVICE_AVAILABLE) != 0 && isNewEnough(Id))
        Ids.push_back(Id);
  if (Ids.empty())
    return Status(StatusCode::Unavailable,
                  "no OpenCL driver has a device of version 1.2 or later; "
                  "install your GPU vendor's "
                  "driver, or PoCL for the CPU (pocl-opencl-icd on Debian and "
                  "Ubuntu)");
  const auto Rank = [](cl_device_id Id) {
    const DeviceKind Kind = kindOf(Id);
    if (Kind == DeviceKind::GPU)
      return ask<cl_bool>(Id, CL_DEVICE_HOST_UNIFIED_MEMORY) == 0 ? 0 : 1;
    return Kind == DeviceKind::Other ? 2 : 3;
  };
  // Equal ranks keep the drivers' order.
  std::multimap<int, cl_device_id> Ranked;
  for (cl_device_id Id : Ids)
    Ranked.emplace(Rank(Id), Id);
  std::transform(Ranked.begin(), Ranked.end(), Ids.begin(),
                 [](const auto &Entry) { return Entry.second; });
  return std::unique_ptr<backend::Backend>(
      std::make_unique<Backend>(std::move(Ids)));
}

Created<backend::Backend> wrap(void *Context) {
  ACXXEL_TRY(drivers::openOpenCL());
  auto *Lent = static_cast<cl_context>(Context);
  std::size_t Bytes = 0;
  if (!Lent ||
      CL.GetContextInfo(Lent, CL_CONTEXT_DEVICES, 0, nullptr, &Bytes) !=
          CL_SUCCESS ||
      Bytes == 0)
    return Status(StatusCode::InvalidArgument,
                  "the handle is not a cl_context");
  std::vector<cl_device_id> Ids(Bytes / sizeof(cl_device_id));
  ACXXEL_TRY(
      checkCL(CL.GetContextInfo(Lent, CL_CONTEXT_DEVICES, Bytes,
                                static_cast<void *>(Ids.data()), nullptr),
              "clGetContextInfo"));
  for (cl_device_id Id : Ids)
    if (!isNewEnough(Id))
      return Status(StatusCode::Unsupported,
                    askText(Id, CL_DEVICE_NAME) + " has " +
                        askText(Id, CL_DEVICE_VERSION) + ", and 1.2 is needed");
  auto Made = std::make_unique<Backend>(std::move(Ids), Lent);
  ACXXEL_TRY(checkCL(CL.RetainContext(Lent), "clRetainContext"));
  return std::unique_ptr<backend::Backend>(std::move(Made));
}

} // namespace acxxel::opencl
