// The devices' side of the timeline: a pair of markers around each piece of
// work, read later by the janitor.

#include "core/platform.h"
#include "core/stream.h"
#include "core/trace_file.h"

#include <deque>
#include <map>

namespace acxxel::core::trace {

struct DeviceSpan {
  std::string Name;
  std::size_t Bytes;
  std::int64_t Enqueued;
  std::shared_ptr<backend::Marker> Start;
  std::unique_ptr<backend::Marker> End;
};

namespace {

/// Work enqueued while this many spans are unfinished goes untimed.
constexpr std::size_t MaxPendingSpans = 65536;

/// Above any thread's id.
constexpr std::uint64_t FirstStreamTrack = 1 << 30;

/// Ties a device's clock to the timeline's.
struct Anchor {
  std::shared_ptr<backend::Marker> Point;
  std::int64_t Time = 0;
};

struct Track {
  Device *Where = nullptr;
  std::weak_ptr<StreamState> Stream;
  std::deque<std::unique_ptr<DeviceSpan>> Pending;
};

struct Timeline {
  std::mutex Mutex; ///< For Tracks.
  std::map<std::uint64_t, Track> Tracks;
  std::atomic<std::size_t> Pending = 0;
  std::atomic<bool> Overflowed = false;

  std::mutex CollectMutex; ///< For Anchors, and removing from Tracks.
  std::map<Device *, Anchor> Anchors;
  janitor::Chore Collecting{collectDeviceSpans};
};

std::int64_t nanosecondsBetween(backend::Marker &From, backend::Marker &To) {
  const Expected<double> Seconds = To.getSecondsSince(From);
  return Seconds.isError()
             ? 0
             : static_cast<std::int64_t>(Seconds.getValue() * 1e9);
}

/// Work cannot start before it is enqueued, and on an idle stream it starts at
/// once; that bound alone keeps the two clocks together.
void write(const DeviceSpan &Span, std::uint64_t Id, Anchor &Last) {
  const std::int64_t Chained =
      Last.Point ? Last.Time + nanosecondsBetween(*Last.Point, *Span.Start) : 0;
  Last = {Span.Start, std::max(Chained, Span.Enqueued)};
  File::get()->add(
      {"device",
       Span.Name,
       {},
       Span.Bytes,
       FirstStreamTrack + Id,
       Last.Time,
       std::max<std::int64_t>(0, nanosecondsBetween(*Span.Start, *Span.End))});
}

Expected<std::unique_ptr<DeviceSpan>>
begin(StreamState &Stream, const char *Name, std::size_t Bytes) {
  ACXXEL_TRY_VALUE(Start, Stream.Where.Driver.createMarker(true));
  ACXXEL_TRY_VALUE(End, Stream.Where.Driver.createMarker(true));
  auto Span = std::make_unique<DeviceSpan>(
      DeviceSpan{Name, Bytes, now(), std::move(Start), std::move(End)});
  ACXXEL_TRY(Stream.queue().record(*Span->Start));
  return Span;
}

} // namespace

DeviceSpan *beginDevice(StreamState &Stream, const char *Name,
                        std::size_t Bytes) noexcept {
  setHostBytes(Bytes);
  DeviceSpan *Open = nullptr;
  if (File::get() && !Stream.recording())
    bestEffort([&] {
      auto &All = immortal<Timeline>();
      if (All.Pending < MaxPendingSpans) {
        if (auto Made = begin(Stream, Name, Bytes); !Made.isError())
          Open = Made.getValue().release();
      } else if (!All.Overflowed.exchange(true)) {
        logWarning(concat("ACXXEL_TRACE: more than ", MaxPendingSpans,
                          " operations are pending; the rest go untimed"));
      }
    });
  return Open;
}

void endDevice(StreamState &Stream, DeviceSpan *Open) noexcept {
  std::unique_ptr<DeviceSpan> Ended(Open);
  bestEffort([&] {
    if (Stream.queue().record(*Ended->End).isError())
      return;
    auto &All = immortal<Timeline>();
    const std::lock_guard Lock(All.Mutex);
    Track &Own = All.Tracks[Stream.Id];
    if (!Own.Where) {
      Own.Where = &Stream.Where;
      Own.Stream = Stream.weak_from_this();
      File::get()->nameTrack(
          FirstStreamTrack + Stream.Id,
          concat(Stream.Where.describe(), ", stream ", Stream.Id));
    }
    Own.Pending.push_back(std::move(Ended));
    ++All.Pending;
    All.Collecting.request();
  });
}

bool collectDeviceSpans() {
  auto &All = immortal<Timeline>();
  const std::lock_guard Collecting(All.CollectMutex);
  std::unique_lock Lock(All.Mutex);
  for (auto Entry = All.Tracks.begin(); Entry != All.Tracks.end();) {
    Track &Own = Entry->second;
    while (!Own.Pending.empty()) {
      const DeviceSpan &Oldest = *Own.Pending.front();
      Lock.unlock();
      bool Finished = false;
      if (const Upkeep::Turn Turn = Own.Where->Platform.Chores.enter()) {
        const Expected<bool> Done = Oldest.End->isDone();
        Finished = isOver(Done);
        if (Finished && !Done.isError())
          write(Oldest, Entry->first, All.Anchors[Own.Where]);
      }
      Lock.lock();
      if (!Finished)
        break;
      Own.Pending.pop_front();
      --All.Pending;
    }
    Entry = Own.Pending.empty() && Own.Stream.expired()
                ? All.Tracks.erase(Entry)
                : std::next(Entry);
  }
  return All.Pending == 0;
}

} // namespace acxxel::core::trace
