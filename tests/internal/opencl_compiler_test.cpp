#include <acxxel/config.h>

#ifdef ACXXEL_ENABLE_OPENCL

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
