/// \file
/// Acxxel's side of the rows on chains of tiny kernels.

#ifndef ACXXEL_BENCHMARKS_REPLAY_H
#define ACXXEL_BENCHMARKS_REPLAY_H

#include "rig.h"

namespace bench {

constexpr int ChainLength = 100;
/// Chains that run between two waits.
constexpr int Chains = 5;

/// Times a whole chain of \p Launch, until its kernels are done.
template <typename Work, typename After>
Sample chainOf(Work Launch, After Finish) {
  return finishedBatch(Chains, batch(ChainLength, Launch), Finish);
}

/// Each compares its way of running the tiny kernel with \p Peer.
void compareReplay(Row &Result, Rig &On, TinyKernel &Tiny, const Sample &Peer);
void compareChecked(Row &Result, Rig &On, TinyKernel &Tiny, const Sample &Peer);
void compareRead(Row &Result, Rig &On, TinyKernel &Tiny, const Sample &Peer);

} // namespace bench

#endif
