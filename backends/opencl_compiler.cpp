#include "backends/opencl_compiler.h"

#include "backends/binary_lengths.h"
#include "backends/opencl_device.h"
#include "backends/opencl_function.h"
#include "backends/opencl_log.h"
#include "backends/opencl_offsets.h"
#include "backends/opencl_signature.h"
#include "backends/opencl_spirv.h"

#include <dirent.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

namespace acxxel::opencl {
namespace {

using backend::Created;
using backend::Signature;
using drivers::checkCL;
using drivers::CL;
using drivers::query;
using drivers::queryText;

constexpr const char *KeepArgumentInfo = "-cl-kernel-arg-info";

class Module final : public backend::Module {
public:
  explicit Module(cl_device_id Target) : Device(Target) {}
  ~Module() override {
    if (Native)
      drivers::releaseWhenSafe(handle());
  }

  cl_program handle() const { return static_cast<cl_program>(Native); }

  Status build(const std::string &What, const std::string &Options) const {
    const cl_int Result = CL.BuildProgram(handle(), 1, &Device, Options.c_str(),
                                          nullptr, nullptr);
    Status Outcome = checkCL(Result, "clBuildProgram");
    if (Result != CL_BUILD_PROGRAM_FAILURE &&
        Result != CL_INVALID_BUILD_OPTIONS)
      return Outcome;
    return {StatusCode::BuildFailed,
            What + " did not compile (" + Outcome.getMessage() +
                (Result == CL_INVALID_BUILD_OPTIONS ? ": " + Options : "") +
                "):\n" +
                queryText(CL.GetProgramBuildInfo, handle(), Device,
                          cl_uint{CL_PROGRAM_BUILD_LOG}),
            Result};
  }

  Status listKernels() {
    ACXXEL_TRY_VALUE(Listed, readKernels(handle()));
    Kernels = std::move(Listed);
    return {};
  }

  Created<backend::Function> createFunction(const Signature &Kernel) override {
    return Function::create(handle(), Device, Kernel);
  }

  Expected<std::string> getImage() override {
    // PoCL makes the binary when it is first asked for, which must not overlap.
    const std::lock_guard Lock(Mutex);
    if (Image.empty())
      ACXXEL_TRY(fetchImage());
    if (Image.empty())
      return Status(StatusCode::Unsupported,
                    "the driver has no binary of this program");
    return Image;
  }

  std::string Image; ///< Empty until it is known.

private:
  template <typename T>
  Status getList(cl_program_info Key, std::vector<T> &List) const {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): some are lists of handles.
    return checkCL(CL.GetProgramInfo(handle(), Key, List.size() * sizeof(T),
                                     static_cast<void *>(List.data()), nullptr),
                   "clGetProgramInfo");
  }

  /// The program belongs to all of the context's devices, but is built for one.
  Status fetchImage() {
    const auto Count = query<cl_uint>(CL.GetProgramInfo, handle(),
                                      cl_uint{CL_PROGRAM_NUM_DEVICES});
    std::vector<cl_device_id> Devices(Count);
    std::vector<std::size_t> Sizes(Count);
    ACXXEL_TRY(getList(CL_PROGRAM_DEVICES, Devices));
    ACXXEL_TRY(getList(CL_PROGRAM_BINARY_SIZES, Sizes));
    std::vector<std::string> Images(Count);
    std::vector<char *> Places(Count);
    for (cl_uint Index = 0; Index < Count; ++Index) {
      Images[Index].resize(Sizes[Index]);
      Places[Index] = Images[Index].data();
    }
    ACXXEL_TRY(getList(CL_PROGRAM_BINARIES, Places));
    // PoCL gives the one image first, wherever the device is in the list.
    for (cl_uint Index = 0; Index < Count; ++Index)
      if (Sizes[Index] > 0 && (Image.empty() || Devices[Index] == Device))
        Image = std::move(Images[Index]);
    return {};
  }

