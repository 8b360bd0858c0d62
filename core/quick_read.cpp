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

constexpr std::size_t MaxBytes = 16384;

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

} // namespace

QuickReader::Mailbox QuickReader::acquire(Device &Where) {
  Mailbox Found;
  if (const std::lock_guard Lock(Mutex); !Idle.empty()) {
    Found = std::move(Idle.back());
    Idle.pop_back();
    return Found;
  }
  if (auto Made = Where.Platform.Driver->allocatePinned(Where.Driver, MaxBytes);
      !Made.isError())
    Found = Made.takeValue();
  return Found;
}

Expected<bool> QuickReader::tryRead(StreamState &Stream,
                                    const Transfer &Whole) {
  // Spinning would take a core from a device that is the host.
  if (Whole.Bytes > MaxBytes ||
      Stream.Where.Driver.Info.Kind == DeviceKind::CPU)
    return false;
  Mailbox Box = acquire(Stream.Where);
  if (!Box)
    return false;

  // The bytes can arrive before the driver has marked earlier events as done.
  const bool MayWatch = !Stream.HasNewEvents.exchange(false);
  const std::size_t Watched =
      MayWatch && Whole.Bytes <= MaxWatched ? Whole.Bytes : 0;
  std::memset(Box->Data, Blank, Watched);
  const Status Result = attempt([&]() -> Status {
    ACXXEL_TRY(Stream.queue().read(Box->Data, Whole.Memory, Whole.Bytes));
    Stream.noteBusy();
    return await(Stream, static_cast<std::atomic<unsigned char> *>(Box->Data),
                 Watched);
  });
  if (Result.isError()) {
    Stream.Where.retire(std::move(Box));
    return Result;
  }
  std::memcpy(Whole.Host, Box->Data, Whole.Bytes);
  const std::lock_guard Lock(Mutex);
  Idle.push_back(std::move(Box));
  return true;
}

void QuickReader::clear() noexcept {
  std::unique_lock Lock(Mutex);
  const std::vector<Mailbox> Dead = std::exchange(Idle, {});
  Lock.unlock();
}

} // namespace acxxel::core
