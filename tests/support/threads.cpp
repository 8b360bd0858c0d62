#include "support/threads.h"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <future>
#include <thread>
#include <vector>

namespace acxxel::test {

bool eventually(const std::function<bool()> &Condition) {
  const auto End = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  while (!Condition()) {
    if (std::chrono::steady_clock::now() > End)
      return false;
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return true;
}

void linger() { std::this_thread::sleep_for(std::chrono::milliseconds(30)); }

struct Gate::Latch {
  std::atomic<bool> Open = false;
  std::atomic<bool> TimedOut = false;
  std::thread Opener;
};

Gate::Gate(Stream &Held) : State(std::make_shared<Latch>()) {
  Held.addCallback([Shared = State](Stream &, const Status &) {
    Shared->TimedOut = !eventually([&] { return Shared->Open.load(); });
  });
}

Gate::~Gate() {
  if (State->Opener.joinable())
    State->Opener.join();
  open();
  EXPECT_FALSE(State->TimedOut) << "a call waited for a stream that was held";
}

void Gate::open() { State->Open = true; }

void Gate::openSoon() {
  State->Opener = std::thread([this] {
    linger();
    open();
  });
}

bool Gate::isOpen() const { return State->Open; }

void onThreads(int Count, const std::function<void(int)> &Work) {
  std::atomic<int> Ready = 0;
  std::vector<std::future<void>> Running;
  Running.reserve(static_cast<std::size_t>(Count));
  for (int Index = 0; Index < Count; ++Index)
    Running.push_back(std::async(std::launch::async, [&, Index] {
      ++Ready;
      while (Ready < Count)
        std::this_thread::yield();
      Work(Index);
    }));
  for (std::future<void> &Thread : Running)
    Thread.get();
}

} // namespace acxxel::test
