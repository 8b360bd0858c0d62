// Solves Poisson's equation by conjugate gradients. The iteration is recorded
// once and replayed; its scalars stay on the device, and the host reads one.

#include "SolverSource.h"
#include "example.h"

#include <cmath>
#include <vector>

constexpr int Side = 64;
constexpr int Cells = Side * Side;
constexpr int Threads = 128;
constexpr int MaxIterations = 1000;

/// The solution to find: any values inside the grid, and zero around it.
static float exact(int Row, int Column) {
  const bool Inside = Row >= 0 && Row < Side && Column >= 0 && Column < Side;
  return Inside ? static_cast<float>((Row * Column + 3 * Row) % 17) / 16 : 0;
}

int main() {
  std::vector<float> Host; // The right-hand side, and later the solution.
  for (int Row = 0; Row < Side; ++Row)
    for (int Column = 0; Column < Side; ++Column)
      Host.push_back(4 * exact(Row, Column) - exact(Row - 1, Column) -
                     exact(Row + 1, Column) - exact(Row, Column - 1) -
                     exact(Row, Column + 1));

  acxxel::Platform &Platform = use(acxxel::getDefaultPlatform());
  acxxel::Stream Stream = take(Platform.createStream());
  const auto Program = take(Platform.createProgramFromSource(
      SolverSource, acxxel::ProgramOptions()
                        .define("SIDE", Side)
                        .define("THREADS", Threads)));
  const auto Laplacian = take(Program.createKernel("laplacian"));
  const auto Dot = take(Program.createKernel("dotProduct"));
  const auto Advance = take(Program.createKernel("advance"));
  const auto Turn = take(Program.createKernel("turn"));

  const auto Floats = [&](int N) { return take(Platform.mallocD<float>(N)); };
  auto X = Floats(Cells), R = Floats(Cells), P = Floats(Cells),
       Q = Floats(Cells);
  auto RDotR = Floats(1), OldRDotR = Floats(1), PDotQ = Floats(1);
  const auto All = acxxel::KernelLaunchDimensions::cover(Cells);
  const acxxel::KernelLaunchDimensions OneBlock(Threads);

  Stream.asyncFillD(X, 0.0F).syncCopyHToD(Host, R).asyncCopyDToD(R, P);
  const float Initial =
      take(Stream.launch(Dot, OneBlock, R, R, RDotR).read(RDotR));

  const acxxel::Graph Iteration = take(Stream.record([&](acxxel::Stream &Into) {
    Into.launch(Laplacian, All, P, Q)
        .launch(Dot, OneBlock, P, Q, PDotQ)
        .launch(Advance, All, X, R, P, Q, RDotR, PDotQ)
        .asyncCopyDToD(RDotR, OldRDotR)
        .launch(Dot, OneBlock, R, R, RDotR)
        .launch(Turn, All, P, R, RDotR, OldRDotR);
  }));

  int Iterations = 0;
  float Residual = 1;
  for (; Residual > 1e-6F && Iterations < MaxIterations; ++Iterations)
    Residual = std::sqrt(take(Stream.replay(Iteration).read(RDotR)) / Initial);
  std::printf("Relative residual %.1e after %d iterations\n", Residual,
              Iterations);

  check(Stream.syncCopyDToH(X, Host).takeStatus());
  int Index = 0;
  bool Right = true;
  for (const float Found : Host) {
    Right =
        Right && std::abs(Found - exact(Index / Side, Index % Side)) < 1e-3F;
    ++Index;
  }
  return verdict(Right);
}
