// The cost of <acxxel/kernel.h>: one kernel with and without it, through the
// same compiler.

#include "suites.h"

#include "PlainMatmul.h"
#include "PortableMatmul.h"

#include <vector>

namespace bench {

namespace {

constexpr unsigned Side = 2048;
constexpr unsigned Tile = 16;
constexpr unsigned Elements = Side * Side;

/// Checks the kernel in \p Source, and returns what times it.
Sample squaring(Rig &On, const acxxel::EmbeddedProgram &Source,
                acxxel::DeviceMemory<float> &In,
                acxxel::DeviceMemory<float> &Out) {
  // Small whole numbers, so that every sum is exact.
  std::vector<float> A(Elements);
  for (unsigned I = 0; I < Elements; ++I)
    A[I] = static_cast<float>(I % 7);
  const acxxel::Program Built = take(On.Platform.createProgramFromSource(
      Source, acxxel::ProgramOptions().define("TILE", Tile)));
  const auto Launch = [&, Matmul = take(Built.createKernel("matmul"))] {
    On.Stream.launch(
        Matmul,
        {acxxel::Grid(Side / Tile, Side / Tile), acxxel::Block(Tile, Tile)}, In,
        In, Out, Side);
  };

  std::vector<float> C(Elements);
  On.Stream.syncCopyHToD(A, In).asyncMemsetD(Out, 0);
  Launch();
  check(On.Stream.syncCopyDToH(Out, C).takeStatus());
  for (unsigned I = 0; I < Elements; I += 4099) {
    float Sum = 0;
    for (unsigned K = 0; K < Side; ++K)
      Sum += A[I / Side * Side + K] * A[K * Side + I % Side];
    require(C[I] == Sum, "the matrix product is wrong");
  }
  return finishedBatch(2, Launch, On.syncOurs());
}

} // namespace

void addMatmul(Rig &On) {
  if (!On.isCUDA())
    return;
  On.add("kernel/portable-matmul", "plain", times(0.98), [&On](Row &Result) {
    auto In = take(On.Platform.mallocD<float>(Elements));
    auto Out = take(On.Platform.mallocD<float>(Elements));
    Result.Budget = 0.3;
    Result.compare(squaring(On, PortableMatmul, In, Out),
                   squaring(On, PlainMatmul, In, Out));
  });
}

} // namespace bench