  cl_device_id Device;
  std::mutex Mutex;
};

/// The options of one build. Drivers disagree on how to quote a path, so a
/// directory is held open and named by its descriptor.
class BuildOptions {
public:
  explicit BuildOptions(const backend::CompileRequest &Request) {
    for (const std::string &Flag : Request.Flags)
      Text += " " + Flag;
    for (const std::string &Path : Request.IncludeDirectories) {
      if (Directory Opened{opendir(Path.c_str()), closedir}) {
        Text += " -I /proc/self/fd/" + std::to_string(dirfd(Opened.get()));
        Directories.push_back(std::move(Opened));
      }
    }
  }

  std::string Text;

private:
  using Directory = std::unique_ptr<DIR, int (*)(DIR *)>;
  std::vector<Directory> Directories;
};

class Compiler final : public backend::Compiler {
public:
  Compiler(cl_context Owner, cl_device_id Target)
      : Context(Owner), Device(Target) {}

  std::string getIdentity() override {
    std::string Identity = queryText(CL.GetPlatformInfo, platformOf(Device),
                                     cl_uint{CL_PLATFORM_VERSION});
    constexpr cl_device_info Keys[] = {CL_DEVICE_VENDOR, CL_DEVICE_NAME,
                                       CL_DEVICE_VERSION, CL_DRIVER_VERSION,
                                       CL_DEVICE_EXTENSIONS};
    for (const cl_device_info Key : Keys)
      Identity += "\n" + askText(Device, Key);
    // Drivers add these to every build.
    for (const char *Variable :
         {"POCL_EXTRA_BUILD_FLAGS", "AMD_OCL_BUILD_OPTIONS",
          "AMD_OCL_BUILD_OPTIONS_APPEND", "OCLGRIND_BUILD_OPTIONS"}) {
      const char *Value = secure_getenv(Variable);
      Identity.append("\n").append(Value ? Value : "");
    }
    return Identity;
  }

  Created<backend::Module>
  compile(const backend::CompileRequest &Request) override {
    const BuildOptions Options(Request);
    ACXXEL_TRY_VALUE(Made, buildAndDescribe(Request, Options.Text));
    // A pointer to an incomplete type fails the probe; a value cannot.
    for (const bool Pointees : {true, false}) {
      const auto Types = findUnknownTypes(Made->Kernels, Pointees);
      if (Types.empty())
        break;
      const auto Probe = build(Request.Source + writeProbe(Types),
                               Request.FileName, Options.Text + " -w");
      // That must not pass for an answer, which the cache would keep.
      if (Probe.getError().getCode() == StatusCode::OutOfMemory)
        return Probe.getError();
      if (Probe.isError())
        continue;
      readProbe(Probe.getValue()->handle(), Device, Types, Made->Kernels);
      break;
    }
    return std::unique_ptr<backend::Module>(std::move(Made));
  }

  Created<backend::Module> load(std::string_view Image,
                                const std::vector<Signature> *Known) override {
    auto Made = std::make_unique<Module>(Device);
    Made->Image = Image;
    ACXXEL_TRY(isSPIRV(Image) ? createFromIL(*Made) : createFromBinary(*Made));
    ACXXEL_TRY(Made->build("the binary", Known ? "" : KeepArgumentInfo));
    if (Known)
      Made->Kernels = *Known;
    else
      ACXXEL_TRY(Made->listKernels());
    if (isSPIRV(Image))
      correctFromSPIRV(Image, Made->Kernels);
    return std::unique_ptr<backend::Module>(std::move(Made));
  }

  std::string addOffsets(std::string_view Source, const Signature &Kernel,
                         const backend::Function &Built) const override {
    // When one kernel calls another, PoCL shares the callee's `__local`
    // variables among all groups.
    const bool Callable =
        Built.Info.StaticSharedBytes == 0 || hasNVIDIADriver(Device);
    return opencl::addOffsets(Source, Kernel, Callable ? &Built : nullptr);
  }

private:
  Created<Module> build(const std::string &Source, const std::string &FileName,
                        const std::string &Options) const {
    auto Made = std::make_unique<Module>(Device);
    const char *Text = Source.c_str();
    cl_int Result = CL_SUCCESS;
    Made->Native =
        CL.CreateProgramWithSource(Context, 1, &Text, nullptr, &Result);
    ACXXEL_TRY(checkCL(Result, "clCreateProgramWithSource"));
    if (const Status Built = Made->build(FileName, Options); Built.isError())
      return Status(Built.getCode(),
                    applyLineDirectives(Built.getMessage(), Source),
                    Built.getDriverCode());
    return Made;
  }

