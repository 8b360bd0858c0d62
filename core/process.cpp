#include "core/process.h"

#include "core/entry.h"
#include "core/janitor.h"
#include "core/platform.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>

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

/// Our threads outlive a plugin's `dlclose`, so its code must too.
void stayLoaded() noexcept {
  Dl_info Self = {};
  if (dladdr(&Watching, &Self) != 0)
    dlopen(Self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

} // namespace

void watchProcess() {
  if (!Watching.exchange(true)) {
    stayLoaded();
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
