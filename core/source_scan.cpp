#include "core/source_scan.h"

#include "core/message.h"

#include <algorithm>

namespace acxxel::core {
namespace {

constexpr std::size_t None = std::string_view::npos;

bool isDigit(char Mark) { return Mark >= '0' && Mark <= '9'; }

bool isWordPart(char Mark) {
  return (Mark >= 'a' && Mark <= 'z') || (Mark >= 'A' && Mark <= 'Z') ||
         isDigit(Mark) || Mark == '_' || Mark == '$' || (Mark & 0x80) != 0;
}

bool isBlank(char Mark) {
  return Mark == ' ' || Mark == '\t' || Mark == '\f' || Mark == '\v';
}

class Scanner {
public:
  explicit Scanner(std::string_view Source) : Text(Source) {}

  ScannedSource run() {
    while (At < Text.size()) {
      skipBlanks();
      const std::size_t Begin = At;
      if (take("#") || take("%:") || take("?\?=")) {
        readDirective(Begin);
      } else if (peek() == '\n') {
        ++At;
      } else {
        FirstCode = std::min(FirstCode, Begin);
        LastCode = Begin;
        readLine(nullptr);
      }
    }
    matchConditionals();
    return std::move(Result);
  }

private:
  /// The next character after any continuations; a newline at the end.
  char peek() {
    while (At + 1 < Text.size() && Text[At] == '\\' && Text[At + 1] == '\n')
      At += 2;
    return At < Text.size() ? Text[At] : '\n';
  }

  bool take(std::string_view Wanted) {
    const std::size_t Start = At;
    for (const char Mark : Wanted) {
      if (peek() != Mark) {
        At = Start;
        return false;
      }
      ++At;
    }
    return true;
  }

  /// Moves past \p End, or to the end of a file that lacks it.
  bool skipThrough(std::string_view End) {
    const std::size_t Found = Text.find(End, At);
    Result.Closed &= Found != None;
    At = Found == None ? Text.size() : Found + End.size();
    return Found != None;
  }

  bool skipComment() {
    if (take("//")) {
      while (peek() != '\n')
        ++At;
      return true;
    }
    if (!take("/*"))
      return false;
    while (skipThrough("*") && !take("/")) {
    }
    return true;
  }

  void skipBlanks() {
    do
      while (isBlank(peek()))
        ++At;
    while (peek() == '/' && skipComment());
  }

  void advance(std::string *Kept) {
    if (Kept)
      *Kept += Text[At];
    ++At;
  }

  /// Like a compiler, ends an unterminated literal with its line.
  void readLiteral(char Quote, std::string *Kept) {
    advance(Kept);
    for (char Mark = 0; Mark != Quote && (Mark = peek()) != '\n';) {
      advance(Kept);
      if (Mark == '\\' && peek() != '\n')
        advance(Kept);
    }
  }

  /// An identifier or a number, or a raw string with its prefix.
  void readWord(std::string *Kept) {
    const std::size_t Start = At;
    const bool IsNumber = isDigit(Text[At]);
    while (isWordPart(peek()) || (IsNumber && peek() == '\''))
      advance(Kept);
    if (Kept || peek() != '"')
      return;
    const std::string_view Word = Text.substr(Start, At - Start);
    constexpr std::size_t MaxDelimiter = 16;
    const std::string_view Opening = Text.substr(At + 1, MaxDelimiter + 1);
    if ((Word == "R" || Word == "LR" || Word == "uR" || Word == "UR" ||
         Word == "u8R") &&
        Opening.find('(') != None)
      skipThrough(concat(")", Opening.substr(0, Opening.find('(')), "\""));
  }

  void readLine(std::string *Kept) {
    for (char Mark = peek(); Mark != '\n'; Mark = peek()) {
      if (Mark == '/' && skipComment()) {
        if (Kept)
          *Kept += ' ';
      } else if (Mark == '"' || Mark == '\'') {
        readLiteral(Mark, Kept);
      } else if (isWordPart(Mark)) {
        readWord(Kept);
      } else {
        advance(Kept);
      }
    }
    At = std::min(At + 1, Text.size());
  }

  void readDirective(std::size_t Begin) {
    std::string Kept;
    readLine(&Kept);
    const std::string_view Passed = Text.substr(Counted, At - Counted);
    Line += static_cast<std::size_t>(
        std::count(Passed.begin(), Passed.end(), '\n'));
    Counted = At;
    const std::string_view Whole = trim(Kept);
    const std::string_view Name = leadingIdentifier(Whole);
    Result.Directives.push_back({Begin, At, Line, std::string(Name),
                                 std::string(trim(Whole.substr(Name.size())))});
  }

