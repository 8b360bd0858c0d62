// Per-thread state that stays usable while its thread, or the process, ends.

#ifndef ACXXEL_CORE_THREAD_SLOT_H
#define ACXXEL_CORE_THREAD_SLOT_H

#include <new>

namespace acxxel::core {

/// One T for each thread. Static objects are destroyed after the main thread's
/// own, and may still call the library: they get a new T, which is never
/// destroyed.
template <typename T> class ThreadSlot {
public:
  /// The thread's T, or null if it has not needed one.
  static T *find() noexcept { return Value; }

  static T &get() noexcept {
    if (!Value) {
      alignas(T) thread_local unsigned char Storage[sizeof(T)];
      Value = new (Storage) T();
      thread_local const Cleaner AtThreadExit;
    }
    return *Value;
  }

private:
  struct Cleaner {
    ~Cleaner() {
      Value->~T();
      Value = nullptr;
    }
  };

  static inline thread_local T *Value = nullptr;
};

} // namespace acxxel::core

#endif
