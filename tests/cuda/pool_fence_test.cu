// The pool against kernels that the library never sees.

#include "cuda/cuda_test.h"

namespace acxxel::test {
namespace {

constexpr int Count = 1024;

struct Signals {
  int Go;
  int TimedOut;
};

/// Waits for the host, or gives up after some seconds; then writes.
__global__ void writeWhenTold(volatile Signals *Host, int *Data) {
  const long long Start = clock64();
  while (Host->Go == 0 && Host->TimedOut == 0)
    if (clock64() - Start > 10000000000LL)
      Host->TimedOut = 1;
  for (int I = 0; I < Count; ++I)
    Data[I] = -1;
}

class HeldPoolFence : public CUDATest {
protected:
  void SetUp() override {
    CUDATest::SetUp();
    requirePool();
  }

  /// Frees \p Old under a kernel on \p Slow, and checks that the kernel's late
  /// write lands in nothing that was allocated afterwards.
  void check(cudaStream_t Slow, DeviceMemory<int> Old) {
    const auto Host = pinned(std::vector<Signals>{{1, 0}});
    volatile Signals *Flags = Host.data();
    const auto Values = pinned(sequence(Count));
    const ForeignStream Quick;
    // Loading the kernel may wait for the device, so do it first.
    writeWhenTold<<<1, 1, 0, Slow>>>(Flags, Old);
    ASSERT_CUDA(cudaDeviceSynchronize());
    ASSERT_OK(P->trimMemory());

    Flags->Go = 0;
    writeWhenTold<<<1, 1, 0, Slow>>>(Flags, Old);
    ASSERT_CUDA(cudaGetLastError());
    Old = {};
    std::vector<DeviceMemory<int>> Fresh(64);
    for (DeviceMemory<int> &Memory : Fresh) {
      Memory = allocate(Count);
      ASSERT_CUDA(cudaMemcpyAsync(Memory, Values.data(), Count * sizeof(int),
                                  cudaMemcpyHostToDevice, Quick));
      ASSERT_CUDA(cudaStreamSynchronize(Quick));
      // More frees, in case the pool acts only on a batch.
      EXPECT_NE(allocate(Count / 4).handle(), nullptr);
    }
    Flags->Go = 1;
    ASSERT_CUDA(cudaDeviceSynchronize());
    EXPECT_EQ(Host[0].TimedOut, 0) << "a call waited for the slow kernel";
    for (const DeviceMemory<int> &Memory : Fresh)
      ASSERT_TRUE(download(Memory) == sequence(Count))
          << "a block in use was handed out";
  }
};

TEST_F(HeldPoolFence, OwnStream) { check(S, allocate(Count)); }

TEST_F(HeldPoolFence, OwnStreamsOrderedBlock) {
  check(S, take(S.mallocD<int>(Count)));
}

TEST_F(HeldPoolFence, ForeignStream) {
  check(ForeignStream(), allocate(Count));
}

TEST_F(HeldPoolFence, WrappedStreamsOrderedBlock) {
  const test::ForeignStream Theirs;
  Stream Wrapped = take(P->wrapStream(cudaStream_t{Theirs}));
  check(Wrapped, take(Wrapped.mallocD<int>(Count)));
}

TEST_F(HeldPoolFence, LegacyStream) {
  check(cudaStreamLegacy, allocate(Count));
}

TEST_F(HeldPoolFence, PerThreadStream) {
  check(cudaStreamPerThread, allocate(Count));
}

} // namespace
} // namespace acxxel::test