  Created<Module> buildAndDescribe(const backend::CompileRequest &Request,
                                   const std::string &Options) const {
    const auto Build = [&](const std::string &Prelude,
                           const char *More) -> Created<Module> {
      ACXXEL_TRY_VALUE(Made, build(Prelude + Request.Source, Request.FileName,
                                   More + Options));
      ACXXEL_TRY(Made->listKernels());
      return std::move(Made);
    };
    Created<Module> Described = Build("", KeepArgumentInfo);
    if (Described.getError().getMessage().find("ptxas") == std::string::npos)
      return Described;

    // NVIDIA's assembler fails on the argument info of a kernel that has no
    // parameters. A twin in which such kernels have one describes the others.
    ACXXEL_TRY_VALUE(Made, Build("", ""));
    std::string Padding;
    for (const Signature &Kernel : Made->Kernels)
      if (Kernel.Parameters.empty())
        Padding += "#define " + Kernel.Name + "(acxxel_none) " + Kernel.Name +
                   "(int acxxel_unused)\n";
    if (const Created<Module> Twin = Build(Padding, KeepArgumentInfo);
        !Twin.isError())
      for (Signature &Kernel : Made->Kernels)
        for (const Signature &Other : Twin.getValue()->Kernels)
          if (Other.Name == Kernel.Name && !Kernel.Parameters.empty())
            Kernel = Other;
    return std::move(Made);
  }

  Status createFromIL(Module &Made) const {
    // Before 2.1 the call belongs to an extension.
    const auto Create =
        hasVersion(Device, 2, 1)
            ? CL.CreateProgramWithIL
            : reinterpret_cast<decltype(CL.CreateProgramWithIL)>(
                  CL.GetExtensionFunctionAddressForPlatform(
                      platformOf(Device), "clCreateProgramWithILKHR"));
    if (!Create || askText(Device, CL_DEVICE_IL_VERSION).find("SPIR-V") ==
                       std::string::npos)
      return {StatusCode::Unsupported, "this device does not take SPIR-V"};
    if (!isWholeSPIRV(Made.Image))
      return {StatusCode::InvalidArgument,
              "the SPIR-V is truncated or damaged, or has no kernel"};
    cl_int Result = CL_SUCCESS;
    Made.Native =
        Create(Context, Made.Image.data(), Made.Image.size(), &Result);
    return checkCL(Result, "clCreateProgramWithIL");
  }

  Status createFromBinary(Module &Made) const {
    if (backends::isPoCLBinary(Made.Image) &&
        !backends::isWholePoCLBinary(Made.Image))
      return {StatusCode::InvalidArgument,
              "the binary is truncated or damaged"};
    const auto *Bytes =
        reinterpret_cast<const unsigned char *>(Made.Image.data());
    const std::size_t Size = Made.Image.size();
    cl_int Result = CL_SUCCESS;
    Made.Native = CL.CreateProgramWithBinary(Context, 1, &Device, &Size, &Bytes,
                                             nullptr, &Result);
    if (Result == CL_INVALID_BINARY)
      return {StatusCode::InvalidArgument,
              "the binary is not one for this device (CL_INVALID_BINARY)",
              Result};
    return checkCL(Result, "clCreateProgramWithBinary");
  }

  cl_context Context;
  cl_device_id Device;
};

} // namespace

std::unique_ptr<backend::Compiler> makeCompiler(cl_context Context,
                                                cl_device_id Device) {
  return std::make_unique<Compiler>(Context, Device);
}

} // namespace acxxel::opencl
