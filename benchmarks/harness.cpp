#include "harness.h"

#include "check.h"
#include "table.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <fstream>
#include <future>
#include <iostream>
#include <thread>
#include <vector>

namespace bench {

namespace {

std::vector<Row> Finished;

/// The rows print themselves.
class QuietReporter final : public benchmark::BenchmarkReporter {
  bool ReportContext(const Context &) override { return true; }
  void ReportRuns(const std::vector<Run> &) override {}
};

void runRow(benchmark::State &State, Row Result,
            const std::function<void(Row &)> &Measure) {
  while (State.KeepRunning()) {
    try {
      Measure(Result);
      State.SetIterationTime(Result.Ours);
      State.SetLabel(Result.verdict());
      State.counters["peer_ns"] = Result.Peer * 1e9;
      State.counters["ratio"] = Result.ratio();
      State.counters["bytes"] = static_cast<double>(Result.Bytes);
    } catch (const std::exception &Failure) {
      Result.Error = Failure.what();
      State.SkipWithError(Failure.what());
    }
  }
  printTable(std::cerr, {Result}, /*Heading=*/false);
  Finished.push_back(std::move(Result));
}

} // namespace

double median(std::vector<double> Values) {
  std::sort(Values.begin(), Values.end());
  return (Values[(Values.size() - 1) / 2] + Values[Values.size() / 2]) / 2;
}

double secondsOnThreads(std::size_t Count, const ThreadWork &Prepare,
                        const ThreadWork &Work) {
  using Time = std::chrono::steady_clock::time_point;
  std::atomic<std::size_t> Ready = 0;
  const auto Run = [&](std::size_t Index) {
    // A failure waits in the future, so that the others are not kept waiting.
    auto Prepared = std::async(std::launch::deferred, Prepare, Index);
    Prepared.wait();
    for (++Ready; Ready < Count;)
      std::this_thread::yield();
    Prepared.get();
    const Time Start = Time::clock::now();
    Work(Index);
    return std::pair(Start, Time::clock::now());
  };
  std::vector<std::future<std::pair<Time, Time>>> Threads;
  Threads.reserve(Count);
  for (std::size_t Index = 0; Index < Count; ++Index)
    Threads.push_back(std::async(std::launch::async, Run, Index));
  Time First = Time::max();
  Time Last = Time::min();
  for (auto &Thread : Threads) {
    const auto [Start, End] = Thread.get();
    First = std::min(First, Start);
    Last = std::max(Last, End);
  }
  return std::chrono::duration<double>(Last - First).count();
}

void Row::compare(const Sample &OurSide, const Sample &PeerSide) {
  std::vector<double> OurTimes;
  std::vector<double> PeerTimes;
  const auto SampleFor = [&](double Seconds, std::size_t Fewest) {
    OurTimes.clear();
    PeerTimes.clear();
    while (Seconds > 0 || OurTimes.size() < Fewest)
      Seconds -= secondsOf([&] {
        OurTimes.push_back(OurSide());
        PeerTimes.push_back(PeerSide());
      });
  };
  SampleFor(Budget / 4, 1);
  SampleFor(Budget, Rounds);
  Ours = median(OurTimes);
  Peer = median(PeerTimes);
}

std::string Row::verdict() const {
  if (!Error.empty())
    return "error";
  if (Goal.Kind == Target::None)
    return "-";
  // A ratio is judged as it is printed, to two places.
  const bool Met = Goal.Kind == Target::Speedup
                       ? std::round(ratio() * 100) / 100 >= Goal.Value
                       : (Ours - Peer) * 1e9 <= Goal.Value;
  return Met ? "met" : "short";
}

void add(const std::string &Work, const std::string &PeerName, Target Goal,
         std::function<void(Row &)> Measure) {
  Row Planned;
  Planned.Work = Work;
  Planned.PeerName = PeerName;
  Planned.Goal = Goal;
  benchmark::RegisterBenchmark(
      (Work + "/" + PeerName).c_str(),
      [Planned, Measure = std::move(Measure)](benchmark::State &State) {
        runRow(State, Planned, Measure);
      })
      ->Iterations(1)
      ->UseManualTime();
}

bool runRows(const std::string &CSVPath) {
  std::ofstream CSV;
  if (!CSVPath.empty()) {
    CSV.open(CSVPath);
    require(CSV.is_open(), "cannot write the file that --csv names");
  }
  QuietReporter Quiet;
  const std::size_t Matched = benchmark::RunSpecifiedBenchmarks(&Quiet);
  if (!Finished.empty())
    printTable(std::cout, Finished, /*Heading=*/true);
  if (CSV.is_open())
    printCSV(CSV, Finished);
  return Matched > 0 &&
         std::all_of(Finished.begin(), Finished.end(),
                     [](const Row &Each) { return Each.Error.empty(); });
}

std::string sizeName(std::ptrdiff_t Bytes) {
  if (Bytes < KiB)
    return std::to_string(Bytes) + "B";
  const std::ptrdiff_t Unit = Bytes < MiB ? KiB : MiB;
  return std::to_string(Bytes / Unit) + (Unit == KiB ? "KiB" : "MiB") +
         (Bytes % Unit != 0 ? "+" + std::to_string(Bytes % Unit) : "");
}

} // namespace bench
