#include "core/janitor.h"

#include "core/entry.h"
#include "core/platform.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

namespace acxxel::core::janitor {

namespace {

using namespace std::chrono_literals;
using Jobs = std::list<std::function<bool()>>;

struct Janitor {
  std::mutex Mutex;
  std::condition_variable Changed;
  Jobs Posted;
  bool Started = false;
  bool Working = false;

  void run() {
    Jobs Waiting;
    auto Pause = 250us;
    const auto HasNews = [this] { return !Posted.empty(); };
    std::unique_lock Lock(Mutex);
    while (true) {
      if (Waiting.empty())
        Changed.wait(Lock, HasNews);
      else
        Changed.wait_for(Lock, Pause, HasNews);
      if (Process != Phase::Running)
        return;
      Pause = HasNews() ? 250us : std::min(2 * Pause, 16000us);
      Waiting.splice(Waiting.end(), Posted);

      Working = true;
      Lock.unlock();
      bestEffort([] {
        for (PlatformState *Platform : allPlatforms())
          Platform->Driver->adoptThread();
      });
      Waiting.remove_if([](const std::function<bool()> &Job) {
        bool Done = false;
        bestEffort([&] { Done = Job(); });
        return Done;
      });
      Lock.lock();
      Working = false;
      Changed.notify_all();
    }
  }
};

} // namespace

void post(std::function<bool()> Job) {
  auto &Only = immortal<Janitor>();
  const std::lock_guard Lock(Only.Mutex);
  if (!Only.Started && Process == Phase::Running) {
    std::thread([&Only] { Only.run(); }).detach();
    Only.Started = true;
  }
  Only.Posted.push_back(std::move(Job));
  Only.Changed.notify_all();
}

void stop() noexcept {
  bestEffort([] {
    auto &Only = immortal<Janitor>();
    std::unique_lock Lock(Only.Mutex);
    Only.Changed.wait_for(Lock, 2s, [&] { return !Only.Working; });
  });
}

void Chore::request() noexcept {
  if (Requests++ != 0)
    return;
  const auto Attempt = [this] {
    unsigned Seen = Requests;
    return Job() && Requests.compare_exchange_strong(Seen, 0);
  };
  if (!bestEffort([&] { post(Attempt); }))
    Requests = 0;
}

} // namespace acxxel::core::janitor
