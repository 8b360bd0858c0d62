#include "core/source.h"
#include "support/checks.h"
#include "support/files.h"

#include <gmock/gmock.h>

#include <climits>
#include <random>
#include <thread>

namespace acxxel::core {
namespace {

using test::take;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::vector<std::string> directives(const std::string &Text) {
  std::vector<std::string> Found;
  for (const Directive &Line : scanSource(Text).Directives)
    Found.push_back(Line.Name + ":" + Line.Rest);
  return Found;
}

TEST(SourceScan, CleansWhatEditorsAdd) {
  EXPECT_EQ(take(cleanSource("\xEF\xBB\xBFx \\ \t\r\ny \\ z\rend", "f")),
            "x \\\ny \\ z\nend\n");
}

TEST(SourceScan, SeesThroughCommentsAndContinuations) {
  EXPECT_THAT(directives("/* a\n*/ # /**/ inc\\\nlude \"a//b\" // c\n"
                         "%:define X /* \n */ 1\n"),
              ElementsAre("include:\"a//b\"", "define:X   1"));
}

TEST(SourceScan, IgnoresWhatOnlyLooksLikeADirective) {
  EXPECT_THAT(directives("// \\\n#a\n/*\n#b\n**/\nx #c\nR\"x(\n#d)\"\n)x\"\n"
                         "\"/*\" '\"' 1'0 /*\n#e\n*/ it's\n#f\n"),
              ElementsAre("f:"));
}

TEST(SourceScan, KnowsAGuardOnlyIfItCoversTheFile) {
  const auto GuardOf = [](const char *Text) { return scanSource(Text).Guard; };
  EXPECT_EQ(GuardOf("// c\n#ifndef G\n#define G\nx\n#if 1\n#else\n#endif\n"
                    "#endif // G\n"),
            "G");
  EXPECT_EQ(GuardOf("#if !defined( G )\n#define G 1\n#endif\n"), "G");
  EXPECT_EQ(GuardOf("x\n#ifndef G\n#define G\n#endif\n"), "");
  EXPECT_EQ(GuardOf("#ifndef G\n#define G\n#endif\nx\n"), "");
  EXPECT_EQ(GuardOf("#ifndef G\n#define G\n#endif\n#define H\n"), "");
  EXPECT_EQ(GuardOf("#ifndef G\n#define G\n#else\n#endif\n"), "");
  EXPECT_EQ(GuardOf("#ifndef G\n#define H\n#endif\n"), "");
}

TEST(SourceOptions, SpellsNumbersExactly) {
  const auto Spell = [](auto Number) {
    const std::string Text =
        take(readOptions(ProgramOptions().define("N", Number))).Preamble;
    return Text.substr(Text.find("#define N ") + 10);
  };
  EXPECT_EQ(Spell(-3), "-3\n");
  EXPECT_EQ(Spell(true), "1\n");
  EXPECT_EQ(Spell(0U), "0U\n");
  EXPECT_EQ(Spell(INT_MIN), "(-2147483647 - 1)\n");
  EXPECT_EQ(Spell(ULLONG_MAX), "18446744073709551615UL\n");
  EXPECT_EQ(Spell(2.0F), "2.0f\n");
  EXPECT_EQ(Spell(0.1F), "0.1f\n");
  EXPECT_EQ(Spell(1e-300), "1e-300\n");
  EXPECT_EQ(Spell(-1.0 / 0.0), "(-1.0 / 0.0)\n");
}

TEST(SourceOptions, TakesDefinesAndDirectoriesOutOfFlags) {
  const BuildOptions Options = take(readOptions(ProgramOptions()
                                                    .flag("-w -DA=x - 1 -D B")
                                                    .flag("-I")
                                                    .flag("my dir")
                                                    .flag("--include-path=b")
                                                    .flag("-UB")));
  EXPECT_THAT(Options.Flags, ElementsAre("-w"));
  EXPECT_THAT(Options.IncludeDirectories, ElementsAre("my dir", "b"));
  EXPECT_EQ(Options.Preamble,
            "#undef A\n#define A x - 1\n#undef B\n#define B 1\n#undef B\n");
}

TEST(SourceOptions, RefusesDefinesThatWouldSpillOver) {
  for (const char *Value : {"1\n#error", "a \\", "a \\ ", "1 /* open"})
    EXPECT_INVALID(readOptions(ProgramOptions().define("N", Value)), "N");
  for (const char *Name : {"", "1x", "a b", "a=1", "f(x) y"})
    EXPECT_INVALID(readOptions(ProgramOptions().define(Name)), "macro name");
}

class Inlining : public testing::Test {
protected:
  Expected<PreparedSource> tryPrepare(const std::string &Text) {
    const BuildOptions Options;
    SourceFiles Files(nullptr, {}, {Toolkit.Path});
    return prepareSource(
        Files, Files.open(SourceFile::Disk, Home.write("main.cl", Text)),
        Options);
  }
  PreparedSource prepare(const std::string &Text) {
    return take(tryPrepare(Text));
  }
  std::string expand(const std::string &Text) {
    return prepare(Text).Request.Source;
  }

  /// Writes h0.h, h1.h..., each with NEXT standing for an include of the next.
  void writeChain(int Length, const std::string &Pattern) {
    for (int Index = 0; Index < Length; ++Index) {
      std::string Text = Pattern;
      const auto Replace = [&](const std::string &Old, const std::string &New) {
        for (std::size_t At = 0; (At = Text.find(Old)) != std::string::npos;)
          Text.replace(At, Old.size(), New);
      };
      Replace("NEXT", "#include \"h" + std::to_string(Index + 1) + ".h\"\n");
      Replace("GUARD", "H" + std::to_string(Index));
      Home.write("h" + std::to_string(Index) + ".h", Text);
    }
    Home.write("h" + std::to_string(Length) + ".h", "#pragma once\nbottom\n");
  }

