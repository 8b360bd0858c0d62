#include <acxxel/config.h>

#ifdef ACXXEL_ENABLE_OPENCL

#include "backends/opencl_offsets.h"
#include "core/platform.h"
#include "core/program.h"
#include "internal/signature_text.h"
#include "support/platform_test.h"

namespace acxxel::test {
namespace {

class OpenCLSignature : public DeviceTest {
protected:
  void SetUp() override { usePlatform("OpenCL"); }

  std::string signature(const char *Text) {
    const Program Built = take(P->createProgramFromSource(Text));
    return describe(
        core::stateOf<core::ProgramState>(Built)->getModules().at(0)->Kernels,
        "f");
  }
};

TEST(OpenCLOffsets, AProgramWithGlobalVariablesIsNotBuiltTwice) {
  backend::Signature Kernel = {"f", "f", true, {{}}};
  Kernel.Parameters[0].Kind = backend::Parameter::Pointer;
  const auto IsEdited = [&](const std::string &Before) {
    const std::string Source = Before + "\nkernel void f(global int *X) {}";
    return opencl::addOffsets(Source, Kernel) != Source;
  };
  EXPECT_FALSE(IsEdited("global int Calls = 0;"));
  EXPECT_FALSE(IsEdited("#define N 4\nvolatile __global int Calls[N];"));
  EXPECT_FALSE(IsEdited("void g() { static global int Calls; }"));
  EXPECT_TRUE(IsEdited("#define G \\\n global\nconstant int Step = 1;"));
  EXPECT_TRUE(IsEdited("typedef global int *P; struct S { global int *X; };"));
  EXPECT_TRUE(
      IsEdited("static global int *g() { global int *X = 0; return X; }"));
}

TEST_F(OpenCLSignature, ReadsBuiltInTypes) {
  EXPECT_EQ(signature(R"(kernel void f(global const float *restrict A,
      constant unsigned char *B, local int2 *C, unsigned D, float3 E, long F,
      global void *G, global half *H) {})"),
            "const f4*8, const u1*8, i4x2#0, u4=4, f4x4=16, i8=8, ?*8, f2*8");
}

TEST_F(OpenCLSignature, ResolvesTypedefsAndStructs) {
  EXPECT_EQ(signature(R"(
    typedef float Real;
    typedef ushort8 Wide;
    typedef float Row[4];
    typedef struct { int A; long B; } Pair;
    struct Odd { char C[3]; };
    kernel void f(global const Real *A, Real B, local Wide *C, Pair D,
                  global struct Odd *E, global Row *F) {})"),
            "const f4*8, f4=4, u2x8#0, r16=16, r3*8, ?16*8");
}

TEST_F(OpenCLSignature, ResolvesValuesBesideAnIncompleteType) {
  EXPECT_EQ(signature("typedef short Small; struct Hidden;\n"
                      "kernel void f(global struct Hidden *A, Small B) {}"),
            "?*8, i2=2");
}

} // namespace
} // namespace acxxel::test

#endif
