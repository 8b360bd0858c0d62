// Rules of the OpenCL specification that the drivers at hand do not enforce.
// The tests count the backend's calls, and disguise the device as another.

#include "backends/builtin.h"
#include "backends/opencl_device.h"
#include "support/platform_test.h"
#include "support/spirv.h"
#include "support/threads.h"

#include <atomic>
#include <map>
#include <mutex>

namespace acxxel::test {
namespace {

using drivers::CL;
using Table = drivers::OpenCLDriver;

Table Real;

template <auto Function> std::atomic<int> Calls = 0;

template <auto Function> void countCalls() {
  CL.*Function = [](auto... Arguments) {
    ++Calls<Function>;
    return (Real.*Function)(Arguments...);
  };
}

/// The calls of \p Function that \p Work makes.
template <auto Function, typename Body> int callsDuring(Body Work) {
  const int Before = Calls<Function>;
  Work();
  return Calls<Function> - Before;
}

std::mutex DisguiseMutex;
std::map<cl_uint, std::string> Disguise; ///< Answers' bytes, by their keys.

template <auto Function, typename Handle>
cl_int answer(Handle Asked, cl_uint Key, std::size_t Room, void *Value,
              std::size_t *Size) {
  const std::lock_guard Lock(DisguiseMutex);
  const auto Found = Disguise.find(Key);
  if (Found == Disguise.end())
    return (Real.*Function)(Asked, Key, Room, Value, Size);
  if (Value)
    Found->second.copy(static_cast<char *>(Value), Room);
  if (Size)
    *Size = Found->second.size();
  return CL_SUCCESS;
}

template <typename T> void pretend(cl_uint Key, const T &Value) {
  const std::lock_guard Lock(DisguiseMutex);
  Disguise[Key].assign(reinterpret_cast<const char *>(&Value), sizeof(Value));
}

class OpenCLRules : public DeviceTest {
protected:
  static void SetUpTestSuite() {
    if (Real.Flush || drivers::openOpenCL().isError())
      return;
    Real = CL;
    CL.GetDeviceInfo = answer<&Table::GetDeviceInfo>;
    CL.GetPlatformInfo = answer<&Table::GetPlatformInfo>;
    countCalls<&Table::Flush>();
    countCalls<&Table::WaitForEvents>();
    countCalls<&Table::CreateBuffer>();
    countCalls<&Table::CreateProgramWithIL>();
    countCalls<&Table::CreateCommandQueue>();
    countCalls<&Table::ReleaseCommandQueue>();
    countCalls<&Table::ReleaseKernel>();
    countCalls<&Table::ReleaseMemObject>();
    countCalls<&Table::ReleaseProgram>();
  }

  void SetUp() override {
    usePlatform("OpenCL");
    if (P)
      Device = take(P->getNativeDevice<cl_device_id>());
  }

  void TearDown() override {
    DeviceTest::TearDown();
    const std::lock_guard Lock(DisguiseMutex);
    Disguise.clear();
  }

  cl_context newContext() {
    return CL.CreateContext(nullptr, 1, &Device, nullptr, nullptr, nullptr);
  }

  /// Opens the device afresh, as it is disguised now.
  void reopen() {
    P = take(wrapOpenCLContext(newContext()));
    S = newStream();
  }

