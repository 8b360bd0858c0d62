// Faults in making what then lasts as long as the process.

#include "core/cuda_runtime.h"
#include "core/entry.h"
#include "core/platform.h"
#include "hardening/workloads.h"

namespace acxxel::test {
namespace {

using FirstUse = FaultyTest;
ACXXEL_ON_EACH_PLATFORM(FirstUse);

/// Calls \p Make, which returns an Expected, with ever later events failing,
/// until it succeeds.
template <typename Body> auto insist(Countdown &Events, Body Make) {
  for (long Nth = 1;; ++Nth) {
    Events.arm(Nth, true);
    auto Made = Make();
    const bool Fired = Events.disarm();
    if (!Made.isError() || !Fired) {
      EXPECT_GT(Nth, 1);
      return take(std::move(Made));
    }
  }
}

TEST_P(FirstUse, OfADevice) {
  for (Countdown *Events : {&Operations, &HostAllocations}) {
    Platform &Fresh = newFaultyTwinOf(*take(getPlatform(GetParam())));
    insist(*Events, [&] { return Fresh.getDeviceInfo(); });
    Workbench Other(Fresh);
    EXPECT_OK(workloads::copies(Other));
    EXPECT_OK(Fresh.trimMemory());
  }
}

TEST_P(FirstUse, OfAWrappedContext) {
  if (!isOpenCL())
    GTEST_SKIP() << "only an OpenCL context can be wrapped";
  void *Context = take(P->getNativeContext());
  Workbench Other(
      *insist(HostAllocations, [&] { return wrapOpenCLContext(Context); }));
  EXPECT_OK(workloads::copies(Other));
}

// The hooks stand for the CUDA runtime, which this program lacks.
TEST_P(FirstUse, OfALinkedKernelOrSymbol) {
  if (!isCUDA())
    GTEST_SKIP() << "only CUDA has them";
  static int Variables[2];
  static void *Native;
  const Kernel Affine = buildAffine(*P);
  Native = take(Affine.getNativeHandle());
  const detail::RuntimeHooks Hooks = {
      [] { return 0; },
      [](const void *Symbol, void **Address, std::size_t *Bytes) {
        *Address = const_cast<void *>(Symbol);
        *Bytes = sizeof(int);
        return 0;
      },
      [](const void *, void **Found) {
        *Found = Native;
        return 0;
      },
      [](int) { return ""; }};
  core::Device &Where = *take(detail::Access::state(*P)->device(0));
  const auto Insist = [](Countdown &Events, auto Find) {
    return insist(Events, [&] { return core::guarded("find", Find); });
  };
  CountsHandles = false;
  const int *Key = Variables;
  for (Countdown *Events : {&Operations, &HostAllocations}) {
    const auto *Linked = Insist(
        *Events, [&] { return core::linkedKernel(Hooks, Where, Key, {}); });
    EXPECT_EQ((*Linked)->Function->Native, Native);
    const core::Block *Symbol =
        Insist(*Events, [&] { return core::linkedSymbol(Hooks, Where, Key); });
    EXPECT_EQ(core::findAddress(Key).Owner, Symbol);
    ++Key;
  }
  CountsHandles = true;
}

} // namespace
} // namespace acxxel::test
