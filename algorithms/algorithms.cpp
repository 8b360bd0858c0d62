// Checks a job, and turns it into launches of the skeletons.

#include "algorithms/entry.h"
#include "algorithms/specialization.h"

#include <algorithm>

namespace acxxel {
namespace algorithms {
namespace {

using detail::Job;
using detail::Operand;
using detail::Skeleton;

/// On a CPU, fewer tiles than this take less time than a second launch.
constexpr std::ptrdiff_t FewestCPUTiles = 4;

std::ptrdiff_t countOf(const Operand &Memory) {
  return Memory.Range.Bytes / Memory.Type.Size;
}

std::ptrdiff_t divideUp(std::ptrdiff_t Count, std::ptrdiff_t Each) {
  return (Count + Each - 1) / Each;
}

bool overlapsInPart(const Operand &Input, const Operand &Output) {
  const detail::MemoryRange &In = Input.Range;
  const detail::MemoryRange &Out = Output.Range;
  return In.Owner == Out.Owner && In.Generation == Out.Generation &&
         In.Offset < Out.Offset + Out.Bytes &&
         Out.Offset < In.Offset + In.Bytes &&
         (In.Offset != Out.Offset || In.Bytes != Out.Bytes);
}

Status check(const Job &Work, Span<const Operand> Operands) {
  const std::ptrdiff_t Count = countOf(Operands[0]);
  const bool Reduces = Work.Kind == Skeleton::Reduce;
  const auto WrongSize = [](const std::string &What, const Operand &Memory,
                            std::ptrdiff_t Wanted) {
    return invalid(What + " has " + std::to_string(countOf(Memory)) +
                   " elements, but must have " + std::to_string(Wanted));
  };
  if (const std::ptrdiff_t Wanted = Reduces ? 1 : Count;
      !Work.OnHost && countOf(Work.Output) != Wanted)
    return WrongSize("the output", Work.Output, Wanted);
  for (std::ptrdiff_t Index = 0; Index < Operands.size(); ++Index) {
    const Operand &Each = Operands[Index];
    const auto Name = [Index] {
      return std::string("the input ") + static_cast<char>('a' + Index);
    };
    if (Each.IsMemory && countOf(Each) != Count)
      return WrongSize(Name(), Each, Count);
    // A reduce writes only after it has read everything.
    if (Each.IsMemory && !Reduces && overlapsInPart(Each, Work.Output))
      return invalid(Name() + " overlaps the output; they must be the same "
                              "elements or share none");
  }
  return {};
}

std::uint64_t wordOf(const Operand &Each) {
  return Each.IsMemory ? static_cast<std::uint64_t>(Each.Range.Offset)
                       : Each.Bits;
}

/// One launch, with the parameters of ACXXEL_SKELETON.
struct Launch {
  Stream &Target;
  const Specialization &Code;
  std::ptrdiff_t Count;
  std::ptrdiff_t Blocks;
  Operand Output;
  Operand Initial;
  Span<const Operand> Operands;
  DeviceMemorySpan<std::uint64_t> Board;

  Status enqueue() const { return enqueueInto(bytesOf(Output.Range).base()); }

