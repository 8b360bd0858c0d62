// A tiled matrix product on the best device, timed with events and checked
// against the host.

#include "DemoSource.h"
#include "example.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <random>
#include <vector>

using Matrix = std::vector<float>;

constexpr std::size_t Tile = 16;
constexpr std::size_t MaxSize = 16384;
constexpr std::size_t CheckedRows = 32;

/// The largest relative error of C = A B, over rows spread from first to last.
static double largestError(const Matrix &A, const Matrix &B, const Matrix &C,
                           std::size_t Size) {
  double Largest = 0;
  for (std::size_t Sample = 0; Sample < CheckedRows; ++Sample) {
    const std::size_t Row = Sample * (Size - 1) / (CheckedRows - 1);
    for (std::size_t Column = 0; Column < Size; ++Column) {
      double Exact = 0;
      for (std::size_t K = 0; K < Size; ++K)
        Exact += double{A[Row * Size + K]} * B[K * Size + Column];
      const double Error = std::abs(C[Row * Size + Column] / Exact - 1);
      if (std::isnan(Error))
        return Error;
      Largest = std::max(Largest, Error);
    }
  }
  return Largest;
}

int main(int Count, char **Arguments) {
  char *Rest = nullptr;
  const std::size_t Size =
      std::strtoul(Count > 1 ? Arguments[1] : "1000", &Rest, 10);
  if (Count > 2 || *Rest || Size < 1 || Size > MaxSize) {
    std::fprintf(stderr, "Usage: %s [SIZE from 1 to %zu]\n", Arguments[0],
                 MaxSize);
    return EXIT_FAILURE;
  }

  Matrix A(Size * Size), B(A.size()), C(A.size());
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed): repeatable.
  std::uniform_real_distribution<float> Element(0.1F, 1.0F);
  for (Matrix *Factor : {&A, &B})
    std::generate(Factor->begin(), Factor->end(),
                  [&] { return Element(Random); });

  acxxel::Platform &Platform = use(acxxel::getDefaultPlatform());
  acxxel::Stream Stream = take(Platform.createStream());
  const auto Program = take(Platform.createProgramFromSource(
      DemoSource, acxxel::ProgramOptions().define("TILE", int{Tile})));
  const auto Multiply = take(Program.createKernel("multiply"));
  const auto DeviceA = take(Stream.upload(A));
  const auto DeviceB = take(Stream.upload(B));
  auto DeviceC = take(Stream.mallocD<float>(DeviceA.size()));
  const auto Start = take(Platform.createEvent());
  const auto End = take(Platform.createEvent());

  const std::size_t Tiles = (Size + Tile - 1) / Tile;
  const acxxel::KernelLaunchDimensions Shape(acxxel::Grid(Tiles, Tiles),
                                             acxxel::Block(Tile, Tile));
  // The first launch is not timed: drivers finish compiling in it.
  check(Stream.launch(Multiply, Shape, DeviceA, DeviceB, DeviceC, Size)
            .enqueueEvent(Start)
            .launch(Multiply, Shape, DeviceA, DeviceB, DeviceC, Size)
            .enqueueEvent(End)
            .syncCopyDToH(DeviceC, C)
            .takeStatus());

  const double Seconds = take(End.getSecondsSince(Start));
  const double Error = largestError(A, B, C, Size);
  const auto Side = static_cast<double>(Size);
  std::printf("%zu x %zu matrix product: %.3f ms, %.1f GFLOP/s\n", Size, Size,
              Seconds * 1e3, 2 * Side * Side * Side / Seconds / 1e9);
  std::printf("Largest relative error against the host, in %zu rows: %.1e\n",
              std::min(Size, CheckedRows), Error);
  return verdict(Error <= Side * FLT_EPSILON);
}
