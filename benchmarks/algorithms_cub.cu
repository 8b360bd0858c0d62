// CUB at its best: scratch memory made once, 32-bit offsets, and the sum
// written straight to pinned host memory.

#include "algorithms.h"
#include "cuda_peer.h"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include <algorithm>

namespace bench {

namespace {

template <typename T> std::shared_ptr<T> allocate(std::size_t Count) {
  T *Memory = nullptr;
  CHECK(cudaMalloc(&Memory, Count * sizeof(T)));
  return {Memory, cudaFree};
}

template <typename T> __global__ void setToOne(T *Items, int Count) {
  if (const auto I = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
      I < Count)
    Items[I] = 1;
}

} // namespace

template <typename T> Sums<T> sumsWithCUB(std::ptrdiff_t Elements) {
  const int Count = static_cast<int>(Elements);
  const auto Stream = std::make_shared<CUDAStream>();
  const auto In = allocate<T>(Count);
  const auto Out = allocate<T>(Count);
  setToOne<<<Count / 256 + 1, 256, 0, *Stream>>>(In.get(), Count);
  T *Pinned = nullptr;
  CHECK(cudaMallocHost(&Pinned, sizeof(T)));
  const std::shared_ptr<T> Sum(Pinned, cudaFreeHost);

  std::size_t ForReduce = 0;
  std::size_t ForScan = 0;
  CHECK(cub::DeviceReduce::Sum(nullptr, ForReduce, In.get(), Pinned, Count));
  CHECK(cub::DeviceScan::InclusiveSum(nullptr, ForScan, In.get(), Out.get(),
                                      Count));
  const auto Scratch = allocate<char>(std::max(ForReduce, ForScan));
  return {[=]() mutable {
            CHECK(cub::DeviceReduce::Sum(Scratch.get(), ForReduce, In.get(),
                                         Sum.get(), Count, *Stream));
            Stream->sync();
            return *Sum;
          },
          [=]() mutable {
            CHECK(cub::DeviceScan::InclusiveSum(
                Scratch.get(), ForScan, In.get(), Out.get(), Count, *Stream));
            Stream->sync();
          },
          [=] {
            CHECK(cudaMemcpy(Sum.get(), Out.get() + Count - 1, sizeof(T),
                             cudaMemcpyDeviceToHost));
            return *Sum;
          }};
}

template Sums<int> sumsWithCUB(std::ptrdiff_t);
template Sums<float> sumsWithCUB(std::ptrdiff_t);

} // namespace bench
