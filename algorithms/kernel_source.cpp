#include "algorithms/kernel_source.h"

#include "algorithms/entry.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace acxxel {

using detail::Access;

namespace {

namespace fs = std::filesystem;

using OptionForm =
    decltype(Access::state(std::declval<ProgramOptions &>())[0].Kind);

/// The most that a build takes.
constexpr std::uintmax_t MaxSourceBytes = std::uintmax_t{64} << 20;

Status readFile(const std::string &Path, std::string &Text) {
  std::error_code Error;
  const std::uintmax_t Size = fs::file_size(Path, Error);
  if (!Error && Size > MaxSourceBytes)
    return algorithms::invalid(Path + " has " + std::to_string(Size) +
                               " bytes; the limit is " +
                               std::to_string(MaxSourceBytes));
  if (!Error) {
    Text.resize(Size);
    if (std::ifstream(Path, std::ios::binary)
            .read(Text.data(), static_cast<std::streamsize>(Size)))
      return {};
    Error.assign(errno, std::generic_category());
  }
  return {Error == std::errc::no_such_file_or_directory
              ? StatusCode::NotFound
              : StatusCode::InvalidArgument,
          "cannot read '" + Path + "': " + Error.message()};
}

/// The text is built as an embedded file, so its own directory is named.
ProgramOptions searching(const fs::path &Directory,
                         const ProgramOptions &Given) {
  std::error_code NoCurrentDirectory;
  const fs::path Full = fs::absolute(Directory / ".", NoCurrentDirectory);
  ProgramOptions Options;
  if (!NoCurrentDirectory)
    Options.includeDirectory(Full.parent_path());
  algorithms::addOptions(Options, Given);
  return Options;
}

/// The first file of this name in the source's directories, if any.
fs::path findHeader(const KernelSource &Source, const std::string &Name) {
  std::error_code Missing;
  for (const auto &Option : Access::state(Access::state(Source).Options))
    if (fs::path Path = fs::path(Option.Text) / Name;
        Option.Kind == OptionForm::IncludeDirectory &&
        fs::is_regular_file(Path, Missing))
      return Path;
  return {};
}

} // namespace

KernelSource KernelSource::fromFile(const std::string &Path,
                                    const ProgramOptions &Options) {
  KernelSource Made;
  Made.State.Problem = readFile(Path, Made.State.Text);
  Made.State.Options = searching(fs::path(Path).parent_path(), Options);
  // The name goes into an #include line.
  std::string &Name = Made.State.Name = fs::path(Path).filename();
  std::replace_if(
      Name.begin(), Name.end(),
      [](unsigned char Mark) {
        return Mark < ' ' || Mark == '"' || Mark == '\\';
      },
      '_');
  return Made;
}

KernelSource KernelSource::fromText(const std::string &Text,
                                    const ProgramOptions &Options) {
  KernelSource Made;
  Made.State.Name = "<source>";
  Made.State.Text = Text;
  Made.State.Options = searching("", Options);
  return Made;
}

namespace algorithms {

std::vector<EmbeddedFile> filesOf(const KernelSource &Source) {
  const auto &State = Access::state(Source);
  if (!State.Name.empty())
    return {{State.Name.c_str(), State.Text}};
  return {State.Embedded.Files.begin(), State.Embedded.Files.end()};
}

void addToKey(std::string &Key, std::string_view Part) {
  Key.append(std::to_string(Part.size())).append(1, ':').append(Part);
}

void addSourceToKey(std::string &Key, const KernelSource &Source) {
  for (const EmbeddedFile &File : filesOf(Source)) {
    addToKey(Key += 'F', File.Path);
    addToKey(Key,
             {File.Text.data(), static_cast<std::size_t>(File.Text.size())});
  }
  const auto &State = Access::state(Source);
  for (const char *Directory : State.Embedded.IncludeDirectories)
    addToKey(Key += 'I', Directory);
  for (const auto &Option : Access::state(State.Options)) {
    addToKey(Key += static_cast<char>('a' + Option.Kind), Option.Text);
    addToKey(Key, Option.Value);
  }
}

void addOptions(ProgramOptions &Options, const ProgramOptions &More) {
  for (const auto &Option : Access::state(More))
    Access::state(Options).push_back(Option);
}

OwnMacros ownMacrosOf(const ProgramOptions &Options) {
  OwnMacros Macros;
  for (const auto &Option : Access::state(Options)) {
    if (Option.Kind != OptionForm::Define ||
        Option.Text.rfind("ACXXEL_", 0) == 0)
      continue;
    const std::string Undefine =
        "#undef " + Option.Text.substr(0, Option.Text.find('(')) + '\n';
    Macros.Undefine += Undefine;
    Macros.Define +=
        Undefine + "#define " + Option.Text + ' ' + Option.Value + '\n';
  }
  return Macros;
}

Status checkHeaders(const KernelSource &First, const KernelSource &Second) {
  const std::string &Text = Access::state(Second).Text;
  for (std::size_t At = 0;
       (At = Text.find("include", At)) != std::string::npos;) {
    const std::size_t Open = Text.find_first_of("\"<\n", At);
    if (Open == std::string::npos)
      break;
    At = Open + 1;
    if (Text[Open] == '\n')
      continue;
    const std::string Name =
        Text.substr(At, Text.find_first_of("\">\n", At) - At);
    const fs::path Found = findHeader(First, Name);
    const fs::path Meant = findHeader(Second, Name);
    std::error_code Missing;
    if (!Found.empty() && !Meant.empty() &&
        !fs::equivalent(Found, Meant, Missing))
      return invalid("the two sources are built together, so '" +
                     Found.string() + "' would hide '" + Meant.string() +
                     "'; rename one");
  }
  return {};
}

} // namespace algorithms
} // namespace acxxel
