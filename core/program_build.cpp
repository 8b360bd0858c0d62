// From source or bytes to a Program.

#include "core/entry.h"
#include "core/platform.h"
#include "core/program.h"
#include "core/program_cache.h"

namespace acxxel {
namespace core {
namespace {

using backend::Compiler;
using backend::Created;
using backend::Module;

std::string_view viewOf(Span<const char> Bytes) {
  return {Bytes.data(), static_cast<std::size_t>(Bytes.size())};
}

std::string cacheKey(Compiler &Maker, const backend::CompileRequest &Request,
                     const std::string &Instance) {
  std::string Key = Maker.getIdentity();
  for (const std::string &Flag : Request.Flags)
    Key.append(1, '\0').append(Flag);
  return Key.append(2, '\0').append(Instance).append(1, '\0') += Request.Source;
}

std::unique_ptr<Module> loadEntry(Compiler &Maker, std::string_view Entry,
                                  const std::string &Subject) {
  const auto Saved = readModules(Entry);
  if (Saved.isError())
    return nullptr;
  const trace::Scope Timed("cache hit", Subject);
  Created<Module> Loaded = restoreModule(Maker, Saved.getValue().front());
  return Loaded.isError() ? nullptr : Loaded.takeValue();
}

Created<Module> compile(Compiler &Maker, const PreparedSource &Source,
                        const std::string &Instance) {
  backend::CompileRequest Request = Source.Request;
  Request.Instantiate = Instance;
  std::optional<BuiltinDirectory> Builtins;
  if (Source.LeavesHeaders && !Builtins.emplace().Path.empty())
    Request.IncludeDirectories.insert(Request.IncludeDirectories.begin(),
                                      Builtins->Path);
  ACXXEL_TRY_VALUE(Made, Maker.compile(Request));
  if (Instance.empty())
    return std::move(Made);
  for (const backend::Signature &Kernel : Made->Kernels) {
    if (Kernel.Name == Instance) {
      Made->Kernels = std::vector{Kernel};
      return std::move(Made);
    }
  }
  return failure(StatusCode::NotFound, "'", Instance, "' is not a kernel");
}

/// A device that runs programs.
struct Target {
  Device &Where;
  Compiler &Maker;

  static Expected<Target> open(PlatformState &Platform, int Index) {
    ACXXEL_TRY_VALUE(Opened, Platform.device(Index));
    if (Compiler *Found = Opened->Driver.getCompiler())
      return Target{*Opened, *Found};
    return backend::unsupported("programs");
  }

