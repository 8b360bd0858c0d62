// How soon a new process has its program, and its first result.

#include "suites.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <vector>

namespace bench {

namespace {

namespace fs = std::filesystem;

/// A private directory for every cache that a child may use.
class Caches {
public:
  Caches() { require(mkdtemp(Path.data()), "cannot make a directory"); }
  ~Caches() {
    std::error_code Ignored;
    fs::remove_all(Path, Ignored);
  }
  std::string Path = fs::temp_directory_path() / "acxxel-bench-XXXXXX";
};

/// As it was before `main`: an OpenCL loader may cut its list of drivers short
/// in place.
std::vector<std::string> Environment = [] {
  std::vector<std::string> Copy;
  for (char **Entry = environ; *Entry; ++Entry)
    Copy.emplace_back(*Entry);
  return Copy;
}();

/// Seconds, from several processes.
struct Times {
  std::vector<double> Ready, FirstResult;
};

void runChild(const Rig &On, std::string Way, Caches &In, Times &Found) {
  std::string Child =
      fs::read_symlink("/proc/self/exe").replace_filename("acxxel-bench-child");
  std::string Backend = On.Name;
  std::string Device = On.Info.Name;
  char *Arguments[] = {Child.data(),  Way.data(),     Backend.data(),
                       Device.data(), In.Path.data(), nullptr};
  std::vector<char *> Variables(Environment.size() + 1);
  std::transform(Environment.begin(), Environment.end(), Variables.begin(),
                 [](std::string &Entry) { return Entry.data(); });
  pid_t Process = 0;
  int Outcome = 0;
  CHECK(posix_spawn(&Process, Child.c_str(), nullptr, nullptr, Arguments,
                    Variables.data()));
  require(waitpid(Process, &Outcome, 0) == Process && Outcome == 0,
          "acxxel-bench-child failed");
  std::ifstream File(In.Path + "/times");
  File >> Found.Ready.emplace_back() >> Found.FirstResult.emplace_back();
  require(!File.fail(), "acxxel-bench-child left no times");
}

struct Starts {
  Times Cold, Warm;
};

/// Processes are slow to start, so the rows share them.
const Starts &startsOf(const Rig &On, const std::string &Way) {
  static std::map<std::string, Starts> Known;
  const std::string Key = On.Name + Way;
  if (Known.count(Key) == 0) {
    Starts Found;
    for (int Round = 0; Round < 3; ++Round) {
      Caches Empty;
      runChild(On, Way, Empty, Found.Cold);
      runChild(On, Way, Empty, Found.Warm);
    }
    Known[Key] = Found;
  }
  return Known[Key];
}

} // namespace

void addStartup(Rig &On) {
  const auto Add = [&On](const char *Work, const char *PeerName, Target Goal,
                         std::vector<double> Times::*Moment,
                         Times Starts::*Ours, Times Starts::*Peer,
                         const char *Way = "driver") {
    On.add(Work, PeerName, Goal, [=, &On](Row &Result) {
      Result.Ours = median(startsOf(On, "acxxel").*Ours.*Moment);
      Result.Peer = median(startsOf(On, Way).*Peer.*Moment);
    });
  };
  const auto Cold = &Starts::Cold;
  const auto Warm = &Starts::Warm;
  const auto Ready = &Times::Ready;
  Add("start/ready-cached", "driver-cold", times(20), Ready, Warm, Cold);
  Add("start/ready-cached", "driver-cached", times(2), Ready, Warm, Warm);
#ifdef ACXXEL_BENCH_BOOST
  if (!On.isCUDA())
    Add("start/ready-cached", "boost-cached", {}, Ready, Warm, Warm, "boost");
#endif
  Add("start/ready-cold", "driver-cold", Parity, Ready, Cold, Cold);
  const auto First = &Times::FirstResult;
  Add("start/first-result-cached", "driver-cached", Parity, First, Warm, Warm);
  Add("start/first-result-cold", "driver-cold", Parity, First, Cold, Cold);
}

} // namespace bench
