// Everything about a CUDA program that needs no device.

#include <acxxel/config.h>

#ifdef ACXXEL_ENABLE_CUDA

#include "backends/binary_lengths.h"
#include "backends/cuda_build.h"
#include "backends/cuda_signature.h"
#include "core/source.h"
#include "internal/signature_text.h"
#include "support/checks.h"
#include "support/files.h"

#include "PortableKernels.h"

#include <cuda.h>
#include <gmock/gmock.h>

namespace acxxel::cuda {
namespace {

using core::SourceFile;
using test::describe;
using test::take;
using testing::HasSubstr;

TEST(PTX, GivesNamesAndSizes) {
  const char *Text = R"(// .entry commented(
/* c */ .version 8.0
.file 1 ".entry quoted"
.extern .entry declared(.param .u32 a);
.func (.param .b32 r) helper(.param .b32 x) { ret; }
.visible .entry plain(.param .u64 .ptr .global .align 4 p, .param.f32 x,
    .param .align 8 .b8 s[24]) .maxntid 64, 1, 1 { ret; }
.entry bare { ret; }
.entry _ZN2ns1fEPKfc(.param .u64 a, .param .u8 b) { ret; })";
  EXPECT_TRUE(isPTX(Text));
  EXPECT_FALSE(isPTX("// .version\n__global__ void f() {}"));
  const auto Kernels = readPTXKernels(Text);
  EXPECT_EQ(Kernels.size(), 3U);
  EXPECT_EQ(describe(Kernels, "plain"), "?~8, ?~4, ?~24");
  EXPECT_EQ(describe(Kernels, "bare"), "");
  EXPECT_THAT(describe(Kernels, "ns::f"), HasSubstr("const f4*8, "));
}

class NVRTCBuild : public testing::Test {
protected:
  static drivers::NVRTC &library() {
    static drivers::NVRTC Library(CUDA_VERSION / 1000);
    return Library;
  }

  void SetUp() override {
    if (const Status Opened = library().open(); Opened.isError())
      GTEST_SKIP() << Opened.getMessage();
  }

  Expected<BuiltImage> compile(const std::string &Text,
                               const ProgramOptions &Given = {}) {
    const core::BuildOptions Options = take(core::readOptions(Given));
    core::SourceFiles Files(&PortableKernels, Options.IncludeDirectories,
                            library().getIncludeDirectories());
    const SourceFile &Main =
        Text.empty()
            ? Files.open(SourceFile::Embedded, PortableKernels.Files[0].Path)
            : Files.open(SourceFile::Disk, Home.write("main.cu", Text));
    core::PreparedSource Source = take(prepareSource(Files, Main, Options));
    EXPECT_TRUE(Source.Cacheable);
    Source.Request.Instantiate = Instance;
    return build(library(), Architecture, Source.Request);
  }

  std::string signature(const std::string &Text,
                        const std::string &Name = "f") {
    return describe(take(compile(Text)).Kernels, Name);
  }

  test::Folder Home;
  std::string Instance;
  int Architecture = 90;
};

TEST_F(NVRTCBuild, ReadsTypesWithAndWithoutMangling) {
  const std::string Types = R"(
    #include <acxxel/kernel.h>
    #include <cuda_fp16.h>
    #define T 1
    typedef float Real;
    struct Pair { int A; double B; };
    template <class, int> struct Box { char C[3]; };
    enum Mode : short { On };
    struct Hidden;)";
  const std::string Kernel = R"(__global__ void f(
    const Real *__restrict__, volatile uint64_t *, bool, float3, uchar4 *, half,
    Pair, const Box<int, 2> *, Mode, Mode *, Hidden *, void *, int **,
    float (*)[4], ACXXEL_SHARED_ARRAY(double)) {})";
  for (const char *Linkage : {"", "extern \"C\" "})
    EXPECT_EQ(signature(core::concat(Types, Linkage, Kernel)),
              "const f4*8, u8*8, b1=1, f4x3=12, u1x4*8, f2=2, r16=16, "
              "const r3*8, e2=2, e2*8, r*8, ?*8, ?*8, ?*8, f8#4");
}

