#include "core/source_files.h"

#include "core/entry.h"
#include "core/message.h"
#include "core/program_io.h"

#include "PortableHeaders.h"

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <filesystem>

namespace acxxel::core {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view BuiltinPrefix = "acxxel/";

/// An error that there was no memory to describe may have been "not found". As
/// a file's problem it would end the search there, and change the program.
Status asProblem(const Status &Error) {
  if (Error.getCode() == StatusCode::OutOfMemory)
    throw std::bad_alloc();
  return Error;
}

} // namespace

std::optional<HeaderName> HeaderName::read(std::string_view Text) {
  const bool Quoted = startsWith(Text, "\"");
  const std::size_t End = Text.find(Quoted ? '"' : '>', 1);
  if ((!Quoted && !startsWith(Text, "<")) || End == std::string_view::npos)
    return std::nullopt;
  return HeaderName{std::string(Text.substr(1, End - 1)), Quoted};
}

std::optional<std::string>
answerHasInclude(std::string_view Text,
                 const std::function<bool(const HeaderName &)> &Answer) {
  constexpr std::string_view Operator = "__has_include";
  constexpr std::size_t None = std::string_view::npos;
  std::string Result;
  for (std::size_t At = 0; (At = Text.find(Operator)) != None;) {
    const std::string_view Word = leadingIdentifier(Text.substr(At));
    const std::string_view After = trim(Text.substr(At + Word.size()));
    if (!startsWith(After, "(")) { // As in `defined(__has_include)`.
      Result += Text.substr(0, At + Word.size());
      Text.remove_prefix(At + Word.size());
      continue;
    }
    const std::string_view Inside = trim(After.substr(1));
    const auto Name = HeaderName::read(Inside);
    const std::size_t End =
        Name ? Inside.find(')', Name->Path.size() + 2) : None;
    if (!Name || End == None || Word != Operator)
      return std::nullopt;
    Result.append(Text.substr(0, At)) += Answer(*Name) ? " 1 " : " 0 ";
    Text = Inside.substr(End + 1);
  }
  return Result.append(Text);
}

SourceFiles::SourceFiles(const EmbeddedProgram *Program,
                         const std::vector<std::string> &UserDirectories,
                         const std::vector<std::string> &ToolkitDirectories)
    : Embedded(Program), Directories{{SourceFile::Builtin, ""}} {
  if (Program)
    for (const char *Directory : Program->IncludeDirectories)
      Directories.emplace_back(SourceFile::Embedded, Directory);
  for (const std::string &Directory : UserDirectories) {
    const bool IsToolkit =
        std::any_of(ToolkitDirectories.begin(), ToolkitDirectories.end(),
                    [&](const std::string &Known) {
                      std::error_code Missing;
                      return fs::equivalent(Directory, Known, Missing);
                    });
    Directories.emplace_back(IsToolkit ? SourceFile::Toolkit : SourceFile::Disk,
                             Directory);
  }
  for (const std::string &Directory : ToolkitDirectories)
    Directories.emplace_back(SourceFile::Toolkit, Directory);
}

SourceFiles SourceFiles::asCompilerSees() const {
  SourceFiles Fresh(nullptr, {}, {});
  Fresh.ReadsToolkit = true;
  std::copy_if(Directories.begin(), Directories.end(),
               std::back_inserter(Fresh.Directories),
               [](const Place &Each) { return isOnDisk(Each.first); });
  return Fresh;
}

SourceFile &SourceFiles::load(const Place &At,
                              const Expected<std::string> &Bytes) {
  SourceFile &File = Files.emplace_back();
  File.Where = At.first;
  File.Path = At.second;
  File.Identity = Files.size();
  File.Problem = asProblem(Bytes.getError());
  if (File.Problem.isError())
    return File;
  BytesRead += Bytes.getValue().size();
  Expected<std::string> Text = cleanSource(Bytes.getValue(), File.Path);
  File.Problem = asProblem(Text.getError());
  if (!Text.isError()) {
    File.Text = Text.takeValue();
    File.Scanned = scanSource(File.Text);
  }
  return File;
}

