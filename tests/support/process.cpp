#include "support/process.h"

#include <gtest/gtest.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <mutex>
#include <system_error>
#include <utility>

namespace acxxel::test {

std::string newScratchDirectory() {
  const char *Root = std::getenv(ScratchVariable);
  std::string Path =
      (Root ? Root : std::filesystem::temp_directory_path().string()) +
      "/acxxel-test-XXXXXX";
  if (!mkdtemp(Path.data()))
    throw std::system_error(errno, std::generic_category(), Path);
  return Path;
}

void exitWithTheResult() {
  const testing::TestResult &Result =
      *testing::UnitTest::GetInstance()->current_test_info()->result();
  for (int Part = 0; Part < Result.total_part_count(); ++Part)
    std::cerr << Result.GetTestPartResult(Part);
  std::exit(Result.Failed() ? 1 : 0); // NOLINT(concurrency-mt-unsafe)
}

static void assign(const char *Name, const char *Value) {
  if (Value)
    setenv(Name, Value, 1); // NOLINT(concurrency-mt-unsafe)
  else
    unsetenv(Name); // NOLINT(concurrency-mt-unsafe)
}

ScopedVariable::ScopedVariable(const char *Variable, const char *Value)
    : Name(Variable) {
  if (const char *Old = std::getenv(Name))
    Previous = Old;
  assign(Name, Value);
}

ScopedVariable::~ScopedVariable() {
  assign(Name, Previous ? Previous->c_str() : nullptr);
}

static std::mutex WarningsMutex;
static std::vector<std::string> Warnings;

WarningLog::WarningLog()
    : Previous(setWarningHandler([](const std::string &Message) {
        const std::scoped_lock Lock(WarningsMutex);
        Warnings.push_back(Message);
      })) {}

WarningLog::~WarningLog() {
  setWarningHandler(Previous);
  take();
}

std::vector<std::string> WarningLog::take() {
  const std::scoped_lock Lock(WarningsMutex);
  return std::exchange(Warnings, {});
}

} // namespace acxxel::test
