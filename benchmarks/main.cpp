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
    addCUDAOperations(On);
  }
#endif
  addMatmul(On);
  addStartup(On);
  addOperations(On);
  addAlgorithms(On);
  addWholePrograms(On);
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

  // CUDA opens last and runs first, so that its context is the current one.
  std::list<Rig> Rigs;
  for (const char *Backend : {"opencl", "cuda"}) {
    try {
      Rigs.emplace_front(Backend);
    } catch (const std::exception &Failure) {
      std::cout << Backend << ": skipped: " << Failure.what() << '\n';
    }
  }
  for (Rig &On : Rigs) {
    std::cout << On.Name << ": " << On.Info.Name << ", " << On.Info.Driver
              << "; peers on " << On.Raw->deviceName() << '\n';
    benchmark::AddCustomContext(On.Name, On.Info.Name);
    addRows(On);
  }
  std::cout.flush();
  return runRows(CSVPath) ? 0 : 1;
} catch (const std::exception &Failure) {
  std::cerr << Failure.what() << '\n';
  return 2;
}
