// What a Program is: loaded modules, and the source to make more from.

#ifndef ACXXEL_CORE_PROGRAM_H
#define ACXXEL_CORE_PROGRAM_H

#include "core/kernel.h"
#include "core/program_format.h"
#include "core/source.h"

#include <map>
#include <mutex>

namespace acxxel::core {

using ModuleList = std::vector<std::shared_ptr<backend::Module>>;

/// Loads from the disk cache, or compiles and stores. \p Instance names a
/// template kernel, which is then the module's only one.
backend::Created<backend::Module> buildModule(backend::Compiler &Compiler,
                                              const PreparedSource &Source,
                                              const std::string &Instance = {});

Expected<std::shared_ptr<BoundFunction>>
bindFunction(const std::shared_ptr<backend::Module> &Module,
             const backend::Signature &Kernel);

Expected<SavedModule> saveModule(backend::Module &Loaded);

backend::Created<backend::Module> restoreModule(backend::Compiler &Compiler,
                                                const SavedModule &Saved);

class ProgramState final : public Object {
public:
  static constexpr const char *Noun = "program";

  /// \p Text is for building templates' instances and kernels' twins.
  ProgramState(Device &Where, ModuleList Loaded,
               std::shared_ptr<const PreparedSource> Text = nullptr);
  ~ProgramState() override;

  Expected<Kernel> createKernel(const std::string &Name);

  /// The program itself, then each template instance made so far.
  ModuleList getModules();

  Device &Owner;

private:
  Expected<Kernel> makeKernel(const std::string &Name);
  /// Null if no module lists the name.
  Expected<std::shared_ptr<BoundFunction>> find(const std::string &Name) const;
  std::string listKernels() const;

  std::mutex Mutex; ///< For the next two.
  ModuleList Modules;
  /// Given out again once the application has dropped them. Else a loop could
  /// make kernels faster than the janitor frees them.
  std::multimap<std::string, Kernel> Kernels;
  std::shared_ptr<const PreparedSource> Source;
};

} // namespace acxxel::core

#endif
