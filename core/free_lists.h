// Free blocks by size: the pools' policy, apart from any question of safety.

#ifndef ACXXEL_CORE_FREE_LISTS_H
#define ACXXEL_CORE_FREE_LISTS_H

#include "core/block.h"

#include <array>
#include <cstddef>

namespace acxxel::core {

/// Blocks chained through Block::Next, newest first.
struct BlockList {
  Block *Head = nullptr;
  std::size_t Count = 0;
  std::size_t Bytes = 0;

  void push(Block &Added) noexcept {
    Added.Next = std::exchange(Head, &Added);
    ++Count;
    Bytes += Added.Size;
  }

  Block *pop() noexcept {
    if (!Head)
      return nullptr;
    --Count;
    Bytes -= Head->Size;
    return std::exchange(Head, Head->Next);
  }
};

/// Eight size classes for each doubling, so that less than 12.5% is wasted.
/// Blocks are never split: on OpenCL each must be a buffer of its own.
class FreeLists {
public:
  /// The size of a new block for a request of \p Bytes, which is not 0.
  static std::size_t roundUp(std::size_t Bytes) noexcept {
    const std::size_t Step = std::min(std::size_t{1} << stepBits(Bytes), Page);
    return (Bytes + Step - 1) & ~(Step - 1);
  }

  std::size_t bytes() const noexcept { return Total; }

  void push(Block &Added) noexcept {
    Added.Next = std::exchange(Heads[classOf(Added.Size)], &Added);
    Total += Added.Size;
  }

  /// The newest block that fits \p Bytes closely, or null.
  Block *pop(std::size_t Bytes) noexcept {
    const std::size_t Class = classOf(Bytes);
    if (Bytes <= 8 * Page)
      return Heads[Class] ? unlink(Heads[Class]) : nullptr;
    // The blocks of a large class differ in size.
    for (const std::size_t Near : {Class, Class + 1})
      for (Block **Link = &Heads[Near]; *Link; Link = &(*Link)->Next)
        if ((*Link)->Size >= Bytes && (*Link)->Size - Bytes <= Bytes / 8)
          return unlink(*Link);
    return nullptr;
  }

  /// Moves the blocks that \p Leaves picks to \p Target.
  template <typename Predicate>
  void extract(BlockList &Target, Predicate Leaves) {
    for (Block *&Head : Heads)
      for (Block **Link = &Head; *Link;)
        if (Leaves(**Link))
          Target.push(*unlink(*Link));
        else
          Link = &(*Link)->Next;
  }

private:
  /// Drivers round large allocations to this anyway. Rounding no further keeps
  /// what fits on the device without a pool fitting with it.
  static constexpr std::size_t Page = std::size_t{2} << 20;
  static constexpr unsigned SmallestStepBits = 9;

  static unsigned stepBits(std::size_t Bytes) noexcept {
    return static_cast<unsigned>(
        60 - __builtin_clzll((Bytes - 1) | 8U << SmallestStepBits));
  }

  static std::size_t classOf(std::size_t Bytes) noexcept {
    const unsigned Bits = stepBits(Bytes);
    return std::size_t{8} * (Bits - SmallestStepBits) + ((Bytes - 1) >> Bits);
  }

  Block *unlink(Block *&Link) noexcept {
    Total -= Link->Size;
    return std::exchange(Link, Link->Next);
  }

  std::array<Block *, std::size_t{8} * (63 - SmallestStepBits)> Heads = {};
  std::size_t Total = 0;
};

} // namespace acxxel::core

#endif
