/// \file
/// Rows that time Acxxel and a peer in turns.

#ifndef ACXXEL_BENCHMARKS_HARNESS_H
#define ACXXEL_BENCHMARKS_HARNESS_H

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace bench {

constexpr std::ptrdiff_t KiB = 1024;
constexpr std::ptrdiff_t MiB = KiB * KiB;

/// What a row must reach.
struct Target {
  enum Form { None, Speedup, ExtraNanoseconds };
  Form Kind = None;
  double Value = 0;
};

/// The peer's time is at least \p Ratio times ours.
constexpr Target times(double Ratio) { return {Target::Speedup, Ratio}; }
constexpr Target Parity = times(0.95);
constexpr Target Within100ns = {Target::ExtraNanoseconds, 100};

/// Does some work and returns the seconds that one unit of it took.
using Sample = std::function<double()>;

template <typename Work> double secondsOf(Work &&Run) {
  using Clock = std::chrono::steady_clock;
  const auto Start = Clock::now();
  Run();
  return std::chrono::duration<double>(Clock::now() - Start).count();
}

/// Times \p Count calls; then calls \p Settle, outside the timing.
template <typename Work, typename After = void (*)()>
Sample batch(int Count, Work Run, After Settle = [] {}) {
  return [Count, Run = std::move(Run), Settle]() mutable {
    const double Seconds = secondsOf([&] {
      for (int I = 0; I < Count; ++I)
        Run();
    });
    Settle();
    return Seconds / Count;
  };
}

/// Times \p Count calls and then \p Finish, which waits for their work.
template <typename Work, typename After>
Sample finishedBatch(int Count, Work Run, After Finish) {
  return [Calls = batch(Count, std::move(Run), Finish), Count] {
    return secondsOf(Calls) / Count;
  };
}

using ThreadWork = std::function<void(std::size_t Index)>;

/// Runs `Work(Index)` on \p Count threads at once, each after its own
/// `Prepare(Index)`. Returns the seconds from the first start to the last end.
double secondsOnThreads(std::size_t Count, const ThreadWork &Prepare,
                        const ThreadWork &Work);

double median(std::vector<double> Values);

/// One comparison: what it is, how long it may take, and what it found.
struct Row {
  std::string Work;
  std::string PeerName;
  Target Goal;

  double Budget = 0.1;      ///< Seconds of sampling, after the warm-up.
  std::size_t Rounds = 5;   ///< The fewest samples of each side.
  std::ptrdiff_t Bytes = 0; ///< Moved by a unit of work, to show bandwidth.

  double Ours = 0; ///< Median seconds.
  double Peer = 0; ///< Median seconds.
  std::string Note;
  std::string Error;

  /// Warms both sides up, then samples them in turns, so that drifting clocks
  /// and other load fall on both alike.
  void compare(const Sample &OurSide, const Sample &PeerSide);

  double ratio() const { return Peer / Ours; }
  /// "met", "short", "error", or "-" with no target.
  std::string verdict() const;
};

/// Registers the benchmark `Work/PeerName`. An exception fails only that row.
void add(const std::string &Work, const std::string &PeerName, Target Goal,
         std::function<void(Row &)> Measure);

/// Runs the selected rows, printing each as it ends and then the table, which
/// also goes to the file \p CSVPath if that is not empty. Returns whether rows
/// ran and none had an error.
bool runRows(const std::string &CSVPath);

/// Such as "4B", "16MiB" or "16MiB+3".
std::string sizeName(std::ptrdiff_t Bytes);

} // namespace bench

#endif
