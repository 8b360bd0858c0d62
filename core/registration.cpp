#include "core/registration.h"

#include "core/entry.h"
#include "core/platform.h"
#include "core/stream.h"

namespace acxxel {

namespace core {

bool isPinnedElsewhere(Device &Through, void *Start, std::size_t Bytes) {
  const Slice Ours = findAddress(Start);
  if (Ours.Owner && !Ours.Owner->Where &&
      Ours.Owner->Platform == &Through.Platform)
    return true;
  backend::Backend &Driver = *Through.Platform.Driver;
  return Driver.isPinned(Through.Driver, Start) &&
         Driver.isPinned(Through.Driver, advance(Start, Bytes - 1));
}

std::pair<HostRegistry::SegmentMap::iterator, HostRegistry::Piece>
HostRegistry::locate(char *Start, std::size_t Bytes) {
  const auto Until = [&](const char *Edge) {
    return std::min(Bytes, static_cast<std::size_t>(Edge - Start));
  };
  const auto After = Segments.upper_bound(Start);
  if (After != Segments.begin() && Start < std::prev(After)->second.End)
    return {std::prev(After), {Until(std::prev(After)->second.End), true}};
  return {After,
          {After == Segments.end() ? Bytes : Until(After->first), false}};
}

HostRegistry::Piece HostRegistry::search(void *Start, std::size_t Bytes) {
  const std::lock_guard Lock(Mutex);
  return locate(static_cast<char *>(Start), Bytes).second;
}

Status HostRegistry::add(PlatformState &Platform, char *Start,
                         std::size_t Bytes, std::vector<char *> &Held) {
  ACXXEL_TRY_VALUE(Through, Platform.anyDevice());
  const std::lock_guard Changing(ChangeMutex);
  while (Bytes > 0) {
    Held.reserve(Held.size() + 1);
    auto [Found, Next] = locate(Start, Bytes);
    if (!Next.Pinned) {
      Segment Added = {Start + Next.Bytes, nullptr, 0};
      if (!isPinnedElsewhere(*Through, Start, Next.Bytes)) {
        ACXXEL_TRY_VALUE(Pinned, Platform.Driver->registerHost(
                                     Through->Driver, Start, Next.Bytes));
        Added.Pinned = std::move(Pinned);
      }
      const std::lock_guard Lock(Mutex);
      Found = Segments.emplace(Start, std::move(Added)).first;
      Empty = false;
    }
    ++Found->second.Users;
    Held.push_back(Found->first);
    Start += Next.Bytes;
    Bytes -= Next.Bytes;
  }
  return {};
}

void HostRegistry::remove(const std::vector<char *> &Held) noexcept {
  const std::lock_guard Changing(ChangeMutex);
  for (char *Start : Held) {
    const auto Found = Segments.find(Start);
    if (--Found->second.Users > 0)
      continue;
    Found->second.Pinned.reset();
    const std::lock_guard Lock(Mutex);
    Segments.erase(Found);
    Empty = Segments.empty();
  }
}

Registration::~Registration() {
  for (const auto &[Key, Last] : Uses)
    Last.Stream->waitFor(Last.Epoch);
  Registry.remove(Segments);
}

void Registration::expectUse(StreamState &Stream) {
  const std::lock_guard Lock(Mutex);
  if (Uses.count(&Stream) != 0)
    return;
  for (auto Old = Uses.begin(); Old != Uses.end();)
    Old = Old->second.Stream->isGone() ? Uses.erase(Old) : std::next(Old);
  Uses.emplace(&Stream, Use{Stream.shared_from_this(), 0});
}

void Registration::noteUse(StreamState &Stream) noexcept {
  const std::lock_guard Lock(Mutex);
  Uses.find(&Stream)->second.Epoch = Stream.epoch();
}

} // namespace core

Status Platform::registerBytes(const void *Data, std::ptrdiff_t Bytes,
                               detail::MemoryRange &Whole) noexcept {
  return core::guarded("registerHostMem", [&]() -> Status {
    if (Bytes == 0)
      return {};
    ACXXEL_TRY(core::checkPinnable(static_cast<std::size_t>(Bytes)));
    core::BlockPtr Made = core::newBlock(*State, nullptr);
    Made->Handle = const_cast<void *>(Data);
    Made->Size = static_cast<std::size_t>(Bytes);
    Made->Registered = std::make_shared<core::Registration>(State->Registered);
    ACXXEL_TRY(State->Registered.add(*State, static_cast<char *>(Made->Handle),
                                     Made->Size, Made->Registered->Segments));
    Whole = core::handOutWhole(std::move(Made));
    return {};
  });
}

} // namespace acxxel
