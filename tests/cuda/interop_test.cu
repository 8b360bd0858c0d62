// Acxxel on the CUDA runtime's streams, events and memory, and the reverse.

#include "cuda/cuda_test.h"

namespace acxxel::test {
namespace {

using CUDAInterop = CUDATest;

TEST_F(CUDAInterop, RunsOnTheApplicationsStreamMemoryAndEvent) {
  const ForeignStream Theirs;
  int *Raw = nullptr;
  cudaEvent_t Done = nullptr;
  ASSERT_CUDA(cudaMalloc(&Raw, 4 * sizeof(int)));
  ASSERT_CUDA(cudaEventCreate(&Done));
  ASSERT_CUDA(cudaMemsetAsync(Raw, 0, 4 * sizeof(int), Theirs));
  {
    Stream Wrapped = take(P->wrapStream(cudaStream_t{Theirs}));
    EXPECT_EQ(static_cast<cudaStream_t>(Wrapped), cudaStream_t{Theirs});
    auto Inner = take(P->wrapDeviceMemory<int>(Raw + 1, 2));
    const Event Point = take(P->wrapEvent(Done));
    Wrapped.launch(add<int>, 2, Inner, 7, 2).enqueueEvent(Point);
    EXPECT_OK(S.waitOnEvent(Point));
    EXPECT_EQ(download(Inner), (Ints{7, 7}));
    EXPECT_OK(Wrapped);
  }
  ASSERT_OK(P->trimMemory());

  // All three are still the application's.
  Ints Host(4);
  ASSERT_CUDA(cudaMemcpyAsync(Host.data(), Raw, 4 * sizeof(int),
                              cudaMemcpyDeviceToHost, Theirs));
  ASSERT_CUDA(cudaEventRecord(Done, Theirs));
  ASSERT_CUDA(cudaEventSynchronize(Done));
  EXPECT_EQ(Host, (Ints{0, 7, 7, 0}));
  ASSERT_CUDA(cudaEventDestroy(Done));
  ASSERT_CUDA(cudaFree(Raw));
}

TEST_F(CUDAInterop, WrapsStreamOrderedAndManagedAllocations) {
  int *Ordered = nullptr;
  int *Managed = nullptr;
  ASSERT_CUDA(cudaMallocAsync(&Ordered, sizeof(int), S));
  ASSERT_CUDA(cudaMallocManaged(&Managed, sizeof(int)));
  for (int *Raw : {Ordered, Managed}) {
    auto Cell = take(P->wrapDeviceMemory<int>(Raw, 1));
    EXPECT_EQ(take(S.asyncFillD(Cell, 6).read(Cell)), 6);
  }
  ASSERT_CUDA(cudaFreeAsync(Ordered, S));
  ASSERT_CUDA(cudaFree(Managed));
}

TEST_F(CUDAInterop, WrapsTheDefaultStreamButNotThePerThreadOne) {
  auto Cell = upload(Ints{0});
  Stream Default = take(P->wrapStream(nullptr));
  add<int><<<1, 1>>>(Cell, 2, 1);
  EXPECT_EQ(take(Default.read(Cell)), 2);
  EXPECT_INVALID(P->wrapStream(cudaStreamPerThread), "per-thread");
}

TEST_F(CUDAInterop, HostMemoryIsNotDeviceMemory) {
  const Ints Pageable(4);
  EXPECT_INVALID(P->wrapDeviceMemory<int>(Pageable.data(), 4), "pointer");
  EXPECT_INVALID(P->wrapDeviceMemory<int>(pinned(Pageable).data(), 4),
                 "pointer");
}

TEST_F(CUDAInterop, OptionsReachTheDriver) {
  int Least = 0;
  int Greatest = 0;
  int Given = 1;
  unsigned Flags = 0;
  const Stream Urgent = take(P->createStream({Priority::High, true}));
  auto *Raw = take(Urgent.getNativeHandle<cudaStream_t>());
  ASSERT_CUDA(cudaDeviceGetStreamPriorityRange(&Least, &Greatest));
  ASSERT_CUDA(cudaStreamGetPriority(Raw, &Given));
  EXPECT_EQ(Given, Greatest);
  ASSERT_CUDA(cudaStreamGetFlags(Raw, &Flags));
  EXPECT_EQ(Flags, unsigned{cudaStreamNonBlocking});
  ASSERT_CUDA(cudaStreamGetFlags(S, &Flags));
  EXPECT_EQ(Flags, unsigned{cudaStreamDefault});
  EXPECT_EQ(take(P->getNativeDevice<int>()), 0);
}

TEST_F(CUDAInterop, TheRuntimeCanRecordOurEvents) {
  const Event Start = newEvent();
  const Event End = newEvent();
  S.enqueueEvent(Start);
  ASSERT_CUDA(cudaEventRecord(take(End.getNativeHandle<cudaEvent_t>()), S));
  EXPECT_GE(take(End.getSecondsSince(Start)), 0);
}

TEST_F(CUDAInterop, AKernelReadsAndWritesManagedMemory) {
  auto Shared = take(P->mallocManaged<int>(2));
  std::iota(Shared.host().begin(), Shared.host().end(), 1);
  EXPECT_OK(S.launch(add<int>, 2, Shared.device(), 10, 2));
  EXPECT_EQ(toVector(Shared.host()), (Ints{11, 12}));
}

} // namespace
} // namespace acxxel::test