  static int count(const std::string &Text, const std::string &Word) {
    int Count = 0;
    for (auto At = Text.find(Word); At != std::string::npos;
         At = Text.find(Word, At + 1))
      ++Count;
    return Count;
  }

  test::Folder Home;
  test::Folder Toolkit;
  test::Folder Entries;
  test::ScopedVariable Chosen{"ACXXEL_CACHE_DIR", Entries.Path.c_str()};
};

TEST_F(Inlining, ExpandsGuardedDiamondsOnce) {
  for (const char *Pattern : {"#ifndef GUARD\n#define GUARD\nNEXTNEXT#endif\n",
                              "#pragma once\nNEXTNEXT"}) {
    writeChain(60, Pattern);
    EXPECT_EQ(count(expand("#include \"h0.h\"\n"), "bottom"), 1);
  }
}

TEST_F(Inlining, ExpandsAgainWhatOnlyABranchIncluded) {
  Home.write("a.h", "#ifndef A\n#define A\nbody\n#endif\n");
  const std::string Include = "#include \"a.h\"\n";
  EXPECT_EQ(count(expand("#if X\n" + Include + "#endif\n" + Include), "body"),
            2);
  EXPECT_EQ(count(expand(Include + "#undef A\n" + Include), "body"), 2);
}

TEST_F(Inlining, LeavesAnExplosionToTheCompilerAndStillSignsIt) {
  writeChain(60, "#pragma once\n#if X\nNEXT#else\nNEXT#endif\n");
  const PreparedSource Before = prepare("#include \"h0.h\"\n");
  EXPECT_TRUE(Before.Cacheable && Before.LeavesHeaders);
  EXPECT_LT(Before.Request.Source.size(), 1000U);
  Home.write("h60.h", "changed\n");
  EXPECT_NE(expand("#include \"h0.h\"\n"), Before.Request.Source);
}

TEST_F(Inlining, SignsToolkitHeadersWithoutInliningThem) {
  Toolkit.write("outer.h", "#include <inner.h>\n");
  Toolkit.write("inner.h", "first\n");
  const std::string Before = expand("#include <outer.h>\n");
  EXPECT_THAT(Before, Not(HasSubstr("first")));
  EXPECT_EQ(expand("#include <outer.h>\n"), Before);
  Toolkit.write("inner.h", "other\n");
  EXPECT_NE(expand("#include <outer.h>\n"), Before);
}

TEST_F(Inlining, RemembersSettledHeadersUntilOneChangesOrAppears) {
  Toolkit.write("a.h", "#include \"inner.h\"\n");
  Toolkit.write("b.h", "#if __has_include(<later.h>)\n#endif\n");
  Toolkit.write("inner.h", "first\n");
  std::this_thread::sleep_for(std::chrono::milliseconds(2050));
  const std::string A = expand("#include <a.h>\n");
  const std::string B = expand("#include <b.h>\n");
  EXPECT_EQ(Entries.list().size(), 2U);
  EXPECT_EQ(expand("#include <a.h>\n"), A);
  Toolkit.write("inner.h", "other\n");
  Toolkit.write("later.h", "");
  EXPECT_NE(expand("#include <a.h>\n"), A);
  EXPECT_NE(expand("#include <b.h>\n"), B);
}

TEST_F(Inlining, NeverBothInlinesAndLeavesAPragmaOnceHeader) {
  Home.write("once.h", "#pragma once\nbody\n");
  EXPECT_THAT(expand("#include \"once.h\"\n#include QUOTE(once.h)\n"),
              Not(HasSubstr("body")));
}

TEST_F(Inlining, DoesNotCacheWhatItCannotFollow) {
  EXPECT_TRUE(prepare("#ifdef CONFIG\n#include CONFIG\n#endif\n").Cacheable);
  for (const char *Text :
       {"#include PATH(a)\n", "#define A B\n#include A\n", "x = __TIME__;\n",
        "#if __has_include(A)\n#endif\n", "#include_next <a.h>\n"})
    EXPECT_FALSE(prepare(Text).Cacheable) << Text;
}

TEST_F(Inlining, StatesItsLimits) {
  writeChain(MaxIncludeDepth + 5, "NEXT");
  EXPECT_THAT(expand("#include \"h0.h\"\n"), HasSubstr("more than 200 deep"));

  const std::string Large = Home.write("large.h", "");
  std::filesystem::resize_file(Large, MaxSourceBytes + 1);
  EXPECT_THAT(expand("#include \"large.h\"\n"),
              HasSubstr("the limit is 67108864"));
}

TEST_F(Inlining, SurvivesRandomDirectives) {
  const char *Pieces[] = {"#include ",
                          "\"a.h\"",
                          "\"b.h\"",
                          "\n",
                          "\n",
                          "\n#if ",
                          "\n#endif\n",
                          "\n#else",
                          "\\",
                          "/*",
                          "*/",
                          "M",
                          "\n#define ",
                          "\n#undef ",
                          "#pragma once",
                          "#line 7",
                          "R\"(",
                          "'",
                          "__has_include(",
                          ")"};
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  const auto Make = [&] {
    std::string Text;
    for (auto Count = Random() % 30; Count > 0; --Count)
      Text += Pieces[Random() % std::size(Pieces)];
    return Text;
  };
  for (int Round = 0; Round < 500; ++Round) {
    Home.write("a.h", Make());
    Home.write("b.h", Make());
    ASSERT_OK(tryPrepare(Make())) << "round " << Round;
  }
}

} // namespace
} // namespace acxxel::core
