// The parts of pageable copies that need no device.

#include "core/crew.h"
#include "core/host_copy.h"
#include "support/threads.h"

#include <gtest/gtest.h>

#include <sched.h>

#include <atomic>
#include <chrono>
#include <ctime>
#include <numeric>
#include <thread>
#include <vector>

namespace acxxel::core {
namespace {

using namespace std::chrono_literals;
using test::eventually;

/// A job that lasts until it is told to end, and counts its helpers.
struct EndlessJob {
  explicit EndlessJob(int Wanted)
      : Caller([this, Wanted] {
          crew::run([this] { eventually([this] { return Over.load(); }); },
                    [this](const crew::Recalled &Leave) {
                      ++Helpers;
                      CPUs = crew::usableCPUs();
                      eventually([&] { return Over || Leave(); });
                      --Helpers;
                      return !Over;
                    },
                    Wanted);
        }) {}
  EndlessJob(const EndlessJob &) = delete;
  EndlessJob &operator=(const EndlessJob &) = delete;
  ~EndlessJob() {
    Over = true;
    Caller.join();
  }

  std::atomic<bool> Over = false;
  std::atomic<int> Helpers = 0;
  std::atomic<int> CPUs = 0;
  std::thread Caller;
};

TEST(Crew, TwoJobsShareTheHelpersEvenly) {
  const EndlessJob First(12);
  ASSERT_TRUE(eventually([&] { return First.Helpers == 12; }));
  {
    const EndlessJob Second(12);
    EXPECT_TRUE(
        eventually([&] { return First.Helpers == 6 && Second.Helpers == 6; }));
  }
  EXPECT_TRUE(eventually([&] { return First.Helpers == 12; }));
}

TEST(Crew, HelpersKeepToTheCallersCPUs) {
  std::thread([] {
    cpu_set_t One;
    CPU_ZERO(&One);
    CPU_SET(static_cast<unsigned>(sched_getcpu()), &One);
    ASSERT_EQ(sched_setaffinity(0, sizeof(One), &One), 0);
    const EndlessJob Job(1);
    ASSERT_TRUE(eventually([&] { return Job.CPUs != 0; }));
    EXPECT_EQ(Job.CPUs, 1);
  }).join();
}

TEST(Crew, IdleHelpersUseNoProcessor) {
  {
    const EndlessJob Job(4);
    ASSERT_TRUE(eventually([&] { return Job.Helpers == 4; }));
  }
  const std::clock_t Before = std::clock();
  std::this_thread::sleep_for(200ms);
  EXPECT_LT(std::clock() - Before, CLOCKS_PER_SEC / 20);
}

TEST(HostCopy, MovesExactlyItsBytesAtAnyAlignment) {
  std::vector<unsigned char> Source(70000);
  std::iota(Source.begin(), Source.end(), 1);
  for (const CacheUse Use : {CacheUse::Stream, CacheUse::StreamAndDemoteSource,
                             CacheUse::DemoteDestination})
    for (const std::ptrdiff_t Shift : {0, 1, 31, 48})
      for (const std::ptrdiff_t Bytes : {0, 5, 16384, 16384 + 63, 65537}) {
        std::vector<unsigned char> Target(Source.size());
        std::vector<unsigned char> Wanted = Target;
        std::copy_n(Source.begin() + 3, Bytes, Wanted.begin() + Shift);
        copyHost(Target.data() + Shift, Source.data() + 3,
                 static_cast<std::size_t>(Bytes), Use);
        EXPECT_TRUE(Target == Wanted) << Bytes << " bytes at " << Shift;
      }
}

} // namespace
} // namespace acxxel::core
