// What an Event is.

#ifndef ACXXEL_CORE_EVENT_H
#define ACXXEL_CORE_EVENT_H

#include "core/device.h"
#include "core/entry.h"
#include "core/object.h"

namespace acxxel::core {

class EventState final : public Object {
public:
  static constexpr const char *Noun = "event";

  EventState(Device &Owner, std::shared_ptr<backend::Marker> Backend,
             bool KeepsTime) noexcept
      : Where(Owner), Point(std::move(Backend)), Timed(KeepsTime) {}
  ~EventState() override {
    if (!mayCallDriver())
      Where.retire(std::move(Point));
  }

  Device &Where;
  std::shared_ptr<backend::Marker> Point;
  const bool Timed;
  /// Also true once the application could have recorded it by itself.
  std::atomic<bool> Enqueued = false;
};

inline Expected<EventState *> eventOf(const Event &Public) {
  if (auto *State = stateOf<EventState>(Public))
    return State;
  return movedFrom(EventState::Noun);
}

} // namespace acxxel::core

#endif
