// acxxel-info, run as a user runs it.

#include "support/files.h"
#include "support/kernel_test.h"
#include "support/threads.h"

#include <nlohmann/json.hpp>

#include <sys/wait.h>

namespace acxxel::test {
namespace {

namespace fs = std::filesystem;
using JSON = nlohmann::json;

/// The output of the tool, which is beside this program.
std::string run(const std::string &Options, int WantedStatus = 0) {
  const std::string Log = newScratchDirectory() + "/output";
  const ScopedVariable Output("OUTPUT", Log.c_str());
  const ScopedVariable Tool(
      "TOOL",
      fs::canonical("/proc/self/exe").replace_filename("acxxel-info").c_str());
  const std::string Command = R"("$TOOL" >"$OUTPUT" 2>&1 )" + Options;
  // NOLINTNEXTLINE(*-command-processor,cert-env33-c,concurrency-mt-unsafe)
  const int Result = std::system(Command.c_str());
  EXPECT_EQ(Result, W_EXITCODE(WantedStatus, 0)) << readFile(Log);
  return readFile(Log);
}

JSON report(const std::string &Options = "", int WantedStatus = 0) {
  return JSON::parse(run("2>/dev/null --json " + Options, WantedStatus));
}

class Info : public KernelTest {
protected:
  JSON devices(const std::string &Options = "") {
    return report(Options).at("platforms").at(isCUDA() ? 0 : 1).at("devices");
  }
};
ACXXEL_ON_EACH_PLATFORM(Info);

TEST_P(Info, ListsWhatTheLibraryFinds) {
  const JSON Devices = devices();
  ASSERT_EQ(Devices.size(), deviceCount());
  EXPECT_EQ(Devices[0].at("name"), info().Name);
  EXPECT_EQ(Devices[0].at("compute_units"), info().ComputeUnits);
  EXPECT_EQ(Devices[0].at("max_block").at(2), info().MaxBlock[2]);
  EXPECT_FALSE(Devices[0].contains("measured"));
  EXPECT_TRUE(mentions(run(""), {"device 0: " + info().Name, info().Driver}));
}

TEST_P(Info, MeasuresEachDevice) {
  for (const JSON &Device : devices("--measure")) {
    EXPECT_EQ(Device.at("measured").size(), 6U);
    for (const JSON &Figure : Device.at("measured"))
      EXPECT_GT(Figure.get<double>(), 0);
  }
}

TEST_P(Info, CountsAndClearsTheCacheAndLeavesOtherFiles) {
  const Folder Cache;
  const ScopedVariable Place("ACXXEL_CACHE_DIR", Cache.Path.c_str());
  ASSERT_OK(P->createProgramFromSource(source()));
  ASSERT_TRUE(eventually([&] { return report()["cache"]["entries"] == 1; }));
  const JSON Full = report().at("cache");
  EXPECT_EQ(Full.at("directory"), Cache.Path);
  EXPECT_EQ(Full.at("size_bytes"), fs::file_size(Cache.list().at(0)));

  const fs::path Notes = Cache.write("notes.txt", "mine");
  EXPECT_EQ(report("--clear-cache").at("cache").at("entries"), 0);
  EXPECT_EQ(Cache.list(), std::vector{Notes});
}

TEST(InfoTool, SaysWhyABackendIsUnavailableAndWhatToDo) {
  const ScopedVariable Vendors("OCL_ICD_VENDORS",
                               newScratchDirectory().c_str());
  const ScopedVariable Files("OCL_ICD_FILENAMES", nullptr);
  const JSON OpenCL = report().at("platforms").at(1);
  EXPECT_EQ(OpenCL.at("available"), false);
  const std::string Reason = OpenCL.at("reason");
  EXPECT_TRUE(mentions(Reason, {"install"}));
  EXPECT_TRUE(mentions(run(""), {Reason}));
}

TEST(InfoTool, ACacheMayBeOffAbsentOrUnreadable) {
  const auto CacheAt = [](const std::string &Path, int WantedStatus) {
    const ScopedVariable Place("ACXXEL_CACHE_DIR", Path.c_str());
    return report("--clear-cache", WantedStatus).at("cache");
  };
  const Folder Parent;
  EXPECT_EQ(CacheAt("off", 0).at("enabled"), false);
  EXPECT_EQ(CacheAt(Parent.Path + "/\"\\\n\xFF", 0).at("directory"),
            Parent.Path + "/\"\\\n\xEF\xBF\xBD");
  const std::string File = Parent.write("file", "mine");
  EXPECT_TRUE(mentions(CacheAt(File, 1).at("error"), {File}));
  EXPECT_EQ(readFile(File), "mine");
}

TEST(InfoTool, AnUnknownOptionShowsTheUsage) {
  EXPECT_TRUE(mentions(run("--jsno", 2), {"'--jsno'", "--json"}));
  EXPECT_TRUE(mentions(run("--help"), {"--clear-cache"}));
}

} // namespace
} // namespace acxxel::test
