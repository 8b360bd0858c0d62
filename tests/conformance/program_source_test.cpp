// Building programs from text and files.

#include "conformance/program_test.h"

#include "EmbeddedAnswer.h"

namespace acxxel::test {
namespace {

using ProgramSource = ProgramTest;
ACXXEL_ON_EACH_PLATFORM(ProgramSource);

TEST_P(ProgramSource, DefinesStayAsTheyWereGiven) {
  const auto Options = ProgramOptions()
                           .define("SUM", "1 + 2")
                           .define("TEXT", R"("a \"b\" -c $d")")
                           .define("TWICE(x)", "(2 * (x))")
                           .define("TENTH", 0.1F)
                           .define("LOWEST", INT64_MIN)
                           .flag("-DFLAG=1000");
  EXPECT_EQ(run(P->createProgramFromSource(
                answering("TWICE(SUM) + 10 * sizeof(TEXT) + FLAG * "
                          "(TENTH == 0.1f && LOWEST == INT64_MIN)"),
                Options)),
            6 + 120 + 1000);
}

TEST_P(ProgramSource, ReadsFilesAsWindowsSavesThem) {
  Home.write("sub dir/\xC3\xA9.h",
             "\xEF\xBB\xBF#pragma once\r\n// \xC3\xA9 \xE9"
             "\r\n#define A \\\r\n 40\r\n#include \"b.h\"");
  Home.write("sub dir/b.h", "#include <c.h>\r");
  Home.write("other/c.h", "#define C 2 // no newline \\");
  EXPECT_EQ(
      run(buildFile("\xEF\xBB\xBF#include \"sub dir/\xC3\xA9.h\"\r\n" +
                        answering("A + C"),
                    ProgramOptions().includeDirectory(Home.Path + "/other"))),
      42);
}

TEST_P(ProgramSource, FollowsThePreprocessor) {
  Home.write("once.h",
             "#pragma once\n#include \"guard.h\"\nenum { Once = 1 };");
  Home.write("guard.h", "#ifndef G\n#define G\n#include \"./once.h\"\n"
                        "enum { Guard = 2 };\n#endif\n");
  Home.write("item.h", "+ 100\n");
  Home.write("a.h", "enum { Chosen = 10 };\n");
  Home.write("b.h", "enum { Chosen = 20 };\n");
  EXPECT_EQ(run(buildFile(R"(
#if 0
#include "once.h"
#include "missing.h"
#endif
#include "guard.h"
#include "once.h"
#if __has_include("a.h") && !__has_include(<missing.h>)
#define HEADER "a.h"
#else
#define HEADER "b.h"
#endif
#include HEADER
enum { Items = 0
#include "item.h"
#include "item.h"
};
)" + answering("Once + Guard + Chosen + Items + 1000 * __LINE__"))),
            19213);
}

TEST_P(ProgramSource, ABuildErrorHoldsTheCompilersLog) {
  EXPECT_ERROR(P->createProgramFromSource("int f() { return Undeclared; }"),
               BuildFailed, "Undeclared");
  EXPECT_INVALID(P->createProgramFromSource(answering("1"), 67), 67);
  EXPECT_INVALID(Program().createKernel("add"), "moved");
}

TEST_P(ProgramSource, ErrorsNameTheUsersFileAndLine) {
  const auto Place = [&](const char *File, const char *Line) {
    return Home.Path + "/" + File + (isCUDA() ? "(" : ":") + Line;
  };
  Home.write("bad.h", "\n\nvoid f(UnknownType X);\n");
  EXPECT_ERROR(buildFile("#include \"bad.h\"\n" + answering("unknownName"),
                         ProgramOptions().define("A")),
               BuildFailed, Place("bad.h", "3"), Place("main.cl", "3"),
               "unknownName");
}

TEST_P(ProgramSource, SaysWhatIsWrongWithAFile) {
  EXPECT_ERROR(P->createProgramFromFile(Home.Path + "/none.cl"), NotFound,
               "none.cl");
  EXPECT_ERROR(P->createProgramFromFile(Home.Path), NotFound, "directory");
  const std::string Wide("\xFF\xFE/\0/\0", 6);
  EXPECT_INVALID(buildFile(Wide), "main.cl", "UTF-16");
  EXPECT_INVALID(buildFile(Wide.substr(2)), "main.cl", "UTF-16");

  Home.write("wide.h", Wide);
  Home.write("a.h", "#include \"b.h\"\n");
  Home.write("b.h", "#include \"a.h\"\n");
  Home.write("open.h", "#if 1\n");
  EXPECT_ERROR(buildFile("#include \"wide.h\""), BuildFailed, "wide.h",
               "UTF-16");
  EXPECT_ERROR(buildFile("#include \"a.h\""), BuildFailed, "cycle", "b.h ->");
  EXPECT_ERROR(buildFile("#include \"open.h\""), BuildFailed, "open.h",
               "#endif");
  EXPECT_ERROR(buildFile("#include <none.h>"), BuildFailed, "cannot find",
               "none.h");
  EXPECT_ERROR(buildFile("", ProgramOptions().flag("-no-such-flag")),
               BuildFailed, "no-such-flag");
}

TEST_P(ProgramSource, BuildsAnEmbeddedProgram) {
  EXPECT_EQ(run(P->createProgramFromSource(
                EmbeddedAnswer, ProgramOptions().define("MORE", 100))),
            142);
}

TEST_P(ProgramSource, BuildsForTheSecondDevice) {
  if (deviceCount() < 2)
    GTEST_SKIP() << "needs two devices";
  S = newStream(1);
  for (int Round = 0; Round < 2; ++Round) {
    const Program Built = take(P->createProgramFromSource(answering("71"), 1));
    auto Out = allocate(1, 1);
    S.launch(take(Built.createKernel("answer")), 1, Out);
    EXPECT_EQ(download(Out), Ints{71});
    EXPECT_OK(P->createProgramFromBinary(take(Built.getBinary()), 1));
  }
}

TEST_P(ProgramSource, AnUnknownNameListsTheKernels) {
  const Program Built = take(P->createProgramFromSource(
      answering("1") + "ACXXEL_KERNEL void other(void) {}"));
  EXPECT_ERROR(Built.createKernel("anser"), NotFound, "anser", "answer",
               "other");
  EXPECT_ERROR(take(P->createProgramFromSource("")).createKernel("f"), NotFound,
               "no kernels");
  EXPECT_INVALID(Program().createKernel("f"), "moved from");
  EXPECT_INVALID(Kernel().getInfo(), "moved from");
}

TEST_P(ProgramSource, InstantiatesTemplates) {
  if (!isCUDA())
    GTEST_SKIP() << "only CUDA C++ has templates";
  const Program Built = take(P->createProgramFromSource(R"(
    #include <cuda_fp16.h>
    template <class T, int N> __global__ void put(T *Out) {
      *Out = N + __half2float(__float2half(0.5f));
    }
    __global__ void twin(int) {}
    __global__ void twin(float) {})"));
  auto Out = allocate<double>(2);
  S.launch(take(Built.createKernel("put<double, 3>")), 1, Out);
  const Program Copy =
      take(P->createProgramFromBinary(take(Built.getBinary())));
  S.launch(take(Copy.createKernel("put<double,3>")), 1, Out.asSpan().last(1));
  EXPECT_EQ(download(Out), std::vector<double>(2, 3.5));

  EXPECT_ERROR(Copy.createKernel("put<float, 3>"), NotFound, "source");
  EXPECT_ERROR(Built.createKernel("put<Nothing, 3>"), BuildFailed, "Nothing");
  EXPECT_INVALID(Built.createKernel("twin"), "overloaded", "_Z4twini");
  EXPECT_OK(Built.createKernel("_Z4twini"));
}

} // namespace
} // namespace acxxel::test
