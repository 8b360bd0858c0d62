#include "backends/cuda_compiler.h"

#include "backends/binary_lengths.h"
#include "backends/cuda_build.h"
#include "backends/cuda_function.h"
#include "backends/cuda_overlap.h"
#include "backends/cuda_signature.h"

#include <algorithm>

namespace acxxel::cuda {
namespace {

using backend::Created;
using backend::Signature;
using drivers::check;
using drivers::ContextScope;
using drivers::CU;

int driverVersion() {
  int Version = 0;
  CU.DriverGetVersion(&Version);
  return Version;
}

/// Never destroyed: a program may be built while the process exits.
drivers::NVRTC &nvrtc() {
  static auto *const Library = new drivers::NVRTC(driverVersion() / 1000);
  return *Library;
}

class Module final : public backend::Module {
public:
  Module(CUcontext Owner, std::string_view Bytes)
      : Context(Owner), Image(Bytes) {}
  ~Module() override {
    if (!Native)
      return;
    const ContextScope Scope(Context);
    CU.ModuleUnload(handle());
  }

  Status load(const std::vector<Signature> *Known) {
    const bool IsPTX = isPTX(Image);
    ACXXEL_TRY(IsPTX ? Status() : checkBinary());
    if (IsPTX) // The assembler refuses other bytes, even in comments.
      std::replace_if(
          Image.begin(), Image.end(),
          [](unsigned char Byte) { return Byte > 127; }, '?');
    const ContextScope Scope(Context);
    ACXXEL_TRY(loadImage());
    if (!Known && !IsPTX)
      return listKernels();
    Kernels = Known ? *Known : readPTXKernels(Image);
    return {};
  }

  Created<backend::Function> createFunction(const Signature &Kernel) override {
    const ContextScope Scope(Context);
    ACXXEL_TRY_VALUE(Found, findFunction(Kernel.Symbol));
    // Before CUDA 12.3, such a launch cannot be captured.
    static const bool MayOverlap = driverVersion() >= 12030;
    return Function::create(Found, MayOverlap && Kernel.WaitsAtEntry);
  }

  Expected<std::string> getImage() override { return Image; }

private:
  CUmodule handle() const { return static_cast<CUmodule>(Native); }

  Status checkBinary() const {
    using namespace backends;
    if (!isELF(Image) && !isFatbin(Image))
      return {StatusCode::InvalidArgument,
              "the binary is not a cubin, a fatbin, PTX or the result of "
              "Program::getBinary"};
    if (isELF(Image) ? isWholeELF64(Image) : isWholeFatbin(Image))
      return {};
    return {StatusCode::InvalidArgument, "the binary is truncated or damaged"};
  }

  Status loadImage() {
    char Log[8192] = "";
    CUjit_option Options[] = {CU_JIT_ERROR_LOG_BUFFER,
                              CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): how the driver takes numbers.
    void *Values[] = {Log, reinterpret_cast<void *>(sizeof(Log) - 1)};
    CUmodule Loaded = nullptr;
    const CUresult Result =
        CU.ModuleLoadDataEx(&Loaded, Image.c_str(), 2, Options, Values);
    Status Outcome = check(Result, "cuModuleLoadDataEx");
    if (!Outcome.isError())
      Native = Loaded;
    else if (Result == CUDA_ERROR_INVALID_PTX || Log[0] != '\0')
      return {StatusCode::BuildFailed, Outcome.getMessage() + ":\n" + Log,
              Outcome.getDriverCode()};
    return Outcome;
  }

  Expected<CUfunction> findFunction(const std::string &Symbol) const {
    CUfunction Found = nullptr;
    const CUresult Result =
        CU.ModuleGetFunction(&Found, handle(), Symbol.c_str());
    if (Result == CUDA_ERROR_NOT_FOUND)
      return Status(
          StatusCode::NotFound,
          "the program has no kernel with the symbol '" + Symbol + "'", Result);
    ACXXEL_TRY(check(Result, "cuModuleGetFunction"));
    return Found;
  }

