// Copies between host and device, each timed until it is done.

#include "suites.h"

#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

namespace bench {

namespace {

using acxxel::Span;

constexpr std::ptrdiff_t Largest = 1024 * MiB;

/// Pages that have never been touched, as a large malloc gives.
std::shared_ptr<char> freshPages(std::ptrdiff_t Bytes) {
  const auto Size = static_cast<std::size_t>(Bytes);
  void *Pages = mmap(nullptr, Size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(Pages != MAP_FAILED, "out of host memory");
  return {static_cast<char *>(Pages),
          [Size](char *Start) { munmap(Start, Size); }};
}

/// Ordinary memory, much larger than the processor's caches.
char *arena() {
  static std::vector<char> Bytes(Largest, 1);
  return Bytes.data();
}

/// The part of the arena that was used longest ago.
char *coldPages(std::ptrdiff_t Bytes) {
  static std::ptrdiff_t Next = 0;
  if (Next + Bytes > Largest)
    Next = 0;
  return arena() + std::exchange(Next, Next + Bytes);
}

/// Keeps this thread, and so the library's helpers, on two CPUs.
class TwoCPUs {
public:
  TwoCPUs() {
    CHECK(sched_getaffinity(0, sizeof(Before), &Before));
    cpu_set_t Two = Before;
    for (std::size_t CPU = CPU_SETSIZE - 1; CPU_COUNT(&Two) > 2; --CPU)
      CPU_CLR(CPU, &Two);
    CHECK(sched_setaffinity(0, sizeof(Two), &Two));
  }
  ~TwoCPUs() { sched_setaffinity(0, sizeof(Before), &Before); }

private:
  cpu_set_t Before;
};

/// Device memory on both sides, and copies to or from it in one direction.
struct Route {
  Route(Rig &Where, bool ToDevice, std::ptrdiff_t Size)
      : On(Where), Up(ToDevice), Bytes(Size),
        Device(take(On.Platform.mallocD<char>(Bytes))),
        RawDevice(On.Raw->allocate(Bytes)) {
    check(On.Stream.asyncMemsetD(Device, 1).sync());
    On.Raw->fillBytes(RawDevice.get(), Bytes);
    On.Raw->sync();
  }

  void ours(char *Host) {
    const Span<char> Range(Host, Bytes);
    check((Up ? On.Stream.syncCopyHToD(Range, Device)
              : On.Stream.syncCopyDToH(Device, Range))
              .takeStatus());
  }
  void oursPinned(acxxel::AsyncHostMemorySpan<char> Host) {
    check((Up ? On.Stream.asyncCopyHToD(Host, Device)
              : On.Stream.asyncCopyDToH(Device, Host))
              .sync());
  }
  void peer(void *Host) const {
    if (Up)
      On.Raw->write(RawDevice.get(), Host, Bytes, /*Wait=*/true);
    else
      On.Raw->read(Host, RawDevice.get(), Bytes, /*Wait=*/true);
  }

  Rig &On;
  bool Up;
  std::ptrdiff_t Bytes;
  acxxel::DeviceMemory<char> Device;
  Driver::Resource RawDevice;
};

/// The library makes its staging buffers only once it has seen some traffic.
void earnStaging(Rig &On) {
  static const Rig *Warm = nullptr;
  if (std::exchange(Warm, &On) == &On)
    return;
  Route Path(On, true, 64 * MiB);
  for (int I = 0; I < 8; ++I) {
    Path.ours(arena());
    Path.peer(arena());
  }
}

enum class Pages { Warm, Cold, Fresh, ColdOnTwoCPUs };

template <typename Copy>
Sample pageable(Pages Kind, std::ptrdiff_t Bytes, Copy Run) {
  return [=] {
    if (Kind == Pages::Fresh) {
      const auto Host = freshPages(Bytes);
      return secondsOf([&] { Run(Host.get()); });
    }
    // An odd size also gets an odd address.
    char *Host = Kind == Pages::Warm ? arena() + Bytes % 2 : coldPages(Bytes);
    if (Kind == Pages::Warm)
      std::memset(Host, 1, static_cast<std::size_t>(Bytes));
    return batch(Bytes < 256 * KiB ? 10 : 1, [&] { Run(Host); })();
  };
}

std::string copyName(const char *Kind, bool Up, std::ptrdiff_t Bytes) {
  return std::string("copy/") + Kind + (Up ? "/up/" : "/down/") +
         sizeName(Bytes);
}

void addPageable(Rig &On, const char *Name, Pages Kind, bool Up,
                 std::initializer_list<std::ptrdiff_t> Sizes) {
  for (const std::ptrdiff_t Bytes : Sizes) {
    Target Goal = times(Bytes < 256 * MiB ? 2 : Up ? 4 : 2.5);
    if (Bytes < 16 * MiB || On.Info.SharesHostMemory ||
        Kind == Pages::ColdOnTwoCPUs)
      Goal = Parity;
    On.add(copyName(Name, Up, Bytes), "driver", Goal, [=, &On](Row &Result) {
      earnStaging(On);
      Route Path(On, Up, Bytes);
      std::optional<TwoCPUs> Limit;
      if (Kind == Pages::ColdOnTwoCPUs)
        Limit.emplace();
      Result.Bytes = Bytes;
      Result.Rounds = Bytes < 256 * MiB ? 5 : 3;
      Result.compare(
          pageable(Kind, Bytes, [&](char *Host) { Path.ours(Host); }),
          pageable(Kind, Bytes, [&](char *Host) { Path.peer(Host); }));
    });
  }
}

/// Compares the sample that \p Ours makes for a route with a raw pinned copy.
void addAgainstPinned(Rig &On, const char *Name, bool Up, std::ptrdiff_t Bytes,
                      Target Goal, Sample (*Ours)(Route &)) {
  On.add(copyName(Name, Up, Bytes), "pinned", Goal, [=, &On](Row &Result) {
    Route Path(On, Up, Bytes);
    const auto Host = On.Raw->allocatePinned(Bytes);
    std::memset(Host.get(), 1, static_cast<std::size_t>(Bytes));
    Result.Bytes = Bytes;
    Result.compare(Ours(Path), batch(1, [&] { Path.peer(Host.get()); }));
  });
}

template <typename Pinned> Sample pinnedCopy(Route &Path, Pinned Memory) {
  std::fill(Memory.begin(), Memory.end(), 1);
  return batch(1, [&Path, Host = std::make_shared<Pinned>(std::move(Memory))] {
    Path.oursPinned(*Host);
  });
}

Sample fromOwned(Route &Path) {
  return pinnedCopy(Path,
                    take(Path.On.Platform.newAsyncHostMem<char>(Path.Bytes)));
}

Sample fromRegistered(Route &Path) {
  return pinnedCopy(Path, take(Path.On.Platform.registerHostMem<char>(
                              {arena(), Path.Bytes})));
}

Sample fromPageable(Route &Path) {
  earnStaging(Path.On);
  return pageable(Pages::Cold, Path.Bytes,
                  [&Path](char *Host) { Path.ours(Host); });
}

} // namespace

void addCopies(Rig &On) {
  for (const bool Up : {true, false}) {
    for (const std::ptrdiff_t Bytes : {MiB, 64 * MiB}) {
      addAgainstPinned(On, "pinned", Up, Bytes, Parity, fromOwned);
      addAgainstPinned(On, "registered", Up, Bytes, Parity, fromRegistered);
    }
    addPageable(On, "warm", Pages::Warm, Up,
                {4, 1001, 4 * KiB, 64 * KiB + 1, 256 * KiB, MiB, 2 * MiB + 3,
                 4 * MiB, 8 * MiB, 16 * MiB, 64 * MiB + 5});
    addPageable(On, "cold", Pages::Cold, Up,
                {256 * KiB, MiB, 2 * MiB, 4 * MiB + 7, 16 * MiB, 64 * MiB,
                 256 * MiB, 300 * MiB + 11, Largest});
    addAgainstPinned(On, "cold", Up, 256 * MiB, times(0.8), fromPageable);
    addPageable(On, "two-cpus", Pages::ColdOnTwoCPUs, Up,
                {2 * MiB, 16 * MiB, 256 * MiB});
  }
  addPageable(On, "fresh", Pages::Fresh, false,
              {MiB, 4 * MiB, 16 * MiB, 256 * MiB});
}

} // namespace bench
