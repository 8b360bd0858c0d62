// Prints what one live object costs among a usual number of them, and among ten
// times as many, on the default platform. A ratio near 1 is linear growth.

#include "core/program_cache.h"

#include <acxxel.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <vector>

using namespace acxxel;

static Platform &platform() { return *getDefaultPlatform().takeValue(); }

static void buffers(int Count) {
  Stream Queue = platform().createStream().takeValue();
  std::vector<DeviceMemory<int>> Live(static_cast<std::size_t>(Count));
  for (DeviceMemory<int> &Each : Live) {
    Each = platform().mallocD<int>(100).takeValue();
    Queue.asyncFillD(Each, 1).read(Each.asSpan().first(1)).getValue();
  }
}

static void streams(int Count) {
  std::vector<Stream> Live(static_cast<std::size_t>(Count));
  for (Stream &Each : Live) {
    Each = platform().createStream().takeValue();
    auto Cell = platform().mallocD<int>(1).takeValue();
    Each.asyncFillD(Cell, 1).read(Cell).getValue();
  }
}

static void graphNodes(int Count) {
  Stream Queue = platform().createStream().takeValue();
  auto Cell = Queue.mallocD<int>(1).takeValue();
  const auto Work = [&](Stream &Target) {
    for (int Node = 0; Node < Count; ++Node)
      Target.asyncFillD(Cell, Node);
  };
  Queue.replay(Queue.record(Work).getValue()).read(Cell).getValue();
}

static void cacheEntries(int Count) {
  std::string Folder = std::filesystem::temp_directory_path() / "acxxel-XXXXXX";
  if (!mkdtemp(Folder.data()))
    detail::fatal("cannot make ", Folder.c_str());
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread reads it.
  setenv("ACXXEL_CACHE_DIR", Folder.c_str(), 1);
  const core::DiskCache Cache;
  for (int Entry = 0; Entry < Count; ++Entry)
    Cache.store(std::to_string(Entry), "value");
  for (int Entry = 0; Entry < Count; ++Entry)
    static_cast<void>(Cache.find(std::to_string(Entry)));
  std::filesystem::remove_all(Folder);
}

/// The best of three runs, each from empty pools.
static double microsecondsEach(void (*Work)(int), int Count) {
  std::chrono::duration<double, std::micro> Best = std::chrono::hours(1);
  for (int Run = 0; Run < 3; ++Run) {
    static_cast<void>(platform().trimMemory());
    const auto Start = std::chrono::steady_clock::now();
    Work(Count);
    Best = std::min<decltype(Best)>(Best,
                                    std::chrono::steady_clock::now() - Start);
  }
  return Best.count() / Count;
}

static void compare(const char *Name, void (*Work)(int), int Usual) {
  const double Few = microsecondsEach(Work, Usual);
  const double Many = microsecondsEach(Work, 10 * Usual);
  std::printf("%-14s %8.1f us each of %5d, %8.1f us each of %6d: %4.1fx\n",
              Name, Few, Usual, Many, 10 * Usual, Many / Few);
}

int main() {
  compare("buffers", buffers, 1000);
  compare("streams", streams, 32);
  compare("graph nodes", graphNodes, 1000);
  compare("cache entries", cacheEntries, 100);
}
