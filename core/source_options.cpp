#include "core/source_options.h"

#include "core/message.h"
#include "core/source_scan.h"

#include <acxxel/backend.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

namespace acxxel {
namespace core {
namespace {

constexpr std::size_t None = std::string_view::npos;

bool isOneLine(std::string_view Text) {
  return Text.find_first_of(std::string_view("\n\r\0", 3)) == None;
}

/// An identifier, or one with a parameter list.
bool isMacroName(std::string_view Name) {
  const std::string_view Macro = leadingIdentifier(Name);
  const std::string_view List = Name.substr(Macro.size());
  return !Macro.empty() &&
         (List.empty() ||
          (List.front() == '(' && List.find(')') == List.size() - 1 &&
           List.find_first_of("/\"'\\") == None && isOneLine(List)));
}

Status undefine(std::string_view Name, BuildOptions &Options) {
  if (!isMacroName(Name))
    return invalid("'", Name, "' is not a macro name");
  Options.Preamble += concat("#undef ", leadingIdentifier(Name), "\n");
  return {};
}

Status define(std::string_view Name, std::string_view Value,
              BuildOptions &Options) {
  ACXXEL_TRY(undefine(Name, Options));
  Value = trim(Value);
  const std::string Line = concat("#define ", Name, " ", Value, "\n");
  const auto EndsIn = [&](std::string_view Mark) {
    return Line.find(Mark) != None;
  };
  if (!isOneLine(Value) || EndsIn("\\\n") || EndsIn("?\?/\n") ||
      !scanSource(Line).Closed)
    return invalid("the value of the define ", Name,
                   " must be one line, with no open comment and no final "
                   "backslash: ",
                   Value);
  Options.Preamble += Line;
  return {};
}

Status addDirectory(std::string_view Path, BuildOptions &Options) {
  if (Path.empty() || Path.find('\0') != None)
    return invalid("an include directory is empty or holds a NUL byte");
  Options.IncludeDirectories.emplace_back(Path);
  return {};
}

std::string_view unquote(std::string_view Path) {
  return Path.size() > 1 && Path.front() == '"' && Path.back() == '"'
             ? Path.substr(1, Path.size() - 2)
             : Path;
}

Status addFlag(std::string_view Flag, BuildOptions &Options) {
  std::string_view Value;
  const auto Is = [&](std::string_view Long, std::string_view Short) {
    if (!startsWith(Flag, Long) && !startsWith(Flag, Short))
      return false;
    Value = Flag.substr((startsWith(Flag, Long) ? Long : Short).size());
    Value = trim(Value.substr(startsWith(Value, "=") ? 1 : 0));
    return true;
  };
  if (Is("--define-macro", "-D")) {
    const std::size_t Equals = Value.find('=');
    return define(Value.substr(0, Equals),
                  Equals == None ? "1" : Value.substr(Equals + 1), Options);
  }
  if (Is("--undefine-macro", "-U"))
    return undefine(Value, Options);
  if (Is("--include-path", "-I"))
    return addDirectory(unquote(Value), Options);
  if (Is("--pre-include", "-include")) {
    Options.Preamble += concat("#include \"", unquote(Value), "\"\n");
    return {};
  }
  Options.FlagsReadFiles |= startsWith(Flag, "-i") || Flag.find('@') != None ||
                            Flag.find("pch") != None ||
                            Flag.find("-file") != None;
  Options.Flags.emplace_back(Flag);
  return {};
}

/// Where the next option of text such as "-w -I dir" starts.
std::size_t findNextOption(std::string_view Text) {
  bool Quoted = false;
  for (std::size_t At = 0; At + 2 < Text.size(); ++At) {
    Quoted ^= Text[At] == '"';
    if (!Quoted && (Text[At] == ' ' || Text[At] == '\t') &&
        Text[At + 1] == '-' &&
        (Text[At + 2] == '-' ||
         !leadingIdentifier(Text.substr(At + 2, 1)).empty()))
      return At;
  }
  return Text.size();
}

Status addFlags(std::string_view Text, BuildOptions &Options) {
  if (!isOneLine(Text))
    return invalid("a flag must be one line: ", Text);
  while (!(Text = trim(Text)).empty()) {
    const std::size_t End = findNextOption(Text);
    ACXXEL_TRY(addFlag(trim(Text.substr(0, End)), Options));
    Text.remove_prefix(End);
  }
  return {};
}

// OpenCL C has no `long long`, and `long` has 64 bits on every device.
template <typename Integer> std::string integerLiteral(Integer Value) {
  const std::string Suffix = concat(std::is_signed_v<Integer> ? "" : "U",
                                    sizeof(Integer) > sizeof(int) ? "L" : "");
  // The lowest value's magnitude has no literal of this type.
  if (std::is_signed_v<Integer> && Value == std::numeric_limits<Integer>::min())
    return concat("(", Value + 1, Suffix, " - 1)");
  return concat(Value, Suffix);
}

template <typename Real>
std::string realLiteral(Real Value, const char *Suffix) {
  if (!std::isfinite(Value))
    return concat("(",
                  std::isnan(Value) ? "0"
                  : Value < 0       ? "-1"
                                    : "1",
                  ".0", Suffix, " / 0.0", Suffix, ")");
  char Digits[32];
  const std::string Text(
      Digits, std::to_chars(std::begin(Digits), std::end(Digits), Value).ptr);
  return concat(Text, Text.find_first_of(".e") == None ? ".0" : "", Suffix);
}

} // namespace

Expected<BuildOptions> readOptions(const ProgramOptions &Given) {
  const auto &List = detail::Access::state(Given);
  using Option = std::decay_t<decltype(*List.begin())>;
  BuildOptions Options;
  for (const Option *Each = List.begin(); Each != List.end(); ++Each) {
    if (Each->Kind == Option::Define) {
      ACXXEL_TRY(define(Each->Text, Each->Value, Options));
    } else if (Each->Kind == Option::IncludeDirectory) {
      ACXXEL_TRY(addDirectory(Each->Text, Options));
    } else {
      // As on a command line, a value may follow its option: "-I", "dir".
      std::string Text = Each->Text;
      for (; Each + 1 != List.end() && Each[1].Kind == Option::Flag &&
             !startsWith(Each[1].Text, "-");
           ++Each)
        Text += " " + Each[1].Text;
      ACXXEL_TRY(addFlags(Text, Options));
    }
  }
  return Options;
}

} // namespace core

using core::integerLiteral;
using core::realLiteral;

std::string ProgramOptions::literal(int Value) { return integerLiteral(Value); }
std::string ProgramOptions::literal(unsigned Value) {
  return integerLiteral(Value);
}
std::string ProgramOptions::literal(long Value) {
  return integerLiteral(Value);
}
std::string ProgramOptions::literal(unsigned long Value) {
  return integerLiteral(Value);
}
std::string ProgramOptions::literal(long long Value) {
  return integerLiteral(Value);
}
std::string ProgramOptions::literal(unsigned long long Value) {
  return integerLiteral(Value);
}
std::string ProgramOptions::literal(float Value) {
  return realLiteral(Value, "f");
}
std::string ProgramOptions::literal(double Value) {
  return realLiteral(Value, "");
}

} // namespace acxxel
