// The start of every test program: private caches, and a list of the devices.

#include "support/platform_test.h"
#include "support/process.h"

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <string_view>

using namespace acxxel;
using namespace acxxel::test;

/// Prints a platform's devices, and says whether the first is a GPU.
static bool listDevices(const std::string &Name) {
  Expected<Platform *> Found = getPlatform(Name);
  if (Found.isError()) {
    std::cout << Name << " is absent: " << Found.getError().getMessage()
              << '\n';
    return false;
  }
  const Platform &Devices = *Found.getValue();
  const int Count = Devices.getDeviceCount().takeValue();
  for (int Device = 0; Device < Count; ++Device)
    std::cout << Name << " device " << Device << ": "
              << Devices.getDeviceInfo(Device).getValue().Name << '\n';
  return Count > 0 &&
         Devices.getDeviceInfo().getValue().Kind == DeviceKind::GPU;
}

/// False if a platform lacks a GPU that ACXXEL_TEST_REQUIRE_GPU asks for.
static bool checkDevices() {
  const char *Required = std::getenv("ACXXEL_TEST_REQUIRE_GPU");
  bool Enough = true;
  for (const std::string &Name : platformNames()) {
    if (!listDevices(Name) && Required && std::string_view(Required) == "1") {
      std::cout << "FAILED: device 0 of " << Name << " must be a GPU\n";
      Enough = false;
    }
  }
  return Enough;
}

int main(int Count, char **Arguments) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  testing::InitGoogleTest(&Count, Arguments);

  // A child makes no call of its own, so that its test's is the first.
  if (std::getenv(ScratchVariable) || GTEST_FLAG_GET(list_tests))
    return RUN_ALL_TESTS();

  const std::string Scratch = newScratchDirectory();
  // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread so far.
  setenv(ScratchVariable, Scratch.c_str(), 1);
  setenv("POCL_DEVICES", "pthread pthread", 0);
  setenv("POCL_CACHE_DIR", newScratchDirectory().c_str(), 0);
  setenv("ACXXEL_CACHE_DIR", newScratchDirectory().c_str(), 0);
  // NOLINTEND(concurrency-mt-unsafe)

  const int Result = checkDevices() ? RUN_ALL_TESTS() : EXIT_FAILURE;
  std::error_code Ignored;
  std::filesystem::remove_all(Scratch, Ignored);
  return Result;
}
