#include "core/source_summary.h"

#include "core/message.h"
#include "core/program_cache.h"
#include "core/program_io.h"

#include "PortableHeaders.h"

#include <iomanip>
#include <set>
#include <sstream>

namespace acxxel::core {
namespace {

HeaderSummary walk(SourceFiles &Files,
                   std::vector<const SourceFile *> Pending) {
  HeaderSummary Summary;
  std::set<std::size_t> Seen;
  std::string Contents;
  while (!Pending.empty()) {
    const SourceFile &File = *Pending.back();
    Pending.pop_back();
    if (!Seen.insert(File.Identity).second)
      continue;
    Contents += concat(File.Path, " ", checksum(File.Text), "\n");
    Summary.Complete &= !File.Problem.isError();
    Summary.ReachesUserHeaders |= File.Where == SourceFile::Disk;
    const std::function Reach = [&](const HeaderName &Name) {
      const SourceFile *Found = Files.find(Name, File);
      if (Found)
        Pending.push_back(Found);
      return Found != nullptr;
    };
    for (const Directive &Line : File.Scanned.Directives) {
      const bool Includes = startsWith(Line.Name, "include");
      const auto Name = Includes ? HeaderName::read(Line.Rest) : std::nullopt;
      if (Name)
        Reach(*Name);
      const bool Followed =
          Includes ? Name && Line.Name == "include"
                   : answerHasInclude(Line.Rest, Reach).has_value();
      if (File.Where != SourceFile::Toolkit)
        Summary.Complete &= Followed;
      else if (Includes && !Name)
        Summary.ToolkitMacros.push_back(Line.Rest);
    }
  }
  Summary.Checksum = checksum(Contents);
  return Summary;
}

/// A stream would swallow a lack of memory, and leave files unchecked.
void prepare(std::ios &Text) {
  Text.imbue(std::locale::classic());
  Text.exceptions(std::ios::badbit);
}

/// Nothing while a file could still change without its stamp showing it.
std::optional<std::string> write(const HeaderSummary &Summary,
                                 const SourceFiles &Files) {
  std::ostringstream Text;
  prepare(Text);
  Text << Summary.Checksum << ' ' << Summary.Complete << ' '
       << Summary.ReachesUserHeaders << ' ' << Summary.ToolkitMacros.size();
  for (const std::string &Name : Summary.ToolkitMacros)
    Text << ' ' << std::quoted(Name);
  for (const SourceFile &File : Files.getFiles()) {
    if (!File.Settled)
      return std::nullopt;
    if (isOnDisk(File.Where))
      Text << ' ' << std::quoted(File.Path) << std::quoted(File.Stamp);
  }
  return Text.str();
}

/// Nothing if a file has changed.
std::optional<HeaderSummary> read(const std::string &Saved) {
  std::istringstream Text(Saved);
  prepare(Text);
  HeaderSummary Summary;
  std::size_t Count = 0;
  Text >> Summary.Checksum >> Summary.Complete >> Summary.ReachesUserHeaders >>
      Count;
  for (; Text && Count > 0; --Count)
    Text >> std::quoted(Summary.ToolkitMacros.emplace_back());
  if (!Text)
    return std::nullopt;
  for (std::string Path, Stamp;
       Text >> std::quoted(Path) >> std::quoted(Stamp);) {
    struct stat Facts{};
    stat(Path.c_str(), &Facts);
    if (stampOf(Facts) != Stamp)
      return std::nullopt;
  }
  return Summary;
}

} // namespace

HeaderSummary summariseHeaders(const SourceFiles &Search,
                               const std::vector<const SourceFile *> &Headers) {
  SourceFiles Files = Search.asCompilerSees();
  std::string Key = "headers";
  for (const EmbeddedFile &Builtin : PortableHeaders.Files)
    Key += concat(" ", checksum(textOf(Builtin)));
  for (const auto &[Where, Path] : Files.getDirectories())
    Key.append(1, '\0').append(concat("in ", static_cast<int>(Where), Path));
  for (const SourceFile *Header : Headers)
    Key.append(1, '\0').append(Header->Path);

  const DiskCache Cache;
  if (const auto Saved = Cache.find(Key))
    if (const auto Summary = read(*Saved))
      return *Summary;

  std::vector<const SourceFile *> Roots;
  Roots.reserve(Headers.size());
  for (const SourceFile *Header : Headers)
    Roots.push_back(&Files.open(Header->Where, Header->Path));
  HeaderSummary Summary = walk(Files, std::move(Roots));
  if (const auto Text = write(Summary, Files))
    Cache.store(Key, *Text);
  return Summary;
}

} // namespace acxxel::core
