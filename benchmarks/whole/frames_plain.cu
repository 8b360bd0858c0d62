#include "frames.h"

#include <acxxel/kernel.h>

namespace {
#include "frames.cl"
} // namespace

void bench::framesPlain(const Machine &, Frames &Work, const Timer &Time) {
  const int W = Work.Width, H = Work.Height;
  const dim3 Grid(Work.GridX, Work.GridY), Block(32, 8);
  Time([&] {
    for (std::size_t F = 0; F < Work.In.size(); ++F) {
      uint32_t *In, *A, *B;
      CHECK(cudaMalloc(&In, Work.Bytes));
      CHECK(cudaMalloc(&A, Work.Bytes));
      CHECK(cudaMalloc(&B, Work.Bytes));
      CHECK(cudaMemcpy(In, Work.In[F].data(), Work.Bytes,
                       cudaMemcpyHostToDevice));
      blur<<<Grid, Block>>>(In, A, W, H, 1, 0);
      blur<<<Grid, Block>>>(A, B, W, H, 0, 1);
      blend<<<Grid, Block>>>(In, B, A, W, H);
      CHECK(cudaGetLastError());
      CHECK(cudaMemcpy(Work.Out[F].data(), A, Work.Bytes,
                       cudaMemcpyDeviceToHost));
      for (uint32_t *Memory : {In, A, B})
        CHECK(cudaFree(Memory));
    }
  });
}