TEST_F(NVRTCBuild, NamesKernelsAsTheSourceDoes) {
  const auto Kernels = take(compile(R"(
    namespace ns { __global__ void f(int) {} }
    namespace ns { extern "C" __global__ void unnameable(int) {} }
    namespace { __global__ void hidden(short) {} }
    extern "C" __global__ void i(long) {}
    __global__ void none() {})"))
                           .Kernels;
  EXPECT_EQ(describe(Kernels, "ns::f"), "i4=4");
  EXPECT_EQ(describe(Kernels, "unnameable"), "?~4");
  EXPECT_EQ(describe(Kernels, "hidden"), "i2=2");
  EXPECT_EQ(describe(Kernels, "i"), "i8=8");
  EXPECT_EQ(describe(Kernels, "none"), "");
}

TEST_F(NVRTCBuild, ReadsTypesUnderOtherFlags) {
  for (const char *Flag : {"-G", "-lineinfo", "-std=c++11", "-arch=compute_75",
                           "--use_fast_math", "-default-device"}) {
    const auto Built = compile("extern \"C\" __global__ void f(int) {}",
                               ProgramOptions().flag(Flag));
    EXPECT_EQ(describe(take(Built).Kernels, "f"), "i4=4") << Flag;
  }
}

TEST_F(NVRTCBuild, InstantiatesATemplate) {
  const char *Text = R"(
    struct Traits { typedef double *Pointer; };
    template <class T, int N>
    __global__ void f(typename T::Pointer, decltype(N + 1.0f)) {})";
  Instance = "f<Traits,1+2>";
  EXPECT_EQ(signature(Text, Instance), "f8*8, f4=4");
  Instance = "f<Nothing, 1>";
  EXPECT_ERROR(compile(Text), BuildFailed, "Nothing");
}

TEST_F(NVRTCBuild, ReportsTheUsersFileAndLine) {
  Home.write("a.h", "\xEF\xBB\xBF// caf\xC3\xA9\r\n\r\nint x = inHeader;\r\n");
  EXPECT_ERROR(compile("#if 0\n#include <acxxel/kernel.h>\n#endif\n"
                       "int y = inMain;\n#include \"a.h\"\n"),
               BuildFailed, Home.Path + "/main.cu(4)", Home.Path + "/a.h(3)");
  EXPECT_ERROR(compile("\n", ProgramOptions().flag("--no-such-flag")),
               BuildFailed, "no-such-flag");
}

TEST_F(NVRTCBuild, MixesThePortableHeaderWithTheToolkits) {
  EXPECT_EQ(
      signature("#include <acxxel/kernel.h>\n#include <cuda/std/cstdint>\n"
                "#include <cooperative_groups.h>\n"
                "__global__ void f(cuda::std::int64_t) {}"),
      "i8=8");
}

TEST_F(NVRTCBuild, KnowsTheToolkitWhenTheUserNamesIt) {
  ProgramOptions Options;
  for (const std::string &Directory : library().getIncludeDirectories())
    Options.includeDirectory(Directory + "/.");
  EXPECT_OK(compile("#include <cuda/std/cstdint>\n#include <cuda_fp16.h>\n",
                    Options));
}

TEST_F(NVRTCBuild, CompilesThePortableKernels) {
  EXPECT_EQ(describe(take(compile("")).Kernels, "reverse"), "i4*8, i4#4, f8#4");
}

TEST_F(NVRTCBuild, PrefersACubinAndFallsBackToPTX) {
  const char *Text = "__global__ void f() {}";
  const std::string Cubin = take(compile(Text)).Image;
  EXPECT_TRUE(backends::isELF(Cubin) && backends::isWholeELF64(Cubin));
  for (std::size_t Size = 0; Size < Cubin.size(); ++Size)
    ASSERT_FALSE(backends::isWholeELF64(Cubin.substr(0, Size))) << Size;
  Architecture = 990;
  EXPECT_TRUE(isPTX(take(compile(Text)).Image));
  Architecture = 10;
  EXPECT_ERROR(compile(Text), Unsupported, "sm_10");
}

TEST_F(NVRTCBuild, PortableIdsCostNothing) {
  const auto Body = [&](const char *Id) {
    return take(compile(std::string("#include <acxxel/kernel.h>\n"
                                    "__global__ void f(int *X) { *X = ") +
                            Id + "; }",
                        ProgramOptions().flag("-arch=compute_90")))
        .Image;
  };
  EXPECT_EQ(Body("acxxelGlobalId(1)"),
            Body("blockIdx.y * blockDim.y + threadIdx.y"));
}

} // namespace
} // namespace acxxel::cuda

#endif
