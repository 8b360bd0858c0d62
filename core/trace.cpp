// The host's side of the timeline.

#include "core/trace.h"

#include "core/entry.h"
#include "core/object.h"
#include "core/trace_file.h"

#include <unistd.h>

namespace acxxel {

namespace core::trace {

struct HostSpan {
  const char *Category;
  std::string Name;
  std::string Detail;
  std::size_t Bytes;
  std::int64_t Start;
};

namespace {

thread_local HostSpan *Newest = nullptr;

const Annotator &profiler() noexcept {
  static const Annotator Found = findAnnotator();
  return Found;
}

struct UserRange final : Object {
  explicit UserRange(const char *Name) noexcept : Timed(Name, {}, 0, "user") {}
  Scope Timed;
};

} // namespace

HostSpan *beginHost(const char *Category, const char *Name,
                    std::string_view Detail, std::size_t Bytes) noexcept {
  if (!File::get() && !profiler().Push) {
    Wanted = false;
    return nullptr;
  }
  Newest = nullptr;
  bestEffort([&] {
    Newest = std::make_unique<HostSpan>(
                 HostSpan{Category, Name, std::string(Detail), Bytes, now()})
                 .release();
  });
  if (Newest && profiler().Push)
    profiler().Push(Name);
  return Newest;
}

void endHost(HostSpan *Open) noexcept {
  const std::unique_ptr<HostSpan> Ended(Open);
  Newest = nullptr;
  if (profiler().Pop)
    profiler().Pop();
  if (File *Timeline = File::get())
    bestEffort([&] {
      Timeline->add({Ended->Category, Ended->Name, Ended->Detail, Ended->Bytes,
                     static_cast<std::uint64_t>(gettid()), Ended->Start,
                     now() - Ended->Start});
    });
}

void setHostBytes(std::size_t Bytes) noexcept {
  if (Newest)
    Newest->Bytes = Bytes;
}

} // namespace core::trace

TraceRange::TraceRange(const char *Name) noexcept {
  if (core::trace::isWanted())
    State = detail::Handle(new (std::nothrow)
                               core::trace::UserRange(Name ? Name : ""));
}

TraceRange::~TraceRange() = default;

} // namespace acxxel
