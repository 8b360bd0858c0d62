#include "backends/cuda_overlap.h"

#include "backends/tokens.h"

#include <algorithm>
#include <unordered_set>

namespace acxxel::cuda {
namespace {

constexpr std::size_t None = std::string_view::npos;

/// Its tokens take sixteen times the memory of a source.
constexpr std::size_t LargestSource = std::size_t{4} << 20;

constexpr std::string_view Definition = R"(#if __CUDA_ARCH__ >= 900
#define ACXXEL_AWAIT asm volatile("griddepcontrol.wait; // acxxel" ::: "memory");
#else
#define ACXXEL_AWAIT
#endif
#line 1
)";

bool holdsAny(std::string_view Text,
              std::initializer_list<std::string_view> Parts) {
  return std::any_of(Parts.begin(), Parts.end(), [Text](std::string_view Part) {
    return Text.find(Part) != None;
  });
}

/// After a wait, the compiler no longer concludes from `restrict` that other
/// memory is constant, which can cost far more than an overlap saves.
bool usesRestrict(const backends::Tokens &All) {
  for (std::size_t At = 0; At < All.size(); ++At) {
    if (At > 0 && All[At - 1] == "define" && All[At] == "ACXXEL_RESTRICT")
      ++At;
    else if (All[At] == "ACXXEL_RESTRICT" || All[At] == "__restrict__" ||
             All[At] == "__restrict")
      return true;
  }
  return false;
}

/// Whether a line of PTX neither branches nor touches memory.
bool isInert(std::string_view Line) {
  Line.remove_prefix(std::min(Line.find_first_not_of(" \t"), Line.size()));
  const auto Starts = [Line](std::string_view Word) {
    return Line.substr(0, Word.size()) == Word;
  };
  return Line.empty() || Line.back() == ':' || Starts("//") || Starts(".") ||
         Starts("ld.param.") || Starts("mov.") || Starts("cvta.");
}

/// \p Entry runs from a kernel's name to the next kernel.
bool waitsFirst(std::string_view Entry) {
  const std::size_t Body = Entry.find("\n{\n");
  const std::size_t Wait = Entry.find("\tgriddepcontrol.wait; // acxxel");
  // What is read as constant may be read early, even by the assembler.
  if (Wait == None || Wait < Body ||
      holdsAny(Entry, {".nc", "ld.const", "cvta.const", "ldu.", "tex.", "tld4",
                       "suld.", "call ", "call."}))
    return false;
  for (std::size_t At = Body + 3; At < Wait;) {
    const std::size_t End = std::min(Entry.find('\n', At), Wait);
    if (!isInert(Entry.substr(At, End - At)))
      return false;
    At = End + 1;
  }
  return true;
}

} // namespace

std::optional<std::string> addWaits(std::string_view Source,
                                    const std::vector<std::string> &Flags) {
  const auto Restricts = [](const std::string &Flag) {
    return holdsAny(Flag, {"-restrict"});
  };
  if (Source.size() > LargestSource ||
      std::any_of(Flags.begin(), Flags.end(), Restricts) ||
      holdsAny(Source, {"griddepcontrol", "cudaGridDependencySynchronize",
                        "cudaTriggerProgrammaticLaunchCompletion"}))
    return std::nullopt;
  const backends::Tokens All = backends::tokenize(Source);
  if (usesRestrict(All))
    return std::nullopt;

  std::string Result(Definition);
  const char *Copied = Source.data();
  int Depth = 0; // In parentheses, a macro could turn the text into a string.
  bool InKernel = false;
  for (const std::string_view Token :
       backends::withoutDirectives(Source, All)) {
    Depth += static_cast<int>(Token == "(") - static_cast<int>(Token == ")");
    if (Depth != 0)
      continue;
    if (InKernel && Token == "{") {
      const char *Body = Token.data() + 1;
      Result.append(std::exchange(Copied, Body), Body) += "ACXXEL_AWAIT ";
    }
    InKernel = Token == "__global__" || Token == "ACXXEL_KERNEL" ||
               (InKernel && Token != "{" && Token != ";");
  }
  if (Copied == Source.data())
    return std::nullopt;
  return Result.append(Copied, Source.data() + Source.size());
}

void findWaits(std::string_view PTX, std::vector<backend::Signature> &Kernels) {
  constexpr std::string_view Mark = ".entry ";
  std::unordered_set<std::string_view> Waiting;
  for (std::size_t At = PTX.find(Mark); At != None;) {
    const std::size_t Name = At + Mark.size();
    At = PTX.find(Mark, Name);
    if (const std::string_view Entry = PTX.substr(Name, At - Name);
        waitsFirst(Entry))
      Waiting.insert(Entry.substr(0, Entry.find('(')));
  }
  for (backend::Signature &Kernel : Kernels)
    Kernel.WaitsAtEntry = Waiting.count(Kernel.Symbol) != 0;
}

} // namespace acxxel::cuda
