// ACXXEL_DEVICE, on a backend whose devices have known names.

#include "support/checks.h"
#include "support/process.h"

#include <acxxel/backend.h>

namespace acxxel::test {
namespace {

/// Its devices never open, and the error says which one was asked for.
struct Named final : backend::Backend {
  std::string getName() const override { return "Named"; }
  int getDeviceCount() const override { return 3; }
  std::string getDeviceName(int Index) const override {
    const char *Names[] = {"Acme 2", "Big Iron", "Big Tin"};
    return Names[Index];
  }
  backend::Created<backend::Device> openDevice(int Index) override {
    return Status(getDeviceName(Index));
  }
  backend::Created<backend::Pin>
  allocatePinned(backend::Device & /*Opened*/, std::size_t /*Bytes*/) override {
    return backend::unsupported("pinning");
  }
  backend::Created<backend::Pin> registerHost(backend::Device &Opened,
                                              void * /*Data*/,
                                              std::size_t Bytes) override {
    return allocatePinned(Opened, Bytes);
  }
};

Expected<Platform *> choose(const char *Setting) {
  const ScopedVariable Choice("ACXXEL_DEVICE", Setting);
  return backend::addPlatform(std::make_unique<Named>());
}

void expectOrder(const char *Setting, std::initializer_list<Word> Names) {
  const Platform &Devices = *take(choose(Setting));
  int Device = 0;
  for (const Word &Name : Names)
    EXPECT_TRUE(mentions(
        Devices.getDeviceInfo(Device++).getError().getMessage(), {Name}))
        << "with '" << Setting << "'";
}

// In a child, since an added platform stays for the rest of the process.
TEST(DeviceChoiceDeathTest, AnIndexOrAPartOfANameMovesADeviceFirst) {
  const auto Check = [] {
    expectOrder("", {"Acme", "Iron", "Tin"});
    expectOrder("2", {"Tin", "Acme", "Iron"});
    expectOrder("bIG", {"Iron", "Acme", "Tin"});
    expectOrder("g tin", {"Tin", "Acme", "Iron"});
    exitWithTheResult();
  };
  EXPECT_EXIT(Check(), testing::ExitedWithCode(0), "");
}

TEST(DeviceChoice, NoMatchIsAnErrorThatListsTheDevices) {
  for (const char *Setting : {"3", "-1", "abacus", "99999999999999999999"})
    EXPECT_ERROR(choose(Setting), NotFound, "ACXXEL_DEVICE", Setting,
                 "0: Acme 2", "2: Big Tin");
}

} // namespace
} // namespace acxxel::test
