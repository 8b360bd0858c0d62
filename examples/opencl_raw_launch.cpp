// A raw launch of OpenCL C: each argument is an address and a size.
// portable_saxpy.cpp shows the checked form, which most programs should use.

#include "example.h"

#include <array>
#include <cstddef>

constexpr const char *Source = R"(
__kernel void saxpy(float A, __global const float *X, __global float *Y) {
  const size_t I = get_global_id(0);
  Y[I] += A * X[I];
})";

int main() {
  using Vector = std::array<float, 4>;
  const Vector HostX = {1, 2, 3, 4};
  Vector HostY = {10, 20, 30, 40};

  acxxel::Platform &OpenCL = use(acxxel::getOpenCLPlatform());
  acxxel::Stream Stream = take(OpenCL.createStream());
  const auto Program = take(OpenCL.createProgramFromSource(Source));
  const auto Saxpy = take(Program.createKernel("saxpy"));
  auto X = take(OpenCL.mallocD<float>(4));
  auto Y = take(OpenCL.mallocD<float>(4));

  // On OpenCL these pointers are cl_mem handles.
  float A = 2;
  float *HandleX = X;
  float *HandleY = Y;
  void *Arguments[] = {&A, &HandleX, &HandleY};
  std::size_t Sizes[] = {sizeof(float), sizeof(float *), sizeof(float *)};

  check(Stream.syncCopyHToD(HostX, X)
            .syncCopyHToD(HostY, Y)
            .asyncKernelLaunch(Saxpy, {acxxel::Grid(1), acxxel::Block(4)},
                               Arguments, Sizes)
            .syncCopyDToH(Y, HostY)
            .takeStatus());

  return verdict(HostY == Vector{12, 24, 36, 48});
}
