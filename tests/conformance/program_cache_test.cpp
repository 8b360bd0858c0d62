// The disk cache is used, never stale and never fatal.

#include "conformance/program_test.h"

#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace acxxel::test {
namespace {

class ProgramCache : public ProgramTest {
protected:
  /// Changes whenever the one entry is written.
  ino_t entryInode() const {
    EXPECT_EQ(Entries.list().size(), 1U);
    struct stat Facts{};
    stat(Entries.list().at(0).c_str(), &Facts);
    return Facts.st_ino;
  }

  /// Runs \p Text while `value.h` changes under it.
  void expectFresh(const std::string &Text, const ProgramOptions &Options) {
    for (const int Value : {1, 2, 1}) {
      Home.write("value.h", "#include <acxxel/kernel.h>\n#define VALUE " +
                                std::to_string(Value) + "\n");
      EXPECT_EQ(run(buildFile(Text + answering("VALUE"), Options)), Value)
          << Text;
    }
  }

  Folder Entries;
  ScopedVariable Chosen{"ACXXEL_CACHE_DIR", Entries.Path.c_str()};
};
ACXXEL_ON_EACH_PLATFORM(ProgramCache);

TEST_P(ProgramCache, AHitKeepsTheEntryAndItsSignatures) {
  const std::string Text =
      answering("5") + "typedef float Real; ACXXEL_KERNEL void f(Real X) {}";
  EXPECT_EQ(run(buildFile(Text)), 5);
  const ino_t Written = entryInode();
  const Program Again = take(buildFile(Text));
  EXPECT_EQ(entryInode(), Written);
  EXPECT_EQ(run(Again), 5);
  EXPECT_OK(S.launch(take(Again.createKernel("f")), 1, 1.0F));
  EXPECT_INVALID(S.launch(take(Again.createKernel("f")), 1, 1.0), "double");
}

TEST_P(ProgramCache, FollowsAHeaderHoweverItIsIncluded) {
  expectFresh("#include \"value.h\"\n", {});
  expectFresh("#include <value.h>\n", ProgramOptions().flag("-I" + Home.Path));
  expectFresh("#include H\n", ProgramOptions().define("H", "\"value.h\""));
  expectFresh("#define Q(x) #x\n#include Q(value.h)\n", {});
  expectFresh("", ProgramOptions().flag("-include " + Home.Path + "/value.h"));
}

TEST_P(ProgramCache, NoticesAHeaderThatAppearsEarlierInTheSearch) {
  const std::string Text = "#include \"value.h\"\n" + answering("VALUE");
  const auto Options = ProgramOptions().includeDirectory(Home.Path + "/far");
  Home.write("far/value.h", "#define VALUE 1");
  EXPECT_EQ(run(buildFile(Text, Options)), 1);
  Home.write("value.h", "#define VALUE 2");
  EXPECT_EQ(run(buildFile(Text, Options)), 2);
}

TEST_P(ProgramCache, TellsOptionsApart) {
  for (const int Value : {1, 2})
    EXPECT_EQ(
        run(buildFile(answering("N"), ProgramOptions().define("N", Value))),
        Value);
  EXPECT_OK(buildFile(answering("N"), ProgramOptions().define("N").flag("-w")));
  EXPECT_EQ(Entries.list().size(), 3U);
}

TEST_P(ProgramCache, ReplacesADamagedEntry) {
  EXPECT_EQ(run(buildFile(answering("6"))), 6);
  const std::string Entry = Entries.list().at(0);
  const std::string Whole = readFile(Entry);
  std::string Changed = Whole;
  ++Changed[Whole.size() - 500];
  for (const std::string &Bytes :
       {std::string(), Whole.substr(0, Whole.size() - 500), Changed}) {
    Entries.write(Entry, Bytes);
    const ino_t Damaged = entryInode();
    EXPECT_EQ(run(buildFile(answering("6"))), 6);
    EXPECT_NE(entryInode(), Damaged);
  }
}

TEST_P(ProgramCache, BuildsWhenItIsOffOrCannotBeWritten) {
  const std::string UnderAFile = Home.write("file", "") + "/cache";
  for (const char *Place : {"off", UnderAFile.c_str()}) {
    const ScopedVariable Other("ACXXEL_CACHE_DIR", Place);
    EXPECT_EQ(run(buildFile(answering("7"))), 7);
    EXPECT_FALSE(std::filesystem::exists(Place));
  }
}

TEST_P(ProgramCache, SixteenProcessesShareAColdKey) {
  constexpr const char *Shared = "ACXXEL_TEST_SHARED_CACHE";
  if (const char *Place = secure_getenv(Shared)) {
    const ScopedVariable Other("ACXXEL_CACHE_DIR", Place);
    EXPECT_EQ(run(P->createProgramFromSource(answering("16"))), 16);
    return;
  }
  const ScopedVariable Told(Shared, Entries.Path.c_str());
  std::string Self = "/proc/self/exe";
  std::string Filter = "--gtest_filter=*.SixteenProcesses*/" + GetParam();
  std::string Brief = "--gtest_brief=1";
  char *Arguments[] = {Self.data(), Filter.data(), Brief.data(), nullptr};
  pid_t Children[16] = {};
  for (pid_t &Child : Children)
    ASSERT_EQ(
        posix_spawn(&Child, Self.c_str(), nullptr, nullptr, Arguments, environ),
        0);
  for (const pid_t Child : Children) {
    int Outcome = -1;
    waitpid(Child, &Outcome, 0);
    EXPECT_EQ(Outcome, 0);
  }
  const ino_t Written = entryInode();
  EXPECT_EQ(run(P->createProgramFromSource(answering("16"))), 16);
  EXPECT_EQ(entryInode(), Written);
}

} // namespace
} // namespace acxxel::test
