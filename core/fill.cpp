// Fills of any element type, from a driver that repeats only small patterns.

#include "core/memory.h"

#include <algorithm>
#include <cstring>

namespace acxxel {

namespace core {
namespace {

Status fill(StreamState &Stream, backend::Location Start, std::size_t Bytes,
            const char *Pattern, std::size_t PatternBytes) {
  backend::Queue &Queue = Stream.queue();
  const backend::Capabilities &Can = Stream.Where.Driver.Can;
  // Borrowed memory may start at any address.
  const std::uintptr_t Base =
      Can.ViewAlignment == 0 ? reinterpret_cast<std::uintptr_t>(Start.Buffer)
                             : 0;
  std::size_t Widest = Can.MaxFillPattern;
  while (PatternBytes % Widest != 0 || (Base + Start.Offset) % Widest != 0)
    Widest /= 2;
  if (std::memcmp(Pattern, Pattern + Widest, PatternBytes - Widest) == 0)
    return Queue.fill(Start, Bytes, Pattern, Widest);

  // Write one element piece by piece, then keep doubling it.
  const auto At = [&](std::size_t Offset) {
    return backend::Location{Start.Buffer, Start.Offset + Offset};
  };
  for (std::size_t Done = 0; Done < PatternBytes; Done += Widest)
    ACXXEL_TRY(Queue.fill(At(Done), Widest, Pattern + Done, Widest));
  for (std::size_t Done = PatternBytes; Done < Bytes; Done *= 2)
    ACXXEL_TRY(Queue.copy(At(Done), Start, std::min(Done, Bytes - Done)));
  return {};
}

} // namespace
} // namespace core

Stream &Stream::fill(const char *Operation,
                     const detail::MemoryRange &Destination,
                     const void *Pattern, std::size_t Bytes) noexcept {
  return core::enqueue(
      *this, Operation, [&](core::StreamState &Self) -> Status {
        ACXXEL_TRY(
            core::checkMemory(Destination, Self.Where, "the destination"));
        const auto Total = static_cast<std::size_t>(Destination.Bytes);
        if (Total == 0)
          return {};
        ACXXEL_TRY(core::use(*Destination.Owner, Self));
        const core::trace::DeviceScope Timed(Self, Operation, Total);
        return core::fill(Self, core::locationOf(Destination), Total,
                          static_cast<const char *>(Pattern), Bytes);
      });
}

} // namespace acxxel