  /// Grows the pack until it has an index for each operand.
  template <std::ptrdiff_t... Index, typename Memory>
  Status enqueueInto(Memory OutputBase) const {
    constexpr std::ptrdiff_t Known = sizeof...(Index);
    if constexpr (Known < std::ptrdiff_t{detail::MaxOperands})
      if (Known < Operands.size())
        return enqueueInto<Index..., Known>(OutputBase);
    return errorOf([&] {
      Target.launch(Code.Function, {Grid(Blocks), Block(Code.Tile.Threads)},
                    OutputBase, static_cast<std::uint64_t>(Output.Range.Offset),
                    Board, static_cast<std::uint64_t>(Count), Initial.Bits,
                    std::uint32_t{Initial.Type.Size != 0},
                    bytesOf(Operands[Index].Range).base()...,
                    wordOf(Operands[Index])...);
    });
  }
};

Status enqueueScan(Launch Scan) {
  if (Scan.Blocks <= 1)
    return Scan.enqueue();
  // A counter, and two posts for each tile.
  const std::ptrdiff_t PostWords = divideUp(Scan.Output.Type.Size, 4);
  auto Board =
      Scan.Target.mallocD<std::uint64_t>(1 + 2 * PostWords * Scan.Blocks);
  if (Board.isError())
    return Board.getError();
  Scan.Board = Board.getValue();
  const Status Cleared =
      errorOf([&] { Scan.Target.asyncMemsetD(Scan.Board, 0); });
  return Cleared.isError() ? Cleared : Scan.enqueue();
}

/// Runs a reduce's last launch, and waits for its result.
Status fetch(const Launch &Last, void *Value) {
  Stream &Target = Last.Target;
  const Span<std::uint8_t> Result(static_cast<std::uint8_t *>(Value),
                                  Last.Output.Type.Size);
  // A CUDA kernel can write to pinned memory, which saves the copy's latency.
  if (Platform &Owner = *Target.getPlatform(); Owner.getName() == "CUDA") {
    auto Pinned = Owner.newAsyncHostMem<std::uint8_t>(Result.size());
    if (Pinned.isError())
      return Pinned.getError();
    if (Status Refusal = Last.enqueueInto(Pinned.getValue().data());
        Refusal.isError())
      return Refusal;
    // It may be an earlier call's error, which must keep its message.
    if (Status First = Target.sync(); First.isError()) {
      Target.reportError(First);
      return First;
    }
    std::copy_n(Pinned.getValue().data(), Result.size(), Result.data());
    return {};
  }
  auto OnDevice = Target.mallocD<std::uint8_t>(Result.size());
  if (OnDevice.isError())
    return OnDevice.getError();
  if (Status Refusal = Last.enqueueInto(OnDevice.getValue().asSpan());
      Refusal.isError())
    return Refusal;
  return errorOf([&] { Target.syncCopyDToH(OnDevice.getValue(), Result); });
}

Status finishReduce(Launch Last, const Job &Work) {
  Last.Blocks = 1;
  return Work.OnHost ? fetch(Last, Work.OnHost) : Last.enqueue();
}

/// A second launch folds the blocks' results, which fill at most one tile.
Status enqueueReduce(const Launch &Whole, const Job &Work) {
  const TileShape &Tile = Whole.Code.Tile;
  const std::ptrdiff_t Share = std::max(divideUp(Whole.Blocks, Tile.size()),
                                        Tile.Threads == 1 ? FewestCPUTiles : 1);
  Launch First = Whole;
  First.Blocks = divideUp(Whole.Blocks, Share);
  if (First.Blocks <= 1)
    return finishReduce(Whole, Work);

  auto Board = Whole.Target.mallocD<std::uint64_t>(First.Blocks);
  if (Board.isError())
    return Board.getError();
  First.Output = detail::operand(Board.getValue());
  First.Initial = {};
  if (Status Refusal = First.enqueue(); Refusal.isError())
    return Refusal;
  Launch Last = Whole;
  Last.Board = Board.getValue();
  Last.Count = First.Blocks;
  return finishReduce(Last, Work);
}

Status enqueue(Stream &Target, const Job &Work, Span<const Operand> Operands) {
  if (Status Refusal = check(Work, Operands); Refusal.isError())
    return Refusal;
  const auto Found = specialize(Target, Work, Operands);
  if (Found.isError())
    return Found.getError();
  const Specialization &Code = *Found.getValue();
  const std::ptrdiff_t Count = countOf(Operands[0]);
  const std::ptrdiff_t Tiles = divideUp(Count, Code.Tile.size());
  const Launch BlockForEachTile = {Target,      Code,         Count,    Tiles,
                                   Work.Output, Work.Initial, Operands, {}};
  if (Work.Kind == Skeleton::Scan)
    return enqueueScan(BlockForEachTile);
  if (Work.Kind == Skeleton::Reduce)
    return enqueueReduce(BlockForEachTile, Work);
  return BlockForEachTile.enqueue();
}

} // namespace
} // namespace algorithms

Status detail::runJob(Stream &Target, const Job &Work,
                      Span<const Operand> Operands) noexcept {
  const Status Own = algorithms::reportInto(Target, Work.Name, [&] {
    return algorithms::enqueue(Target, Work, Operands);
  });
  return Work.OnHost ? algorithms::takeOutcome(Target, Own) : Own;
}

} // namespace acxxel
