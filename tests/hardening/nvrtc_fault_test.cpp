// A build, with each of its calls of NVRTC running out of memory.

#include <acxxel/config.h>

#ifdef ACXXEL_ENABLE_CUDA

#include "backends/cuda_build.h"
#include "hardening/faulty_backend.h"
#include "internal/signature_text.h"
#include "support/checks.h"

#include <cuda.h>

namespace acxxel::test {
namespace {

using drivers::NVRTC;

template <auto Member> void makeFaulty(NVRTC &Library) {
  static const auto Real = Library.*Member;
  Library.*Member = [](auto... Arguments) {
    return Operations.failsNow() ? NVRTC_ERROR_OUT_OF_MEMORY
                                 : Real(Arguments...);
  };
}

// What a build gives is kept on disk, so it must not be a lesser result.
TEST(NVRTCFaults, ABuildIsWholeOrAnError) {
  NVRTC Library(CUDA_VERSION / 1000);
  if (const Status Opened = Library.open(); Opened.isError())
    GTEST_SKIP() << Opened.getMessage();
  makeFaulty<&NVRTC::GetNumSupportedArchs>(Library);
  makeFaulty<&NVRTC::GetSupportedArchs>(Library);
  makeFaulty<&NVRTC::CreateProgram>(Library);
  makeFaulty<&NVRTC::AddNameExpression>(Library);
  makeFaulty<&NVRTC::CompileProgram>(Library);
  makeFaulty<&NVRTC::GetPTXSize>(Library);
  makeFaulty<&NVRTC::GetPTX>(Library);
  makeFaulty<&NVRTC::GetCUBINSize>(Library);
  makeFaulty<&NVRTC::GetCUBIN>(Library);
  makeFaulty<&NVRTC::GetLoweredName>(Library);

  // Only the probe can tell the size of a Pair.
  backend::CompileRequest Request;
  Request.Source = "struct Pair { int A, B; };\n"
                   "template <class T> __global__ void f(T *X) {}";
  Request.FileName = "f.cu";
  Request.Instantiate = "f<Pair>";
  const cuda::BuiltImage Whole = take(cuda::build(Library, 90, Request));
  long Nth = 0;
  for (bool Fired = true; Fired;) {
    Operations.arm(++Nth, false);
    const auto Built = cuda::build(Library, 90, Request);
    Fired = Operations.disarm();
    SCOPED_TRACE(Nth);
    if (Fired)
      EXPECT_ERROR(Built, OutOfMemory, "NVRTC_ERROR_OUT_OF_MEMORY");
    else
      EXPECT_EQ(describe(take(Built).Kernels, "f<Pair>"),
                describe(Whole.Kernels, "f<Pair>"));
  }
  EXPECT_GT(Nth, 10);
}

} // namespace
} // namespace acxxel::test

#endif
