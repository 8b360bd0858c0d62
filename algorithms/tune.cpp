// The search for a kernel's fastest candidate, and the memory of it.

#include "algorithms/candidates.h"
#include "algorithms/entry.h"
#include "algorithms/kernel_source.h"

#include <acxxel/cache.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <locale>
#include <optional>
#include <sstream>

namespace acxxel {
namespace algorithms {
namespace {

using detail::Access;
using detail::Argument;
using Clock = std::chrono::steady_clock;

/// A candidate's time is the least of this many runs, or of as many as fit in
/// the budget, after one that warms it up.
constexpr int MostRuns = 7;
constexpr float BudgetSeconds = 0.05F;

const detail::MemoryRange &rangeOf(const Argument &Memory) {
  return *static_cast<const detail::MemoryRange *>(Memory.Data);
}

std::string describeSize(const Argument &Given) {
  if (Given.Kind == Argument::Memory)
    return std::to_string(rangeOf(Given).Bytes);
  std::string Size = std::to_string(Given.Type.Size);
  if (Given.Kind == Argument::Shared)
    Size +=
        'x' + std::to_string(*static_cast<const std::ptrdiff_t *>(Given.Data));
  return Size;
}

/// A copy of the memory that the kernel may write.
class Backup {
public:
  explicit Backup(Stream &On) : Target(On) {}
  Backup(const Backup &) = delete;
  Backup &operator=(const Backup &) = delete;
  ~Backup() { restore(); }

  Status take(Span<const Argument> Arguments) {
    for (const Argument &Each : Arguments) {
      if (Each.Kind != Argument::Memory || Each.Const)
        continue;
      const Bytes Original = bytesOf(rangeOf(Each));
      auto Copy = Target.mallocD<std::uint8_t>(Original.size());
      if (Copy.isError())
        return within("cannot copy the arguments", Copy.getError());
      if (Status Copied =
              Target.asyncCopyDToD(Original, Copy.getValue()).sync();
          Copied.isError())
        return Copied;
      Copies.emplace_back(Original, Copy.takeValue());
    }
    return {};
  }

  void restore() noexcept {
    for (const auto &[Original, Copy] : Copies)
      Target.asyncCopyDToD(Copy, Original);
  }

private:
  Stream &Target;
  std::vector<std::pair<Bytes, DeviceMemory<std::uint8_t>>> Copies;
};

struct Search {
  Stream &Target;
  const KernelSource &Source;
  const std::string &Name;
  const SearchSpace &Space;
  const detail::TuneArguments &Arguments;

  Expected<TunedKernel> run() const;

private:
  struct Winner {
    std::size_t Index;
    TunedKernel Tuned;
  };

