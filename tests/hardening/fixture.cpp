#include "hardening/fixture.h"

#include "support/threads.h"

#include <cstdlib>

namespace acxxel::test {

const char *affineSource(const Platform &Target) {
  if (Target.getName() != "CUDA")
    return R"(
kernel void affine(global uint *X, uint Scale, uint Shift, int N) {
  const int I = get_global_id(0);
  if (I < N) X[I] = X[I] * Scale + Shift;
})";
  return R"(.version 7.0
.target sm_75
.address_size 64
.visible .entry affine(.param .u64 X, .param .u32 Scale, .param .u32 Shift,
                       .param .u32 N) {
  .reg .pred %past;
  .reg .u32 %i, %a, %b, %value;
  .reg .u64 %x;
  mov.u32 %i, %tid.x;
  mov.u32 %a, %ctaid.x;
  mov.u32 %b, %ntid.x;
  mad.lo.u32 %i, %a, %b, %i;
  ld.param.u32 %a, [N];
  setp.ge.u32 %past, %i, %a;
  @%past ret;
  ld.param.u64 %x, [X];
  mad.wide.u32 %x, %i, 4, %x;
  ld.param.u32 %a, [Scale];
  ld.param.u32 %b, [Shift];
  ld.u32 %value, [%x];
  mad.lo.u32 %value, %value, %a, %b;
  st.u32 [%x], %value;
  ret;
})";
}

Kernel buildAffine(Platform &Target, int Device) {
  const char *Source = affineSource(Target);
  return take(take(Target.createProgramFromSource(Source, Device))
                  .createKernel("affine"));
}

void FaultyTest::SetUp() {
  PlatformTest::SetUp();
  S = Stream();
  if (P)
    P = &faultyTwinOf(*P);
}

void FaultyTest::TearDown() {
  Capacity = SIZE_MAX;
  if (P) {
    EXPECT_TRUE(leavesNothing());
  }
}

testing::AssertionResult FaultyTest::leavesNothing() {
  // A trace keeps one marker of each device, for its clock.
  const int Kept = std::getenv("ACXXEL_TRACE") ? deviceCount() : 0;
  std::size_t InUse = 0;
  if (eventually([&] {
        InUse = stats().Pinned.InUse;
        for (int Device = 0; Device < deviceCount(); ++Device) {
          EXPECT_OK(P->trimMemory(Device));
          InUse += take(P->getMemoryStats(Device)).Device.InUse;
        }
        return InUse == 0 && LiveHandles <= Kept && LiveBytes == 0;
      }))
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << LiveHandles << " handles and " << LiveBytes << " bytes are alive; "
         << InUse << " bytes count as in use";
}

} // namespace acxxel::test
