// The pools, beside the CUDA runtime's allocators and CUB's.

#include "cuda_peer.h"
#include "suites.h"

#include <cub/util_allocator.cuh>

#include <array>
#include <cmath>
#include <vector>

namespace bench {

namespace {

__global__ void touch(char *Memory) { *Memory = 1; }

/// Sizes in a fixed, shuffled order, spread evenly on a logarithmic scale.
class Sizes {
public:
  Sizes(std::ptrdiff_t Low, std::ptrdiff_t High) {
    const double Range = static_cast<double>(High) / static_cast<double>(Low);
    for (std::size_t I = 0; I < Count; ++I)
      All[I * 27 % Count] =
          std::lround(static_cast<double>(Low) *
                      std::pow(Range, static_cast<double>(I) / (Count - 1)));
  }
  std::ptrdiff_t next() { return All[Next++ % Count]; }

private:
  static constexpr std::size_t Count = 64;
  std::array<std::ptrdiff_t, Count> All{};
  std::size_t Next = 0;
};

// An allocator's cycle() allocates, launches a kernel on the memory if asked,
// and frees. Each has a stream of its own.

template <bool StreamOrdered> struct Pooled {
  explicit Pooled(Rig &On)
      : Platform(On.Platform), Stream(take(Platform.createStream())) {}
  void cycle(std::ptrdiff_t Bytes, bool Launch) {
    auto Memory = take(StreamOrdered ? Stream.mallocD<char>(Bytes)
                                     : Platform.mallocD<char>(Bytes));
    if (Launch)
      touch<<<1, 1, 0, Stream>>>(Memory);
  }
  void sync() { check(Stream.sync()); }

  acxxel::Platform &Platform;
  acxxel::Stream Stream;
};
using FromStream = Pooled<true>;
using FromPlatform = Pooled<false>;

template <typename Calls> struct Peer {
  explicit Peer(Rig &) { raiseReleaseThreshold(); }
  void cycle(std::ptrdiff_t Bytes, bool Launch) {
    void *Memory = nullptr;
    CHECK(Calls::allocate(&Memory, static_cast<std::size_t>(Bytes), Stream));
    if (Launch)
      touch<<<1, 1, 0, Stream>>>(static_cast<char *>(Memory));
    CHECK(Calls::release(Memory, Stream));
  }
  void sync() const { Stream.sync(); }

  CUDAStream Stream;
};

struct MallocAsync {
  static constexpr const char *Name = "cudaMallocAsync";
  static int allocate(void **Memory, std::size_t Bytes, cudaStream_t Stream) {
    return cudaMallocAsync(Memory, Bytes, Stream);
  }
  static int release(void *Memory, cudaStream_t Stream) {
    return cudaFreeAsync(Memory, Stream);
  }
};

struct Malloc {
  static constexpr const char *Name = "cudaMalloc";
  static int allocate(void **Memory, std::size_t Bytes, cudaStream_t) {
    return cudaMalloc(Memory, Bytes);
  }
  static int release(void *Memory, cudaStream_t) { return cudaFree(Memory); }
};

struct CUB {
  static constexpr const char *Name = "CUB";
  static cub::CachingDeviceAllocator &cache() {
    // Its default bins end at 2 MiB; these take every size, without a limit.
    static cub::CachingDeviceAllocator Cache(
        2, 8, cub::CachingDeviceAllocator::INVALID_BIN,
        cub::CachingDeviceAllocator::INVALID_SIZE, /*skip_cleanup=*/true);
    return Cache;
  }
  static int allocate(void **Memory, std::size_t Bytes, cudaStream_t Stream) {
    return cache().DeviceAllocate(0, Memory, Bytes, Stream);
  }
  static int release(void *Memory, cudaStream_t) {
    return cache().DeviceFree(0, Memory);
  }
};

struct Load {
  std::string Name;
  Sizes Bytes;
  int Cycles; ///< In one sample.
  bool Launch = false;
};

template <typename Allocator> Sample cycles(Allocator &From, const Load &Work) {
  const auto Cycle = [&From, Bytes = Work.Bytes,
                      Launch = Work.Launch]() mutable {
    From.cycle(Bytes.next(), Launch);
  };
  const auto Sync = [&From] { From.sync(); };
  return Work.Launch ? finishedBatch(Work.Cycles, Cycle, Sync)
                     : batch(Work.Cycles, Cycle, Sync);
}

template <typename Allocator, typename Calls>
void addPair(Rig &On, const Load &Work, Target Goal) {
  On.add("alloc/" + Work.Name, Calls::Name, Goal, [&On, Work](Row &Result) {
    Allocator Ours(On);
    Peer<Calls> Theirs(On);
    // The pool keeps spare blocks only once it has seen steady use.
    Load WarmUp = Work;
    WarmUp.Cycles *= 16;
    cycles(Ours, WarmUp)();
    Result.Budget = 0.2;
    Result.compare(cycles(Ours, Work), cycles(Theirs, Work));
  });
}

/// The time in which every thread does one cycle.
template <typename Allocator> Sample onThreads(Rig &On, const Load &Work) {
  constexpr std::size_t Threads = 8;
  std::vector<std::shared_ptr<Allocator>> Each(Threads);
  for (auto &Made : Each)
    Made = std::make_shared<Allocator>(On);
  return [Each, Work] {
    const auto Prepare = [&](std::size_t Index) {
      CHECK(cudaSetDevice(0));
      Each[Index]->cycle(KiB, false);
      Each[Index]->sync();
    };
    const auto Run = [&](std::size_t Index) {
      Sizes Bytes = Work.Bytes;
      for (int I = 0; I < Work.Cycles; ++I)
        Each[Index]->cycle(Bytes.next(), false);
    };
    return secondsOnThreads(Threads, Prepare, Run) / Work.Cycles;
  };
}

} // namespace

void addCUDAAllocation(Rig &On) {
  const Load Mixed = {"stream/4KiB-64MiB", {4 * KiB, 64 * MiB}, 1024};
  addPair<FromStream, MallocAsync>(On, Mixed, times(6));
  addPair<FromStream, CUB>(On, Mixed, {});

  addPair<FromPlatform, MallocAsync>(
      On, {"platform/256B-1MiB", {256, MiB}, 1024}, times(2));
  addPair<FromPlatform, MallocAsync>(On, {"platform/1MiB", {MiB, MiB}, 1024},
                                     times(2));
  for (const std::ptrdiff_t Bytes : {MiB, 16 * MiB, 256 * MiB})
    addPair<FromPlatform, Malloc>(
        On, {"platform/" + sizeName(Bytes), {Bytes, Bytes}, 64}, times(20));

  Load Loop = {"stream/launch-loop", {MiB, MiB}, 200, /*Launch=*/true};
  addPair<FromStream, MallocAsync>(On, Loop, times(1));
  addPair<FromStream, Malloc>(On, Loop, times(2.5));
  Loop.Name = "platform/launch-loop";
  addPair<FromPlatform, MallocAsync>(On, Loop, times(1));
  addPair<FromPlatform, Malloc>(On, Loop, times(2.5));

  On.add("alloc/stream/8-threads", MallocAsync::Name, times(4),
         [&On, Mixed](Row &Result) {
           Result.Budget = 0.3;
           Result.compare(onThreads<FromStream>(On, Mixed),
                          onThreads<Peer<MallocAsync>>(On, Mixed));
         });
  const Sample Ours =
      batch(32768, [&On] { take(On.Platform.newAsyncHostMem<char>(MiB)); });
  const Sample Theirs = batch(8, [] {
    void *Memory = nullptr;
    CHECK(cudaMallocHost(&Memory, MiB));
    CHECK(cudaFreeHost(Memory));
  });
  // The driver pins 2 MiB at a time, and reuses the rest of what stays pinned.
  // So its turn comes while the pool holds nothing.
  On.add("alloc/pinned/1MiB", "cudaMallocHost", times(100),
         [=, &On](Row &Result) {
           check(On.Platform.trimMemory());
           const double Alone = median({Theirs(), Theirs(), Theirs()});
           Result.compare(Ours, [Alone] { return Alone; });
         });
}

} // namespace bench
