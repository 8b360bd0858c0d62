// The public operations whose raw form needs the CUDA runtime.

#include "cuda_peer.h"
#include "suites.h"

namespace bench {

namespace {

__device__ int Table[64];

__global__ void advance(int *Counter, int Amount) { *Counter += Amount; }

/// Times making a graph of \p Kernels launches, or updating one, and a replay.
void compareGraphs(Row &Result, Rig &On, int Kernels, bool Update) {
  TinyKernel Tiny(On);
  const CUDAStream Stream;
  int Amount = 0;
  const auto Ours = [&](acxxel::Stream &Into) {
    for (int I = 0; I < Kernels; ++I)
      Into.launch(advance, 1, Tiny.Counter, ++Amount % 7);
  };
  const auto Theirs = batch(Kernels, [&] {
    advance<<<1, 1, 0, Stream>>>(static_cast<int *>(Tiny.RawCounter.get()),
                                 ++Amount % 7);
  });
  auto OurGraph = take(On.Stream.record(Ours));
  auto TheirGraph = capture(Stream, Theirs);

  const auto RunOurs = [&] {
    if (Update)
      check(On.Stream.update(OurGraph, Ours));
    else
      OurGraph = take(On.Stream.record(Ours));
    check(On.Stream.replay(OurGraph).sync());
  };
  const auto RunTheirs = [&] {
    if (cudaGraphExecUpdateResultInfo Why = {}; Update)
      CHECK(cudaGraphExecUpdate(TheirGraph.get(),
                                captureGraph(Stream, Theirs).get(), &Why));
    else
      TheirGraph = capture(Stream, Theirs);
    CHECK(cudaGraphLaunch(TheirGraph.get(), Stream));
    Stream.sync();
  };
  Result.compare(batch(10, RunOurs), batch(10, RunTheirs));
}

} // namespace

void addCUDAOperations(Rig &On) {
  for (const bool Update : {false, true})
    for (const int Kernels : {4, 200})
      On.add(std::string(Update ? "op/update/" : "op/record/") +
                 std::to_string(Kernels) + "-kernels",
             "runtime", Parity, [=, &On](Row &Result) {
               compareGraphs(Result, On, Kernels, Update);
             });
  On.add("op/getSymbolMemory", "runtime", Parity, [&On](Row &Result) {
    const auto Theirs = [] {
      void *Address = nullptr;
      std::size_t Bytes = 0;
      CHECK(cudaGetSymbolAddress(&Address, Table));
      CHECK(cudaGetSymbolSize(&Bytes, Table));
    };
    Result.compare(
        batch(100, [&] { take(On.Platform.getSymbolMemory(&Table)); }),
        batch(100, Theirs));
  });
}

} // namespace bench
