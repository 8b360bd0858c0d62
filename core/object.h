// What the public classes' handles point to.

#ifndef ACXXEL_CORE_OBJECT_H
#define ACXXEL_CORE_OBJECT_H

#include "core/message.h"

#include <acxxel/handle.h>

#include <atomic>
#include <memory>

namespace acxxel::core {

/// Counted by detail::Handle. The last handle may go anywhere, inside a
/// callback too, so a destructor hands its driver objects to the janitor.
class Object {
public:
  Object() = default;
  Object(const Object &) = delete;
  Object &operator=(const Object &) = delete;
  virtual ~Object() = default;

  std::atomic<long> Handles = 1;
};

/// Wraps a new object in its public class.
template <typename Public> Public publish(std::unique_ptr<Object> Made) {
  return detail::Access::make<Public>(detail::Handle(Made.release()));
}

/// The object behind a public class, or null if that was moved from.
template <typename State, typename Public>
State *stateOf(const Public &Wrapper) noexcept {
  return static_cast<State *>(detail::Access::state(Wrapper).get());
}

inline Status movedFrom(const char *What) {
  return invalid("the ", What, " was moved from, or never created");
}

} // namespace acxxel::core

#endif
