#include "core/memory.h"

#include "core/cuda_runtime.h"
#include "core/platform.h"
#include "core/recording.h"

#include <limits>

namespace acxxel {

namespace core {

namespace {

/// What every backend's pinned memory is aligned to.
constexpr std::size_t PinnedAlignment = 128;

/// Calls \p Allocate for the bytes of \p Count elements, if there are any.
template <typename Allocator>
Status allocateElements(std::ptrdiff_t Count, std::ptrdiff_t ElementSize,
                        detail::MemoryRange &Whole, Allocator Allocate) {
  std::ptrdiff_t Bytes = 0;
  if (Count < 0)
    return invalid("the count ", Count, " is negative");
  if (__builtin_mul_overflow(Count, ElementSize, &Bytes))
    return invalid("the count ", Count, " overflows: elements of ", ElementSize,
                   " bytes allow at most ",
                   std::numeric_limits<std::ptrdiff_t>::max() / ElementSize);
  if (Bytes == 0)
    return {};
  trace::noteBytes(static_cast<std::size_t>(Bytes));
  ACXXEL_TRY_VALUE(Made, Allocate(static_cast<std::size_t>(Bytes)));
  Whole = Made;
  return {};
}

Expected<detail::MemoryRange> allocateFrom(Pool &Source, std::size_t Bytes) {
  ACXXEL_TRY_VALUE(Taken, Source.take(Bytes));
  return Taken->handOut(Bytes);
}

Expected<detail::MemoryRange>
adopt(Device &Where, backend::Created<backend::SpecialBuffer> Given,
      std::size_t Bytes) {
  ACXXEL_TRY(Given.getError());
  BlockPtr Made = newBlock(Where.Platform, &Where);
  Made->Special = Given.takeValue();
  Made->Handle = Made->Special->Buffer;
  Made->Size = Bytes;
  // Borrowed memory may lie within another block.
  if (Made->Special->Host)
    indexBlock(*Made);
  return handOutWhole(std::move(Made));
}

void retireSpecial(Block &Freed) noexcept {
  StreamState::Leftovers Dead = std::exchange(Freed.Self, {});
  Freed.Where->retire(std::move(Dead.front()));
}

void unregister(Block &Registered) noexcept {
  StreamState::Leftovers Dead = std::exchange(Registered.Self, {});
  if (Thread.Callback)
    Thread.Callback->leave(Dead);
}

Expected<void *> expose(const Slice &Part) {
  Block &Whole = *Part.Owner;
  const backend::Capabilities &Can = Whole.Where->Driver.Can;
  if (!Can.DeviceFence)
    Whole.Reusable.store(false, std::memory_order_relaxed);
  if (Thread.Recorder)
    Thread.Recorder->keep(Whole);
  if (Whole.Home)
    useOnConvertedStream(Whole);

  if (Can.ViewAlignment == 0)
    return advance(Whole.Handle, Part.Offset);
  if (Part.Bytes == Whole.Requested)
    return Whole.Handle;
  if (Part.Bytes == 0)
    return {nullptr};
  return exposedView(Part);
}

/// A conversion cannot return a status.
void *exposeOrDie(const detail::MemoryRange &Range, bool Whole) noexcept {
  Block *Owner = Range.Owner;
  if (!Owner)
    return nullptr;
  if (!isAlive(Range))
    detail::fatal("a view of freed device memory was converted to a pointer");
  void *Handle = nullptr;
  const Status Result = attempt([&]() -> Status {
    ACXXEL_TRY_VALUE(
        Exposed,
        expose(Whole ? Slice{Owner, 0, Owner->Requested}
                     : Slice{Owner, static_cast<std::size_t>(Range.Offset),
                             static_cast<std::size_t>(Range.Bytes)}));
    Handle = Exposed;
    return {};
  });
  if (Result.isError())
    detail::fatal("cannot convert device memory to a pointer: ",
                  Result.getMessage().c_str());
  return Handle;
}

} // namespace

Status describeBadMemory(const detail::MemoryRange &Range, Device &Where,
                         const char *What) {
  const Block *Owner = Range.Owner;
  if (!Owner)
    return invalid(What, " was moved from");
  if (!isAlive(Range))
    return invalid(What, " views memory that has been freed");
  if (Owner->Where)
    return Where.requireSame(*Owner->Where, What);
  return invalid(What, " belongs to another platform: it is pinned for ",
                 Owner->Platform->Name, ", not ", Where.Platform.Name);
}

Status useElsewhere(Block &Used, StreamState &Stream) {
  if (Recording *Open = Stream.recording()) {
    Open->keep(Used);
    return {};
  }
  Used.Roamed.store(true, std::memory_order_relaxed);
  return Stream.waitFor(*Used.Home, Used.BusyEpoch);
}

Expected<detail::MemoryRange> allocateOn(StreamState &Stream,
                                         std::size_t Bytes) {
  // A graph may be replayed on any stream.
  if (Thread.Recorder)
    return allocateFrom(Stream.Where.Memory, Bytes);
  if (Block *Reused = Stream.Cache.take(Bytes))
    return Reused->handOut(Bytes);
  ACXXEL_TRY_VALUE(Idle, Stream.Where.Memory.take(Bytes));
  Idle->Home = Stream.shared_from_this();
  Idle->BusyEpoch = 0;
  Idle->Roamed.store(false, std::memory_order_relaxed);
  return Idle->handOut(Bytes);
}

bool tryHold(Block &Held) noexcept {
  int Holders = Held.Holders;
  while (Holders > 0 &&
         !Held.Holders.compare_exchange_weak(Holders, Holders + 1))
    ;
  return Holders > 0;
}

void letGo(Block &Held) noexcept {
  if (--Held.Holders > 0)
    return;
  if (!Held.Source) {
    retireSpecial(Held);
    return;
  }
  if (Held.Home && !Held.Roamed.load(std::memory_order_relaxed) &&
      Held.Reusable.load(std::memory_order_relaxed)) {
    Held.BusyEpoch = Held.Home->epoch();
    if (Held.Home->Cache.give(Held))
      return;
  }
  Held.Source->give(Held);
}

} // namespace core

void detail::freeMemory(core::Block *Owner) noexcept {
  if (core::Process == core::Phase::Forked)
    return;
  Owner->Generation.store(Owner->Generation.load(std::memory_order_relaxed) + 1,
                          std::memory_order_relaxed);
  if (Owner->Registered) {
    Owner->Holders = 0;
    core::unregister(*Owner);
    return;
  }
  // A `<<<>>>` launch in the recording may have used it unseen.
  if (core::Recording *Open = core::Thread.Recorder)
    Open->fail(core::attempt([&] {
      Open->keep(*Owner);
      return Status();
    }));
  core::letGo(*Owner);
}

void *detail::exposeMemory(const MemoryRange &Range) noexcept {
  return core::exposeOrDie(Range, false);
}

void *detail::exposeAllocation(const MemoryRange &Range) noexcept {
  return core::exposeOrDie(Range, true);
}

void *detail::hostAddress(const MemoryRange &Range) noexcept {
  return Range.Owner ? core::advance(Range.Owner->Handle,
                                     static_cast<std::size_t>(Range.Offset))
                     : nullptr;
}

using core::guarded;

Status Platform::allocate(std::ptrdiff_t Count, std::ptrdiff_t ElementSize,
                          int Device, detail::MemoryRange &Whole) noexcept {
  return guarded("mallocD", [&]() -> Status {
    ACXXEL_TRY_VALUE(Where, State->device(Device));
    return core::allocateElements(
        Count, ElementSize, Whole, [&](std::size_t Bytes) {
          return core::allocateFrom(Where->Memory, Bytes);
        });
  });
}

Status Stream::allocate(std::ptrdiff_t Count, std::ptrdiff_t ElementSize,
                        detail::MemoryRange &Whole) noexcept {
  return core::guardedOn<core::StreamObject>(
      *this, "mallocD", [&](core::StreamObject &Self) {
        return core::allocateElements(
            Count, ElementSize, Whole, [&](std::size_t Bytes) {
              return core::allocateOn(*Self.State, Bytes);
            });
      });
}

Status Platform::allocateManaged(std::ptrdiff_t Count,
                                 std::ptrdiff_t ElementSize, int Device,
                                 detail::MemoryRange &Whole,
                                 void *&Host) noexcept {
  return guarded("mallocManaged", [&]() -> Status {
    ACXXEL_TRY_VALUE(Where, State->device(Device));
    ACXXEL_TRY(core::allocateElements(
        Count, ElementSize, Whole, [&](std::size_t Bytes) {
          return core::adopt(*Where, Where->Driver.allocateManaged(Bytes),
                             Bytes);
        }));
    Host = Whole.Owner ? Whole.Owner->Special->Host : nullptr;
    return {};
  });
}

Status Platform::wrapBytes(const void *Native, std::ptrdiff_t Count,
                           std::ptrdiff_t ElementSize, int Device,
                           detail::MemoryRange &Whole) noexcept {
  return guarded("wrapDeviceMemory", [&]() -> Status {
    ACXXEL_TRY_VALUE(Where, State->device(Device));
    if (!Native && Count > 0)
      return core::invalid("the handle is null");
    return core::allocateElements(
        Count, ElementSize, Whole, [&](std::size_t Bytes) {
          return core::adopt(
              *Where,
              Where->Driver.wrapBuffer(const_cast<void *>(Native), Bytes),
              Bytes);
        });
  });
}

Status Platform::allocatePinned(std::ptrdiff_t Count,
                                std::ptrdiff_t ElementSize,
                                std::size_t Alignment,
                                detail::MemoryRange &Whole) noexcept {
  return guarded("newAsyncHostMem", [&]() -> Status {
    if (Alignment > core::PinnedAlignment)
      return core::invalid("the elements need an alignment of ", Alignment,
                           " bytes, but the limit is ", core::PinnedAlignment);
    return core::allocateElements(
        Count, ElementSize, Whole, [&](std::size_t Bytes) {
          return core::allocateFrom(State->Pinned, Bytes);
        });
  });
}

Expected<MemoryStats> Platform::getMemoryStats(int Device) noexcept {
  return guarded("getMemoryStats", [&]() -> Expected<MemoryStats> {
    ACXXEL_TRY_VALUE(Where, State->device(Device));
    return MemoryStats{Where->Memory.getStats(), State->Pinned.getStats()};
  });
}

Status Platform::trimMemory(int Device) noexcept {
  return guarded("trimMemory", [&]() -> Status {
    ACXXEL_TRY_VALUE(Where, State->device(Device));
    ACXXEL_TRY(Where->Memory.trim(true));
    Where->Rings.clear();
    Where->Reader.clear();
    return State->Pinned.trim(true);
  });
}

} // namespace acxxel