  Status listKernels() {
    ListsKernels = CU.ModuleGetFunctionCount && CU.ModuleEnumerateFunctions &&
                   CU.FuncGetName && CU.FuncGetParamInfo;
    unsigned Count = 0;
    if (ListsKernels)
      ACXXEL_TRY(check(CU.ModuleGetFunctionCount(&Count, handle()),
                       "cuModuleGetFunctionCount"));
    std::vector<CUfunction> Listed(Count);
    if (Count > 0)
      ACXXEL_TRY(
          check(CU.ModuleEnumerateFunctions(Listed.data(), Count, handle()),
                "cuModuleEnumerateFunctions"));
    for (unsigned Index = 0; Index < Count; ++Index) {
      CUfunction Unloaded = Listed[Index];
      const char *Symbol = nullptr;
      ACXXEL_TRY(check(CU.FuncGetName(&Symbol, Unloaded), "cuFuncGetName"));
      Signature &Kernel = Kernels.emplace_back();
      Kernel.Symbol = Symbol;
      // Asking by name finishes a lazy load.
      ACXXEL_TRY_VALUE(Loaded, findFunction(Kernel.Symbol));
      ACXXEL_TRY(readSizes(Loaded, Kernel));
      readMangledName(Kernel);
    }
    return {};
  }

  static Status readSizes(CUfunction Loaded, Signature &Kernel) {
    for (;;) {
      std::size_t Offset = 0;
      std::size_t Size = 0;
      const CUresult Result =
          CU.FuncGetParamInfo(Loaded, Kernel.Parameters.size(), &Offset, &Size);
      if (Result == CUDA_ERROR_INVALID_VALUE) // Past the last one.
        return {};
      ACXXEL_TRY(check(Result, "cuFuncGetParamInfo"));
      Kernel.Parameters.emplace_back().Size = static_cast<std::uint32_t>(Size);
    }
  }

  CUcontext Context;
  std::string Image;
};

class Compiler final : public backend::Compiler {
public:
  Compiler(CUcontext Owner, CUdevice Target) : Context(Owner), Device(Target) {}

  std::string getIdentity() override {
    return "CUDA " + std::to_string(driverVersion()) + " sm_" +
           std::to_string(architecture()) + " " + nvrtc().getIdentity();
  }

  Created<backend::Module>
  compile(const backend::CompileRequest &Request) override {
    ACXXEL_TRY_VALUE(Built, buildToOverlap(Request));
    return load(Built.Image, &Built.Kernels);
  }

  Created<backend::Module> load(std::string_view Image,
                                const std::vector<Signature> *Known) override {
    auto Made = std::make_unique<Module>(Context, Image);
    ACXXEL_TRY(Made->load(Known));
    return std::unique_ptr<backend::Module>(std::move(Made));
  }

  std::vector<std::string> getSystemIncludeDirectories() override {
    return nvrtc().getIncludeDirectories();
  }
  bool hasTemplates() const override { return true; }
  bool isAssembly(std::string_view Source) const override {
    return isPTX(Source);
  }

private:
  /// See Note [Overlap]. If that fails, the log is of the user's own text.
  Expected<BuiltImage>
  buildToOverlap(const backend::CompileRequest &Request) const {
    const int Architecture = architecture();
    if (auto Source = Architecture >= 90
                          ? addWaits(Request.Source, Request.Flags)
                          : std::nullopt) {
      backend::CompileRequest Waiting = Request;
      Waiting.Source = std::move(*Source);
      if (Expected<BuiltImage> Built = build(nvrtc(), Architecture, Waiting);
          Built.getError().getCode() != StatusCode::BuildFailed)
        return Built;
    }
    return build(nvrtc(), Architecture, Request);
  }

  int architecture() const {
    int Major = 0;
    int Minor = 0;
    CU.DeviceGetAttribute(&Major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                          Device);
    CU.DeviceGetAttribute(&Minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                          Device);
    return 10 * Major + Minor;
  }

  CUcontext Context;
  CUdevice Device;
};

} // namespace

std::unique_ptr<backend::Compiler> makeCompiler(CUcontext Context,
                                                CUdevice Device) {
  return std::make_unique<Compiler>(Context, Device);
}

} // namespace acxxel::cuda
