#include "replay.h"

#include "suites.h"

namespace bench {

void compareReplay(Row &Result, Rig &On, TinyKernel &Tiny, const Sample &Peer) {
  acxxel::Stream Stream = On.peerStream();
  const acxxel::Graph Chain = take(Stream.record([&](acxxel::Stream &Into) {
    for (int I = 0; I < ChainLength; ++I)
      Into.launch(Tiny.Advance, 1, Tiny.Counter, 1);
  }));
  int Replays = 0;
  const auto Replay = [&] {
    Stream.replay(Chain);
    ++Replays;
  };
  Result.Budget = 0.3;
  Result.compare(finishedBatch(Chains, Replay, [&] { check(Stream.sync()); }),
                 Peer);
  require(take(Stream.read(Tiny.Counter)) == Replays * ChainLength,
          "the replays gave a wrong count");
}

void compareChecked(Row &Result, Rig &On, TinyKernel &Tiny,
                    const Sample &Peer) {
  acxxel::Stream Stream = On.peerStream();
  Result.Budget = 0.3;
  Result.compare(
      chainOf([&] { Stream.launch(Tiny.Advance, 1, Tiny.Counter, 1); },
              [&] { check(Stream.sync()); }),
      Peer);
}

void compareRead(Row &Result, Rig &On, TinyKernel &Tiny, const Sample &Peer) {
  int Launches = 0;
  const auto Step = [&] {
    On.Stream.launch(Tiny.Advance, 1, Tiny.Counter, 1);
    require(take(On.Stream.read(Tiny.Counter)) == ++Launches,
            "a read gave a wrong count");
  };
  Result.Budget = 0.3;
  Result.compare(batch(20, Step), Peer);
}

void addReplay(Rig &On) {
  const auto Loop = [&On](TinyKernel &Tiny) {
    return chainOf(
        [&] {
          On.Raw->setArguments(Tiny.RawCounter.get(), 1);
          On.Raw->launch();
        },
        On.syncPeer());
  };
  On.add("replay/100-kernels", "driver", times(On.isCUDA() ? 3 : 1.01),
         [&On, Loop](Row &Result) {
           TinyKernel Tiny(On);
           compareReplay(Result, On, Tiny, Loop(Tiny));
         });
  On.add("replay/100-checked", "driver", times(0.97), [&On, Loop](Row &Result) {
    TinyKernel Tiny(On);
    compareChecked(Result, On, Tiny, Loop(Tiny));
  });
  On.add("replay/launch-read", "driver", On.isCUDA() ? times(1.25) : Parity,
         [&On](Row &Result) {
           TinyKernel Tiny(On);
           const auto Host = On.Raw->allocatePinned(sizeof(int));
           compareRead(Result, On, Tiny, batch(20, [&] {
                         On.Raw->launch();
                         On.Raw->read(Host.get(), Tiny.RawCounter.get(),
                                      sizeof(int), /*Wait=*/true);
                       }));
         });
}

} // namespace bench
