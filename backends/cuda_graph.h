// A captured CUDA graph.

#ifndef ACXXEL_BACKENDS_CUDA_GRAPH_H
#define ACXXEL_BACKENDS_CUDA_GRAPH_H

#include "drivers/cuda_driver.h"

#include <acxxel/backend.h>

namespace acxxel::cuda {

class Graph final : public backend::NativeGraph {
public:
  /// The context must be current.
  static backend::Created<backend::NativeGraph> endCapture(CUcontext Context,
                                                           CUstream Stream);

  Graph(CUcontext Owner, CUgraph Adopted) noexcept
      : Context(Owner), Captured(Adopted) {}
  ~Graph() override;

  void forEachAddress(const std::function<void(void *)> &Visit) override;
  Status instantiate(backend::NativeGraph *Earlier) override;

  /// The context must be current.
  CUresult launch(CUstream Stream) noexcept;

private:
  Status readEdges();

  CUcontext Context;
  CUgraph Captured; ///< Until it is instantiated.
  CUgraphExec Instance = nullptr;
  /// Their kinds and ends. An update is not documented to compare kinds, and a
  /// kernel with no wait must not inherit an overlap: see Note [Overlap].
  std::vector<std::uint64_t> Edges;
};

} // namespace acxxel::cuda

#endif
