// Opens a driver at run time, so that one binary starts without it.

#ifndef ACXXEL_DRIVERS_LIBRARY_H
#define ACXXEL_DRIVERS_LIBRARY_H

#include <acxxel/status.h>

#include <dlfcn.h>

#include <string>

namespace acxxel::drivers {

/// Opens a shared library for good: drivers do not survive being unloaded.
inline Expected<void *> openLibrary(const std::string &Name,
                                    const std::string &Advice) {
  if (void *Library = dlopen(Name.c_str(), RTLD_LAZY | RTLD_LOCAL))
    return Library;
  const char *Cause = dlerror(); // NOLINT(concurrency-mt-unsafe): per thread
  return Status(StatusCode::Unavailable,
                "cannot open " + Name + " (" + Cause + "); " + Advice);
}

/// Points \p Slot at a symbol of \p Library, or at nothing.
template <typename Function>
bool resolve(void *Library, const char *Name, Function &Slot) {
  Slot = reinterpret_cast<Function>(dlsym(Library, Name));
  return Slot != nullptr;
}

inline Status missingSymbol(const std::string &Library, const std::string &Name,
                            const std::string &Advice) {
  return {StatusCode::Unavailable, Library + " has no " + Name + "; " + Advice};
}

} // namespace acxxel::drivers

#endif
