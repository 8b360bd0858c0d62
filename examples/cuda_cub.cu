// A CUB sort on a Stream, with its scratch memory from the pool.

#include "example.h"

#include <cub/device/device_radix_sort.cuh>

#include <algorithm>
#include <vector>

static void check(cudaError_t Result) {
  if (Result != cudaSuccess)
    check(acxxel::Status(cudaGetErrorString(Result)));
}

int main() {
  constexpr int Count = 100000;
  std::vector<unsigned> Keys(Count);
  std::generate(Keys.begin(), Keys.end(),
                [Key = 0U]() mutable { return Key += 2654435761U; });

  acxxel::Platform &CUDA = use(acxxel::getCUDAPlatform());
  acxxel::Stream Stream = take(CUDA.createStream());
  const auto In = take(Stream.upload(Keys));
  auto Out = take(Stream.mallocD<unsigned>(Count));

  /// [cub]
  std::size_t Bytes = 0;
  const auto Sort = [&](void *Scratch) {
    // With the key type named, device memory converts to its pointer.
    check(cub::DeviceRadixSort::SortKeys<unsigned>(Scratch, Bytes, In, Out,
                                                   Count, 0, 32, Stream));
  };
  Sort(nullptr); // Sets Bytes.
  // The scratch memory is freed while the sort runs, which is safe.
  Sort(take(Stream.mallocD<char>(static_cast<std::ptrdiff_t>(Bytes))).handle());
  /// [cub]

  std::vector<unsigned> Sorted(Count);
  check(Stream.syncCopyDToH(Out, Sorted).takeStatus());
  std::sort(Keys.begin(), Keys.end());
  return verdict(Sorted == Keys);
}
