// Recording work that the library does not enqueue itself.

#include "cuda/cuda_test.h"
#include "support/threads.h"

#include <atomic>
#include <chrono>
#include <thread>

#ifdef ACXXEL_TEST_CUBLAS
#include <cublas_v2.h>
#endif

namespace acxxel::test {
namespace {

struct Move {
  const int *From;
  int *To;
};

__global__ void move(Move Ends) {
  Ends.To[threadIdx.x] = Ends.From[threadIdx.x];
}

using Capture = CUDATest;

TEST_F(Capture, RecordsAndUpdatesChevronLaunches) {
  auto X = upload(Ints{0});
  const auto Adding = [&](int Value) {
    return [&X, Value](Stream &In) {
      add<int><<<1, 1, 0, In>>>(X, Value, 1);
      In.launch(add<int>, 1, X, 2 * Value, 1);
    };
  };
  Graph Recorded = take(S.record(Adding(1)));
  EXPECT_EQ(download(X), Ints{0});
  S.replay(Recorded).replay(Recorded);
  EXPECT_OK(S.update(Recorded, Adding(100)));
  S.replay(Recorded);
  EXPECT_EQ(download(X), Ints{306});
}

TEST_F(Capture, KeepsMemoryThatOnlyAKernelsArgumentsName) {
  auto In = upload(sequence(256));
  auto Out = allocate(8);
  // Taken before the recording, into the middle, and passed inside a struct.
  const Move Ends = {In.asSpan().subspan(100), Out};
  const Graph Recorded =
      take(S.record([&](Stream &Target) { move<<<1, 8, 0, Target>>>(Ends); }));
  In = {};
  ASSERT_OK(P->trimMemory());
  std::vector<DeviceMemory<int>> Others(8);
  for (DeviceMemory<int> &Other : Others)
    Other = upload(Ints(256, -1));
  S.replay(Recorded);
  EXPECT_EQ(download(Out), sequence(8, 100));
}

TEST_F(Capture, RecordsCuBLAS) {
#ifdef ACXXEL_TEST_CUBLAS
  cublasHandle_t Handle = nullptr;
  ASSERT_EQ(cublasCreate(&Handle), CUBLAS_STATUS_SUCCESS);
  ASSERT_EQ(cublasSetStream(Handle, S), CUBLAS_STATUS_SUCCESS);
  const auto X = upload(Floats{1, 2, 3});
  auto Y = upload(Floats(3));
  const auto Saxpy = [&](Stream &) {
    const float A = 2;
    EXPECT_EQ(cublasSaxpy(Handle, 3, &A, X, 1, Y, 1), CUBLAS_STATUS_SUCCESS);
  };
  Saxpy(S);
  const Graph Recorded = take(S.record(Saxpy));
  EXPECT_EQ(download(Y), (Floats{2, 4, 6}));
  S.replay(Recorded).replay(Recorded);
  EXPECT_EQ(download(Y), (Floats{6, 12, 18}));
  EXPECT_EQ(cublasDestroy(Handle), CUBLAS_STATUS_SUCCESS);
#else
  GTEST_SKIP() << "cuBLAS was not found when the tests were built";
#endif
}

TEST_F(Capture, AGuardProtectsTheApplicationsOwnCapture) {
  auto X = upload(Ints{0});
  const ForeignStream Own;
  cudaGraph_t Captured = nullptr;
  {
    const CaptureGuard Guard = take(P->guardCapture());
    ASSERT_CUDA(cudaStreamBeginCapture(Own, cudaStreamCaptureModeRelaxed));
    add<int><<<1, 1, 0, Own>>>(X, 5, 1);
    onThreads(2, [&](int) {
      for (int Round = 0; Round < 100; ++Round)
        EXPECT_NE(allocate(1000).handle(), nullptr);
    });
    ASSERT_CUDA(cudaStreamEndCapture(Own, &Captured));
  }
  cudaGraphExec_t Instance = nullptr;
  ASSERT_CUDA(cudaGraphInstantiate(&Instance, Captured, 0));
  ASSERT_CUDA(cudaGraphLaunch(Instance, S));
  EXPECT_EQ(download(X), Ints{5});
  ASSERT_CUDA(cudaGraphExecDestroy(Instance));
  ASSERT_CUDA(cudaGraphDestroy(Captured));
}

TEST_F(Capture, CleaningUpBreaksNoCaptureOfTheApplications) {
  auto Cell = upload(Ints{0});
  int *Pointer = Cell;
  cudaStream_t Own = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&Own, cudaStreamNonBlocking),
            cudaSuccess);
  add<int><<<1, 1, 0, Own>>>(Pointer, 0, 1);
  for (int Round = 0; Round < 20; ++Round) {
    {
      Stream Brief = take(P->createStream());
      Brief.replay(
          take(Brief.record([&](Stream &Into) { Into.asyncFillD(Cell, 1); })));
    }
    cudaGraph_t Captured = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(Own, cudaStreamCaptureModeGlobal),
              cudaSuccess);
    add<int><<<1, 1, 0, Own>>>(Pointer, 0, 1);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    ASSERT_EQ(cudaStreamEndCapture(Own, &Captured), cudaSuccess);
    EXPECT_EQ(cudaGraphDestroy(Captured), cudaSuccess);
  }
  EXPECT_EQ(cudaStreamDestroy(Own), cudaSuccess);
}

__global__ void storeSlowly(volatile int *Place, int Value) {
  for (const long long Start = clock64(); clock64() - Start < 100000;)
    ;
  *Place = Value;
}

__global__ void countMisses(const volatile int *Place, int Value, int *Misses) {
  *Misses += *Place != Value ? 1 : 0;
}

using LargeRace = CUDATest;

TEST_F(LargeRace, AReplayLosesNoWaitOfAnotherThread) {
  auto Cell = upload(Ints{0});
  auto Misses = upload(Ints{0});
  auto Spare = upload(Ints{0, 0});
  const auto First = Spare.asSpan().first(1);
  const auto Last = Spare.asSpan().last(1);
  const Graph Work = take(S.record([&](Stream &Into) {
    Into.asyncCopyDToD(First, Last);
    Into.launch(add<int>, 1, First, 1, 1).asyncCopyDToD(Last, First);
  }));
  Stream Producer = take(P->createStream());
  const Event Stored = newEvent();
  std::atomic<int> Round = 0;
  constexpr int Rounds = 10000;
  std::thread Replayer([&] {
    for (int Seen = 0; Seen < Rounds;)
      if (const int Now = Round; std::exchange(Seen, Now) != Now)
        S.replay(Work).replay(Work);
  });
  while (Round < Rounds) {
    const int Value = ++Round;
    for (volatile int Delay = 0; Delay < Value * 37 % 4000;)
      Delay = Delay + 1;
    Producer.launch(storeSlowly, 1, Cell, Value).enqueueEvent(Stored);
    EXPECT_OK(S.waitOnEvent(Stored));
    EXPECT_OK(S.launch(countMisses, 1, Cell, Value, Misses));
  }
  Replayer.join();
  EXPECT_EQ(download(Misses), Ints{0});
}

} // namespace
} // namespace acxxel::test
