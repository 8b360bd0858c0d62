#include "frames.h"

#include "cuda_peer.h"

#include <acxxel/kernel.h>

#include <cstring>

namespace {
#include "frames.cl"
} // namespace

// Two frames are in flight, so that the host copies while the device works.
void bench::framesTuned(const Machine &, Frames &Work, const Timer &Time) {
  raiseReleaseThreshold();
  const CUDAStream Streams[2];
  void *Pinned[2];
  for (void *&Buffer : Pinned)
    CHECK(cudaMallocHost(&Buffer, Work.Bytes));
  const int W = Work.Width, H = Work.Height;
  const dim3 Grid(Work.GridX, Work.GridY), Block(32, 8);
  Time([&] {
    for (std::size_t F = 0; F < Work.In.size() + 2; ++F) {
      const CUDAStream &Stream = Streams[F % 2];
      void *Host = Pinned[F % 2];
      Stream.sync();
      if (F >= 2)
        std::memcpy(Work.Out[F - 2].data(), Host, Work.Bytes);
      if (F >= Work.In.size())
        continue;
      std::memcpy(Host, Work.In[F].data(), Work.Bytes);
      uint32_t *In, *A, *B;
      for (uint32_t **Memory : {&In, &A, &B})
        CHECK(cudaMallocAsync(Memory, Work.Bytes, Stream));
      CHECK(cudaMemcpyAsync(In, Host, Work.Bytes, cudaMemcpyHostToDevice,
                            Stream));
      blur<<<Grid, Block, 0, Stream>>>(In, A, W, H, 1, 0);
      blur<<<Grid, Block, 0, Stream>>>(A, B, W, H, 0, 1);
      blend<<<Grid, Block, 0, Stream>>>(In, B, A, W, H);
      CHECK(
          cudaMemcpyAsync(Host, A, Work.Bytes, cudaMemcpyDeviceToHost, Stream));
      for (uint32_t *Memory : {In, A, B})
        CHECK(cudaFreeAsync(Memory, Stream));
    }
  });
  for (void *Buffer : Pinned)
    CHECK(cudaFreeHost(Buffer));
}
