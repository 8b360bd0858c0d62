#include "core/program_cache.h"
#include "core/program_format.h"
#include "support/checks.h"
#include "support/files.h"

#include <sys/resource.h>

#include <thread>

namespace acxxel::core {
namespace {

namespace fs = std::filesystem;
using test::ScopedVariable;
using test::take;

TEST(ProgramFormat, RefusesEveryTruncationAndEveryChangedBit) {
  const std::string Whole = seal("label", "some payload");
  EXPECT_EQ(take(unseal(Whole)).Payload, "some payload");
  for (std::size_t Size = 0; Size < Whole.size(); ++Size)
    EXPECT_INVALID(unseal(Whole.substr(0, Size)), "damaged");
  for (std::size_t Bit = 0; Bit < 8 * Whole.size(); ++Bit) {
    std::string Changed = Whole;
    Changed[Bit / 8] = static_cast<char>(Changed[Bit / 8] ^ 1 << Bit % 8);
    EXPECT_INVALID(unseal(Changed), "damaged");
  }
}

TEST(FileLock, WaitsForItsHolderButNotForEver) {
  using namespace std::chrono_literals;
  test::Folder Place;
  const std::string Path = Place.Path + "/lock";
  std::atomic<int> Inside = 0;
  std::optional<FileLock> First(std::in_place, Path, 60s);
  std::thread Patient([&] {
    const FileLock Second(Path, 60s);
    ++Inside;
  });
  std::this_thread::sleep_for(50ms);
  const FileLock Impatient(Path, 0s);
  EXPECT_EQ(Inside, 0);
  First.reset();
  Patient.join();
  EXPECT_TRUE(Place.list().empty());
  EXPECT_EQ(Inside, 1);
}

TEST(ProgramFormat, KeepsSignatures) {
  const backend::Parameter Declared{backend::Parameter::Pointer,
                                    true,
                                    {TypeKind::Float, 4, 2},
                                    8,
                                    "const half4 *"};
  const std::string Bytes =
      writeModules({{"image", true, {{"f", "_Z1f", true, {Declared}}}}});
  const auto Modules = take(readModules(Bytes));
  EXPECT_EQ(Modules.at(0).Kernels.at(0).Parameters.at(0).Type.Lanes, 4);
  EXPECT_EQ(writeModules(Modules), Bytes);
  for (std::size_t Size = 0; Size < Bytes.size(); ++Size)
    EXPECT_INVALID(readModules(Bytes.substr(0, Size)), "damaged");
}

class Cache : public testing::Test {
protected:
  test::Folder Home;
  ScopedVariable Chosen{"ACXXEL_CACHE_DIR", Home.Path.c_str()};
};

TEST_F(Cache, IsPrivateUnderTheXDGFolder) {
  const ScopedVariable Unset("ACXXEL_CACHE_DIR", nullptr);
  const ScopedVariable Base("XDG_CACHE_HOME", Home.Path.c_str());
  DiskCache().store("key", "value");
  EXPECT_EQ(DiskCache().find("key"), "value");
  const fs::path Made = Home.Path + "/acxxel";
  EXPECT_EQ(fs::status(Made).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::directory_iterator(Made)->status().permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Cache, IsOffOnRequestAndWithoutAHome) {
  const ScopedVariable Off("ACXXEL_CACHE_DIR", "OFF");
  EXPECT_FALSE(DiskCache().isEnabled());
  const ScopedVariable Unset("ACXXEL_CACHE_DIR", nullptr);
  const ScopedVariable NoBase("XDG_CACHE_HOME", nullptr);
  const ScopedVariable NoHome("HOME", nullptr);
  EXPECT_FALSE(DiskCache().isEnabled());
}

TEST_F(Cache, MissesAnotherKeysEntry) {
  DiskCache().store("first", "value");
  const fs::path First = Home.list().at(0);
  const std::string Bytes = test::readFile(First);
  fs::remove(First);
  DiskCache().store("second", "other");
  Home.write(Home.list().at(0), Bytes);
  EXPECT_EQ(DiskCache().find("second"), std::nullopt);
}

TEST_F(Cache, MissesAnEntryThatOthersCanWrite) {
  DiskCache().store("key", "value");
  fs::permissions(Home.list().at(0), fs::perms::others_write,
                  fs::perm_options::add);
  EXPECT_EQ(DiskCache().find("key"), std::nullopt);
}

TEST_F(Cache, EvictsOnlyItsOwnFilesThatWereUsedLongestAgo) {
  const ScopedVariable Limit("ACXXEL_CACHE_MIB", "1");
  const std::string Value(400'000, 'x');
  const DiskCache Small;
  Small.store("used", Value);
  Small.store("idle", Value);
  const std::string Foreign = Home.write("123.notes", Value);
  const std::string Draft = Home.write("123.acxxel-entry.AbCdEf", "half");
  for (const fs::path &File : Home.list())
    fs::last_write_time(File,
                        fs::last_write_time(File) - std::chrono::hours(1));
  EXPECT_TRUE(Small.find("used"));
  Small.store("new", Value);
  Small.store("too large", Value + Value + Value);
  EXPECT_TRUE(Small.find("used") && Small.find("new") && fs::exists(Foreign));
  EXPECT_FALSE(Small.find("idle") || Small.find("too large"));
  EXPECT_FALSE(fs::exists(Draft));
}

TEST_F(Cache, WarnsOfALimitThatIsNoNumber) {
  test::WarningLog Log;
  const ScopedVariable Limit("ACXXEL_CACHE_MIB", "1G");
  DiskCache().store("key", "value");
  EXPECT_TRUE(test::mentions(Log.take().at(0), {"1G", 256}));
  EXPECT_EQ(Home.list().size(), 1U);
}

TEST_F(Cache, LeavesNothingWhenItMayNotWrite) {
  rlimit Before{};
  getrlimit(RLIMIT_FSIZE, &Before);
  const rlimit Tight{10, Before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &Tight);
  DiskCache().store("key", "value");
  setrlimit(RLIMIT_FSIZE, &Before);
  EXPECT_TRUE(Home.list().empty());
}

} // namespace
} // namespace acxxel::core
