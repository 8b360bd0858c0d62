#include "algorithms/kernel_source.h"

#include "algorithms/entry.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>

namespace acxxel {

using detail::Access;
using detail::SourceCode;
namespace fs = std::filesystem;

void SourceCode::addFile(const std::string &Path, Span<const char> Text) {
  Files.push_back({Texts.emplace_back(Path).c_str(),
                   Texts.emplace_back(Text.begin(), Text.end())});
}

void SourceCode::addProgram(const std::string &Folder,
                            const EmbeddedProgram &Added) {
  for (const EmbeddedFile &File : Added.Files)
    addFile(fs::path(Folder + File.Path).lexically_normal(), File.Text);
  for (const char *Directory : Added.IncludeDirectories)
    Directories.push_back(Texts.emplace_back(Folder + Directory).c_str());
}

namespace algorithms {
namespace {

/// The process's one copy of this code. As it is never freed, its address can
/// stand for all of it in a key.
const SourceCode *intern(const EmbeddedProgram &Program,
                         const ProgramOptions &Options) {
  std::string Key = keyOf(Program, Options);
  static std::mutex Mutex;
  static auto &Known = *new std::map<std::string, SourceCode>();
  const std::lock_guard Lock(Mutex);
  if (const auto Found = Known.find(Key); Found != Known.end())
    return &Found->second;
  SourceCode Made;
  Made.addProgram("", Program);
  addOptions(Made.Options, Options);
  return &Known.emplace(std::move(Key), std::move(Made)).first->second;
}

/// Text that includes as if it were a file at \p Path.
const SourceCode *internText(const fs::path &Path, const std::string &Text,
                             const ProgramOptions &Given) {
  // The name goes into an #include line.
  std::string Name = Path.filename();
  std::replace_if(
      Name.begin(), Name.end(),
      [](unsigned char Mark) {
        return Mark < ' ' || Mark == '"' || Mark == '\\';
      },
      '_');
  // It is built as an embedded file, which has no directory on disk.
  std::error_code NoCurrentDirectory;
  const fs::path Full = fs::absolute(Path, NoCurrentDirectory);
  ProgramOptions Options;
  if (!NoCurrentDirectory)
    Options.includeDirectory(Full.parent_path());
  addOptions(Options, Given);
  const EmbeddedFile Files[] = {{Name.c_str(), Text}};
  return intern({Files, {}}, Options);
}

template <typename Body> Expected<const SourceCode *> attempt(Body Make) {
  try {
    return Make();
  } catch (const std::bad_alloc &) {
    return outOfMemory();
  }
}

} // namespace

const SourceCode &codeOf(const KernelSource &Source) {
  static const SourceCode &None = *new SourceCode();
  const SourceCode *Code = Access::state(Source).getValue();
  return Code ? *Code : None;
}

std::string keyOf(const EmbeddedProgram &Program,
                  const ProgramOptions &Options) {
  std::string Key;
  for (const char *Directory : Program.IncludeDirectories)
    addToKey(Key += 'I', Directory);
  for (const auto &Option : Access::state(Options)) {
    addToKey(Key += static_cast<char>('a' + Option.Kind), Option.Text);
    addToKey(Key, Option.Value);
  }
  for (const EmbeddedFile &File : Program.Files) {
    addToKey(Key += 'F', File.Path);
    addToKey(Key,
             {File.Text.data(), static_cast<std::size_t>(File.Text.size())});
  }
  return Key;
}

void addOptions(ProgramOptions &Options, const ProgramOptions &More) {
  for (const auto &Option : Access::state(More))
    Access::state(Options).push_back(Option);
}

} // namespace algorithms

using namespace algorithms;

KernelSource::KernelSource(const EmbeddedProgram &Embedded,
                           const ProgramOptions &Options) noexcept
    : State(attempt([&] { return intern(Embedded, Options); })) {}

KernelSource KernelSource::fromFile(const std::string &Path,
                                    const ProgramOptions &Options) noexcept {
  return KernelSource(attempt([&]() -> Expected<const SourceCode *> {
    const auto Read = detail::readSources(Path);
    if (Read.isError())
      return Read.getError();
    return internText(Path, Read.getValue()[0].Text, Options);
  }));
}

KernelSource KernelSource::fromText(const std::string &Text,
                                    const ProgramOptions &Options) noexcept {
  return KernelSource(
      attempt([&] { return internText("<source>", Text, Options); }));
}

} // namespace acxxel
