// What the tests that nvcc and clang compile have in common.

#ifndef ACXXEL_TESTS_CUDA_CUDA_TEST_H
#define ACXXEL_TESTS_CUDA_CUDA_TEST_H

#include "support/platform_test.h"

#define ASSERT_CUDA(Call) ASSERT_STREQ(cudaGetErrorName(Call), "cudaSuccess")

namespace acxxel::test {

class CUDATest : public DeviceTest {
protected:
  void SetUp() override { usePlatform("CUDA"); }
};

/// A stream that the library has never seen, ordered against no other.
class ForeignStream {
public:
  ForeignStream() {
    EXPECT_EQ(cudaStreamCreateWithFlags(&Native, cudaStreamNonBlocking),
              cudaSuccess);
  }
  ForeignStream(const ForeignStream &) = delete;
  ForeignStream &operator=(const ForeignStream &) = delete;
  ~ForeignStream() { cudaStreamDestroy(Native); }

  operator cudaStream_t() const { return Native; }

private:
  cudaStream_t Native = nullptr;
};

/// Static, since each file's device code is a module of its own.
template <typename T> static __global__ void add(T *X, T Value, int N) {
  const int I = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  if (I < N)
    X[I] += Value;
}

} // namespace acxxel::test

#endif
