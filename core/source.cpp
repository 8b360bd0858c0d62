#include "core/source.h"

#include "core/message.h"
#include "core/program_io.h"
#include "core/source_summary.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <random>

namespace acxxel::core {
namespace {

constexpr std::size_t None = std::string_view::npos;

constexpr const char *PreambleName = "<options>";

/// How much inlining may repeat, before headers are left to the compiler.
constexpr std::size_t MaxRepeatedBytes = std::size_t{4} << 20;

std::string quote(std::string_view Text) {
  std::string Literal = "\"";
  for (const char Mark : Text) {
    if (Mark == '"' || Mark == '\\')
      Literal += '\\';
    Literal += Mark == '\n' || Mark == '\r' ? ' ' : Mark;
  }
  return Literal + '"';
}

class Inliner {
public:
  /// Without \p InlineDisk, the compiler reads the headers that are on disk.
  Inliner(SourceFiles &Known, bool InlineDisk)
      : Files(Known), InlinesDisk(InlineDisk) {}

  void expand(const SourceFile &File);

  /// Says what the headers that the compiler reads hold. As part of the source
  /// it also keeps the drivers' own caches, which ignore headers, fresh.
  void signOutsideHeaders();

  bool overflowed() const {
    return Expanded > Files.getBytesRead() + MaxRepeatedBytes ||
           Files.getBytesRead() > MaxSourceBytes ||
           Out.size() > 2 * MaxSourceBytes;
  }

  /// Whether the compiler might read a `#pragma once` header that is inlined.
  bool mayRepeatHeaders() const { return InlinedOnce && Result.LeavesHeaders; }

  PreparedSource Result;

private:
  /// One expansion of a file.
  struct Frame {
    const SourceFile &File;
    std::string Name;            ///< A string literal, for #line.
    std::size_t LineShift = 0;   ///< From the file's own #line; may wrap.
    bool LinesDisturbed = false; ///< Whether we have added or dropped lines.
    bool Guarded = false;
  };

  /// What any branch so far may have made of a macro.
  struct Macro {
    std::size_t Definer = 0; ///< A file's identity.
    bool Contested = false;  ///< Undefined, or defined by another file too.
    std::vector<std::string> Headers; ///< Its values that name a header.
    bool HasOtherValue = false;
  };

  void handle(Frame &Current, const Directive &Line);
  void trackBranches(const Frame &Current, const Directive &Line);
  void define(const Frame &Current, const Directive &Line);
  void include(const Frame &Current, const Directive &Line);
  void includeNamed(const Frame &Current, const Directive &Line,
                    const HeaderName &Name);
  void includeComputed(const Frame &Current, const Directive &Line);
  void leaveToCompiler(const Frame &Current, const Directive &Line);
  void refuse(const Frame &Current, const Directive &Line,
              const std::string &Cause);
  std::string describeCycle(const SourceFile &File) const;
  static void followLine(Frame &Current, const Directive &Line);

  void copy(const Frame &Current, const Directive &Line) {
    Out.append(Current.File.Text, Line.Begin, Line.End - Line.Begin);
  }
  void setLine(const Frame &Current, std::size_t Line) {
    Out += concat("#line ", Line + Current.LineShift, " ", Current.Name, "\n");
  }
  void openBranch() {
    Branches.push_back(BranchIsOpen.size());
    BranchIsOpen.push_back(true);
  }
  void closeBranch() {
    if (Branches.size() == 1) // A stray #endif, which the compiler reports.
      return;
    BranchIsOpen[Branches.back()] = false;
    Branches.pop_back();
  }

  SourceFiles &Files;
  bool InlinesDisk;
  bool InlinedOnce = false;
  std::string &Out = Result.Request.Source;
  std::size_t Expanded = 0; ///< Bytes of files, each time they are expanded.
  std::vector<const SourceFile *> Stack;
  std::map<std::string, Macro, std::less<>> Macros;
  std::vector<const SourceFile *> Outside; ///< Headers left to the compiler.

