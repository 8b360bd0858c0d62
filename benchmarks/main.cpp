#include "suites.h"

#include <benchmark/benchmark.h>

#include <iostream>
#include <list>

using namespace bench;

namespace {

void addRows(Rig &On) {
  addCalls(On);
  addCopies(On);
  addReplay(On);
#ifdef ACXXEL_BENCH_NVCC
  if (On.isCUDA()) {
    addCUDAReplay(On);
    addCUDAAllocation(On);
  }
#endif
  addOperations(On);
}

} // namespace

int main(int Count, char **Arguments) try {
  benchmark::Initialize(&Count, Arguments);
  std::string CSVPath;
  for (int I = 1; I < Count; ++I) {
    const std::string Flag = "--csv=";
    const std::string Given = Arguments[I];
    if (Given.rfind(Flag, 0) != 0)
      throw std::runtime_error("unknown argument " + Given +
                               "; give --csv=FILE or what --help lists");
    CSVPath = Given.substr(Flag.size());
  }

  std::list<Rig> Rigs;
  for (const char *Backend : {"cuda", "opencl"}) {
    try {
      Rig &On = Rigs.emplace_back(Backend);
      std::cout << Backend << ": " << On.Info.Name << ", " << On.Info.Driver
                << "; peers on " << On.Raw->deviceName() << '\n';
      benchmark::AddCustomContext(Backend, On.Info.Name);
      addRows(On);
    } catch (const std::exception &Failure) {
      std::cout << Backend << ": skipped: " << Failure.what() << '\n';
    }
  }
  std::cout.flush();
  return runRows(CSVPath) ? 0 : 1;
} catch (const std::exception &Failure) {
  std::cerr << Failure.what() << '\n';
  return 2;
}
