// The life of the process: exit, fork and unloading.

#ifndef ACXXEL_CORE_PROCESS_H
#define ACXXEL_CORE_PROCESS_H

#include <atomic>

namespace acxxel::core {

enum class Phase : unsigned char {
  Running,
  /// Drivers may be shutting down. Calls still work as far as they do, but
  /// what is destroyed from now on is left to the operating system.
  Exiting,
  Forked, ///< In a child, which has neither our threads nor working drivers.
};
inline std::atomic<Phase> Process = Phase::Running;

/// Call after loading a driver, so that we finish before it does.
void watchProcess();

/// Stops `dlclose` from unloading the library that holds \p Address.
void keepLoaded(const void *Address);

/// The value of an environment variable, or "" if it is not set or the program
/// is setuid.
const char *environment(const char *Name) noexcept;

/// The one T of the process. It is never destroyed, because static objects and
/// other threads may use it until the very end.
template <typename T> T &immortal() {
  static T *const Only = new T();
  return *Only;
}

} // namespace acxxel::core

#endif
