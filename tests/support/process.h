// The test process's environment, files and warnings.

#ifndef ACXXEL_TESTS_SUPPORT_PROCESS_H
#define ACXXEL_TESTS_SUPPORT_PROCESS_H

#include <acxxel.h>

#include <optional>
#include <string>
#include <vector>

namespace acxxel::test {

/// Names the directory that the first test process makes, and removes at its
/// end with all that it and its children put there.
inline constexpr const char *ScratchVariable = "ACXXEL_TEST_SCRATCH";

/// Makes an empty directory under the scratch directory.
std::string newScratchDirectory();

/// Ends a death test's child with 0; or, if an assertion has failed in it, with
/// 1 and the messages on standard error, since GoogleTest prints none there.
[[noreturn]] void exitWithTheResult();

/// Sets an environment variable, or unsets it if the value is null, for a
/// scope. A death test's child starts with it.
class ScopedVariable {
public:
  ScopedVariable(const char *Variable, const char *Value);
  ScopedVariable(const ScopedVariable &) = delete;
  ScopedVariable &operator=(const ScopedVariable &) = delete;
  ~ScopedVariable();

private:
  const char *Name;
  std::optional<std::string> Previous;
};

/// Collects the library's warnings for a scope.
class WarningLog {
public:
  WarningLog();
  WarningLog(const WarningLog &) = delete;
  WarningLog &operator=(const WarningLog &) = delete;
  ~WarningLog();

  /// The warnings since the last call.
  std::vector<std::string> take();

private:
  WarningHandler Previous;
};

} // namespace acxxel::test

#endif
