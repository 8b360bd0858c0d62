#include "backends/cuda_function.h"

#include <mutex>

namespace acxxel::cuda {

using drivers::check;
using drivers::CU;

backend::Created<backend::Function> Function::create(CUfunction Kernel,
                                                     bool Overlaps) {
  auto Made = std::make_unique<Function>();
  Made->Native = Kernel;
  Made->Overlaps = Overlaps;
  int StaticShared = 0;
  const std::pair<int *, CUfunction_attribute> Queries[] = {
      {&Made->Info.MaxBlockSize, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
      {&Made->Info.Registers, CU_FUNC_ATTRIBUTE_NUM_REGS},
      {&StaticShared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES}};
  for (const auto &[Answer, Key] : Queries)
    ACXXEL_TRY(
        check(CU.FuncGetAttribute(Answer, Key, Kernel), "cuFuncGetAttribute"));
  Made->Info.StaticSharedBytes = static_cast<std::size_t>(StaticShared);
  return std::unique_ptr<backend::Function>(std::move(Made));
}

// The attribute belongs to the kernel, which other wrappers and other threads
// may be launching: it is only ever raised.
Status Function::allowSharedBytes(std::size_t Bytes) {
  static std::mutex Mutex;
  const std::lock_guard Lock(Mutex);
  auto *Kernel = static_cast<CUfunction>(Native);
  constexpr auto Key = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  int Allowed = 0;
  ACXXEL_TRY(
      check(CU.FuncGetAttribute(&Allowed, Key, Kernel), "cuFuncGetAttribute"));
  if (static_cast<std::size_t>(Allowed) < Bytes) {
    Allowed = static_cast<int>(Bytes);
    ACXXEL_TRY(
        check(CU.FuncSetAttribute(Kernel, Key, Allowed), "cuFuncSetAttribute"));
  }
  AllowedSharedBytes = static_cast<std::size_t>(Allowed);
  return {};
}

Status Function::launch(CUstream Stream, const backend::Launch &Shape,
                        bool AfterKernel) {
  if (Shape.SharedBytes > AllowedSharedBytes)
    ACXXEL_TRY(allowSharedBytes(Shape.SharedBytes));
  CUlaunchAttribute Early = {
      CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, {}, {}};
  Early.value.programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig Config = {Shape.Grid[0],
                                 Shape.Grid[1],
                                 Shape.Grid[2],
                                 Shape.Block[0],
                                 Shape.Block[1],
                                 Shape.Block[2],
                                 static_cast<unsigned>(Shape.SharedBytes),
                                 Stream,
                                 &Early,
                                 Overlaps && AfterKernel ? 1U : 0U};
  return check(CU.LaunchKernelEx(&Config, static_cast<CUfunction>(Native),
                                 const_cast<void **>(Shape.Values.data()),
                                 nullptr),
               "cuLaunchKernelEx");
}

} // namespace acxxel::cuda
