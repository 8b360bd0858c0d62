#include "requests.h"

#include "cuda_peer.h"

#include <acxxel/kernel.h>

#include <cstring>

namespace {
#include "requests.cl"
} // namespace

void bench::requestsTuned(const Machine &, Requests &Work, const Timer &Time) {
  raiseReleaseThreshold();
  const CUDAStream Streams[Requests::Threads];
  char *Pinned;
  CHECK(cudaMallocHost(&Pinned, Requests::Threads * Requests::MostBytes));
  const auto Answer = [&](std::size_t Thread, Request &R) {
    const CUDAStream &Stream = Streams[Thread];
    char *Host = Pinned + Thread * Requests::MostBytes;
    int *In, *Out;
    CHECK(cudaMallocAsync(&In, R.Bytes, Stream));
    CHECK(cudaMallocAsync(&Out, R.Bytes, Stream));
    std::memcpy(Host, R.In.data(), R.Bytes);
    CHECK(cudaMemcpyAsync(In, Host, R.Bytes, cudaMemcpyHostToDevice, Stream));
    differences<<<R.Blocks, 256, 0, Stream>>>(In, Out, R.Size);
    CHECK(cudaMemcpyAsync(Host, Out, R.Bytes, cudaMemcpyDeviceToHost, Stream));
    CHECK(cudaFreeAsync(In, Stream));
    CHECK(cudaFreeAsync(Out, Stream));
    Stream.sync();
    std::memcpy(R.Out.data(), Host, R.Bytes);
  };
  Time([&] { Work.serve(Answer); });
  CHECK(cudaFreeHost(Pinned));
}