  Expected<Program>
  adopt(Created<Module> Made,
        std::shared_ptr<const PreparedSource> Source = {}) const {
    ACXXEL_TRY(Made.getError());
    return publish<Program>(std::make_unique<ProgramState>(
        Where, ModuleList{Made.takeValue()}, std::move(Source)));
  }
};

/// \p OpenMain returns the main file, out of the build's SourceFiles.
template <typename Function>
Expected<Program> buildProgram(PlatformState &Platform, int Index,
                               const EmbeddedProgram *Embedded,
                               const ProgramOptions &Given, Function OpenMain) {
  ACXXEL_TRY_VALUE(On, Target::open(Platform, Index));
  ACXXEL_TRY_VALUE(Options, readOptions(Given));
  SourceFiles Files(Embedded, Options.IncludeDirectories,
                    On.Maker.getSystemIncludeDirectories());
  const SourceFile &Main = OpenMain(Files);
  if (On.Maker.isAssembly(Main.Text)) {
    if (!Options.Preamble.empty() || !Options.Flags.empty())
      return invalid(Main.Path,
                     " is assembly, which takes no defines or flags");
    const trace::Scope Timed("compile", Main.Path);
    return On.adopt(On.Maker.load(Main.Text, nullptr));
  }
  ACXXEL_TRY_VALUE(Source, prepareSource(Files, Main, Options));
  Created<Module> Built = buildModule(On.Maker, Source);
  return On.adopt(std::move(Built),
                  std::make_shared<PreparedSource>(std::move(Source)));
}

Expected<Program> loadProgram(const Target &On, std::string_view Binary) {
  if (Binary.empty())
    return invalid("the binary is empty");
  if (!isSealed(Binary))
    return On.adopt(On.Maker.load(Binary, nullptr));
  ACXXEL_TRY_VALUE(Parts, unseal(Binary));
  if (const std::string &Name = On.Where.Platform.Name; Parts.Label != Name)
    return invalid("the binary is for ", Parts.Label.substr(0, 40),
                   ", not for ", Name);
  ACXXEL_TRY_VALUE(Saved, readModules(Parts.Payload));
  ModuleList Modules;
  for (const SavedModule &Each : Saved) {
    ACXXEL_TRY_VALUE(Loaded, restoreModule(On.Maker, Each));
    Modules.push_back(std::move(Loaded));
  }
  return publish<Program>(
      std::make_unique<ProgramState>(On.Where, std::move(Modules)));
}

} // namespace

Expected<SavedModule> saveModule(Module &Loaded) {
  ACXXEL_TRY_VALUE(Image, Loaded.getImage());
  return SavedModule{std::move(Image), Loaded.ListsKernels, Loaded.Kernels};
}

Created<Module> restoreModule(Compiler &Compiler, const SavedModule &Saved) {
  return Compiler.load(Saved.Image,
                       Saved.ListsKernels ? &Saved.Kernels : nullptr);
}

Created<Module> buildModule(Compiler &Compiler, const PreparedSource &Source,
                            const std::string &Instance) {
  const std::string &Subject =
      Instance.empty() ? Source.Request.FileName : Instance;
  const auto Compile = [&] {
    const trace::Scope Timed("compile", Subject);
    return compile(Compiler, Source, Instance);
  };
  const DiskCache Cache;
  // Headers that the compiler reads may have changed since they were signed.
  if (!Cache.isEnabled() || !Source.Cacheable ||
      (!Instance.empty() && Source.LeavesHeaders))
    return Compile();

  const std::string Key = cacheKey(Compiler, Source.Request, Instance);
  const std::optional<std::string> Entry = Cache.find(Key);
  if (auto Loaded = Entry ? loadEntry(Compiler, *Entry, Subject) : nullptr)
    return Loaded;

  const FileLock Claim = Cache.claim(Key);
  if (const auto Newer = Cache.find(Key); Newer && Newer != Entry)
    if (auto Loaded = loadEntry(Compiler, *Newer, Subject))
      return Loaded;
  ACXXEL_TRY_VALUE(Made, Compile());
  if (const Expected<SavedModule> Saved = saveModule(*Made); !Saved.isError())
    Cache.store(Key, writeModules({Saved.getValue()}));
  return std::move(Made);
}

} // namespace core

using namespace core;

Expected<Program> Platform::createProgramFromSource(
    SourceText Source, const ProgramOptions &Options, int Device) noexcept {
  return guarded("createProgramFromSource", [&] {
    // An array of characters brings its terminator along.
    std::string_view Text = viewOf(Source);
    Text = Text.substr(0, Text.find_last_not_of('\0') + 1);
    return buildProgram(*State, Device, nullptr, Options,
                        [&](SourceFiles &Files) -> auto & {
                          return Files.add(SourceFile::Disk, "<source>", Text);
                        });
  });
}

Expected<Program>
Platform::createProgramFromSource(const EmbeddedProgram &Source,
                                  const ProgramOptions &Options,
                                  int Device) noexcept {
  return guarded("createProgramFromSource", [&]() -> Expected<Program> {
    if (Source.Files.empty())
      return invalid("the embedded program has no files");
    return buildProgram(
        *State, Device, &Source, Options, [&](SourceFiles &Files) -> auto & {
          return Files.open(SourceFile::Embedded, Source.Files[0].Path);
        });
  });
}

Expected<Program> Platform::createProgramFromFile(const std::string &Path,
                                                  const ProgramOptions &Options,
                                                  int Device) noexcept {
  return guarded("createProgramFromFile", [&] {
    return buildProgram(*State, Device, nullptr, Options,
                        [&](SourceFiles &Files) -> auto & {
                          return Files.open(SourceFile::Disk, Path);
                        });
  });
}

Expected<Program> Platform::createProgramFromBinary(Span<const char> Binary,
                                                    int Device) noexcept {
  return guarded("createProgramFromBinary", [&]() -> Expected<Program> {
    ACXXEL_TRY_VALUE(On, Target::open(*State, Device));
    return loadProgram(On, viewOf(Binary));
  });
}

} // namespace acxxel
