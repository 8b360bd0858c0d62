#include "backends/cuda_build.h"

#include "backends/cuda_overlap.h"
#include "backends/cuda_signature.h"

#include <algorithm>
#include <cstring>

namespace acxxel::cuda {
namespace {

using backend::Signature;
using drivers::NVRTC;
using Strings = std::vector<std::string>;

/// One run of the compiler.
class Compilation {
public:
  explicit Compilation(const NVRTC &Opened) : Library(Opened) {}
  Compilation(const Compilation &) = delete;
  Compilation &operator=(const Compilation &) = delete;
  ~Compilation() {
    if (Handle)
      Library.DestroyProgram(&Handle);
  }

  Status run(const std::string &Source, const std::string &FileName,
             const Strings &Options, const Strings &NameExpressions) {
    ACXXEL_TRY(Library.check(Library.CreateProgram(&Handle, Source.c_str(),
                                                   FileName.c_str(), 0, nullptr,
                                                   nullptr),
                             "nvrtcCreateProgram"));
    for (const std::string &Name : NameExpressions)
      ACXXEL_TRY(Library.check(Library.AddNameExpression(Handle, Name.c_str()),
                               "nvrtcAddNameExpression"));
    std::vector<const char *> Arguments;
    for (const std::string &Option : Options)
      Arguments.push_back(Option.c_str());
    const nvrtcResult Result = Library.CompileProgram(
        Handle, static_cast<int>(Arguments.size()), Arguments.data());
    if (Result == NVRTC_SUCCESS || Result == NVRTC_ERROR_OUT_OF_MEMORY)
      return Library.check(Result, "nvrtcCompileProgram");
    ACXXEL_TRY_VALUE(Log, text(Library.GetProgramLogSize, Library.GetProgramLog,
                               "nvrtcGetProgramLog"));
    return {StatusCode::BuildFailed,
            FileName + " did not compile (" + Library.GetErrorString(Result) +
                "):\n" + Log,
            static_cast<int>(Result)};
  }

  Expected<std::string> getCubin() const {
    return bytes(Library.GetCUBINSize, Library.GetCUBIN, "nvrtcGetCUBIN");
  }
  Expected<std::string> getPTX() const {
    return text(Library.GetPTXSize, Library.GetPTX, "nvrtcGetPTX");
  }
  Expected<std::string> getLoweredName(const std::string &Expression) const {
    const char *Name = nullptr;
    ACXXEL_TRY(
        checkGet(Library.GetLoweredName(Handle, Expression.c_str(), &Name),
                 "nvrtcGetLoweredName"));
    return std::string(Name ? Name : "");
  }

private:
  using GetSize = nvrtcResult (*)(nvrtcProgram, std::size_t *);
  using GetBytes = nvrtcResult (*)(nvrtcProgram, char *);

  /// Any other failure says that there is no such result, which is then empty.
  Status checkGet(nvrtcResult Result, const char *Call) const {
    return Result == NVRTC_ERROR_OUT_OF_MEMORY ? Library.check(Result, Call)
                                               : Status();
  }

  Expected<std::string> bytes(GetSize Measure, GetBytes Get,
                              const char *Call) const {
    std::size_t Size = 0;
    ACXXEL_TRY(checkGet(Measure(Handle, &Size), Call));
    std::string Bytes(Size, '\0');
    if (Size > 0)
      ACXXEL_TRY(Library.check(Get(Handle, Bytes.data()), Call));
    return Bytes;
  }
  Expected<std::string> text(GetSize Measure, GetBytes Get,
                             const char *Call) const {
    ACXXEL_TRY_VALUE(Bytes, bytes(Measure, Get, Call));
    Bytes.resize(std::strlen(Bytes.c_str()));
    return std::move(Bytes);
  }

