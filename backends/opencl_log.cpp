#include "backends/opencl_log.h"

#include <charconv>
#include <iomanip>
#include <map>
#include <sstream>

namespace acxxel::opencl {

namespace {

struct Place {
  std::string File;
  std::size_t Line = 0;
};

/// By the number of the line after each directive.
std::map<std::size_t, Place> readDirectives(std::string_view Source) {
  constexpr std::string_view Directive = "#line ";
  std::map<std::size_t, Place> Places;
  std::istringstream Lines{std::string(Source)};
  std::string Text;
  for (std::size_t Number = 1; std::getline(Lines, Text); ++Number) {
    if (Text.rfind(Directive, 0) != 0)
      continue;
    std::istringstream Words(Text.substr(Directive.size()));
    if (Place Next; Words >> Next.Line >> std::quoted(Next.File))
      Places[Number + 1] = std::move(Next);
  }
  return Places;
}

} // namespace

std::string applyLineDirectives(std::string_view Log, std::string_view Source) {
  constexpr std::string_view Unnamed = "<kernel>:";
  const std::map<std::size_t, Place> Places = readDirectives(Source);
  std::string Result;
  for (std::size_t At = 0;
       (At = Log.find(Unnamed)) != std::string_view::npos;) {
    Result += Log.substr(0, At);
    Log.remove_prefix(At + Unnamed.size());
    std::size_t Line = 0;
    const char *End =
        std::from_chars(Log.data(), Log.data() + Log.size(), Line).ptr;
    const auto After = Places.upper_bound(Line);
    if (After == Places.begin()) {
      Result += Unnamed;
      continue;
    }
    const auto &[Start, Known] = *std::prev(After);
    Result += Known.File + ":" + std::to_string(Known.Line + Line - Start);
    Log.remove_prefix(static_cast<std::size_t>(End - Log.data()));
  }
  return Result.append(Log);
}

} // namespace acxxel::opencl
