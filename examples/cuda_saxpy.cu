// A `<<<>>>` launch. Streams, device memory and slices go in with no casts.

#include "example.h"

#include <algorithm>
#include <vector>

template <typename T> __global__ void saxpy(T A, const T *X, T *Y, int Count) {
  const int I = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (I < Count)
    Y[I] += A * X[I];
}

int main() {
  constexpr int Count = 10000;
  constexpr int Threads = 256;
  constexpr int Blocks = (Count + Threads - 1) / Threads;

  acxxel::Platform &CUDA = use(acxxel::getCUDAPlatform());
  acxxel::Stream Stream = take(CUDA.createStream());
  auto X = take(CUDA.mallocD<float>(Count));
  auto Y = take(CUDA.mallocD<float>(Count + 1));
  std::vector<float> Host(Count + 1);

  Stream.asyncFillD(X, 3.0F).asyncFillD(Y, 1.0F);
  saxpy<float>
      <<<Blocks, Threads, 0, Stream>>>(2.0F, X, Y.asSpan().subspan(1), Count);
  // A launch that CUDA refused would show in this status too.
  check(Stream.syncCopyDToH(Y, Host).takeStatus());

  return verdict(Host[0] == 1.0F &&
                 std::count(Host.begin(), Host.end(), 7.0F) == Count);
}
