// One host program and one kernel file for both backends. Choose between them
// with ACXXEL_PLATFORM=CUDA or ACXXEL_PLATFORM=OpenCL.

#include "SaxpySource.h" // saxpy.cl, from acxxel_embed_program
#include "example.h"

#include <algorithm>
#include <numeric>
#include <vector>

int main() {
  constexpr int Count = 10000;
  std::vector<float> HostX(Count);
  std::vector<float> HostY(Count);
  std::iota(HostX.begin(), HostX.end(), 0.0F);

  /// [setup]
  acxxel::Platform &Platform = use(acxxel::getDefaultPlatform());
  acxxel::Stream Stream = take(Platform.createStream());
  const auto Program = take(Platform.createProgramFromSource(SaxpySource));
  const auto Saxpy = take(Program.createKernel("saxpy"));
  auto X = take(Platform.mallocD<float>(Count));
  auto Y = take(Platform.mallocD<float>(Count));
  /// [setup]

  /// [chain]
  // The stream keeps its first error, so one check covers the chain. The launch
  // compares its arguments with the kernel's signature: try 2.0 for 2.0F.
  check(Stream.syncCopyHToD(HostX, X)
            .asyncFillD(Y, 1.0F)
            .launch(Saxpy, acxxel::KernelLaunchDimensions::cover(Count), 2.0F,
                    X, Y, Count)
            .syncCopyDToH(Y, HostY)
            .takeStatus());
  /// [chain]

  return verdict(
      std::equal(HostX.begin(), HostX.end(), HostY.begin(),
                 [](float In, float Out) { return Out == 2 * In + 1; }));
}