  // A file that guards itself is not expanded again while the branch that it
  // was expanded in is open: whatever reaches here has passed there.
  std::vector<std::size_t> Branches = {0};
  std::vector<bool> BranchIsOpen = {true};
  std::map<std::size_t, std::size_t> GuardedIn; ///< Identity to branch.
};

bool isOnce(const Directive &Line) {
  return Line.Name == "pragma" && Line.Rest == "once";
}

std::string onceMacro(const SourceFile &File) {
  return concat("ACXXEL_ONCE_", File.Identity);
}

// NOLINTBEGIN(misc-no-recursion): at most MaxIncludeDepth files deep.
void Inliner::expand(const SourceFile &File) {
  const std::vector<Directive> &Lines = File.Scanned.Directives;
  Frame Current{File, quote(File.Path)};
  if (const std::string &Guard = File.Scanned.Guard; !Guard.empty()) {
    const Macro &Known = Macros[Guard];
    Current.Guarded = !Known.Contested &&
                      (Known.Definer == 0 || Known.Definer == File.Identity);
  }
  if (Current.Guarded || (!Lines.empty() && isOnce(Lines.front()))) {
    const auto [Earlier, IsFirst] = GuardedIn.try_emplace(File.Identity);
    if (!IsFirst && BranchIsOpen[Earlier->second])
      return;
    Earlier->second = Branches.back();
  }
  Expanded += File.Text.size();
  if (overflowed())
    return;
  for (const char *Clock : {"__DATE__", "__TIME__", "__TIMESTAMP__"})
    Result.Cacheable &= File.Text.find(Clock) == None;

  const bool SaysOnce = std::any_of(Lines.begin(), Lines.end(), isOnce);
  InlinedOnce |= SaysOnce && File.Where == SourceFile::Disk && !Stack.empty();
  if (SaysOnce)
    Out += concat("#ifndef ", onceMacro(File), "\n");
  setLine(Current, 1);
  Stack.push_back(&File);
  std::size_t Copied = 0;
  for (const Directive &Line : Lines) {
    if (overflowed())
      return;
    Out.append(File.Text, Copied, Line.Begin - Copied);
    Copied = Line.End;
    handle(Current, Line);
  }
  Stack.pop_back();
  // The empty line ends a continuation that the file leaves open.
  Out.append(File.Text, Copied) += SaysOnce ? "\n#endif\n" : "\n";
}

void Inliner::handle(Frame &Current, const Directive &Line) {
  trackBranches(Current, Line);
  const std::size_t Before = Out.size();
  if (Line.Name == "include") {
    include(Current, Line);
  } else if (Line.Name == "define") {
    define(Current, Line);
  } else if (isOnce(Line)) {
    Out += concat("#define ", onceMacro(Current.File), "\n");
  } else if (Line.Name == "include_next" || Line.Name == "import" ||
             Line.Name == "embed") {
    leaveToCompiler(Current, Line);
  } else if ((Line.Name == "if" || Line.Name == "elif") &&
             Line.Rest.find("__has_include") != None) {
    if (const auto Answered =
            answerHasInclude(Line.Rest, [&](const HeaderName &Name) {
              return Files.find(Name, Current.File) != nullptr;
            }))
      Out += concat("#", Line.Name, " ", *Answered, "\n");
    else
      leaveToCompiler(Current, Line);
  } else {
    if (Line.Name == "undef")
      if (const auto Known = Macros.find(leadingIdentifier(Line.Rest));
          Known != Macros.end())
        Known->second.Contested = true;
    followLine(Current, Line);
    copy(Current, Line);
  }

  // A #line in a branch that is not taken has no effect, so each later branch
  // needs one too.
  const bool Changed = std::string_view(Out).substr(Before) !=
                       std::string_view(Current.File.Text)
                           .substr(Line.Begin, Line.End - Line.Begin);
  Current.LinesDisturbed |= Changed;
  if (Changed || (Current.LinesDisturbed &&
                  (Line.Name == "endif" || startsAnotherBranch(Line))))
    setLine(Current, Line.NextLine);
}

void Inliner::trackBranches(const Frame &Current, const Directive &Line) {
  const std::vector<Directive> &Lines = Current.File.Scanned.Directives;
  if (Current.Guarded && (&Line == &Lines.front() || &Line == &Lines.back()))
    return;
  if (Line.Name == "endif" || startsAnotherBranch(Line))
    closeBranch();
  if (opensConditional(Line) || startsAnotherBranch(Line))
    openBranch();
}

void Inliner::followLine(Frame &Current, const Directive &Line) {
  if (Line.Name != "line" && !Line.Name.empty())
    return;
  std::size_t Number = 0;
  const std::string_view Text = Line.Rest;
  const auto [End, Error] = std::from_chars(Text.begin(), Text.end(), Number);
  if (Error != std::errc())
    return;
  Current.LineShift = Number - Line.NextLine;
  if (const std::size_t Open = Text.find('"'); Open != Text.rfind('"'))
    Current.Name = Text.substr(Open, Text.rfind('"') - Open + 1);
}

// A macro that names a header gets a companion that numbers the header, so that
// `#include MACRO` can become a chain of conditions.
void Inliner::define(const Frame &Current, const Directive &Line) {
  const std::string Name(leadingIdentifier(Line.Rest));
  const std::string_view Value =
      trim(std::string_view(Line.Rest).substr(Name.size()));
  if (Value.find("__has_include") == None)
    copy(Current, Line);
  else
    leaveToCompiler(Current, Line);

  Macro &Known = Macros[Name];
  Known.Contested |=
      Known.Definer != 0 && Known.Definer != Current.File.Identity;
  Known.Definer = Current.File.Identity;
  constexpr std::size_t MaxChoices = 64;
  const auto Header = HeaderName::read(Value);
  if (!Header || Header->Path.size() + 2 != Value.size() ||
      Known.Headers.size() == MaxChoices) {
    Known.HasOtherValue = true;
    return;
  }
  const auto Choice =
      std::find(Known.Headers.begin(), Known.Headers.end(), Value);
  Out += concat("#undef ACXXEL_HEADER_", Name, "\n#define ACXXEL_HEADER_", Name,
                " ", Choice - Known.Headers.begin() + 1, "\n");
  if (Choice == Known.Headers.end())
    Known.Headers.emplace_back(Value);
}

void Inliner::include(const Frame &Current, const Directive &Line) {
  if (const auto Name = HeaderName::read(Line.Rest))
    includeNamed(Current, Line, *Name);
  else
    includeComputed(Current, Line);
}

void Inliner::includeNamed(const Frame &Current, const Directive &Line,
                           const HeaderName &Name) {
  const SourceFile *Found = Files.find(Name, Current.File);
  if (!Found)
    return refuse(Current, Line,
                  concat("cannot find the include file ", Name.Path));
  if (Found->Problem.isError())
    return refuse(Current, Line, Found->Problem.getMessage());
  if (Found->Where == SourceFile::Toolkit ||
      (Found->Where == SourceFile::Disk && !InlinesDisk)) {
    Outside.push_back(Found);
    Out += concat("#include \"",
                  std::filesystem::absolute(Found->Path).string(), "\"\n");
    return;
  }
  if (!Found->Scanned.Closed)
    return refuse(Current, Line,
                  Found->Path + " has an unterminated comment or unbalanced "
                                "#if and #endif");
  // A file may include itself once, as some do to repeat their code.
  if (std::count_if(Stack.begin(), Stack.end(), [&](const SourceFile *Open) {
        return Open->Identity == Found->Identity;
      }) > 1)
    return refuse(Current, Line, describeCycle(*Found));
  if (Stack.size() > MaxIncludeDepth)
    return refuse(Current, Line,
                  concat("includes nest more than ", MaxIncludeDepth, " deep"));
  expand(*Found);
}

void Inliner::includeComputed(const Frame &Current, const Directive &Line) {
  const std::string &Name = Line.Rest;
  const auto Known = Macros.find(Name);
  if (Name != leadingIdentifier(Name) || startsWith(Name, "_") ||
      (Known != Macros.end() && Known->second.HasOtherValue))
    return leaveToCompiler(Current, Line);

  // Copied, as the headers may define it again.
  const std::vector<std::string> Choices = Known == Macros.end()
                                               ? std::vector<std::string>()
                                               : Known->second.Headers;
  Out += "#if 0\n";
  for (std::size_t Index = 0; Index < Choices.size(); ++Index) {
    Out += concat("#elif defined(", Name, ") && ACXXEL_HEADER_", Name,
                  " == ", Index + 1, "\n");
    openBranch();
    if (const auto Header = HeaderName::read(Choices[Index]))
      includeNamed(Current, Line, *Header);
    closeBranch();
  }
  Out += "#else\n";
  refuse(Current, Line, concat("#include ", Name, " names no file"));
  Out += "#endif\n";
}
// NOLINTEND(misc-no-recursion)

void Inliner::leaveToCompiler(const Frame &Current, const Directive &Line) {
  copy(Current, Line);
  Result.Cacheable = false;
  Result.LeavesHeaders = true;
  if (Current.File.Where != SourceFile::Disk)
    return;
  const std::string Beside =
      std::filesystem::absolute(Current.File.Path).parent_path();
  std::vector<std::string> &Searched = Result.Request.IncludeDirectories;
  if (std::find(Searched.begin(), Searched.end(), Beside) == Searched.end())
    Searched.push_back(Beside);
}

void Inliner::refuse(const Frame &Current, const Directive &Line,
                     const std::string &Cause) {
  setLine(Current, Line.NextLine - 1);
  Out += concat("#error ", quote(Cause), "\n");
}

std::string Inliner::describeCycle(const SourceFile &File) const {
  std::string Chain = File.Path;
  for (auto Open = Stack.rbegin();; ++Open) {
    Chain = concat((*Open)->Path, " -> ", Chain);
    if ((*Open)->Identity == File.Identity)
      return "include cycle: " + Chain;
  }
}

void Inliner::signOutsideHeaders() {
  if (Outside.empty())
    return;
  const HeaderSummary Summary = summariseHeaders(Files, Outside);
  Out += concat("#define ACXXEL_HEADERS_", Summary.Checksum, "\n");
  Result.LeavesHeaders |= Summary.ReachesUserHeaders;
  Result.Cacheable &= Summary.Complete;
  for (const std::string &Name : Summary.ToolkitMacros)
    Result.Cacheable &= Macros.count(Name) == 0;
}

} // namespace

Expected<PreparedSource> prepareSource(SourceFiles &Files,
                                       const SourceFile &Main,
                                       const BuildOptions &Options) {
  ACXXEL_TRY(Main.Problem);
  const SourceFile &Preamble =
      Files.add(SourceFile::Disk, PreambleName, Options.Preamble);
  ACXXEL_TRY(Preamble.Problem);

  for (const bool InlineDisk : {true, false}) {
    Inliner Pass(Files, InlineDisk);
    Pass.expand(Preamble);
    Pass.expand(Main);
    Pass.signOutsideHeaders();
    if (Pass.overflowed() || Pass.mayRepeatHeaders())
      continue;

    PreparedSource &Prepared = Pass.Result;
    backend::CompileRequest &Request = Prepared.Request;
    Request.FileName = Main.Path;
    Request.Flags = Options.Flags;
    Request.IncludeDirectories.insert(Request.IncludeDirectories.end(),
                                      Options.IncludeDirectories.begin(),
                                      Options.IncludeDirectories.end());
    Prepared.Cacheable &= !Options.FlagsReadFiles;
    if (!Prepared.Cacheable) // Nor may the driver's cache answer.
      Request.Source += concat("#define ACXXEL_BUILD_", std::random_device()(),
                               "_", std::random_device()(), "\n");
    return std::move(Prepared);
  }
  return invalid(Main.Path, " is too large with its includes: the limit is ",
                 MaxSourceBytes, " bytes, and ", MaxRepeatedBytes,
                 " for repeats of embedded headers");
}

} // namespace acxxel::core

namespace acxxel {

Expected<FixedVector<detail::FileText, 1>>
detail::readSources(const std::string &Path, const EmbeddedProgram *Program,
                    const ProgramOptions &Options) {
  using namespace core;
  FixedVector<FileText, 1> Read;
  if (!Program) {
    ACXXEL_TRY_VALUE(Text, InputFile(Path).read(MaxSourceBytes));
    Read.push_back({Path, std::move(Text)});
    return Read;
  }
  ACXXEL_TRY_VALUE(Checked, readOptions(Options));
  SourceFiles Files(Program, Checked.IncludeDirectories, {});
  // What is wrong with the text is for the build to say.
  static_cast<void>(
      prepareSource(Files, Files.open(SourceFile::Embedded, Path), Checked));
  for (const SourceFile &File : Files.getFiles())
    if (!File.Problem.isError() && File.Path != PreambleName)
      Read.push_back({File.Path, File.Text});
  return Read;
}

} // namespace acxxel
