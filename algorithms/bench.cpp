#include "algorithms/bench.h"

#include <algorithm>
#include <limits>

namespace acxxel::algorithms {
namespace {

/// A candidate's time is the least of this many runs, or of as many as fit in
/// the budget.
constexpr int MostRuns = 7;
constexpr float BudgetSeconds = 0.05F;

} // namespace

Status Bench::open(Stream &Target) {
  if (Status Earlier = Target.sync(); Earlier.isError())
    return Earlier;
  Platform &Owner = *Target.getPlatform();
  Expected<Stream> Opened = Owner.createStream(Target.getDeviceIndex());
  if (Opened.isError())
    return Opened.getError();
  Own = Opened.takeValue();
  for (Event *Point : {&Start, &End}) {
    Expected<Event> Made = Owner.createEvent(Target.getDeviceIndex());
    if (Made.isError())
      return Made.getError();
    *Point = Made.takeValue();
  }

  for (const detail::Argument &Each : Arguments.Erased) {
    if (Each.Kind != detail::Argument::Memory || Each.Const)
      continue;
    const Bytes Original = bytesOf(rangeOf(Each));
    auto Copy = Own.mallocD<std::uint8_t>(Original.size());
    const Status Copied =
        Copy.isError() ? Copy.getError()
                       : Own.asyncCopyDToD(Original, Copy.getValue()).sync();
    if (Copied.isError())
      return within("cannot copy the arguments", Copied);
    Copies.emplace_back(Original, Copy.takeValue());
  }
  return {};
}

Stream &Bench::enqueueRestore() noexcept {
  for (const auto &[Original, Copy] : Copies)
    Own.asyncCopyDToD(Copy, Original);
  return Own;
}

Status Bench::restore() noexcept {
  Status Outcome = enqueueRestore().sync();
  // The caller's data is worth a second try, as the copies are about to go.
  if (Outcome.isError())
    static_cast<void>(enqueueRestore().sync());
  return Outcome;
}

Status Bench::tryOut(const TunedKernel &Trial) noexcept {
  Arguments.Launch(Arguments.Launcher, Own, Trial);
  return Own.sync();
}

Expected<float> Bench::time(const TunedKernel &Trial) noexcept {
  float Least = std::numeric_limits<float>::max();
  float Spent = 0;
  for (int Run = 0; Run < MostRuns && Spent < BudgetSeconds; ++Run) {
    // A kernel may not survive what an earlier run left.
    if (Status Ready = enqueueRestore().takeStatus(); Ready.isError())
      return Ready;
    Arguments.Launch(Arguments.Launcher, Own.enqueueEvent(Start), Trial);
    if (Status Ran = Own.enqueueEvent(End).sync(); Ran.isError())
      return Ran;
    const Expected<float> Seconds = End.getSecondsSince(Start);
    if (Seconds.isError())
      return Seconds.getError();
    Least = std::min(Least, Seconds.getValue());
    Spent += Seconds.getValue();
  }
  return Least;
}

} // namespace acxxel::algorithms