  const NVRTC &Library;
  nvrtcProgram Handle = nullptr;
};

/// A cubin needs no driver as new as NVRTC. For a device that NVRTC does not
/// know, the driver finishes the PTX of the nearest older one.
Expected<std::string> targetOption(const NVRTC &Library, int Architecture) {
  int Count = 0;
  ACXXEL_TRY(Library.check(Library.GetNumSupportedArchs(&Count),
                           "nvrtcGetNumSupportedArchs"));
  std::vector<int> Known(static_cast<std::size_t>(Count));
  ACXXEL_TRY(Library.check(Library.GetSupportedArchs(Known.data()),
                           "nvrtcGetSupportedArchs"));
  int Nearest = 0;
  for (const int Candidate : Known)
    if (Candidate <= Architecture)
      Nearest = std::max(Nearest, Candidate);
  if (Nearest == 0)
    return Status(StatusCode::Unsupported,
                  "this NVRTC no longer compiles for sm_" +
                      std::to_string(Architecture) +
                      "; set CUDA_HOME to an older toolkit");
  return (Nearest == Architecture ? "-arch=sm_" : "-arch=compute_") +
         std::to_string(Nearest);
}

Expected<Strings> makeOptions(const NVRTC &Library, int Architecture,
                              const backend::CompileRequest &Request) {
  Strings Options = Request.Flags;
  if (std::none_of(Options.begin(), Options.end(), [](const std::string &Flag) {
        return Flag.rfind("-arch", 0) == 0 ||
               Flag.rfind("--gpu-architecture", 0) == 0;
      })) {
    ACXXEL_TRY_VALUE(Target, targetOption(Library, Architecture));
    Options.push_back(Target);
  }
  for (const Strings *Directories :
       {&Request.IncludeDirectories, &Library.getIncludeDirectories()})
    for (const std::string &Directory : *Directories)
      Options.push_back("--include-path=" + Directory);
  return Options;
}

/// Asks the front end for the types that the symbols do not tell. A kernel
/// that no expression names, such as an overloaded one, keeps what it has.
Status probe(const NVRTC &Library, const backend::CompileRequest &Request,
             Strings Options, const std::vector<Signature *> &Kernels) {
  Options.emplace_back("-dlto"); // Stops before code generation.
  // Whether it compiled. Running out of memory must not pass for an answer,
  // which the cache would keep.
  const auto Ask =
      [&](const std::vector<Signature *> &Asked) -> Expected<bool> {
    Strings Expressions;
    for (const Signature *Kernel : Asked)
      Expressions.push_back(probeExpression(Kernel->Name));
    Compilation Probe(Library);
    const Status Ran = Probe.run(Request.Source + ProbeSource, Request.FileName,
                                 Options, Expressions);
    if (Ran.getCode() == StatusCode::OutOfMemory)
      return Ran;
    if (Ran.isError())
      return false;
    for (std::size_t Index = 0; Index < Asked.size(); ++Index) {
      ACXXEL_TRY_VALUE(Lowered, Probe.getLoweredName(Expressions[Index]));
      readProbe(Lowered, *Asked[Index]);
    }
    return true;
  };
  constexpr std::size_t MaxSingleProbes = 32;
  ACXXEL_TRY_VALUE(Answered, Ask(Kernels));
  if (!Answered && Kernels.size() > 1 && Kernels.size() <= MaxSingleProbes)
    for (Signature *Kernel : Kernels)
      ACXXEL_TRY(Ask({Kernel}).getError());
  return {};
}

} // namespace

Expected<BuiltImage> build(NVRTC &Library, int Architecture,
                           const backend::CompileRequest &Request) {
  ACXXEL_TRY(Library.open());
  ACXXEL_TRY_VALUE(Options, makeOptions(Library, Architecture, Request));
  const std::string &Wanted = Request.Instantiate;
  Compilation Main(Library);
  ACXXEL_TRY(Main.run(Request.Source, Request.FileName, Options,
                      Wanted.empty() ? Strings() : Strings{Wanted}));

  ACXXEL_TRY_VALUE(PTX, Main.getPTX());
  if (!isPTX(PTX))
    return Status(StatusCode::BuildFailed,
                  "with these flags NVRTC makes no code that can be loaded");
  ACXXEL_TRY_VALUE(Cubin, Main.getCubin());
  BuiltImage Built{Cubin.empty() ? PTX : Cubin, readPTXKernels(PTX)};
  findWaits(PTX, Built.Kernels);

  ACXXEL_TRY_VALUE(Instance, Wanted.empty() ? std::string()
                                            : Main.getLoweredName(Wanted));
  std::vector<Signature *> Unsure;
  for (Signature &Kernel : Built.Kernels) {
    if (Kernel.Symbol == Instance)
      Kernel.Name = Wanted;
    if ((Wanted.empty() || Kernel.Symbol == Instance) && needsProbe(Kernel))
      Unsure.push_back(&Kernel);
  }
  if (!Unsure.empty())
    ACXXEL_TRY(probe(Library, Request, Options, Unsure));
  return Built;
}

} // namespace acxxel::cuda
