// The timeline that ACXXEL_TRACE writes. A child process makes each one.

#include "support/kernel_test.h"
#include "support/process.h"
#include "support/threads.h"

#include <nlohmann/json.hpp>

#include <fstream>
#include <malloc.h>
#include <set>

namespace acxxel::test {
namespace {

using nlohmann::json;

class TraceDeathTest : public KernelTest {
protected:
  /// The same in the child, which runs the test again from its start.
  static std::string path() {
    const char *Scratch = std::getenv(ScratchVariable);
    return std::string(Scratch ? Scratch : ".") + "/a tracé.json";
  }

  /// Runs \p Work in a child that traces to \p Path, and that must then print
  /// what matches \p Output.
  static void runTraced(const std::string &Path, const char *Output,
                        const std::function<void()> &Work) {
    const ScopedVariable Trace("ACXXEL_TRACE", Path.c_str());
    const auto Child = [&] {
      Work();
      exitWithTheResult();
    };
    EXPECT_EXIT(Child(), testing::ExitedWithCode(0), Output);
  }

  void trace(const std::function<void()> &Work) {
    runTraced(path(), "^$", Work);
    Events = json::parse(std::ifstream(path())).at("traceEvents");
  }

  /// The events of a category whose names hold \p Name.
  std::vector<json> find(const char *Category, const std::string &Name) const {
    std::vector<json> Found;
    for (const json &Event : Events)
      if (Event.value("cat", "") == Category &&
          Event.value("name", "").find(Name) != std::string::npos)
        Found.push_back(Event);
    return Found;
  }

  static double start(const json &Event) { return Event.at("ts"); }
  static double end(const json &Event) {
    return start(Event) + Event.at("dur").get<double>();
  }
  static std::size_t countTracks(const std::vector<json> &Some) {
    std::set<std::string> Tracks;
    for (const json &Event : Some)
      Tracks.insert(Event.at("pid").dump() + "/" + Event.at("tid").dump());
    return Tracks.size();
  }

  json Events;
};
ACXXEL_ON_EACH_PLATFORM(TraceDeathTest);

TEST_P(TraceDeathTest, ShowsHostCallsDeviceWorkAndRangesOnOneClock) {
  trace([&] {
    const Kernel Saxpy = kernel("saxpy");
    const auto Host = pinned(Floats(1000));
    auto X = allocate<float>(1000);
    const TraceRange Range("the step");
    linger();
    S.asyncCopyHToD(Host, X).launch(Saxpy, threads(1000), 1.0F, X, X, 1000);
    EXPECT_OK(S);
    linger();
  });
  for (const char *Call : {"mallocD", "asyncCopyHToD", "launch", "sync",
                           "createProgramFromSource"})
    EXPECT_FALSE(find("host", Call).empty()) << Call;

  const json Range = find("user", "the step").at(0);
  const json Copy = find("device", "asyncCopyHToD").at(0);
  const json Saxpy = find("device", "saxpy").at(0);
  EXPECT_EQ(Range.at("ph"), "X");
  EXPECT_EQ(Copy.at("args").at("bytes"), 4000);
  EXPECT_EQ(countTracks({Copy, Saxpy}), 1U);
  EXPECT_EQ(countTracks({Range, Saxpy}), 2U);
  EXPECT_GT(end(Range) - start(Range), 60000) << "times are in microseconds";
  EXPECT_LT(start(Range), start(Copy));
  EXPECT_LE(start(Copy), start(Saxpy));
  EXPECT_LT(start(Saxpy), end(Saxpy));
  EXPECT_LT(end(Saxpy), end(Range));
}

TEST_P(TraceDeathTest, LosesNothingOfEndedThreadsOrUnsyncedStreams) {
  trace([&] {
    onThreads(4, [&](int) {
      const TraceRange Range("worker");
      Stream Own = newStream();
      auto Memory = allocate(10);
      for (int Round = 0; Round < 300; ++Round)
        Own.asyncMemsetD(Memory, 0);
    });
  });
  EXPECT_EQ(countTracks(find("user", "worker")), 4U);
  EXPECT_EQ(find("host", "asyncMemsetD").size(), 1200U);
  EXPECT_EQ(find("device", "asyncMemsetD").size(), 1200U);
}

TEST_P(TraceDeathTest, AnyNameIsValidJSON) {
  const std::string Names[] = {"\"},{\\", "line\nfeed\t\x01", "größe 数 🙂",
                               std::string(100000, 'n')};
  trace([&] {
    for (const std::string &Name : Names)
      const TraceRange Range(Name);
    const TraceRange NotUTF8("broken \xff\xc3 \xed\xa0\x80 \xe2\x82");
    const TraceRange Null(nullptr);
  });
  for (const std::string &Name : Names)
    EXPECT_EQ(find("user", Name).size(), 1U) << Name.substr(0, 20);
  EXPECT_EQ(find("user", "broken").size(), 1U);
}

TEST_P(TraceDeathTest, LeavesRecordingAndCallbacksWorking) {
  trace([&] {
    auto Cell = allocate(1);
    S.replay(take(S.record([&](Stream &In) { In.asyncFillD(Cell, 5); })));
    S.addCallback(
        [](Stream &, const Status &) { const TraceRange Range("inside"); });
    EXPECT_EQ(download(Cell), Ints{5});
  });
  EXPECT_FALSE(find("host", "replay").empty());
  EXPECT_EQ(find("user", "inside").size(), 1U);
}

TEST_P(TraceDeathTest, ALongRunKeepsLittleInMemory) {
  runTraced("/dev/null", "^$", [] {
    const auto HeapBytes = [] {
      return mallinfo2().uordblks + mallinfo2().hblkhd;
    };
    const std::size_t Before = HeapBytes();
    const std::string Name(200, 'n');
    for (int Round = 0; Round < 100000; ++Round)
      const TraceRange Range(Name);
    EXPECT_LT(HeapBytes(), Before + (10 << 20));
  });
}

TEST_P(TraceDeathTest, AFileThatCannotBeWrittenOnlyWarns) {
  runTraced(path() + ".missing/trace.json", "missing/trace.json",
            [&] { EXPECT_EQ(download(upload(Ints{5})), Ints{5}); });
}

} // namespace
} // namespace acxxel::test
