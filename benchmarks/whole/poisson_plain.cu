#include "poisson.h"

#include <acxxel/kernel.h>

namespace {
#include "poisson.cl"
} // namespace

void bench::poissonPlain(const Machine &, Poisson &Work, const Timer &Time) {
  const auto Upload = [](const auto &Host) {
    std::decay_t<decltype(Host[0])> *Device;
    CHECK(cudaMalloc(&Device, bytesOf(Host)));
    CHECK(
        cudaMemcpy(Device, Host.data(), bytesOf(Host), cudaMemcpyHostToDevice));
    return Device;
  };
  const int N = Work.Size;
  const unsigned Grid = Work.Blocks, Block = Poisson::Threads;
  const std::size_t Bytes = bytesOf(Work.B);
  Time([&] {
    int *Rows = Upload(Work.Rows), *Columns = Upload(Work.Columns);
    double *Values = Upload(Work.Values), *Sums = Upload(Work.Sums);
    double *R = Upload(Work.B), *P, *Q, *X, Residual;
    for (double **Memory : {&P, &Q, &X})
      CHECK(cudaMalloc(Memory, Bytes));
    CHECK(cudaMemcpy(P, R, Bytes, cudaMemcpyDeviceToDevice));
    CHECK(cudaMemset(X, 0, Bytes));
    do {
      for (int I = 0; I < Poisson::Steps; ++I) {
        multiply<<<Grid, Block>>>(N, Rows, Columns, Values, P, Q, Sums, I % 2);
        descend<<<Grid, Block>>>(N, P, Q, X, R, Sums, I % 2);
        turn<<<Grid, Block>>>(N, R, P, Sums, I % 2);
      }
      CHECK(cudaGetLastError());
      CHECK(
          cudaMemcpy(&Residual, Sums, sizeof(double), cudaMemcpyDeviceToHost));
    } while (Work.isPending(Residual));
    CHECK(cudaMemcpy(Work.X.data(), X, Bytes, cudaMemcpyDeviceToHost));
    for (int *Memory : {Rows, Columns})
      CHECK(cudaFree(Memory));
    for (double *Memory : {Values, Sums, R, P, Q, X})
      CHECK(cudaFree(Memory));
  });
}
