#include "core/program.h"

#include "core/entry.h"
#include "core/platform.h"

#include <algorithm>

namespace acxxel {
namespace core {
namespace {

using backend::Signature;
using Bound = std::shared_ptr<BoundFunction>;

/// Of one name.
constexpr std::ptrdiff_t MaxKeptKernels = 16;

/// So that `add<float, 2>` is `add<float,2>`.
std::string withoutSpaces(std::string Name) {
  Name.erase(std::remove(Name.begin(), Name.end(), ' '), Name.end());
  return Name;
}

} // namespace

Expected<Bound> bindFunction(const std::shared_ptr<backend::Module> &Module,
                             const Signature &Kernel) {
  Bound Made = std::make_shared<BoundFunction>();
  Made->Module = Module;
  Made->Signature = Kernel;
  ACXXEL_TRY_VALUE(Function, Module->createFunction(Kernel));
  Made->Function = std::move(Function);
  return Made;
}

ProgramState::ProgramState(Device &Where, ModuleList Loaded,
                           std::shared_ptr<const PreparedSource> Text)
    : Owner(Where), Modules(std::move(Loaded)), Source(std::move(Text)) {}

ProgramState::~ProgramState() {
  for (std::shared_ptr<backend::Module> &Module : Modules)
    Owner.retire(std::move(Module));
}

ModuleList ProgramState::getModules() {
  const std::lock_guard Lock(Mutex);
  return Modules;
}

std::string ProgramState::listKernels() const {
  std::string Names;
  for (const auto &Module : Modules)
    for (const Signature &Kernel : Module->Kernels)
      Names += concat(Names.empty() ? "" : ", ", Kernel.Name);
  return Names.empty() ? "it has no kernels" : "its kernels are: " + Names;
}

Expected<Bound> ProgramState::find(const std::string &Name) const {
  const std::string Wanted = withoutSpaces(Name);
  for (const auto &Module : Modules) {
    if (!Module->ListsKernels)
      return bindFunction(Module, {Name, Name, false, {}});
    std::vector<const Signature *> Matches;
    for (const Signature &Kernel : Module->Kernels) {
      if (Kernel.Symbol == Name)
        return bindFunction(Module, Kernel);
      if (withoutSpaces(Kernel.Name) == Wanted)
        Matches.push_back(&Kernel);
    }
    if (Matches.size() == 1)
      return bindFunction(Module, *Matches.front());
    if (Matches.empty())
      continue;
    std::string Symbols;
    for (const Signature *Kernel : Matches)
      Symbols += " " + Kernel->Symbol;
    return invalid("the kernel '", Name,
                   "' is overloaded; give one of its symbols:", Symbols);
  }
  return Bound();
}

Expected<Kernel> ProgramState::createKernel(const std::string &Name) {
  if (std::any_of(Name.begin(), Name.end(),
                  [](unsigned char Mark) { return Mark < ' '; }))
    return invalid("the kernel's name holds a control character");
  const std::lock_guard Lock(Mutex);
  const auto [First, Last] = Kernels.equal_range(Name);
  for (auto Each = First; Each != Last; ++Each)
    if (const auto &State = *stateOf<KernelState>(Each->second);
        State.Handles == 1 && !State.Bound->Function->Exposed)
      return Each->second;
  Expected<Kernel> Fresh = makeKernel(Name);
  if (!Fresh.isError() && std::distance(First, Last) < MaxKeptKernels)
    Kernels.emplace(Name, Fresh.getValue());
  return Fresh;
}

Expected<Kernel> ProgramState::makeKernel(const std::string &Name) {
  ACXXEL_TRY_VALUE(Found, find(Name));
  const bool IsTemplate = Name.find('<') != std::string::npos;
  const bool HasTemplates =
      Source && Owner.Driver.getCompiler()->hasTemplates();
  if (!Found && !(IsTemplate && HasTemplates))
    return failure(StatusCode::NotFound, "the program has no kernel '", Name,
                   "'; ", listKernels(),
                   IsTemplate ? "; only a program built from CUDA C++ source "
                                "can instantiate templates"
                   : HasTemplates ? "; a template needs its arguments, as in "
                                    "'name<float>'"
                                  : "");
  if (!Found) {
    auto Instance = buildModule(*Owner.Driver.getCompiler(), *Source, Name);
    if (const Status &Error = Instance.getError(); Error.isError())
      return Status(Error.getCode(),
                    concat("the program cannot instantiate '", Name, "'; ",
                           listKernels(), "; ", Error.getMessage()),
                    Error.getDriverCode());
    Modules.push_back(Instance.takeValue());
    ACXXEL_TRY_VALUE(Made, find(Name));
    Found = std::move(Made);
  }
  Found->Source = Source;
  return publish<Kernel>(
      std::make_unique<KernelState>(Owner, std::move(Found)));
}

} // namespace core

using namespace core;

Expected<Kernel> Program::createKernel(const std::string &Name) const noexcept {
  return guardedOn<ProgramState>(
      *this, "createKernel",
      [&](ProgramState &Self) { return Self.createKernel(Name); });
}

Expected<std::string> Program::getBinary() const noexcept {
  return guardedOn<ProgramState>(
      *this, "getBinary", [](ProgramState &Self) -> Expected<std::string> {
        std::vector<SavedModule> Saved;
        for (const auto &Module : Self.getModules()) {
          ACXXEL_TRY_VALUE(Each, saveModule(*Module));
          Saved.push_back(std::move(Each));
        }
        return seal(Self.Owner.Platform.Name, writeModules(Saved));
      });
}

Expected<std::string> Program::getNativeBinary() const noexcept {
  return guardedOn<ProgramState>(
      *this, "getNativeBinary",
      [](ProgramState &Self) { return Self.getModules().front()->getImage(); });
}

Expected<KernelInfo> Kernel::getInfo() const noexcept {
  return guardedOn<KernelState>(*this, "getInfo",
                                [](KernelState &Self) -> Expected<KernelInfo> {
                                  KernelInfo Info = Self.Bound->Function->Info;
                                  Info.Name = Self.Bound->Signature.Name;
                                  return Info;
                                });
}

} // namespace acxxel
