#include "backends/cuda_graph.h"

#include <cstring>

namespace acxxel::cuda {

using drivers::check;
using drivers::ContextScope;
using drivers::CU;

namespace {

using Visitor = std::function<void(void *)>;

void visitWords(const void *Bytes, std::size_t Size, const Visitor &Visit) {
  for (std::size_t At = 0; At + sizeof(void *) <= Size; At += sizeof(void *)) {
    void *Word = nullptr;
    std::memcpy(static_cast<void *>(&Word),
                static_cast<const char *>(Bytes) + At, sizeof(void *));
    Visit(Word);
  }
}

void visitArguments(const CUDA_KERNEL_NODE_PARAMS_v2 &Kernel,
                    const Visitor &Visit) {
  if (Kernel.kernelParams && Kernel.func && CU.FuncGetParamInfo) {
    std::size_t Offset = 0;
    std::size_t Size = 0;
    for (std::size_t I = 0;
         CU.FuncGetParamInfo(Kernel.func, I, &Offset, &Size) == CUDA_SUCCESS;
         ++I)
      visitWords(Kernel.kernelParams[I], Size, Visit);
  }

  // Vendor libraries pass all the arguments in one buffer.
  const void *Buffer = nullptr;
  std::size_t Size = 0;
  for (void **Option = Kernel.extra; Option && *Option; Option += 2) {
    const auto Key = reinterpret_cast<std::uintptr_t>(Option[0]);
    if (Key == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
      Buffer = Option[1];
    else if (Key == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT)
      Size = *static_cast<std::size_t *>(Option[1]);
  }
  if (Buffer)
    visitWords(Buffer, Size, Visit);
}

} // namespace

backend::Created<backend::NativeGraph> Graph::endCapture(CUcontext Context,
                                                         CUstream Stream) {
  CUgraph Captured = nullptr;
  ACXXEL_TRY(
      check(CU.StreamEndCapture(Stream, &Captured), "cuStreamEndCapture"));
  std::unique_ptr<backend::NativeGraph> Made(new (std::nothrow)
                                                 Graph(Context, Captured));
  if (Made)
    return Made;
  CU.GraphDestroy(Captured);
  throw std::bad_alloc();
}

Graph::~Graph() {
  const ContextScope Scope(Context);
  if (Instance)
    CU.GraphExecDestroy(Instance);
  CU.GraphDestroy(Captured);
}

void Graph::forEachAddress(const Visitor &Visit) {
  const ContextScope Scope(Context);
  std::size_t Count = 0;
  CU.GraphGetNodes(Captured, nullptr, &Count);
  std::vector<CUgraphNode> Nodes(Count);
  if (Count == 0 ||
      CU.GraphGetNodes(Captured, Nodes.data(), &Count) != CUDA_SUCCESS)
    return;
  for (CUgraphNode Node : Nodes) {
    CUgraphNodeType Type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUDA_KERNEL_NODE_PARAMS_v2 Kernel = {};
    if (CU.GraphNodeGetType(Node, &Type) == CUDA_SUCCESS &&
        Type == CU_GRAPH_NODE_TYPE_KERNEL &&
        CU.GraphKernelNodeGetParams(Node, &Kernel) == CUDA_SUCCESS)
      visitArguments(Kernel, Visit);
  }
}

Status Graph::instantiate(backend::NativeGraph *Earlier) {
  const ContextScope Scope(Context);
  CUgraphExecUpdateResultInfo Why = {};
  if (auto *Old = static_cast<Graph *>(Earlier);
      Old &&
      CU.GraphExecUpdate(Old->Instance, Captured, &Why) == CUDA_SUCCESS) {
    Instance = std::exchange(Old->Instance, nullptr);
    return {};
  }
  return check(CU.GraphInstantiateWithFlags(&Instance, Captured, 0),
               "cuGraphInstantiate");
}

CUresult Graph::launch(CUstream Stream) noexcept {
  return CU.GraphLaunch(Instance, Stream);
}

} // namespace acxxel::cuda