const SourceFile &SourceFiles::add(SourceFile::Home Where,
                                   const std::string &Path,
                                   std::string_view Bytes) {
  if (Bytes.size() > MaxSourceBytes)
    return load({Where, Path},
                invalid(Path, " has ", Bytes.size(), " bytes; the limit is ",
                        MaxSourceBytes));
  return load({Where, Path}, std::string(Bytes));
}

SourceFile &SourceFiles::openEmbedded(const Place &At,
                                      const EmbeddedProgram &Program,
                                      std::string_view Prefix) {
  for (const EmbeddedFile &File : Program.Files)
    if (At.second == concat(Prefix, File.Path))
      return load(At, std::string(textOf(File)));
  return load(At, failure(StatusCode::NotFound, At.second, " is not embedded"));
}

const SourceFile &SourceFiles::open(SourceFile::Home Where,
                                    const std::string &Path) {
  // On disk, `..` may follow a symbolic link.
  const bool OnDisk = isOnDisk(Where);
  const Place At(Where,
                 OnDisk ? Path : fs::path(Path).lexically_normal().string());
  const SourceFile *&Known = ByPath[At];
  if (Known)
    return *Known;
  if (!OnDisk)
    return *(Known = Where == SourceFile::Builtin
                         ? &openEmbedded(At, PortableHeaders, BuiltinPrefix)
                         : &openEmbedded(At, *Embedded, ""));

  const InputFile Input(Path);
  const auto Read = [&]() -> Expected<std::string> {
    if (BytesRead > MaxSourceBytes)
      return invalid(Path, " is past the size limit");
    if (Where == SourceFile::Toolkit && !ReadsToolkit &&
        S_ISREG(Input.Facts.st_mode))
      return std::string();
    return Input.read(MaxSourceBytes);
  };
  SourceFile &File = load(At, Read());
  File.Stamp = stampOf(Input.Facts);
  // Some file systems keep whole seconds.
  File.Settled = Input.Facts.st_ctime + 1 < std::time(nullptr);
  // A directory does not hide a header of its name further on.
  if (S_ISDIR(Input.Facts.st_mode))
    File.Problem = asProblem({StatusCode::NotFound, File.Problem.getMessage()});
  File.Identity =
      ByInode
          .try_emplace({Input.Facts.st_dev, Input.Facts.st_ino}, File.Identity)
          .first->second;
  return *(Known = &File);
}

const SourceFile *SourceFiles::find(const HeaderName &Name,
                                    const SourceFile &Includer) {
  const auto Look = [&](SourceFile::Home Where,
                        const fs::path &Directory) -> const SourceFile * {
    const SourceFile &File = open(Where, Directory / Name.Path);
    return File.Problem.getCode() == StatusCode::NotFound ? nullptr : &File;
  };
  const bool Absolute = startsWith(Name.Path, "/");
  if (Name.Quoted || Absolute)
    if (const SourceFile *Beside =
            Look(Includer.Where, fs::path(Includer.Path).parent_path()))
      return Beside;
  if (Absolute)
    return Look(SourceFile::Disk, "");
  for (const auto &[Where, Directory] : Directories)
    if (const SourceFile *Found = Look(Where, Directory))
      return Found;
  return nullptr;
}

BuiltinDirectory::BuiltinDirectory() {
  std::error_code Error;
  std::string Made = fs::temp_directory_path(Error) / "acxxel-XXXXXX";
  if (Error || !mkdtemp(Made.data()))
    return;
  Path = std::move(Made);
  const fs::path Folder = fs::path(Path) / BuiltinPrefix;
  fs::create_directory(Folder, Error);
  for (const EmbeddedFile &File : PortableHeaders.Files)
    replaceFile(Folder / File.Path, textOf(File));
}

BuiltinDirectory::~BuiltinDirectory() {
  std::error_code Ignored;
  if (!Path.empty())
    bestEffort([&] { fs::remove_all(Path, Ignored); });
}

} // namespace acxxel::core