  /// The macro that `#ifndef X` or `#if !defined(X)` tests.
  static std::string testedMacro(const Directive &Test) {
    std::string Rest = Test.Rest;
    Rest.erase(std::remove_if(Rest.begin(), Rest.end(),
                              [](char Mark) {
                                return isBlank(Mark) || Mark == '(' ||
                                       Mark == ')';
                              }),
               Rest.end());
    constexpr std::string_view Prefix = "!defined";
    if (Test.Name == "if" && startsWith(Rest, Prefix))
      return Rest.substr(Prefix.size());
    return Test.Name == "ifndef" ? Rest : "";
  }

  void matchConditionals() {
    const std::vector<Directive> &Lines = Result.Directives;
    std::ptrdiff_t Depth = 0;
    bool OneBranch = true;
    for (const Directive &Each : Lines) {
      const bool Ends = Each.Name == "endif";
      if (Ends || startsAnotherBranch(Each)) {
        Result.Closed &= Depth > 0;
        OneBranch &= Depth > 1 || &Each == &Lines.back();
      }
      Depth +=
          static_cast<int>(opensConditional(Each)) - static_cast<int>(Ends);
    }
    Result.Closed &= Depth == 0;
    if (Result.Closed && OneBranch && Lines.size() > 2 &&
        FirstCode > Lines[1].Begin && LastCode < Lines.back().Begin &&
        Lines[1].Name == "define" &&
        leadingIdentifier(Lines[1].Rest) == testedMacro(Lines[0]))
      Result.Guard = testedMacro(Lines[0]);
  }

  std::string_view Text;
  std::size_t At = 0;
  std::size_t Counted = 0; ///< The place that Line belongs to.
  std::size_t Line = 1;
  std::size_t FirstCode = None;
  std::size_t LastCode = 0;
  ScannedSource Result;
};

/// Drops blanks between a backslash and the end of its line, on which compilers
/// disagree. \p Rest ends in a newline.
std::string tightenContinuations(std::string_view Rest) {
  std::string Text;
  Text.reserve(Rest.size());
  for (std::size_t At = 0; (At = Rest.find('\\')) != None;) {
    Text += Rest.substr(0, ++At);
    const std::size_t Next = Rest.find_first_not_of(" \t", At);
    Rest.remove_prefix(Rest[Next] == '\n' ? Next : At);
  }
  Text += Rest;
  return Text;
}

} // namespace

Expected<std::string> cleanSource(std::string_view Bytes,
                                  const std::string &FileName) {
  if (startsWith(Bytes, "\xFF\xFE") || startsWith(Bytes, "\xFE\xFF"))
    return invalid(FileName, " is UTF-16 or UTF-32; save it as UTF-8");
  if (Bytes.find('\0') != None)
    return invalid(FileName, " holds NUL bytes, as UTF-16 text and binaries "
                             "do; source must be UTF-8");
  for (constexpr std::string_view Mark = "\xEF\xBB\xBF";
       startsWith(Bytes, Mark);)
    Bytes.remove_prefix(Mark.size());

  std::string Text;
  Text.reserve(Bytes.size() + 1);
  for (std::size_t End = 0; (End = Bytes.find('\r')) != None;) {
    Text.append(Bytes.substr(0, End)) += '\n';
    Bytes.remove_prefix(End + (Bytes.substr(End, 2) == "\r\n" ? 2 : 1));
  }
  Text += Bytes;
  if (Text.empty() || Text.back() != '\n')
    Text += '\n';
  return tightenContinuations(Text);
}

ScannedSource scanSource(std::string_view Text) { return Scanner(Text).run(); }

std::string_view leadingIdentifier(std::string_view Text) {
  std::size_t Size = 0;
  while (Size < Text.size() && isWordPart(Text[Size]) && !isDigit(Text[0]))
    ++Size;
  return Text.substr(0, Size);
}

std::string_view trim(std::string_view Text) {
  while (!Text.empty() && isBlank(Text.front()))
    Text.remove_prefix(1);
  while (!Text.empty() && isBlank(Text.back()))
    Text.remove_suffix(1);
  return Text;
}

} // namespace acxxel::core
