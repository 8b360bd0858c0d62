// Native handles going out and coming back in, on any backend that has them.

#include "support/platform_test.h"
#include "support/threads.h"

namespace acxxel::test {
namespace {

class Native : public PlatformTest {
protected:
  void SetUp() override {
    PlatformTest::SetUp();
    if (P && P->getNativeContext().isError())
      GTEST_SKIP() << "the backend has no native handles";
  }
};
ACXXEL_ON_EACH_PLATFORM(Native);
using HeldNative = Native;
ACXXEL_ON_EACH_PLATFORM(HeldNative);

TEST_P(Native, AStreamsHandleNeverChanges) {
  void *Handle = take(S.getNativeHandle());
  EXPECT_NE(Handle, nullptr);
  EXPECT_OK(S.enqueueEvent(newEvent()));
  EXPECT_EQ(take(S.getNativeHandle()), Handle);
  EXPECT_EQ(take(take(P->wrapStream(Handle)).getNativeHandle()), Handle);
}

TEST_P(HeldNative, WrappedStreamsAndEventsShareTheOriginalsOrder) {
  auto Cell = upload(Ints{0});
  const Event Filled = newEvent();
  Gate Held(S);
  S.asyncFillD(Cell, 3).enqueueEvent(Filled);
  Stream Twin = take(P->wrapStream(take(S.getNativeHandle())));
  const Event Same = take(P->wrapEvent(take(Filled.getNativeHandle())));
  EXPECT_FALSE(Twin.isDone());
  EXPECT_FALSE(Same.isDone());
  Held.openSoon();
  EXPECT_EQ(take(Twin.read(Cell)), 3);
  EXPECT_OK(Same.sync());
}

TEST_P(Native, WrappedMemoryIsNeitherFreedNorPooled) {
  auto Owner = upload(sequence(8));
  const std::size_t InUse = stats().Device.InUse;
  auto Twin = take(P->wrapDeviceMemory<int>(Owner.handle(), 4));
  EXPECT_EQ(Twin.handle(), Owner.handle());
  EXPECT_EQ(stats().Device.InUse, InUse);
  EXPECT_OK(S.asyncFillD(Twin.asSpan().last(2), 9));
  const auto Stale = Twin.asSpan();
  Twin = {};
  EXPECT_INVALID(S.asyncFillD(Stale, 1), "freed");
  EXPECT_OK(P->trimMemory());
  EXPECT_NE(upload(Ints(4)).handle(), Owner.handle());
  EXPECT_EQ(download(Owner), (Ints{0, 1, 9, 9, 4, 5, 6, 7}));
}

TEST_P(Native, BadHandlesAndSizesAreRefused) {
  auto Owner = allocate(8);
  EXPECT_INVALID(P->wrapDeviceMemory<int>(nullptr, 1), "null");
  EXPECT_INVALID(P->wrapDeviceMemory<int>(Owner.handle(), -1), "-1");
  EXPECT_INVALID(P->wrapDeviceMemory<int>(Owner.handle(), 1 << 28), 1 << 30);
  EXPECT_TRUE(take(P->wrapDeviceMemory<int>(nullptr, 0)).empty());
  EXPECT_INVALID(P->wrapEvent(nullptr), "null");
  EXPECT_INVALID(P->wrapStream(take(S.getNativeHandle()), -1), "-1");
  EXPECT_INVALID(P->getNativeDevice(deviceCount()), deviceCount());
  EXPECT_INVALID(Stream().getNativeHandle(), "moved");
  EXPECT_INVALID(Event().getNativeHandle(), "moved");
  EXPECT_INVALID(Program().getNativeHandle(), "moved");
  EXPECT_INVALID(Kernel().getNativeHandle(), "moved");
}

} // namespace
} // namespace acxxel::test
