#include "algorithms/join.h"

#include "algorithms/entry.h"

#include "Skeletons.h"

#include <algorithm>
#include <filesystem>

namespace acxxel::algorithms {
namespace {

using detail::Access;
using detail::FileText;

constexpr const char *Home = "acxxel-algorithms/";

/// The transform or the operator.
struct Role {
  Role(std::string Called, const Operator &Given)
      : Name(std::move(Called)), Expression(Access::state(Given).Expression),
        Code(codeOf(Access::state(Given).Definitions)) {}

  bool hasCode() const { return !Code.program().Files.empty(); }
  std::string mainFile() const { return Code.program().Files[0].Path; }
  std::string folder() const { return Name + '/'; }

  std::string Name;
  const std::string &Expression;
  const SourceCode &Code;
};

/// Directives for the options' defines, except the skeletons' own settings.
struct Macros {
  explicit Macros(const ProgramOptions &Options) {
    for (const auto &Option : Access::state(Options)) {
      if (Option.Kind != Option.Define || Option.Text.rfind("ACXXEL_", 0) == 0)
        continue;
      const std::string Line =
          "#undef " + Option.Text.substr(0, Option.Text.find('(')) + '\n';
      Undefine += Line;
      Define += Line + "#define " + Option.Text + ' ' + Option.Value + '\n';
    }
  }

  std::string Define;
  std::string Undefine;
};

/// Compares the headers that a source gets alone with those it gets now.
Status checkHeaders(const Role &Part, const SourceCode &Joined) {
  const EmbeddedProgram Own = Part.Code.program();
  const EmbeddedProgram All = Joined.program();
  const auto Alone =
      detail::readSources(Part.mainFile(), &Own, Part.Code.Options);
  const auto Together = detail::readSources(Part.folder() + Part.mainFile(),
                                            &All, Joined.Options);
  if (Alone.isError() || Together.isError())
    return Alone.isError() ? Alone.getError() : Together.getError();

  const auto &Reached = Together.getValue();
  for (const FileText &Meant : Alone.getValue()) {
    if (std::any_of(Reached.begin(), Reached.end(), [&](const FileText &Each) {
          return Each.Text == Meant.Text;
        }))
      continue;
    for (const FileText &Found : Reached)
      if (std::filesystem::path(Found.Path).filename() ==
          std::filesystem::path(Meant.Path).filename())
        return invalid("the two sources are built together, so '" + Found.Path +
                       "' would hide '" + Meant.Path + "'; rename one");
  }
  return {};
}

} // namespace

Expected<SourceCode> join(const ProgramOptions &Settings,
                          const detail::Job &Work) {
  const Operator Identity("a");
  const Role Parts[] = {
      {"transform", Work.Transform ? *Work.Transform : Identity},
      {"operator", Work.Combine ? *Work.Combine : Identity}};
  const bool OneSource = &Parts[0].Code == &Parts[1].Code;

  SourceCode Joined;
  Joined.addProgram(Home, Skeletons);
  addOptions(Joined.Options, Settings);
  // The options define every macro, and so check it. Only its own source and
  // expression may see one, so the files take it away and give it again.
  std::string Hidden;
  for (const Role &Part : Parts) {
    std::string Definitions;
    if (&Part == Parts || !OneSource) {
      Joined.addProgram(Part.folder(), Part.Code.program());
      addOptions(Joined.Options, Part.Code.Options);
      const Macros Own(Part.Code.Options);
      Definitions = Hidden + Own.Define;
      Hidden += Own.Undefine;
      if (Part.hasCode())
        Definitions +=
            "#include \"../" + Part.folder() + Part.mainFile() + "\"\n";
    }
    Joined.addFile(Home + Part.Name, Part.Expression);
    Joined.addFile(Home + Part.Name + "-definitions", Definitions);
  }
  Joined.addFile(Home + std::string("hide-macros"), Hidden);

  if (!OneSource && Parts[0].hasCode() && Parts[1].hasCode())
    for (const Role &Part : Parts)
      if (Status Clash = checkHeaders(Part, Joined); Clash.isError())
        return Clash;
  return Joined;
}

} // namespace acxxel::algorithms
