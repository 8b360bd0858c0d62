// Chains of tiny kernels, beside the CUDA runtime.

#include "cuda_peer.h"
#include "replay.h"
#include "suites.h"

namespace bench {

namespace {

__global__ void advance(int *Counter, int Amount) { *Counter += Amount; }

struct Sides {
  explicit Sides(Rig &On, unsigned Flags = cudaStreamNonBlocking)
      : Tiny(On), Stream(Flags) {}

  int *counter() const { return static_cast<int *>(Tiny.RawCounter.get()); }
  void launch() const { advance<<<1, 1, 0, Stream>>>(counter(), 1); }
  Sample loop() const {
    return chainOf([this] { launch(); }, [this] { Stream.sync(); });
  }

  TinyKernel Tiny;
  CUDAStream Stream;
};

} // namespace

void addCUDAReplay(Rig &On) {
  On.add("replay/100-kernels", "chevrons", times(3), [&On](Row &Result) {
    Sides Both(On);
    compareReplay(Result, On, Both.Tiny, Both.loop());
  });
  On.add("replay/100-kernels", "cudaGraph", times(1), [&On](Row &Result) {
    Sides Both(On, cudaStreamDefault);
    const auto Graph =
        capture(Both.Stream, batch(ChainLength, [&] { Both.launch(); }));
    const auto Launch = [&] {
      CHECK(cudaGraphLaunch(Graph.get(), Both.Stream));
    };
    compareReplay(Result, On, Both.Tiny,
                  finishedBatch(Chains, Launch, [&] { Both.Stream.sync(); }));
  });
  On.add("replay/100-checked", "chevrons", times(0.97), [&On](Row &Result) {
    Sides Both(On);
    compareChecked(Result, On, Both.Tiny, Both.loop());
  });
  On.add("replay/100-checked-global", "chevrons", times(0.97),
         [&On](Row &Result) {
           Sides Both(On);
           const auto Launch = [&] {
             On.Stream.launch(advance, 1, Both.Tiny.Counter, 1);
           };
           Result.Budget = 0.3;
           Result.compare(chainOf(Launch, On.syncOurs()), Both.loop());
         });
  On.add("replay/launch-read", "cudaMemcpyAsync", times(1.25),
         [&On](Row &Result) {
           Sides Both(On);
           const auto Host = On.Raw->allocatePinned(sizeof(int));
           compareRead(
               Result, On, Both.Tiny, batch(20, [&] {
                 Both.launch();
                 CHECK(cudaMemcpyAsync(Host.get(), Both.counter(), sizeof(int),
                                       cudaMemcpyDeviceToHost, Both.Stream));
                 Both.Stream.sync();
               }));
         });
}

} // namespace bench
