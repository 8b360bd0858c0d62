// The search for a kernel's fastest candidate, and the memory of it.

#include "algorithms/bench.h"
#include "algorithms/candidates.h"
#include "algorithms/entry.h"
#include "algorithms/kernel_source.h"

#include <acxxel/cache.h>

#include <chrono>
#include <locale>
#include <optional>
#include <sstream>

namespace acxxel {
namespace algorithms {
namespace {

using detail::Access;
using detail::Argument;
using Clock = std::chrono::steady_clock;

std::string describeSize(const Argument &Given) {
  if (Given.Kind == Argument::Memory)
    return std::to_string(rangeOf(Given).Bytes);
  std::string Size = std::to_string(Given.Type.Size);
  if (Given.Kind == Argument::Shared)
    Size +=
        'x' + std::to_string(*static_cast<const std::ptrdiff_t *>(Given.Data));
  return Size;
}

struct Search {
  Stream &Target;
  const KernelSource &Source;
  const std::string &Name;
  const SearchSpace &Space;
  const detail::TuneArguments &Arguments;

  Expected<TunedKernel> run() const;

private:
  std::string key(const DeviceInfo &Device) const;
  Expected<Kernel> build(const Candidate &Wanted) const;
  std::optional<TunedKernel> recall(const std::string &Key,
                                    std::size_t Count) const;
  Expected<TunedKernel> tryAll(const std::string &Key, std::size_t Count,
                               Bench &Data) const;
};

std::string Search::key(const DeviceInfo &Device) const {
  std::string Key = "tune";
  for (const std::string &Part :
       {Target.getPlatform()->getName(), Device.Name, Device.Driver,
        std::to_string(Device.ComputeUnits), Name})
    addToKey(Key, Part);
  addSpaceToKey(Key, Space);
  addToKey(Key += '|', keyOf(codeOf(Source).program(), codeOf(Source).Options));
  for (const Argument &Each : Arguments.Erased)
    addToKey(Key, describeSize(Each));
  return Key;
}

Expected<Kernel> Search::build(const Candidate &Wanted) const {
  const SourceCode &Code = codeOf(Source);
  ProgramOptions Options = Code.Options;
  addOptions(Options, Wanted.Defines);
  const Expected<Program> Built = Target.getPlatform()->createProgramFromSource(
      Code.program(), Options, Target.getDeviceIndex());
  if (Built.isError())
    return Built.getError();
  return Built.getValue().createKernel(Name);
}

/// An entry holds the winner's number and its nanoseconds.
void remember(const std::string &Key, std::size_t Index, float Seconds) {
  detail::storeInCache(
      Key, std::to_string(Index) + ' ' +
               std::to_string(static_cast<long long>(Seconds * 1e9F)));
}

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

Expected<TunedKernel> Search::tryAll(const std::string &Key, std::size_t Count,
                                     Bench &Data) const {
  // A skipped candidate is no error of the caller's.
  const ErrorScope Quiet;
  std::optional<TunedKernel> Best;
  std::size_t BestIndex = 0;
  Status FirstFailure;
  int Skipped = 0;
  bool RanOut = false;
  Expected<Kernel> Built = Kernel();
  std::size_t LastBuild = Count;
  Clock::time_point Reported = Clock::now();
  for (std::size_t Index = 0; Index < Count; ++Index) {
    if (Index > 0 &&
        std::chrono::duration<double>(Clock::now() - Reported).count() >=
            Access::state(Space).ReportSeconds) {
      logWarning("tuning '" + Name + "': tried " + std::to_string(Index) +
                 " of " + std::to_string(Count) + " candidates" +
                 (Best ? "; the best is " + Best->Description : ""));
      Reported = Clock::now();
    }

    const Candidate Next = candidateAt(Space, Index);
    if (std::exchange(LastBuild, Next.Build) != Next.Build)
      Built = build(Next);
    TunedKernel Trial = {Built.isError() ? Kernel() : Built.getValue(),
                         Next.Dimensions, Next.Description};
    const Status Failure =
        Built.isError() ? Built.getError() : Data.tryOut(Trial);
    const Expected<float> Seconds =
        Failure.isError() ? Failure : Data.time(Trial);
    // This fails too after a fault on the device, which no candidate survives.
    if (const Status Restored = Data.restore(); Restored.isError())
      return within(Next.Description, Restored);
    if (Failure.isError()) {
      RanOut = RanOut || Failure.getCode() == StatusCode::OutOfMemory;
      if (Skipped++ == 0)
        FirstFailure = within(Next.Description, Failure);
    } else if (Seconds.isError()) {
      return within(Next.Description, Seconds.getError());
    } else if (!Best || Seconds.getValue() < Best->Seconds) {
      Trial.Seconds = Seconds.getValue();
      Best = std::move(Trial);
      BestIndex = Index;
    }
  }
  if (!Best)
    return within("none of the " + std::to_string(Count) +
                      " candidates ran; the first",
                  FirstFailure);
  Best->Timed = static_cast<int>(Count) - Skipped;
  Best->Skipped = Skipped;
  // A candidate that found no memory might win another time.
  if (!RanOut)
    remember(Key, BestIndex, Best->Seconds);
  return *Best;
}

Expected<TunedKernel> Search::run() const {
  if (const Status &Problem = Access::state(Source).getError();
      Problem.isError())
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
  Bench Data(Arguments);
  if (Status Opened = Data.open(Target); Opened.isError())
    return Opened;
  return tryAll(Key, Count.getValue(), Data);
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
  if (Status First = algorithms::takeOutcome(Target, Own); First.isError())
    return First;
  return Result.takeValue();
}

} // namespace acxxel
