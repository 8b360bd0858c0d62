// The bytes of Program::getBinary and of cache entries.

#ifndef ACXXEL_CORE_PROGRAM_FORMAT_H
#define ACXXEL_CORE_PROGRAM_FORMAT_H

#include <acxxel/backend.h>

namespace acxxel::core {

/// Puts a label, such as a cache key, and a payload under a version and a
/// checksum.
std::string seal(std::string_view Label, std::string_view Payload);

/// Whether \p Bytes start as seal's do.
bool isSealed(std::string_view Bytes);

struct Unsealed {
  std::string_view Label;
  std::string_view Payload;
};

/// Views what was sealed, if it is undamaged.
Expected<Unsealed> unseal(std::string_view Bytes);

/// What Compiler::load needs to bring a module back.
struct SavedModule {
  std::string Image;
  bool ListsKernels = true;
  std::vector<backend::Signature> Kernels;
};

std::string writeModules(const std::vector<SavedModule> &Modules);

/// At least one module, or an error.
Expected<std::vector<SavedModule>> readModules(std::string_view Bytes);

} // namespace acxxel::core

#endif
