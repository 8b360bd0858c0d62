// NVRTC, opened at run time and only for a compile: opening it takes far longer
// than loading a cached program.

#ifndef ACXXEL_DRIVERS_NVRTC_DRIVER_H
#define ACXXEL_DRIVERS_NVRTC_DRIVER_H

#include <acxxel/status.h>

#include <nvrtc.h>

#include <mutex>
#include <string>
#include <vector>

// X(name without "nvrtc")
#define ACXXEL_NVRTC_REQUIRED(X)                                               \
  X(GetErrorString)                                                            \
  X(Version)                                                                   \
  X(GetNumSupportedArchs)                                                      \
  X(GetSupportedArchs)                                                         \
  X(CreateProgram)                                                             \
  X(DestroyProgram)                                                            \
  X(AddNameExpression)                                                         \
  X(CompileProgram)                                                            \
  X(GetProgramLogSize)                                                         \
  X(GetProgramLog)                                                             \
  X(GetPTXSize)                                                                \
  X(GetPTX)                                                                    \
  X(GetCUBINSize)                                                              \
  X(GetCUBIN)                                                                  \
  X(GetLoweredName)

namespace acxxel::drivers {

class NVRTC {
public:
  /// Finds the newest library whose code a driver of this CUDA version runs.
  explicit NVRTC(int DriverMajor);

  /// Makes the functions usable, or says what to install.
  Status open();

  /// The library file's path, size and time.
  const std::string &getIdentity() const { return Identity; }

  /// Where its toolkit's headers are, if it has any.
  const std::vector<std::string> &getIncludeDirectories() const {
    return IncludeDirectories;
  }

  Status check(nvrtcResult Result, const char *Call) const;

#define ACXXEL_DECLARE(Name)                                                   \
  decltype(&::nvrtc##Name) Name = nullptr; // NOLINT(*-macro-parentheses)
  ACXXEL_NVRTC_REQUIRED(ACXXEL_DECLARE)
#undef ACXXEL_DECLARE

private:
  std::string Path;
  std::string Identity;
  std::vector<std::string> IncludeDirectories;
  std::mutex Mutex;
  bool Opened = false;
};

} // namespace acxxel::drivers

#endif
