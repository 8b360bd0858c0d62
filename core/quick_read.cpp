#include "core/quick_read.h"

#include "core/platform.h"
#include "core/stream.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>

namespace acxxel::core {

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// A read of up to this many bytes always has a mailbox, and polls.
constexpr std::size_t SmallBytes = 16384;

/// Pinning a larger mailbox costs what it saves in this many reads.
constexpr unsigned MissesPerMailbox = 16;

/// Up to this many bytes are watched one by one.
constexpr std::size_t MaxWatched = 32;

/// A byte that differs from this has arrived. One that happens to equal it only
/// makes the wait fall back on the driver's word.
constexpr unsigned char Blank = 0xA5;

/// Spins through a short wait, and sleeps through a long one for a small part
/// of the time so far. Only the driver knows whether the stream has failed.
Status await(StreamState &Stream, const std::atomic<unsigned char> *Watched,
             std::size_t Count) {
  // Unlike a query of the queue, a marker ignores what other threads add.
  std::shared_ptr<backend::Marker> End;
  const Clock::time_point Start = Clock::now();
  for (Clock::duration NextQuery = 40us;;) {
    const auto Blanks =
        static_cast<std::size_t>(std::count(Watched, Watched + Count, Blank));
    if (Count > 0 && Blanks == 0)
      break;
    const Clock::duration Waited = Clock::now() - Start;
    if (Count > 0 && Blanks == Count && Waited < NextQuery)
      continue;
    const bool AskQueue =
        Stream.Where.Driver.Can.QueueQueries && Waited < 200us;
    if (!AskQueue && !End) {
      ACXXEL_TRY_VALUE(Point, Stream.checkpoint(Stream.epoch()));
      if (!Point)
        break;
      End = Point;
    }
    ACXXEL_TRY_VALUE(Done, AskQueue ? Stream.queue().isDone() : End->isDone());
    if (Done)
      break;
    NextQuery = Waited + 20us;
    if (Waited > 2ms)
      std::this_thread::sleep_for(std::min<Clock::duration>(Waited / 128, 1ms));
  }
  return {};
}

/// Guesses from how long a load takes: about 40 ns, or else 150 and more.
bool isCached(const void *Address) noexcept {
  const Clock::time_point Start = Clock::now();
  [[maybe_unused]] const char Byte =
      *static_cast<const volatile char *>(Address);
  return Clock::now() - Start < 100ns;
}

Status readAndPoll(StreamState &Stream, void *To, const Transfer &Whole) {
  // The bytes can arrive before the driver has marked earlier events as done.
  const bool MayWatch = !Stream.HasNewEvents.exchange(false);
  const std::size_t Watched =
      MayWatch && Whole.Bytes <= MaxWatched ? Whole.Bytes : 0;
  std::memset(To, Blank, Watched);
  if (Whole.Bytes <= MaxWatched)
    Stream.queue().expectRead();
  ACXXEL_TRY(Stream.queue().read(To, Whole.Memory, Whole.Bytes));
  Stream.noteBusy();
  return await(Stream, static_cast<std::atomic<unsigned char> *>(To), Watched);
}

} // namespace

QuickReader::Mailbox QuickReader::acquire(Device &Where, std::size_t Bytes) {
  std::unique_lock Lock(Mutex);
  if (const auto Fit = std::find_if(
          Idle.rbegin(), Idle.rend(),
          [Bytes](const Mailbox &Each) { return Each.Bytes >= Bytes; });
      Fit != Idle.rend()) {
    Mailbox Found = std::exchange(*Fit, Idle.back());
    Idle.pop_back();
    return Found;
  }
  if (Bytes > SmallBytes && ++Misses % MissesPerMailbox != 0)
    return {};
  Lock.unlock();

  // Smaller ones stay: freeing pinned memory may wait for the whole device.
  std::size_t Size = SmallBytes;
  while (Size < Bytes)
    Size *= 2;
  auto Made = Where.Platform.Driver->allocatePinned(Where.Driver, Size);
  return Made.isError() ? Mailbox() : Mailbox{Made.takeValue(), Size};
}

bool QuickReader::pays(Device &Where, const Transfer &Whole,
                       bool Pinned) const {
  const DeviceInfo &Info = Where.Driver.Info;
  // Spinning would take a core from a device that is the host.
  if (Whole.Bytes <= SmallBytes)
    return Info.Kind != DeviceKind::CPU;
  if (Whole.Bytes >= SmallestStagedDownload || Info.SharesHostMemory ||
      Pinned || isPinnedElsewhere(Where, Whole.Host, Whole.Bytes))
    return false;
  // The driver copies under its lock, with stores that bypass the cache. That
  // is the faster way for one thread and cold pages, else half as fast.
  return Readers > 1 || isCached(advance(Whole.Host, Whole.Bytes / 2));
}

Status QuickReader::read(StreamState &Stream, const Transfer &Whole,
                         bool Pinned) {
  ++Readers;
  Status Result = attempt([&] {
    Mailbox Box = pays(Stream.Where, Whole, Pinned)
                      ? acquire(Stream.Where, Whole.Bytes)
                      : Mailbox();
    return Box.Memory
               ? readThrough(std::move(Box), Stream, Whole)
               : Stream.queue().readNow(Whole.Host, Whole.Memory, Whole.Bytes);
  });
  --Readers;
  return Result;
}

Status QuickReader::readThrough(Mailbox Box, StreamState &Stream,
                                const Transfer &Whole) {
  void *Data = Box.Memory->Data;
  Status Result = attempt([&] {
    return Whole.Bytes <= SmallBytes
               ? readAndPoll(Stream, Data, Whole)
               : Stream.queue().readNow(Data, Whole.Memory, Whole.Bytes);
  });
  if (Result.isError()) {
    Stream.noteBusy();
    Stream.Where.retire(std::move(Box.Memory));
    return Result;
  }
  std::memcpy(Whole.Host, Data, Whole.Bytes);
  const std::lock_guard Lock(Mutex);
  Idle.push_back(std::move(Box));
  return {};
}

void QuickReader::clear() noexcept {
  std::unique_lock Lock(Mutex);
  const std::vector<Mailbox> Dead = std::exchange(Idle, {});
  Lock.unlock();
}

} // namespace acxxel::core
