// Worker threads that help the callers of large copies.

#ifndef ACXXEL_CORE_CREW_H
#define ACXXEL_CORE_CREW_H

#include <functional>

namespace acxxel::core::crew {

/// Tells a helper to come back soon, because another job has arrived.
using Recalled = std::function<bool()>;

/// Does pieces of a job until none is left, or until it is recalled. Returns
/// whether there is more to do. It must not throw.
using Share = std::function<bool(const Recalled &)>;

/// How many CPUs the calling thread may use, by its affinity and its cgroup.
int usableCPUs() noexcept;

/// Runs \p Lead here and \p Help on up to \p Helpers threads, which concurrent
/// jobs share evenly. Returns when all have left the job. \p Lead must not
/// throw, and must be able to finish the job alone.
void run(const std::function<void()> &Lead, const Share &Help, int Helpers);

} // namespace acxxel::core::crew

#endif
