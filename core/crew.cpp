#include "core/crew.h"

#include "core/entry.h"

#include <sched.h>

#include <algorithm>
#include <climits>
#include <condition_variable>
#include <fstream>
#include <list>
#include <mutex>
#include <thread>

namespace acxxel::core::crew {

namespace {

cpu_set_t affinity() noexcept {
  cpu_set_t Set;
  CPU_ZERO(&Set);
  sched_getaffinity(0, sizeof(Set), &Set);
  return Set;
}

/// A container's CPU limit does not show in the affinity.
int quotaInCPUs() noexcept {
  long Quota = 0;
  long Period = 0;
  bestEffort(
      [&] { std::ifstream("/sys/fs/cgroup/cpu.max") >> Quota >> Period; });
  return Quota > 0 && Period > 0 ? static_cast<int>(Quota / Period) : INT_MAX;
}

struct Job {
  const Share &Work;
  cpu_set_t CPUs;
  int Wanted;
  std::atomic<int> Helping = 0;
};

struct Crew {
  std::mutex Mutex;
  std::condition_variable Posted;
  std::list<Job *> Jobs;
  int Threads = 0;
  std::atomic<unsigned> Arrivals = 0;

  /// The job with the fewest helpers, of those that want more.
  Job *neediest() const noexcept {
    Job *Best = nullptr;
    for (Job *Each : Jobs)
      if (Each->Helping < Each->Wanted &&
          (!Best || Each->Helping < Best->Helping))
        Best = Each;
    return Best;
  }

  void help() {
    cpu_set_t CPUs = affinity();
    std::unique_lock Lock(Mutex);
    while (true) {
      Job *Chosen = nullptr;
      Posted.wait(Lock, [&] { return (Chosen = neediest()) != nullptr; });
      ++Chosen->Helping;
      const unsigned Seen = Arrivals;
      Lock.unlock();
      // Waking is slow, so it spreads as a tree and the caller does it once.
      Posted.notify_one();
      Posted.notify_one();
      if (!CPU_EQUAL(&CPUs, &Chosen->CPUs)) {
        CPUs = Chosen->CPUs;
        sched_setaffinity(0, sizeof(CPUs), &CPUs);
      }
      const bool More = Chosen->Work([&] { return Arrivals != Seen; });
      Lock.lock();
      if (!More)
        Chosen->Wanted = 0;
      --Chosen->Helping;
    }
  }
};

} // namespace

int usableCPUs() noexcept {
  static const int Quota = quotaInCPUs();
  const cpu_set_t Set = affinity();
  return std::max(1, std::min(Quota, CPU_COUNT(&Set)));
}

void run(const std::function<void()> &Lead, const Share &Help, int Helpers) {
  auto &All = immortal<Crew>();
  Job Mine = {Help, affinity(), Helpers};
  std::unique_lock Lock(All.Mutex);
  // Without more threads the job only takes longer.
  bestEffort([&] {
    for (; All.Threads < Helpers; ++All.Threads)
      std::thread([&All] { All.help(); }).detach();
  });
  const auto Entry = All.Jobs.insert(All.Jobs.end(), &Mine);
  ++All.Arrivals;
  Lock.unlock();
  All.Posted.notify_one();

  Lead();

  Lock.lock();
  All.Jobs.erase(Entry);
  Lock.unlock();
  // Each helper has at most one piece left: too short a wait to sleep.
  while (Mine.Helping > 0)
    std::this_thread::yield();
}

} // namespace acxxel::core::crew