  std::string key(const DeviceInfo &Device) const;
  Expected<Kernel> build(const Candidate &Wanted) const;
  std::optional<TunedKernel> recall(const std::string &Key,
                                    std::size_t Count) const;
  Expected<float> time(const TunedKernel &Trial, Backup &Data) const;
  Expected<Winner> tryAll(std::size_t Count) const;
};

std::string Search::key(const DeviceInfo &Device) const {
  std::string Key = "tune";
  for (const std::string &Part :
       {Target.getPlatform()->getName(), Device.Name, Device.Driver,
        std::to_string(Device.ComputeUnits), Name})
    addToKey(Key, Part);
  addSpaceToKey(Key, Space);
  addSourceToKey(Key += '|', Source);
  for (const Argument &Each : Arguments.Erased)
    addToKey(Key, describeSize(Each));
  return Key;
}

Expected<Kernel> Search::build(const Candidate &Wanted) const {
  const auto &Code = Access::state(Source);
  ProgramOptions Options = Code.Options;
  addOptions(Options, Wanted.Defines);
  const std::vector<EmbeddedFile> Files = filesOf(Source);
  const Expected<Program> Built = Target.getPlatform()->createProgramFromSource(
      EmbeddedProgram{Files, Code.Embedded.IncludeDirectories}, Options,
      Target.getDeviceIndex());
  if (Built.isError())
    return Built.getError();
  return Built.getValue().createKernel(Name);
}

/// An entry holds the winner's number and its nanoseconds.
std::optional<TunedKernel> Search::recall(const std::string &Key,
                                          std::size_t Count) const {
  std::istringstream Entry(detail::findInCache(Key));
  Entry.imbue(std::locale::classic());
  std::size_t Index = 0;
  float Nanoseconds = 0;
  if (!(Entry >> Index >> Nanoseconds) || Index >= Count)
    return std::nullopt;
  const Candidate Known = candidateAt(Space, Index);
  const Expected<Kernel> Built = build(Known);
  if (Built.isError())
    return std::nullopt;
  return TunedKernel{Built.getValue(), Known.Dimensions, Known.Description,
                     Nanoseconds * 1e-9F};
}

Expected<float> Search::time(const TunedKernel &Trial, Backup &Data) const {
  Platform &Owner = *Target.getPlatform();
  const Expected<Event> Start = Owner.createEvent(Target.getDeviceIndex());
  const Expected<Event> End = Owner.createEvent(Target.getDeviceIndex());
  if (Start.isError() || End.isError())
    return Start.isError() ? Start.getError() : End.getError();

  float Least = std::numeric_limits<float>::max();
  float Spent = 0;
  for (int Run = 0; Run <= MostRuns && Spent < BudgetSeconds; ++Run) {
    Data.restore();
    Target.enqueueEvent(Start.getValue());
    Arguments.Launch(Arguments.Launcher, Trial);
    if (Status Ran = Target.enqueueEvent(End.getValue()).sync(); Ran.isError())
      return Ran;
    const Expected<float> Seconds =
        End.getValue().getSecondsSince(Start.getValue());
    if (Seconds.isError())
      return Seconds.getError();
    if (Run > 0) {
      Least = std::min(Least, Seconds.getValue());
      Spent += Seconds.getValue();
    }
  }
  return Least;
}

Expected<Search::Winner> Search::tryAll(std::size_t Count) const {
  // An earlier error must not be blamed on a candidate.
  if (Status Earlier = Target.sync(); Earlier.isError())
    return Earlier;
  Backup Data(Target);
  if (Status Taken = Data.take(Arguments.Erased); Taken.isError())
    return Taken;

  std::optional<Winner> Best;
  Status FirstFailure;
  int Skipped = 0;
  Expected<Kernel> Built = Kernel();
  std::size_t LastBuild = Count;
  Clock::time_point Reported = Clock::now();
  for (std::size_t Index = 0; Index < Count; ++Index) {
    if (Index > 0 &&
        std::chrono::duration<double>(Clock::now() - Reported).count() >=
            Access::state(Space).ReportSeconds) {
      logWarning("tuning '" + Name + "': tried " + std::to_string(Index) +
                 " of " + std::to_string(Count) + " candidates" +
                 (Best ? "; the best is " + Best->Tuned.Description : ""));
      Reported = Clock::now();
    }

    const Candidate Next = candidateAt(Space, Index);
    if (std::exchange(LastBuild, Next.Build) != Next.Build)
      Built = build(Next);
    TunedKernel Trial = {Built.isError() ? Kernel() : Built.getValue(),
                         Next.Dimensions, Next.Description};
    const Expected<float> Seconds =
        Built.isError() ? Built.getError() : time(Trial, Data);
    if (Seconds.isError()) {
      const Status Why = within(Next.Description, Seconds.getError());
      // A fault on the device outlasts the candidate that made it.
      if (Target.sync().isError())
        return Why;
      if (Skipped++ == 0)
        FirstFailure = Why;
    } else if (!Best || Seconds.getValue() < Best->Tuned.Seconds) {
      Trial.Seconds = Seconds.getValue();
      Best = Winner{Index, std::move(Trial)};
    }
  }
  if (!Best)
    return within("none of the " + std::to_string(Count) +
                      " candidates ran; the first",
                  FirstFailure);
  Best->Tuned.Timed = static_cast<int>(Count) - Skipped;
  Best->Tuned.Skipped = Skipped;
  return *Best;
}

Expected<TunedKernel> Search::run() const {
  if (const Status &Problem = Access::state(Source).Problem; Problem.isError())
    return Problem;
  const Expected<std::size_t> Count = countCandidates(Space);
  if (Count.isError())
    return Count.getError();
  const Expected<DeviceInfo> Device =
      Target.getPlatform()->getDeviceInfo(Target.getDeviceIndex());
  if (Device.isError())
    return Device.getError();

  const std::string Key = key(Device.getValue());
  if (std::optional<TunedKernel> Known = recall(Key, Count.getValue()))
    return *Known;
  const Expected<Winner> Found = tryAll(Count.getValue());
  // Other streams, too, see the data as it was once this returns.
  const Status Restored = Target.sync();
  if (Found.isError() || Restored.isError())
    return Found.isError() ? Found.getError() : Restored;
  const auto &[Index, Tuned] = Found.getValue();
  detail::storeInCache(
      Key, std::to_string(Index) + ' ' +
               std::to_string(static_cast<long long>(Tuned.Seconds * 1e9F)));
  return Tuned;
}

} // namespace
} // namespace algorithms

Expected<TunedKernel>
detail::tuneErased(Stream &Target, const KernelSource &Source,
                   const std::string &Name, const SearchSpace &Space,
                   const TuneArguments &Arguments) noexcept {
  Expected<TunedKernel> Result = TunedKernel();
  const Status Own = algorithms::reportInto(Target, "tune", [&] {
    Result = algorithms::Search{Target, Source, Name, Space, Arguments}.run();
    return Result.getError();
  });
  if (Status First = takeOutcome(Target, Own); First.isError())
    return First;
  return Result.takeValue();
}

} // namespace acxxel
