#include "requests.h"

#include <acxxel/kernel.h>

namespace {
#include "requests.cl"
} // namespace

void bench::requestsPlain(const Machine &, Requests &Work, const Timer &Time) {
  const auto Answer = [](std::size_t, Request &R) {
    int *In, *Out;
    CHECK(cudaMalloc(&In, R.Bytes));
    CHECK(cudaMalloc(&Out, R.Bytes));
    CHECK(cudaMemcpy(In, R.In.data(), R.Bytes, cudaMemcpyHostToDevice));
    differences<<<R.Blocks, 256>>>(In, Out, R.Size);
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpy(R.Out.data(), Out, R.Bytes, cudaMemcpyDeviceToHost));
    CHECK(cudaFree(In));
    CHECK(cudaFree(Out));
  };
  Time([&] { Work.serve(Answer); });
}
