// Working beside the application's own CUDA runtime.

#include "cuda/cuda_test.h"
#include "support/process.h"
#include "support/threads.h"

#include <dlfcn.h>

namespace acxxel::test {

__device__ int Counter = 7;
__device__ int Table[2][3] = {{1, 2, 3}, {4, 5, 6}};
__constant__ int Steps[4];

namespace {

template <typename T> __global__ void saxpy(T A, const T *X, T *Y) {
  Y[threadIdx.x] += A * X[threadIdx.x];
}

__global__ void countSteps() { Counter += Steps[0] + Steps[3]; }

__global__ void reverse(int *X) {
  extern __shared__ int Tile[];
  Tile[threadIdx.x] = X[threadIdx.x];
  __syncthreads();
  X[threadIdx.x] = Tile[blockDim.x - 1 - threadIdx.x];
}

__global__ void storeLate(int *Cell, int Value) {
  const long long Start = clock64();
  while (clock64() - Start < 20000000) {
  }
  *Cell = Value;
}

using Chevron = CUDATest;

TEST_F(Chevron, TakesAStreamMemoryAndViewsWithNoCasts) {
  const auto X = upload(Floats{1, 2, 3});
  auto Y = upload(Floats{0, 10, 20, 30});
  saxpy<float><<<1, 3, 0, S>>>(2.0F, X, Y.asSpan().subspan(1));
  saxpy<float><<<1, 1, 0, S>>>(1.0F, X.asSpan().last(1), Y);
  EXPECT_EQ(download(Y), (Floats{3, 12, 24, 36}));
}

TEST_F(Chevron, WorksOnAThreadThatHasMadeNoCUDACall) {
  auto X = upload(Ints(8));
  onThreads(8, [&](int Index) {
    for (int Round = 0; Round < 50; ++Round)
      add<int><<<1, 1, 0, S>>>(X.asSpan().subspan(Index), Index, 1);
  });
  EXPECT_EQ(download(X), (Ints{0, 50, 100, 150, 200, 250, 300, 350}));
}

TEST_F(Chevron, TheDefaultStreamIsOrderedAgainstOurs) {
  auto Cell = upload(Ints{0});
  storeLate<<<1, 1, 0, cudaStreamLegacy>>>(Cell, 5);
  EXPECT_EQ(take(S.read(Cell)), 5);
}

TEST_F(Chevron, EventsAndCallbacksFollowIt) {
  auto Cell = allocate(1);
  const Event Start = newEvent();
  const Event End = newEvent();
  S.enqueueEvent(Start);
  storeLate<<<1, 1, 0, S>>>(Cell, 5);
  bool Called = false;
  S.enqueueEvent(End).addCallback(
      [&](Stream &, const Status &) { Called = true; });
  // Twenty million cycles, on a clock slower than 10 GHz.
  EXPECT_GT(take(End.getSecondsSince(Start)), 0.002F);
  EXPECT_OK(S);
  EXPECT_TRUE(Called);
}

using LinkedLaunch = CUDATest;

TEST_F(LinkedLaunch, TakesAGlobalFunction) {
  auto X = upload(Ints(1001));
  S.launch(add<int>, KernelLaunchDimensions::cover(1000), X.asSpan().subspan(1),
           5L, X.size() - 1);
  Ints Wanted(1001, 5);
  Wanted[0] = 0;
  EXPECT_EQ(download(X), Wanted);
}

TEST_F(LinkedLaunch, TakesMoreSharedMemoryThanTheDefaultLimit) {
  auto X = upload(Ints{1, 2, 3});
  S.launch(reverse, 3, X, SharedMemory<>(60 << 10));
  EXPECT_EQ(download(X), (Ints{3, 2, 1}));
}

TEST_F(LinkedLaunch, ChecksValuesAndShapesAtRunTime) {
  auto X = upload(Ints{0});
  EXPECT_INVALID(S.launch(add<int>, 1, X, 1LL << 40, 1), "argument 2",
                 1LL << 40);
  EXPECT_INVALID(S.launch(add<int>, 4097, X, 1, 1), 4097);
  EXPECT_EQ(download(X), Ints{0});
}

using Symbols = CUDATest;

TEST_F(Symbols, AreDeviceMemory) {
  const auto Count = take(P->getSymbolMemory(&Counter));
  const auto Constants = take(P->getSymbolMemory(Steps));
  ASSERT_EQ(Count.size(), 1);
  S.asyncFillD(Count, 100).syncCopyHToD(Ints{1, 2, 3, 4}, Constants);
  countSteps<<<1, 1, 0, S>>>();
  S.launch(add<int>, 1, Count, 10, 1);
  EXPECT_EQ(take(S.read(Count)), 115);
}

TEST_F(Symbols, AnArrayIsAllItsElements) {
  EXPECT_EQ(download(take(P->getSymbolMemory(Table))), sequence(6, 1));
  EXPECT_EQ(download(take(P->getSymbolMemory(&Table)).last(2)), (Ints{5, 6}));
}

using Interop = CUDATest;

cudaMemoryType typeOf(const void *Address) {
  cudaPointerAttributes Attributes{};
  EXPECT_EQ(cudaPointerGetAttributes(&Attributes, Address), cudaSuccess);
  return Attributes.type;
}

TEST_F(Interop, PinnedMeansPinned) {
  EXPECT_EQ(typeOf(pinned(Ints(10)).data()), cudaMemoryTypeHost);
  Ints Host(1 << 20);
  {
    const auto Registered = take(P->registerHostMem(Host));
    EXPECT_EQ(typeOf(Host.data()), cudaMemoryTypeHost);
    EXPECT_EQ(typeOf(&Host.back()), cudaMemoryTypeHost);
  }
  EXPECT_EQ(typeOf(Host.data()), cudaMemoryTypeUnregistered);
}

TEST_F(Interop, TheApplicationsOwnPinnedMemoryStaysPinned) {
  int *Host = nullptr;
  ASSERT_CUDA(cudaMallocHost(&Host, sizeof(int)));
  S.asyncCopyDToH(upload(Ints{5}), take(P->registerHostMem<int>({Host, 1})));
  EXPECT_OK(S);
  EXPECT_EQ(*Host, 5);
  EXPECT_EQ(typeOf(Host), cudaMemoryTypeHost);
  ASSERT_CUDA(cudaFreeHost(Host));
}

TEST_F(Interop, OnlyAConversionChangesTheThreadsContext) {
  const auto GetCurrent = reinterpret_cast<int (*)(void **)>(
      dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxGetCurrent"));
  ASSERT_NE(GetCurrent, nullptr);
  const auto HasContext = [&] {
    void *Context = nullptr;
    return GetCurrent(&Context) == 0 && Context != nullptr;
  };
  onThreads(1, [&](int) {
    {
      Stream Own = newStream();
      auto Memory = allocate(3);
      const Event Point = newEvent();
      EXPECT_OK(Own.asyncCopyHToD(pinned(Ints(3)), Memory).enqueueEvent(Point));
      EXPECT_FALSE(HasContext());
      EXPECT_OK(Own.launch(add<int>, 3, Memory, 1, 3));
      EXPECT_OK(P->getSymbolMemory(&Counter));
    }
    EXPECT_OK(P->trimMemory());
    EXPECT_FALSE(HasContext());
    EXPECT_NE(static_cast<cudaStream_t>(S), nullptr);
    EXPECT_TRUE(HasContext());
  });
}

class FaultOfTheRuntime : public CUDATest {
protected:
  static void launchTooWide(Stream &Target) {
    add<int><<<1, 4096, 0, Target>>>(nullptr, 0, 0);
  }
  static bool isRefusal(const Status &Result) {
    return Result.getDriverCode() != 0 &&
           mentions(Result.getMessage(), {"cudaError"});
  }
};

TEST_F(FaultOfTheRuntime, ARefusedLaunchShowsOnceAndLaterWorkRuns) {
  auto X = upload(Ints{0});
  launchTooWide(S);
  add<int><<<1, 1, 0, S>>>(X, 5, 1);
  EXPECT_TRUE(isRefusal(S.sync()));
  EXPECT_EQ(download(X), Ints{5});
  launchTooWide(S);
  EXPECT_TRUE(isRefusal(S.takeStatus()));
  launchTooWide(S);
  EXPECT_TRUE(isRefusal(S.read(X).getError()));
}

TEST_F(FaultOfTheRuntime, ARefusedLaunchStaysWithItsStream) {
  Stream Other = newStream();
  launchTooWide(S);
  EXPECT_OK(Other);
  add<int><<<1, 1, 0, Other>>>(nullptr, 0, 0);
  EXPECT_OK(Other);
  EXPECT_TRUE(isRefusal(S.sync()));
}

TEST_F(FaultOfTheRuntime, ARefusedLaunchOutlivesItsThread) {
  onThreads(1, [&](int) { launchTooWide(S); });
  EXPECT_TRUE(isRefusal(S.sync()));
}

TEST_F(FaultOfTheRuntime, ARefusedLaunchThatNobodyTookWarns) {
  WarningLog Log;
  {
    Stream Careless = newStream();
    launchTooWide(Careless);
  }
  EXPECT_EQ(Log.take().size(), 1U);
}

TEST_F(FaultOfTheRuntime, ARefusedLaunchFailsARecording) {
  EXPECT_TRUE(isRefusal(S.record(launchTooWide).getError()));
}

TEST_F(FaultOfTheRuntime, AHostVariableIsNoSymbolAndSpoilsNoLaunch) {
  static int OnTheHost = 0;
  EXPECT_TRUE(mentions(P->getSymbolMemory(&OnTheHost).getError().getMessage(),
                       {"getSymbolMemory"}));
  add<int><<<1, 1, 0, S>>>(nullptr, 0, 0);
  EXPECT_OK(S);
}

/// An illegal address lasts for the process, hence a child.
using DeviceFaultDeathTest = CUDATest;

TEST_F(DeviceFaultDeathTest, EveryWaitEndsAndReportsIt) {
  const auto Child = [&] {
    auto Cell = upload(Ints{0});
    EXPECT_OK(S.read(Cell));
    const Event After = newEvent();
    Status Seen;
    storeLate<<<1, 1, 0, S>>>(nullptr, 1);
    S.addCallback([&](Stream &, const Status &SoFar) {
       Seen = SoFar;
     }).enqueueEvent(After);
    EXPECT_ERROR(S.read(Cell), DriverError, "ILLEGAL_ADDRESS");
    EXPECT_TRUE(S.sync().isError());
    EXPECT_ERROR(Seen, DriverError, "ILLEGAL_ADDRESS");
    EXPECT_TRUE(After.isDone());
    EXPECT_TRUE(After.sync().isError());
    Cell = {};
    S = Stream();
    exitWithTheResult();
  };
  EXPECT_EXIT(Child(), testing::ExitedWithCode(0), "");
}

} // namespace
} // namespace acxxel::test
