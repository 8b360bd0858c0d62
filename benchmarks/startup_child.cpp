// A new process that builds a kernel and runs it once, for startup.cpp.

#include "check.h"
#include "driver.h"
#include "harness.h"
#include "startup_boost.h"

#include <cstdlib>
#include <fstream>
#include <iostream>

using namespace bench;

namespace {

/// Each way gives this the seconds that it took from the source to the kernel,
/// as soon as it has its result.
using Report = std::function<void(double Ready)>;

void startAcxxel(const std::string &Backend, const Report &Done) {
  acxxel::Platform &Platform = *take(acxxel::getPlatform(Backend));
  acxxel::Stream Stream = take(Platform.createStream());
  acxxel::Kernel Advance;
  const double Ready = secondsOf([&] {
    Advance = take(
        take(Platform.createProgramFromSource(advanceSource(Backend == "cuda")))
            .createKernel("advance"));
  });
  const int Start[] = {1};
  auto Counter = take(Platform.mallocD<int>(1));
  Stream.syncCopyHToD(Start, Counter).launch(Advance, 1, Counter, 2);
  require(take(Stream.read(Counter)) == 3, "the first result is wrong");
  Done(Ready);
}

void startDriver(const std::string &Backend, const std::string &DeviceName,
                 const Report &Done) {
  const auto Raw = openDriver(Backend, DeviceName);
  Raw->loadCompiler();
  Driver::Resource Program;
  const double Ready = secondsOf([&] {
    Program = Raw->compile(advanceSource(Backend == "cuda"));
    Raw->findKernel(Program);
  });
  int Value = 1;
  const auto Counter = Raw->allocate(sizeof(Value));
  Raw->write(Counter.get(), &Value, sizeof(Value), /*Wait=*/true);
  Raw->setArguments(Counter.get(), 2);
  Raw->launch();
  Raw->read(&Value, Counter.get(), sizeof(Value), /*Wait=*/true);
  require(Value == 3, "the first result is wrong");
  Done(Ready);
}

/// Switches every cache on, and puts it under \p Directory.
void moveCaches(const std::string &Directory) {
  // NOLINTBEGIN(concurrency-mt-unsafe): there is no other thread yet.
  for (const std::string Name :
       {"ACXXEL_CACHE_DIR", "CUDA_CACHE_PATH", "POCL_CACHE_DIR"})
    setenv(Name.c_str(), (Directory + "/").append(Name).c_str(), 1);
  setenv("HOME", Directory.c_str(), 1);
  setenv("XDG_CACHE_HOME", Directory.c_str(), 1);
  unsetenv("CUDA_CACHE_DISABLE");
  unsetenv("POCL_KERNEL_CACHE");
  // NOLINTEND(concurrency-mt-unsafe)
}

} // namespace

int main(int Count, char **Arguments) try {
  require(Count == 5, "acxxel-bench runs this program; run that instead");
  const std::string Way = Arguments[1];
  const std::string Directory = Arguments[4];
  moveCaches(Directory);
  const auto Start = std::chrono::steady_clock::now();
  const Report Done = [&](double Ready) {
    const std::chrono::duration<double> Total =
        std::chrono::steady_clock::now() - Start;
    std::ofstream(Directory + "/times") << Ready << ' ' << Total.count();
  };
  if (Way == "acxxel")
    startAcxxel(Arguments[2], Done);
#ifdef ACXXEL_BENCH_BOOST
  else if (Way == "boost")
    Done(startBoostCompute(Arguments[3]));
#endif
  else
    startDriver(Arguments[2], Arguments[3], Done);
  return 0;
} catch (const std::exception &Failure) {
  std::cerr << Failure.what() << '\n';
  return 1;
}
