// Diffusion under MPI. Each rank has a device and a band of rows, and trades
// the band's edges while the device computes its inside.
//
//     mpirun -n 2 acxxel-example-mpi-halo

#include "HaloSource.h" // mpi_halo.cl, from acxxel_embed_program
#include "example.h"

#include <mpi.h>

#include <algorithm>
#include <utility>
#include <vector>

constexpr int Width = 512;
constexpr int RowsPerRank = 128;
constexpr int Steps = 50;

static std::pair<int, int> rankAndSize(MPI_Comm Group) {
  std::pair<int, int> Place;
  MPI_Comm_rank(Group, &Place.first);
  MPI_Comm_size(Group, &Place.second);
  return Place;
}

/// This rank's band of a grid of \p Height rows, after all the steps.
static std::vector<int> solve(acxxel::Platform &Platform, int Device,
                              const acxxel::Kernel &Diffuse, MPI_Comm Group,
                              int Height) {
  const auto [Rank, Size] = rankAndSize(Group);
  const int Above = (Rank + Size - 1) % Size;
  const int Below = (Rank + 1) % Size;
  const int Rows = Height / Size;
  const int Cells = Rows * Width;
  std::vector<int> Band(static_cast<std::size_t>(Cells));
  std::generate(Band.begin(), Band.end(), [Cell = Rank * Cells]() mutable {
    return Cell++ % 10007 * 7919 % 1000003;
  });

  acxxel::Stream Inside = take(Platform.createStream(Device));
  acxxel::Stream Edges =
      take(Platform.createStream({acxxel::Priority::High}, Device));
  const auto Done = take(Platform.createEvent(acxxel::Timing::Off, Device));
  // Rows 0 and Rows + 1 are the neighbours'.
  auto Old = take(Platform.mallocD<int>(Cells + 2 * Width, Device));
  auto New = take(Platform.mallocD<int>(Cells + 2 * Width, Device));
  auto Sent = take(Platform.newAsyncHostMem<int>(2 * std::ptrdiff_t{Width}));
  auto Got = take(Platform.newAsyncHostMem<int>(Sent.size()));
  const auto Compute = [&](acxxel::Stream &Stream, int First, long Count) {
    Stream.launch(Diffuse, acxxel::KernelLaunchDimensions::cover(Count * Width),
                  Old, New, Width, First, Count);
  };
  Inside.syncCopyHToD(Band, Old.asSpan().subspan(Width, Cells));

  /// [halo]
  const acxxel::Region TwoRows(Width, 2);
  for (int Step = 0; Step < Steps; ++Step) {
    Compute(Inside, 2, Rows - 2); // Runs during the exchange.
    Edges.asyncCopyDToH(Old.asSpan().subspan(Width), Sent,
                        TwoRows.sourcePitch(Cells - Width));
    check(Edges.sync());
    MPI_Sendrecv(&Sent[0], Width, MPI_INT, Above, 0, &Got[Width], Width,
                 MPI_INT, Below, 0, Group, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&Sent[Width], Width, MPI_INT, Below, 1, &Got[0], Width,
                 MPI_INT, Above, 1, Group, MPI_STATUS_IGNORE);
    Edges.asyncCopyHToD(Got, Old, TwoRows.destinationPitch(Cells + Width));
    Compute(Edges, 1, 1);
    Compute(Edges, Rows, 1);
    // The next step of each stream reads what the other wrote.
    Inside.enqueueEvent(Done);
    check(Edges.waitOnEvent(Done));
    Edges.enqueueEvent(Done);
    check(Inside.waitOnEvent(Done));
    std::swap(Old, New);
  }
  /// [halo]

  check(Inside.syncCopyDToH(Old.asSpan().subspan(Width, Cells), Band).sync());
  return Band;
}

int main(int Count, char **Arguments) {
  acxxel::Platform &Platform = use(acxxel::getDefaultPlatform());
  // The library has threads of its own, which make no MPI call.
  int Threading = 0;
  MPI_Init_thread(&Count, &Arguments, MPI_THREAD_FUNNELED, &Threading);

  /// [local-rank]
  MPI_Comm Node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                      &Node);
  const int LocalRank = rankAndSize(Node).first;
  const int Device = LocalRank % take(Platform.getDeviceCount());

  // One rank compiles, and the others then find the program in the cache.
  const auto Program =
      take(Platform.createProgramFromSource(HaloSource, Device));
  /// [local-rank]

  const auto Diffuse = take(Program.createKernel("diffuse"));
  const auto [Rank, Size] = rankAndSize(MPI_COMM_WORLD);
  std::printf("Rank %d of %d uses device %d\n", Rank, Size, Device);
  const int Height = Size * RowsPerRank;
  const auto Band = solve(Platform, Device, Diffuse, MPI_COMM_WORLD, Height);
  const auto Alone = solve(Platform, Device, Diffuse, MPI_COMM_SELF, Height);
  MPI_Comm_free(&Node);
  MPI_Finalize();
  return verdict(
      std::equal(Band.begin(), Band.end(),
                 Alone.begin() + std::ptrdiff_t{Rank} * RowsPerRank * Width));
}