  cl_device_id Device = nullptr;
};

TEST_F(OpenCLRules, ADeviceOlderThan12IsLeftOut) {
  pretend(CL_DEVICE_VERSION, "OpenCL 1.1 Mesa 22.3");
  EXPECT_ERROR(opencl::open(), Unavailable, "1.2");
  static auto *const Context = newContext();
  EXPECT_ERROR(wrapOpenCLContext(Context), Unsupported, "OpenCL 1.1", "1.2");
}

TEST_F(OpenCLRules, A12DeviceGetsNoNewerCallForAPriority) {
  pretend(CL_DEVICE_VERSION, "OpenCL 1.2 ");
  pretend(CL_DEVICE_EXTENSIONS, "cl_khr_priority_hints");
  reopen();
  EXPECT_EQ(callsDuring<&Table::CreateCommandQueue>([&] {
              EXPECT_OK(P->createStream(StreamOptions{Priority::High}));
            }),
            1);
}

TEST_F(OpenCLRules, A12DeviceTakesSPIRVThroughItsExtension) {
  if (opencl::askText(Device, CL_DEVICE_EXTENSIONS).find("cl_khr_il_program") ==
      std::string::npos)
    GTEST_SKIP() << "the device has no cl_khr_il_program";
  pretend(CL_DEVICE_VERSION, "OpenCL 1.2 ");
  EXPECT_EQ(callsDuring<&Table::CreateProgramWithIL>(
                [&] { EXPECT_OK(P->createProgramFromBinary(putAsSPIRV())); }),
            0);
}

TEST_F(OpenCLRules, AnotherDriverOfAnNVIDIAGPUIsNotTakenForNVIDIAs) {
  pretend(CL_PLATFORM_NAME, "rusticl");
  pretend(CL_DEVICE_VENDOR_ID, cl_uint{0x10DE});
  pretend(CL_DEVICE_MAX_MEM_ALLOC_SIZE, cl_ulong{1} << 27);
  reopen();
  EXPECT_EQ(info().MaxAllocation, 1U << 27);
  auto Memory = allocate(1);
  EXPECT_GE(callsDuring<&Table::Flush>([&] { S.asyncFillD(Memory, 1); }), 1);
}

TEST_F(OpenCLRules, AnEventIsFlushedBeforeItIsPolledOrAwaited) {
  const Event Point = newEvent();
  Stream Other = newStream();
  EXPECT_GE(callsDuring<&Table::Flush>([&] {
              S.enqueueEvent(Point);
              static_cast<void>(Point.isDone());
            }),
            1);
  EXPECT_GE(callsDuring<&Table::Flush>([&] {
              S.enqueueEvent(Point);
              EXPECT_OK(Other.waitOnEvent(Point));
            }),
            1);
}

TEST_F(OpenCLRules, APollThatSaysDoneIsASynchronisationPoint) {
  pretend(CL_PLATFORM_NAME, "Another");
  reopen();
  const Event Point = newEvent();
  EXPECT_OK(S.enqueueEvent(Point));
  EXPECT_GE(
      callsDuring<&Table::WaitForEvents>([&] { EXPECT_TRUE(Point.isDone()); }),
      1);
}

TEST_F(OpenCLRules, RegisteredMemoryStaysTheHostsOnADiscreteDevice) {
  pretend(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_GPU});
  pretend(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool{CL_FALSE});
  reopen();
  constexpr int Count = 5000;
  auto Memory = allocate(Count);
  Ints Host(Count + 1, -1);
  {
    const Span<int> Unaligned = Span<int>(Host).subspan(1);
    AsyncHostMemory<int> Registered;
    EXPECT_EQ(callsDuring<&Table::CreateBuffer>(
                  [&] { Registered = take(P->registerHostMem(Unaligned)); }),
              1);
    std::iota(Unaligned.begin(), Unaligned.end(), 0);
    S.asyncCopyHToD(Registered, Memory);
    EXPECT_TRUE(download(Memory) == sequence(Count));
    EXPECT_OK(S.asyncFillD(Memory, -1).asyncCopyDToH(Memory, Registered));
    EXPECT_EQ(Host.back(), -1);
    Host.back() = 7;
  }
  EXPECT_EQ(std::accumulate(Host.begin(), Host.end(), 0), 7 - Count);
}

class HeldOpenCLRules : public OpenCLRules {
protected:
  /// \p Work lets go of an object, which is released with \p Function, but not
  /// while a callback holds the stream.
  template <auto Function, typename Body> void expectLateRelease(Body Work) {
    EXPECT_OK(P->trimMemory());
    Gate Hold(S);
    const int Before = Calls<Function>;
    Work();
    EXPECT_EQ(Calls<Function>, Before);
    Hold.open();
    EXPECT_OK(S);
    EXPECT_TRUE(eventually([&] {
      newStream(); // Any later release will do.
      return Calls<Function> > Before;
    }));
  }
};

TEST_F(HeldOpenCLRules, ABuildReleasesNoKernelOrProgram) {
  expectLateRelease<&Table::ReleaseKernel>([&] {
    // The macro keeps it out of the cache.
    EXPECT_OK(P->createProgramFromSource(
        "kernel void f(global int *X) { *X = sizeof(__TIME__); }"));
  });
  expectLateRelease<&Table::ReleaseProgram>([&] {
    EXPECT_ERROR(P->createProgramFromSource("nonsense"), BuildFailed, "");
  });
}

TEST_F(HeldOpenCLRules, AFarFillReleasesNoSubBuffer) {
  constexpr std::size_t Size = (std::size_t{1} << 30) + 4096;
  if (info().MaxAllocation < 2 * Size)
    GTEST_SKIP() << "needs 2 GiB of device memory";
  auto Memory = allocate<char>(Size);
  const auto Last = Memory.asSpan().last(1);
  expectLateRelease<&Table::ReleaseMemObject>(
      [&] { S.asyncMemsetD(Last, 'a'); });
  EXPECT_EQ(take(S.read(Last)), 'a');
}

TEST_F(HeldOpenCLRules, AnEventReleasesNoQueue) {
  Event Point = newEvent();
  EXPECT_OK(newStream().enqueueEvent(Point));
  expectLateRelease<&Table::ReleaseCommandQueue>([&] { Point = {}; });
}

} // namespace
} // namespace acxxel::test
