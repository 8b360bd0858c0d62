// The background thread that does what a destructor or a callback may not.

#ifndef ACXXEL_CORE_JANITOR_H
#define ACXXEL_CORE_JANITOR_H

#include <atomic>
#include <functional>

namespace acxxel::core::janitor {

/// Calls \p Job on the janitor's thread, again and again until it returns true.
/// The thread starts on first use, and sleeps while it has no job.
void post(std::function<bool()> Job);

/// Waits, for a bounded time, until the job that is running has returned. No
/// other starts once the process is exiting.
void stop() noexcept;

/// A job that is posted at most once at a time.
class Chore {
public:
  explicit Chore(std::function<bool()> Work) : Job(std::move(Work)) {}

  /// Makes sure that the job runs to its end after this call.
  void request() noexcept;

private:
  std::function<bool()> Job;
  std::atomic<unsigned> Requests = 0;
};

} // namespace acxxel::core::janitor

#endif
