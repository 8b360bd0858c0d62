// Splits kernel source into tokens, for the backends that add to it.

#ifndef ACXXEL_BACKENDS_TOKENS_H
#define ACXXEL_BACKENDS_TOKENS_H

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace acxxel::backends {

using Tokens = std::vector<std::string_view>;

inline bool isDigit(char Mark) noexcept { return Mark >= '0' && Mark <= '9'; }

inline bool isWordCharacter(char Mark) noexcept {
  return Mark == '_' || isDigit(Mark) || (Mark >= 'a' && Mark <= 'z') ||
         (Mark >= 'A' && Mark <= 'Z') || static_cast<unsigned char>(Mark) > 127;
}

inline bool opensRawString(std::string_view Word) noexcept {
  return Word == "R" || Word == "LR" || Word == "uR" || Word == "UR" ||
         Word == "u8R";
}

/// Where the line that holds \p From ends, with its continuations.
inline std::size_t endOfLine(std::string_view Text, std::size_t From) noexcept {
  std::size_t End = Text.find('\n', From + 1);
  while (End != std::string_view::npos && Text[End - 1] == '\\')
    End = Text.find('\n', End + 1);
  return End;
}

/// Words and single marks, without spaces, comments and literals.
inline Tokens tokenize(std::string_view Text) {
  const auto Through = [&Text](std::string_view End) {
    return std::min(Text.find(End, 2), Text.size()) + End.size();
  };
  Tokens Found;
  while (!Text.empty()) {
    std::size_t Length = 1;
    const char First = Text.front();
    if (Text.substr(0, 2) == "//") {
      Length = endOfLine(Text, 0);
    } else if (Text.substr(0, 2) == "/*") {
      Length = Through("*/");
    } else if (First == '"' && !Found.empty() && opensRawString(Found.back()) &&
               Found.back().data() + Found.back().size() == Text.data()) {
      Length =
          Through(")" + std::string(Text.substr(1, Text.find('(') - 1)) + '"');
    } else if (First == '"' || First == '\'') {
      while (Length < Text.size() && Text[Length] != First &&
             Text[Length] != '\n')
        Length += Text[Length] == '\\' ? 2 : 1;
      ++Length;
    } else if (First > ' ' || isWordCharacter(First)) {
      while (isWordCharacter(First) && Length < Text.size() &&
             (isWordCharacter(Text[Length]) ||
              (isDigit(First) && Text[Length] == '\'')))
        ++Length;
      Found.push_back(Text.substr(0, Length));
    }
    Text.remove_prefix(std::min(Length, Text.size()));
  }
  return Found;
}

/// Those tokens of \p Source that are not in a preprocessor directive.
inline Tokens withoutDirectives(std::string_view Source, const Tokens &All) {
  Tokens Kept;
  std::size_t DirectiveEnd = 0;
  for (const std::string_view Token : All) {
    const auto At = static_cast<std::size_t>(Token.data() - Source.data());
    if (At >= DirectiveEnd && Token == "#")
      DirectiveEnd = endOfLine(Source, At);
    if (At >= DirectiveEnd)
      Kept.push_back(Token);
  }
  return Kept;
}

} // namespace acxxel::backends

#endif
