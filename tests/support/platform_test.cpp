#include "support/platform_test.h"

#include <cstdlib>
#include <filesystem>
#include <string_view>

namespace acxxel::test {

std::vector<std::string> &platformNames() {
  static std::vector<std::string> Names = {"CUDA", "OpenCL"};
  return Names;
}

void requirePool() {
  const char *Setting = std::getenv("ACXXEL_POOL");
  if (Setting && std::string_view(Setting) == "off")
    GTEST_SKIP() << "ACXXEL_POOL is off";
}

/// Whether the library's not finding this platform is a fault of its own.
static bool isInstalled([[maybe_unused]] const std::string &Name) {
#ifdef ACXXEL_ENABLE_OPENCL
  if (Name == "OpenCL" && !std::getenv("OCL_ICD_VENDORS"))
    return std::filesystem::exists("/etc/OpenCL/vendors/pocl.icd");
#endif
  return false;
}

void DeviceTest::usePlatform(const std::string &Name) {
  Expected<Platform *> Found = getPlatform(Name);
  if (Found.isError()) {
    ASSERT_FALSE(isInstalled(Name)) << Found.getError().getMessage();
    GTEST_SKIP() << Found.getError().getMessage();
  }
  P = Found.getValue();
  S = newStream();
  static_cast<void>(takeFirstError());
}

void DeviceTest::TearDown() {
  if (S.getDeviceIndex() >= 0) {
    EXPECT_OK(S.sync());
  }
}

} // namespace acxxel::test
