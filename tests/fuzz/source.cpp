// Scanning and inlining includes, and build options. An input is
// `flags~main~a.h~b.h`.

#include "core/source.h"
#include "fuzz/fuzz.h"

namespace acxxel::test {

using namespace core;

static void scan(std::string_view Bytes) {
  const Expected<std::string> Text = cleanSource(Bytes, "main");
  if (Text.isError())
    return;
  std::size_t Reached = 0;
  for (const Directive &Line : scanSource(Text.getValue()).Directives) {
    require(Reached <= Line.Begin && Line.Begin < Line.End &&
                Line.End <= Text.getValue().size(),
            "directives are in order, and within the text");
    Reached = Line.End;
  }
}

void fuzz(std::string_view Input) {
  // An absolute include would read the machine's own files.
  const bool StaysEmbedded = Input.find("\"/") == std::string_view::npos &&
                             Input.find("</") == std::string_view::npos;
  const std::string Flags(takePart(Input));
  static_cast<void>(readOptions(ProgramOptions().flag(Flags)));
  if (const auto Options = readOptions(ProgramOptions().define("X", Flags));
      !Options.isError())
    require(scanSource(Options.getValue().Preamble + "#after\n")
                    .Directives.size() == 3,
            "a define's value stays on its line");

  EmbeddedFile Parts[] = {{"main", {}}, {"a.h", {}}, {"b.h", {}}};
  for (EmbeddedFile &Part : Parts) {
    const std::string_view Text = takePart(Input);
    Part.Text = {Text.data(), static_cast<std::ptrdiff_t>(Text.size())};
  }
  scan(textOf(Parts[0]));
  if (!StaysEmbedded)
    return;
  const EmbeddedProgram Program = {Parts, {}};
  SourceFiles Files(&Program, {}, {});
  static_cast<void>(
      prepareSource(Files, Files.open(SourceFile::Embedded, "main"), {}));
}

} // namespace acxxel::test
