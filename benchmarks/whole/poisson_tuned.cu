#include "poisson.h"

#include "cuda_peer.h"

#include <acxxel/kernel.h>

namespace {
#include "poisson.cl"
} // namespace

// The matrix is used once, so pinning it would cost more than it saves.
void bench::poissonTuned(const Machine &, Poisson &Work, const Timer &Time) {
  raiseReleaseThreshold();
  const CUDAStream Stream;
  double *Residual;
  CHECK(cudaMallocHost(&Residual, sizeof(double)));
  const auto Upload = [&](const auto &Host) {
    std::decay_t<decltype(Host[0])> *Device;
    CHECK(cudaMallocAsync(&Device, bytesOf(Host), Stream));
    CHECK(cudaMemcpyAsync(Device, Host.data(), bytesOf(Host),
                          cudaMemcpyHostToDevice, Stream));
    return Device;
  };
  const int N = Work.Size;
  const unsigned Grid = Work.Blocks, Block = Poisson::Threads;
  const std::size_t Bytes = bytesOf(Work.B);
  Time([&] {
    int *Rows = Upload(Work.Rows), *Columns = Upload(Work.Columns);
    double *Values = Upload(Work.Values), *Sums = Upload(Work.Sums);
    double *R = Upload(Work.B), *P, *Q, *X;
    for (double **Memory : {&P, &Q, &X})
      CHECK(cudaMallocAsync(Memory, Bytes, Stream));
    CHECK(cudaMemcpyAsync(P, R, Bytes, cudaMemcpyDeviceToDevice, Stream));
    CHECK(cudaMemsetAsync(X, 0, Bytes, Stream));
    const auto Steps = capture(Stream, [&] {
      for (int I = 0; I < Poisson::Steps; ++I) {
        multiply<<<Grid, Block, 0, Stream>>>(N, Rows, Columns, Values, P, Q,
                                             Sums, I % 2);
        descend<<<Grid, Block, 0, Stream>>>(N, P, Q, X, R, Sums, I % 2);
        turn<<<Grid, Block, 0, Stream>>>(N, R, P, Sums, I % 2);
      }
      CHECK(cudaMemcpyAsync(Residual, Sums, sizeof(double),
                            cudaMemcpyDeviceToHost, Stream));
    });
    do {
      CHECK(cudaGraphLaunch(Steps.get(), Stream));
      Stream.sync();
    } while (Work.isPending(*Residual));
    CHECK(cudaMemcpyAsync(Work.X.data(), X, Bytes, cudaMemcpyDeviceToHost,
                          Stream));
    for (int *Memory : {Rows, Columns})
      CHECK(cudaFreeAsync(Memory, Stream));
    for (double *Memory : {Values, Sums, R, P, Q, X})
      CHECK(cudaFreeAsync(Memory, Stream));
    Stream.sync();
  });
  CHECK(cudaFreeHost(Residual));
}
