// The algorithms' operators, errors, recording and threads.

#include "conformance/algorithm_test.h"
#include "support/files.h"
#include "support/threads.h"

#include <atomic>

namespace acxxel::test {
namespace {

using AlgorithmUse = AlgorithmTest;
ACXXEL_ON_EACH_PLATFORM(AlgorithmUse);

TEST_P(AlgorithmUse, ABadOperatorIsQuoted) {
  auto X = upload(Ints{1, 2, 3});
  EXPECT_ERROR(reduce(S, X, 0, "a +* nonsense"), BuildFailed, "reduce",
               "\"a +* nonsense\"", "int32_t", "operator");
  EXPECT_ERROR(inclusiveScan(S, X, X, ""), BuildFailed, "inclusiveScan",
               "\"\"");
  EXPECT_ERROR(transform(S, X, X, "a + c", 1.0F), BuildFailed, "\"a + c\"",
               "int32_t a, float b");
  EXPECT_ERROR(reduce(S, X.asSpan().first(0), 0, "a b"), BuildFailed, "a b");
  EXPECT_EQ(download(X), (Ints{1, 2, 3}));
}

TEST_P(AlgorithmUse, AnOperatorComesFromAFileAsPeopleSaveIt) {
  const Folder Files;
  Files.write("more/bonus.h", "#define BONUS 100\n");
  const auto Save = [&](const std::string &Body) {
    return KernelSource::fromFile(
        Files.write("my \"ops\".cl",
                    "\xEF\xBB\xBF#include \"more/bonus.h\"\r\n"
                    "#define Tile a name that the skeletons use\r\n"
                    "ACXXEL_FUNCTION int join(int X, int Y) { return " +
                        Body + "; }\r\n"),
        ProgramOptions().define("TWICE", 2));
  };
  const auto X = upload(Ints{1, 2, 3});
  const KernelSource First = Save("X + Y + BONUS");
  EXPECT_EQ(take(transformReduce(S, X, 0, {"join(a, b) // Adds.", First},
                                 {"join(a, TWICE)\n  - BONUS", First})),
            312);
  EXPECT_EQ(take(transformReduce(S, X, 0,
                                 {"join(a, b) // Adds.", Save("X + Y")}, "a")),
            6);
  EXPECT_ERROR(reduce(S, X, 0, {"join(a, b)", Save("X + Z")}), BuildFailed, "Z",
               "join(a, b)");
  EXPECT_ERROR(reduce(S, X, 0, {"a", KernelSource::fromFile("absent.cl")}),
               NotFound, "absent.cl");
  EXPECT_INVALID(reduce(S, X, 0, {"a", KernelSource::fromFile(Files.Path)}),
                 Files.Path);
}

TEST_P(AlgorithmUse, EachExpressionHasItsOwnMacros) {
  // The skeletons have a variable of this name.
  const auto Defining = [](int Value) {
    return KernelSource::fromText("", ProgramOptions().define("Size", Value));
  };
  const auto X = upload(Ints{1, 2, 3});
  EXPECT_EQ(take(transformReduce(S, X, 0, {"a + b + Size", Defining(100)},
                                 {"a * Size", Defining(2)})),
            312);
  const auto Saying = [](const std::string &Value) {
    return KernelSource::fromText("#undef K\n#define K " + Value);
  };
  EXPECT_EQ(take(transformReduce(S, X, 0, {"a + b + K", Saying("100")},
                                 {"a * K", Saying("2")})),
            312);
  EXPECT_INVALID(
      reduce(S, X, 0,
             {"a + b", KernelSource::fromText(
                           "", ProgramOptions().define("K", "1\n2"))}),
      "one line");
}

TEST_P(AlgorithmUse, OneSourcesHeaderDoesNotHideAnothers) {
  const Folder Files;
  const auto Save = [&](const std::string &Path, const std::string &Header) {
    return KernelSource::fromFile(
        Files.write(Path, "#include \"" + Header + "\"\n"));
  };
  Files.write("one/k.h", "#define K 2\n");
  Files.write("two/k.h", "#undef K\n#define K 100\n");
  const Operator Scale("a * K", Save("one/scale.cl", "k.h"));
  const auto X = upload(Ints{1, 2, 3});
  EXPECT_INVALID(
      transformReduce(S, X, 0, {"a + b + K", Save("two/add.cl", "k.h")}, Scale),
      "one/k.h", "two/k.h");
  EXPECT_EQ(take(transformReduce(
                S, X, 0, {"a + b + K", Save("one/add.cl", "k.h")}, Scale)),
            18);

  Files.write("two/outer.h", "#include <k.h>\n");
  EXPECT_INVALID(transformReduce(S, X, 0,
                                 {"a + b + K", Save("two/add.cl", "outer.h")},
                                 Scale),
                 "one/k.h", "two/k.h");
  const EmbeddedFile Embedded[] = {
      {"add.cl", std::string_view("#include <k.h>")},
      {"more/k.h", std::string_view("#define K 5")}};
  const char *const More[] = {"more"};
  EXPECT_INVALID(transformReduce(S, X, 0,
                                 {"a + b + K", EmbeddedProgram{Embedded, More}},
                                 Scale),
                 "more/k.h", "one/k.h");
  const std::string Comment = Files.write("two/add.cl", "// #include <k.h>\n");
  EXPECT_EQ(take(transformReduce(
                S, X, 0, {"a + b", KernelSource::fromFile(Comment)}, Scale)),
            12);
}

TEST_P(AlgorithmUse, ASourceIsKnownByItsTextNotByItsAddress) {
  const auto X = upload(Ints{1, 2, 3});
  std::string Text = "#define K 1";
  const EmbeddedFile Files[] = {{"k.cl", Text}};
  const EmbeddedProgram Changing = {Files, {}};
  const KernelSource Kept = Changing;
  EXPECT_EQ(take(reduce(S, X, 0, {"a + b + K", Changing})), 9);
  Text.back() = '2';
  EXPECT_EQ(take(reduce(S, X, 0, {"a + b + K", Changing})), 12);
  EXPECT_EQ(take(reduce(S, X, 0, {"a + b + K", Kept})), 9);
}

TEST_P(AlgorithmUse, ARefusedReduceGivesNoValueWhoeverTakesTheError) {
  auto X = upload(Ints{1, 2, 3});
  const DeviceMemorySpan<int> Freed = allocate(3).asSpan();
  std::atomic<bool> Done = false;
  int Values = 0;
  onThreads(2, [&](int Index) {
    while (Index == 0 && !Done)
      static_cast<void>(S.takeStatus());
    for (int Round = 0; Index == 1 && Round < 20000; ++Round) {
      // The call's own check refuses one, and the launch the other.
      const auto Other = Round % 2 == 0 ? X.asSpan().first(2) : Freed;
      if (!transformReduce(S, X, 0, "a + b", "a * b", Other).isError())
        ++Values;
    }
    Done = true;
  });
  EXPECT_EQ(Values, 0);
}

TEST_P(AlgorithmUse, TheThreadKeepsItsFirstError) {
  const auto X = upload(Ints{1, 2, 3});
  const DeviceMemorySpan<int> Freed = allocate(3).asSpan();
  EXPECT_INVALID(P->mallocD<int>(-67), -67);
  EXPECT_EQ(take(reduce(S, X, 0)), 6);
  EXPECT_INVALID(reduce(S, Freed, 0), "freed");
  EXPECT_INVALID(takeFirstError(), -67);
  EXPECT_INVALID(reduce(S, Freed, 0), "freed");
  EXPECT_INVALID(takeFirstError(), "freed");
  S.reportError(Status("an earlier error"));
  EXPECT_EQ(reduce(S, X, 0).getError().getMessage(), "an earlier error");
}

TEST_P(AlgorithmUse, EachSpecializationIsCompiledOnce) {
  const Folder Cache;
  const ScopedVariable Private("ACXXEL_CACHE_DIR", Cache.Path.c_str());
  auto X = upload(Ints{1, 2, 3});
  const auto Scale = [] {
    return Operator("a * b + K", KernelSource::fromText("#define K 0"));
  };
  EXPECT_OK(transform(S, X, X, Scale(), 2));
  for (const auto &Entry : Cache.list())
    std::filesystem::remove(Entry);
  Stream Other = newStream();
  EXPECT_OK(transform(Other, X, X, Scale(), -5));
  EXPECT_EQ(download(X), (Ints{-10, -20, -30}));
  EXPECT_TRUE(Cache.list().empty());
}

TEST_P(AlgorithmUse, BadMemoryIsRefusedAndLeftAlone) {
  auto X = upload(sequence(10));
  const auto All = X.asSpan();
  EXPECT_INVALID(transform(S, X, All.first(9), "a"), "output", 9, 10);
  EXPECT_INVALID(transform(S, X, X, "a + c", 1, All.first(4)), "input c", 4);
  EXPECT_INVALID(reduceInto(S, X, All.first(2), 0), "reduceInto", 2, 1);
  EXPECT_INVALID(exclusiveScan(S, All.first(9), All.last(9), 0), "overlaps");
  const DeviceMemorySpan<int> Freed = allocate(10).asSpan();
  EXPECT_INVALID(inclusiveScan(S, Freed, X), "freed");
  EXPECT_INVALID(reduce(S, Freed, 0), "freed");
  const DeviceMemorySpan<int> Long = allocate(1 << 20).asSpan();
  EXPECT_INVALID(reduceInto(S, Long, All.first(1), 5), "freed");
  EXPECT_EQ(download(X), sequence(10));

  Stream Empty;
  EXPECT_TRUE(reduce(Empty, X, 0).isError());
  EXPECT_TRUE(inclusiveScan(Empty, X, X).sync().isError());
  const ScopedVariable Shape("ACXXEL_ALGORITHM_SHAPE", "round");
  EXPECT_INVALID(reduce(S, X, 0), "ACXXEL_ALGORITHM_SHAPE", "round");
}

TEST_P(AlgorithmUse, AnIntegerInitialDoesNotTruncateTheTerms) {
  auto X = upload(Floats{0.5F, 1.5F});
  EXPECT_ERROR(transformReduce(S, X, 0, "a + b", "a * a"), BuildFailed,
               "truncate");
  EXPECT_EQ(take(transformReduce(S, X, 0.0F, "a + b", "a * a")), 2.5F);
  EXPECT_EQ(take(transformReduce(S, X, 0, "a + b", "(int)(a * a)")), 2);
  EXPECT_EQ(take(transformReduce(S, X, 0, "a + b", "a > 1")), 1);
}

TEST_P(AlgorithmUse, RecordedWorkReplaysOnNewData) {
  constexpr int Count = 300007;
  auto X = allocate(Count);
  auto Results = allocate(2);
  const Graph Work = take(S.record([&](Stream &Recorded) {
    reduceInto(Recorded, X, Results.asSpan().first(1), 7);
    inclusiveScan(Recorded, X, X);
    transformReduceInto(Recorded, X, Results.asSpan().last(1), 0, "a + b",
                        "a <= b", 600);
  }));
  for (const int Value : {1, 2, 3}) {
    S.asyncFillD(X, Value).replay(Work);
    EXPECT_EQ(download(Results), (Ints{7 + Value * Count, 600 / Value}));
  }
  EXPECT_ERROR(S.record([&](Stream &Recorded) {
    static_cast<void>(reduce(Recorded, X, 0));
  }),
               InvalidState, "");
}

TEST_P(AlgorithmUse, ThreadsShareSpecializationsAndAStream) {
  constexpr int Count = 300007;
  onThreads(4, [&](int Index) {
    Stream Own = newStream();
    Stream &Chosen = Index % 2 == 0 ? S : Own;
    auto X = allocate(Count);
    for (int Round = 0; Round < 5; ++Round) {
      inclusiveScan(Chosen.asyncFillD(X, Index), X, X);
      EXPECT_EQ(take(reduce(Chosen, X, 0, "max(a, b)")), Index * Count);
    }
  });
}

} // namespace
} // namespace acxxel::test
