/// \file
/// Owners for the CUDA runtime's objects, for the peers' side of a row.

#ifndef ACXXEL_BENCHMARKS_CUDA_PEER_H
#define ACXXEL_BENCHMARKS_CUDA_PEER_H

#include "check.h"

#include <cuda_runtime.h>

#include <cstdint>
#include <memory>

namespace bench {

class CUDAStream {
public:
  CUDAStream() : CUDAStream(cudaStreamNonBlocking) {}
  explicit CUDAStream(unsigned Flags) {
    CHECK(cudaStreamCreateWithFlags(&Native, Flags));
  }
  CUDAStream(const CUDAStream &) = delete;
  CUDAStream &operator=(const CUDAStream &) = delete;
  ~CUDAStream() { cudaStreamDestroy(Native); }

  operator cudaStream_t() const { return Native; }

  /// Waits for the work, and reports a refused launch too.
  void sync() const {
    CHECK(cudaGetLastError());
    CHECK(cudaStreamSynchronize(Native));
  }

private:
  cudaStream_t Native = nullptr;
};

/// The graph of what \p Enqueue puts into \p Stream.
template <typename Work>
std::shared_ptr<CUgraph_st> captureGraph(cudaStream_t Stream,
                                         const Work &Enqueue) {
  cudaGraph_t Graph = nullptr;
  CHECK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeThreadLocal));
  Enqueue();
  CHECK(cudaStreamEndCapture(Stream, &Graph));
  return {Graph, cudaGraphDestroy};
}

/// The same, ready to launch.
template <typename Work>
std::shared_ptr<CUgraphExec_st> capture(cudaStream_t Stream,
                                        const Work &Enqueue) {
  cudaGraphExec_t Made = nullptr;
  CHECK(cudaGraphInstantiate(&Made, captureGraph(Stream, Enqueue).get(), 0));
  return {Made, cudaGraphExecDestroy};
}

/// Stops cudaMallocAsync's pool from giving its memory back at every sync.
inline void raiseReleaseThreshold() {
  cudaMemPool_t Pool = nullptr;
  std::uint64_t Threshold = UINT64_MAX;
  CHECK(cudaDeviceGetDefaultMemPool(&Pool, 0));
  CHECK(cudaMemPoolSetAttribute(Pool, cudaMemPoolAttrReleaseThreshold,
                                &Threshold));
}

} // namespace bench

#endif
