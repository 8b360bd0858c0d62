// An NCCL all-reduce on Streams and DeviceMemory, with one rank for each GPU.

#include "example.h"

#include <nccl.h>

#include <vector>

static void check(ncclResult_t Result) {
  if (Result != ncclSuccess)
    check(acxxel::Status(ncclGetErrorString(Result)));
}

struct Rank {
  acxxel::Stream Stream;
  acxxel::DeviceMemory<int> Part;
  acxxel::DeviceMemory<int> Sum;
};

int main() {
  constexpr int Count = 1024;
  acxxel::Platform &CUDA = use(acxxel::getCUDAPlatform());
  const int Size = take(CUDA.getDeviceCount());
  std::vector<Rank> Ranks;
  std::vector<int> Ordinals; // ACXXEL_DEVICE can change the devices' order.
  for (int Device = 0; Device < Size; ++Device) {
    Ranks.push_back({take(CUDA.createStream(Device)),
                     take(CUDA.mallocD<int>(Count, Device)),
                     take(CUDA.mallocD<int>(Count, Device))});
    Ranks.back().Stream.asyncFillD(Ranks.back().Part, Device + 1);
    Ordinals.push_back(take(CUDA.getNativeDevice<int>(Device)));
  }

  /// [nccl]
  std::vector<ncclComm_t> Links(Ranks.size());
  check(ncclCommInitAll(Links.data(), Size, Ordinals.data()));
  check(ncclGroupStart());
  for (std::size_t I = 0; I < Ranks.size(); ++I)
    check(ncclAllReduce(Ranks[I].Part.handle(), Ranks[I].Sum.handle(), Count,
                        ncclInt, ncclSum, Links[I], Ranks[I].Stream));
  check(ncclGroupEnd());
  /// [nccl]

  bool Right = true;
  for (Rank &Each : Ranks) {
    std::vector<int> Sum(Count);
    check(Each.Stream.syncCopyDToH(Each.Sum, Sum).takeStatus());
    Right = Right && Sum == std::vector<int>(Count, Size * (Size + 1) / 2);
  }
  for (ncclComm_t Link : Links)
    check(ncclCommDestroy(Link));
  return verdict(Right);
}
