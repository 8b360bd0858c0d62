// Owning, checking and using blocks.

#ifndef ACXXEL_CORE_MEMORY_H
#define ACXXEL_CORE_MEMORY_H

#include "core/block.h"
#include "core/stream.h"

namespace acxxel::core {

[[gnu::cold]] Status describeBadMemory(const detail::MemoryRange &Range,
                                       Device &Where, const char *What);

/// For a range that has an owner: whether that has not freed it.
inline bool isAlive(const detail::MemoryRange &Range) noexcept {
  return Range.Owner->Generation.load(std::memory_order_relaxed) ==
         Range.Generation;
}

/// An error unless \p Range is empty, or alive and usable from \p Where.
inline Status checkMemory(const detail::MemoryRange &Range, Device &Where,
                          const char *What) {
  const Block *Owner = Range.Owner;
  const bool Fine =
      Owner ? isAlive(Range) &&
                  (Owner->Where ? Owner->Where == &Where
                                : Owner->Platform == &Where.Platform)
            : Range.Generation != detail::MemoryRange::MovedFrom;
  return Fine ? Status() : describeBadMemory(Range, Where, What);
}

inline backend::Location locationOf(const detail::MemoryRange &Range,
                                    std::size_t Further = 0) noexcept {
  return {Range.Owner->Handle,
          static_cast<std::size_t>(Range.Offset) + Further};
}

inline bool needsNoOrdering(const Block &Used,
                            const StreamState &Stream) noexcept {
  return !Used.Home || Used.Home.get() == &Stream;
}

Status useElsewhere(Block &Used, StreamState &Stream);

/// Note [Stream order]. A block from Stream::mallocD has a home stream, whose
/// earlier work may still be using it for an earlier owner. Only that stream
/// can ignore this. Another stream first waits for that work, and from then on
/// the block is freed into quarantine like any other.
///
/// Call this before a stream's work uses a block.
inline Status use(Block &Used, StreamState &Stream) {
  if (!Stream.recording() && needsNoOrdering(Used, Stream))
    return {};
  return useElsewhere(Used, Stream);
}

/// Stream::mallocD, for a size that is not 0.
Expected<detail::MemoryRange> allocateOn(StreamState &Stream,
                                         std::size_t Bytes);

/// Adds a holder to a block, unless it has been freed.
bool tryHold(Block &Held) noexcept;
/// Takes a holder away; the last one frees the block.
void letGo(Block &Held) noexcept;

} // namespace acxxel::core

#endif
