#include "core/process.h"

#include "core/entry.h"
#include "core/janitor.h"
#include "core/platform.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>
#include <unordered_set>

namespace acxxel::core {

namespace {

std::atomic<bool> Watching = false;

/// A driver that is torn down under running work can crash.
void finishWork() noexcept {
  if (Watching && mayCallDriver())
    bestEffort([] {
      for (PlatformState *Platform : allPlatforms())
        Platform->finishWork();
    });
}

void shutDown() noexcept {
  if (Process != Phase::Running)
    return;
  finishWork();
  if (mayCallDriver())
    bestEffort([] {
      trace::collectDeviceSpans();
      for (PlatformState *Platform : allPlatforms())
        Platform->releaseIdle();
    });
  Process = Phase::Exiting;
  janitor::stop();
}

// Drivers register exit handlers as late as their first launch, and those run
// before ours. The main thread's objects are destroyed before any of them.
struct MainThreadExit {
  ~MainThreadExit() { finishWork(); }
};

void watchMainThread() noexcept {
  if (gettid() == getpid())
    thread_local const MainThreadExit AtExit;
}

[[maybe_unused]] const bool WatchedFromStart = (watchMainThread(), true);

} // namespace

void keepLoaded(const void *Address) {
  thread_local const void *Last = nullptr;
  if (Address == Last)
    return;
  struct Known {
    std::mutex Mutex;
    std::unordered_set<const void *> Addresses;
  };
  auto &All = immortal<Known>();
  std::unique_lock Lock(All.Mutex);
  if (All.Addresses.count(Address) == 0) {
    // The loader has a lock of its own, and a plugin's start-up holds that.
    Lock.unlock();
    if (Dl_info Library = {}; dladdr(Address, &Library) != 0)
      dlopen(Library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    Lock.lock();
    All.Addresses.insert(Address);
  }
  Last = Address;
}

void watchProcess() {
  // Our threads outlive a plugin's `dlclose`, so its code must too.
  keepLoaded(&Watching);
  if (!Watching.exchange(true)) {
    pthread_atfork(nullptr, nullptr, [] { Process = Phase::Forked; });
  }
  if (std::atexit(shutDown) != 0)
    throw std::bad_alloc();
}

const char *environment(const char *Name) noexcept {
  const char *Value = secure_getenv(Name);
  return Value ? Value : "";
}

} // namespace acxxel::core
