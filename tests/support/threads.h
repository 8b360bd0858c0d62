// Holding a stream still, and running code on many threads.

#ifndef ACXXEL_TESTS_SUPPORT_THREADS_H
#define ACXXEL_TESTS_SUPPORT_THREADS_H

#include <acxxel.h>

#include <functional>
#include <memory>

namespace acxxel::test {

/// Holds a stream with a blocking callback until it is opened or destroyed. A
/// gate that stays shut for seconds gives way and fails the test, so a call
/// that wrongly waits for the stream cannot hang.
///
/// Use it only in suites named Held*. CUDA may run all callbacks on one
/// thread, so wait for no other callback while a gate is shut.
class Gate {
public:
  explicit Gate(Stream &Held);
  Gate(const Gate &) = delete;
  Gate &operator=(const Gate &) = delete;
  ~Gate();

  void open();

  /// Opens the gate from another thread in a moment, so that this thread can
  /// make a call that must wait for it.
  void openSoon();

  bool isOpen() const;

private:
  struct Latch;
  std::shared_ptr<Latch> State;
};

/// Polls for some seconds until \p Condition holds, and says whether it did.
bool eventually(const std::function<bool()> &Condition);

/// Gives work that must not happen the time to happen.
void linger();

/// Starts `Work(Index)` on \p Count new threads at once, and joins them.
void onThreads(int Count, const std::function<void(int)> &Work);

} // namespace acxxel::test

#endif
