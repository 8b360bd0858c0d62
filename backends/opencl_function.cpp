#include "backends/opencl_function.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>

namespace acxxel::opencl {

using drivers::checkCL;
using drivers::CL;
using drivers::query;

namespace {
std::atomic<std::uint64_t> Releases = 0;
} // namespace

backend::Created<backend::Function>
Function::create(cl_program Program, cl_device_id Device,
                 const backend::Signature &Kernel) {
  auto Made = std::make_unique<Function>();
  cl_int Result = CL_SUCCESS;
  cl_kernel Handle = CL.CreateKernel(Program, Kernel.Symbol.c_str(), &Result);
  ACXXEL_TRY(checkCL(Result, "clCreateKernel"));
  Made->Native = Handle;

  const auto Get = CL.GetKernelWorkGroupInfo;
  Made->Info.MaxBlockSize = static_cast<int>(query<std::size_t>(
      Get, Handle, Device, cl_uint{CL_KERNEL_WORK_GROUP_SIZE}));
  Made->Info.StaticSharedBytes =
      query<cl_ulong>(Get, Handle, Device, cl_uint{CL_KERNEL_LOCAL_MEM_SIZE});
  const auto Required = query<std::array<std::size_t, 3>>(
      Get, Handle, Device, cl_uint{CL_KERNEL_COMPILE_WORK_GROUP_SIZE});
  for (std::size_t Axis = 0; Axis < 3; ++Axis)
    Made->RequiredBlock[Axis] = static_cast<unsigned>(Required[Axis]);

  for (const backend::Parameter &Declared : Kernel.Parameters)
    Made->Slots.push_back({Declared.Kind == backend::Parameter::Shared,
                           Declared.Kind != backend::Parameter::Value});
  return std::unique_ptr<backend::Function>(std::move(Made));
}

Function::~Function() {
  if (Native)
    drivers::releaseWhenSafe(static_cast<cl_kernel>(Native));
}

void Function::forgetBuffers() noexcept { ++Releases; }

bool Function::Slot::holds(const void *Given,
                           std::size_t Bytes) const noexcept {
  // With sizes that the compiler knows, these are single comparisons.
  return Bytes == Size &&
         (Shared ||
          (Bytes == 8 ? std::memcmp(Given, &Value, 8) == 0
                      : Bytes == 4 && std::memcmp(Given, &Value, 4) == 0));
}

Status Function::setArgument(cl_uint Index, const void *Value,
                             std::size_t Size) {
  Slot &Held = Slots[Index];
  Held.Size = 0;
  const cl_int Result = CL.SetKernelArg(static_cast<cl_kernel>(Native), Index,
                                        Size, Held.Shared ? nullptr : Value);
  if (Result != CL_SUCCESS)
    return checkCL(
        Result,
        ("clSetKernelArg for argument " + std::to_string(Index + 1)).c_str());
  Held.Size = Size;
  if (!Held.Shared)
    std::memcpy(&Held.Value, Value, std::min(Size, sizeof(Held.Value)));
  return {};
}

void Function::forgetArguments(bool NextTimeToo) noexcept {
  SeenReleases = NextTimeToo ? ~std::uint64_t{0} : Releases.load();
  for (Slot &Held : Slots)
    if (Held.MayBeBuffer || Exposed)
      Held.Size = 0;
}

Status Function::launch(cl_command_queue Queue, const backend::Launch &Shape) {
  std::size_t Global[3];
  std::size_t Local[3];
  cl_uint Axes = 1;
  for (cl_uint Axis = 0; Axis < 3; ++Axis) {
    Local[Axis] = Shape.Block[Axis];
    Global[Axis] = Local[Axis] * Shape.Grid[Axis];
    if (Global[Axis] > 1)
      Axes = Axis + 1;
  }

  const std::lock_guard Lock(Mutex);
  // The application releases its own buffers, and may set arguments, without
  // telling us.
  if (SeenReleases != Releases || Shape.ForeignBuffers || Exposed)
    forgetArguments(Shape.ForeignBuffers);
  void *const *Values = Shape.Values.data();
  const std::size_t *Sizes = Shape.Sizes.data();
  const Slot *Held = Slots.data();
  for (cl_uint Index = 0; Index < Shape.Values.size(); ++Index)
    if (ACXXEL_RARELY(!Held[Index].holds(Values[Index], Sizes[Index])))
      ACXXEL_TRY(setArgument(Index, Values[Index], Sizes[Index]));
  return checkCL(CL.EnqueueNDRangeKernel(Queue, static_cast<cl_kernel>(Native),
                                         Axes, nullptr, Global, Local, 0,
                                         nullptr, nullptr),
                 "clEnqueueNDRangeKernel");
}

} // namespace acxxel::opencl
