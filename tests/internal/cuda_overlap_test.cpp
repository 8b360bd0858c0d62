// Which kernels get a wait at their entry, and which of those may overlap.

#include <acxxel/config.h>

#ifdef ACXXEL_ENABLE_CUDA

#include "backends/cuda_build.h"
#include "backends/cuda_overlap.h"
#include "support/checks.h"

#include <cuda.h>

namespace acxxel::cuda {
namespace {

/// The rewritten text, with `@` for each wait.
std::string marked(const std::string &Source) {
  std::string Text = addWaits(Source).value_or("#line 1\n" + Source);
  Text.erase(0, Text.find("#line 1\n") + 8);
  for (std::size_t At = 0; (At = Text.find("ACXXEL_AWAIT ")) < Text.size();)
    Text.replace(At, 13, "@");
  return Text;
}

TEST(Overlap, OnlyTheBodiesOfKernelsChange) {
  for (const std::string Wanted :
       {"__global__ void f(S s = {}) {@ {} } int g() {}",
        "__global__ void f(); int g() {} ACXXEL_KERNEL void f() /* { */ {@}",
        "template <int> __global__ void\n#if A\nf()\n#endif\n{@}",
        "#define K \\\n __global__\nint g() {} TEXT(__global__ void f() {})",
        "// \\\n__global__ void f() {}\nauto A = \"__global__ f() {}\";",
        "auto A = R\"x(\n)\" __global__ void f() {}\n)x\";",
        "int A = 1'0; auto B = \"'__global__ f() {\"; __global__ void f() {@}",
        "#define ACXXEL_RESTRICT __restrict__\n__global__ void f() {@}",
        "typedef int *ACXXEL_RESTRICT P; __global__ void f(P) {}",
        "#define R __restrict__\n__global__ void f(int *R) {}",
        "__global__ void f() { cudaGridDependencySynchronize(); }"}) {
    std::string Source = Wanted;
    Source.erase(std::remove(Source.begin(), Source.end(), '@'), Source.end());
    EXPECT_EQ(marked(Source), Wanted);
  }
  EXPECT_FALSE(addWaits("__global__ void f() {}", {"--restrict"}));
}

TEST(Overlap, NeedsAWaitThatNothingCanPass) {
  drivers::NVRTC Library(CUDA_VERSION / 1000);
  if (const Status Opened = Library.open(); Opened.isError())
    GTEST_SKIP() << Opened.getMessage();
  const auto Overlapping = [&](const std::vector<std::string> &Flags) {
    const std::string Source = addWaits(R"(
      __constant__ int Table[4];
      struct Big { int Values[9]; };
      __device__ __noinline__ int far(const int *X) { return __ldg(X); }
      #define HIDDEN __global__ void hidden(int *X) { *X += 1; }
      HIDDEN
      __global__ void plain(int *X, const int *Y, int N) { if (N) *X += *Y; }
      __global__ void empty() {}
      __global__ void readOnly(int *X, const int *Y) { *X = __ldg(Y); }
      __global__ void constant(int *X) { *X = Table[*X]; }
      __global__ void calls(int *X) { *X = far(X); }
      __global__ void spills(int *X, Big B) { B.Values[*X] = 1; *X = B.Values[X[1]]; }
      )")
                                   .value_or("");
    std::string Names;
    for (const backend::Signature &Kernel :
         test::take(build(Library, 90, {Source, "main.cu", Flags, {}, ""}))
             .Kernels)
      if (Kernel.WaitsAtEntry)
        Names += Kernel.Name + ' ';
    return Names;
  };
  EXPECT_EQ(Overlapping({}), "plain empty ");
  EXPECT_EQ(Overlapping({"-lineinfo"}), "plain empty ");
  EXPECT_EQ(Overlapping({"-arch=compute_75"}), "");
}

} // namespace
} // namespace acxxel::cuda

#endif
