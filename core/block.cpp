#include "core/block.h"

#include "core/device.h"
#include "core/process.h"

namespace acxxel::core {

namespace {

constexpr std::size_t MaxLaunchViews = 1024;

struct Directory {
  struct Entry {
    Slice Part;
    bool Flat; ///< Whether the addresses after the key belong to it too.
  };

  std::mutex Mutex;
  std::map<std::uintptr_t, Entry> Entries;
  Block *Spares = nullptr;
};

/// Grows whenever the directory changes.
std::atomic<std::uint64_t> Revision = 1;

std::uintptr_t keyOf(const void *Address) noexcept {
  return reinterpret_cast<std::uintptr_t>(Address);
}

void enter(const void *Address, const Directory::Entry &Added) {
  auto &All = immortal<Directory>();
  const std::lock_guard Lock(All.Mutex);
  All.Entries.insert_or_assign(keyOf(Address), Added);
  ++Revision;
}

Slice search(std::uintptr_t Key) {
  auto &All = immortal<Directory>();
  const std::lock_guard Lock(All.Mutex);
  const auto After = All.Entries.upper_bound(Key);
  if (After == All.Entries.begin())
    return {};
  const auto &[Start, Found] = *std::prev(After);
  const std::size_t Distance = Key - Start;
  if (Distance >= (Found.Flat ? Found.Part.Bytes : 1))
    return {};
  return {Found.Part.Owner, Found.Part.Offset + Distance,
          Found.Part.Bytes - Distance};
}

Expected<std::shared_ptr<View>> makeView(const Slice &Part) {
  backend::Device &Driver = Part.Owner->Where->Driver;
  auto Made = std::make_shared<View>(Driver, nullptr);
  if (Part.Offset % Driver.Can.ViewAlignment == 0) {
    ACXXEL_TRY_VALUE(
        Buffer,
        Driver.createView({Part.Owner->Handle, Part.Offset}, Part.Bytes));
    Made->Buffer = Buffer;
  }
  return Made;
}

} // namespace

View::~View() {
  if (Buffer)
    Driver.release(Buffer);
}

BlockPtr newBlock(PlatformState &Platform, Device *Where) {
  auto &All = immortal<Directory>();
  const std::lock_guard Lock(All.Mutex);
  Block *Blank =
      All.Spares ? std::exchange(All.Spares, All.Spares->Next) : new Block();
  Blank->Platform = &Platform;
  Blank->Where = Where;
  Blank->Reusable = true;
  return BlockPtr(Blank);
}

void BlockDeleter::operator()(Block *Dead) const noexcept {
  auto &All = immortal<Directory>();
  {
    const std::lock_guard Lock(All.Mutex);
    if (std::exchange(Dead->Indexed, false))
      All.Entries.erase(keyOf(Dead->Handle));
    for (const auto &[Range, Part] : Dead->ExposedViews)
      if (Part)
        All.Entries.erase(keyOf(Part->handle()));
    ++Revision;
  }
  Dead->LaunchViews.clear();
  Dead->ExposedViews.clear();
  if (Dead->Where && Dead->Source)
    Dead->Where->Driver.release(Dead->Handle);
  Dead->Special.reset();
  Dead->Pinned.reset();
  Dead->Registered.reset();
  Dead->Source = nullptr;

  const std::lock_guard Lock(All.Mutex);
  Dead->Next = std::exchange(All.Spares, Dead);
}

detail::MemoryRange handOutWhole(BlockPtr Made) {
  Block &Whole = *Made;
  Whole.Self.emplace_back(std::move(Made));
  return Whole.handOut(Whole.Size);
}

void indexBlock(Block &Added) {
  enter(Added.Handle,
        {{&Added, 0, Added.Size},
         !Added.Where || Added.Where->Driver.Can.ViewAlignment == 0});
  Added.Indexed = true;
}

Slice findAddress(const void *Address) {
  // A launch loop asks about the same few addresses.
  struct Answer {
    std::uintptr_t Key;
    std::uint64_t Revision;
    Slice Part;
  };
  thread_local Answer Recent[64] = {};
  const std::uintptr_t Key = keyOf(Address);
  Answer &Known = Recent[slotOf(Address)];
  if (const std::uint64_t Now = Revision;
      Known.Key != Key || Known.Revision != Now)
    Known = {Key, Now, search(Key)};
  return Known.Part;
}

Expected<std::shared_ptr<View>> launchView(Block &Whole, std::size_t Offset) {
  const std::lock_guard Lock(Whole.ViewMutex);
  auto &Views = Whole.LaunchViews;
  if (const auto Found = Views.find(Offset); Found != Views.end())
    return Found->second;
  if (Views.size() >= MaxLaunchViews)
    Whole.Where->retire(std::make_shared<decltype(Whole.LaunchViews)>(
        std::exchange(Views, {})));
  ACXXEL_TRY_VALUE(Made, makeView({&Whole, Offset, Whole.Size - Offset}));
  return Views.emplace(Offset, Made).first->second;
}

Expected<void *> exposedView(const Slice &Part) {
  const std::lock_guard Lock(Part.Owner->ViewMutex);
  std::shared_ptr<View> &Known =
      Part.Owner->ExposedViews[{Part.Offset, Part.Bytes}];
  if (!Known) {
    ACXXEL_TRY_VALUE(Made, makeView(Part));
    enter(Made->handle(), {Part, false});
    Known = Made;
  }
  return Known->handle();
}

} // namespace acxxel::core
