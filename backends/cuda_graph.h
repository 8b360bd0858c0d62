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
  CUcontext Context;
  CUgraph Captured;
  CUgraphExec Instance = nullptr;
};

} // namespace acxxel::cuda

#endif
