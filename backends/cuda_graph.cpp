#include "backends/cuda_graph.h"

#include <cstring>
#include <unordered_map>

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

/// Asking the driver at each node would cost as much as capturing it.
using KnownSizes = std::unordered_map<CUfunction, std::vector<std::size_t>>;

void visitArguments(const CUDA_KERNEL_NODE_PARAMS_v2 &Kernel, KnownSizes &Known,
                    const Visitor &Visit) {
  if (Kernel.kernelParams && Kernel.func && CU.FuncGetParamInfo) {
    const auto [Entry, Added] = Known.try_emplace(Kernel.func);
    std::vector<std::size_t> &Sizes = Entry->second;
    for (std::size_t Offset = 0, Size = 0;
         Added && CU.FuncGetParamInfo(Kernel.func, Sizes.size(), &Offset,
                                      &Size) == CUDA_SUCCESS;)
      Sizes.push_back(Size);
    for (std::size_t I = 0; I < Sizes.size(); ++I)
      visitWords(Kernel.kernelParams[I], Sizes[I], Visit);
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
  if (!Made) {
    CU.GraphDestroy(Captured);
    throw std::bad_alloc();
  }
  ACXXEL_TRY(check(CU.GraphGetNodes(Captured, nullptr, &Made->Nodes),
                   "cuGraphGetNodes"));
  return Made;
}

Graph::~Graph() {
  const ContextScope Scope(Context);
  if (Instance)
    CU.GraphExecDestroy(Instance);
  if (Captured)
    CU.GraphDestroy(Captured);
}

void Graph::forEachAddress(const Visitor &Visit) {
  const ContextScope Scope(Context);
  std::vector<CUgraphNode> All(Nodes);
  if (Nodes == 0 ||
      CU.GraphGetNodes(Captured, All.data(), &Nodes) != CUDA_SUCCESS)
    return;
  KnownSizes Known;
  for (CUgraphNode Node : All) {
    CUgraphNodeType Type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUDA_KERNEL_NODE_PARAMS_v2 Kernel = {};
    if (CU.GraphNodeGetType(Node, &Type) == CUDA_SUCCESS &&
        Type == CU_GRAPH_NODE_TYPE_KERNEL &&
        CU.GraphKernelNodeGetParams(Node, &Kernel) == CUDA_SUCCESS)
      visitArguments(Kernel, Known, Visit);
  }
}

Status Graph::readEdges() {
  std::size_t Count = 0;
  if (CU.GraphGetEdges)
    ACXXEL_TRY(
        check(CU.GraphGetEdges(Captured, nullptr, nullptr, nullptr, &Count),
              "cuGraphGetEdges"));
  if (Count == 0)
    return {};
  std::vector<CUgraphNode> Ends(2 * Count);
  Edges.resize(Count);
  auto *Kinds = reinterpret_cast<CUgraphEdgeData_st *>(Edges.data());
  ACXXEL_TRY(check(
      CU.GraphGetEdges(Captured, Ends.data(), &Ends[Count], Kinds, &Count),
      "cuGraphGetEdges"));
  // Nodes are numbered as they come, so that two graphs can be compared.
  std::unordered_map<CUgraphNode, std::uint64_t> Numbers(Nodes);
  for (CUgraphNode End : Ends)
    Edges.push_back(Numbers.try_emplace(End, Numbers.size()).first->second);
  return {};
}

Status Graph::instantiate(backend::NativeGraph *Earlier) {
  const ContextScope Scope(Context);
  ACXXEL_TRY(readEdges());
  CUgraphExecUpdateResultInfo Why = {};
  if (auto *Old = static_cast<Graph *>(Earlier);
      Old && Old->Edges == Edges &&
      CU.GraphExecUpdate(Old->Instance, Captured, &Why) == CUDA_SUCCESS)
    Instance = std::exchange(Old->Instance, nullptr);
  else
    ACXXEL_TRY(check(CU.GraphInstantiateWithFlags(&Instance, Captured, 0),
                     "cuGraphInstantiate"));
  CU.GraphDestroy(std::exchange(Captured, nullptr));
  return {};
}

CUresult Graph::launch(CUstream Stream) noexcept {
  return CU.GraphLaunch(Instance, Stream);
}

} // namespace acxxel::cuda
