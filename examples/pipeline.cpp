// A double-buffered pipeline. Chunks alternate between two streams, so that the
// host and the copy engines work on one chunk while the device computes
// another.

#include "PipelineSource.h"
#include "example.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

constexpr std::ptrdiff_t ChunkSize = 1 << 18;
constexpr std::ptrdiff_t Chunks = 8;
constexpr std::ptrdiff_t LaneCount = 2;

/// A stream, and the buffers of the chunk that is in it.
struct Lane {
  explicit Lane(acxxel::Platform &Platform)
      : Stream(take(Platform.createStream())),
        Pinned(take(Platform.newAsyncHostMem<std::uint32_t>(ChunkSize))),
        Device(take(Platform.mallocD<std::uint32_t>(ChunkSize))) {}

  acxxel::Stream Stream;
  acxxel::OwnedAsyncHostMemory<std::uint32_t> Pinned;
  acxxel::DeviceMemory<std::uint32_t> Device;
};

int main() {
  std::vector<std::uint32_t> Input(Chunks * ChunkSize);
  std::vector<std::uint32_t> Output(Input.size());
  std::iota(Input.begin(), Input.end(), 0U);

  acxxel::Platform &Platform = use(acxxel::getDefaultPlatform());
  const auto Program = take(Platform.createProgramFromSource(PipelineSource));
  const auto Square = take(Program.createKernel("square"));
  const auto Shape = acxxel::KernelLaunchDimensions::cover(ChunkSize);
  Lane Lanes[LaneCount] = {Lane(Platform), Lane(Platform)};

  // Each turn collects the lane's previous chunk, then gives it the next one.
  for (std::ptrdiff_t Chunk = 0; Chunk < Chunks + LaneCount; ++Chunk) {
    auto &[Stream, Pinned, Device] = Lanes[Chunk % LaneCount];
    if (Chunk >= LaneCount) {
      check(Stream.sync());
      std::copy(Pinned.begin(), Pinned.end(),
                Output.begin() + (Chunk - LaneCount) * ChunkSize);
    }
    if (Chunk < Chunks) {
      std::copy_n(Input.begin() + Chunk * ChunkSize, ChunkSize, Pinned.begin());
      Stream.asyncCopyHToD(Pinned, Device)
          .launch(Square, Shape, Device, ChunkSize)
          .asyncCopyDToH(Device, Pinned);
    }
  }

  return verdict(std::equal(Input.begin(), Input.end(), Output.begin(),
                            [](auto In, auto Out) { return Out == In * In; }));
}
