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
    return {StatusCode::BuildFailed,
            FileName + " did not compile (" + Library.GetErrorString(Result) +
                "):\n" + text(Library.GetProgramLogSize, Library.GetProgramLog),
            static_cast<int>(Result)};
  }

  std::string getCubin() const {
    return bytes(Library.GetCUBINSize, Library.GetCUBIN);
  }
  std::string getPTX() const {
    return text(Library.GetPTXSize, Library.GetPTX);
  }
  std::string getLoweredName(const std::string &Expression) const {
    const char *Name = nullptr;
    Library.GetLoweredName(Handle, Expression.c_str(), &Name);
    return Name ? Name : "";
  }

private:
  using GetSize = nvrtcResult (*)(nvrtcProgram, std::size_t *);
  using GetBytes = nvrtcResult (*)(nvrtcProgram, char *);

  std::string bytes(GetSize Measure, GetBytes Get) const {
    std::size_t Size = 0;
    Measure(Handle, &Size);
    std::string Bytes(Size, '\0');
    return Size > 0 && Get(Handle, Bytes.data()) == NVRTC_SUCCESS ? Bytes : "";
  }
  std::string text(GetSize Measure, GetBytes Get) const {
    std::string Text = bytes(Measure, Get);
    Text.resize(std::strlen(Text.c_str()));
    return Text;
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
void probe(const NVRTC &Library, const backend::CompileRequest &Request,
           Strings Options, const std::vector<Signature *> &Kernels) {
  Options.emplace_back("-dlto"); // Stops before code generation.
  const auto Ask = [&](const std::vector<Signature *> &Asked) {
    Strings Expressions;
    for (const Signature *Kernel : Asked)
      Expressions.push_back(probeExpression(Kernel->Name));
    Compilation Probe(Library);
    if (!Probe.run(Request.Source + ProbeSource, Request.FileName, Options,
                   Expressions))
      return false;
    for (std::size_t Index = 0; Index < Asked.size(); ++Index)
      readProbe(Probe.getLoweredName(Expressions[Index]), *Asked[Index]);
    return true;
  };
  constexpr std::size_t MaxSingleProbes = 32;
  if (!Ask(Kernels) && Kernels.size() > 1 && Kernels.size() <= MaxSingleProbes)
    for (Signature *Kernel : Kernels)
      Ask({Kernel});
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

  const std::string PTX = Main.getPTX();
  if (!isPTX(PTX))
    return Status(StatusCode::BuildFailed,
                  "with these flags NVRTC makes no code that can be loaded");
  BuiltImage Built{Main.getCubin(), readPTXKernels(PTX)};
  findWaits(PTX, Built.Kernels);
  if (Built.Image.empty())
    Built.Image = PTX;

  const std::string Instance =
      Wanted.empty() ? "" : Main.getLoweredName(Wanted);
  std::vector<Signature *> Unsure;
  for (Signature &Kernel : Built.Kernels) {
    if (Kernel.Symbol == Instance)
      Kernel.Name = Wanted;
    if ((Wanted.empty() || Kernel.Symbol == Instance) && needsProbe(Kernel))
      Unsure.push_back(&Kernel);
  }
  if (!Unsure.empty())
    probe(Library, Request, Options, Unsure);
  return Built;
}

} // namespace acxxel::cuda
