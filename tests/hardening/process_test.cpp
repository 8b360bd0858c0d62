// The life of a process: statics, exit, fork, plugins, and a failed device.

#include "hardening/fixture.h"
#include "support/files.h"
#include "support/threads.h"

#include <dlfcn.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace acxxel::test {
namespace {

class ProcessDeathTest : public PlatformTest {
protected:
  /// Runs \p Work in a new process, which must then exit well and quietly.
  template <typename Body> static void inAProcess(Body Work) {
    const auto Child = [&] {
      Work();
      exitWithTheResult();
    };
    EXPECT_EXIT(Child(), testing::ExitedWithCode(0), "^$");
  }
};
ACXXEL_ON_EACH_PLATFORM(ProcessDeathTest);

/// Built before the library starts, so destroyed after anything of its own.
struct {
  Words Host = Words(1000);
  Stream Queue;
  Kernel Affine;
  Graph Recorded;
  AsyncHostMemory<unsigned> Registered;
} Global;

TEST_P(ProcessDeathTest, GlobalGraphsKernelsAndRegistrationsAreQuiet) {
  inAProcess([&] {
    Global.Queue = newStream();
    Global.Affine = buildAffine(*P);
    Global.Registered = take(P->registerHostMem(Global.Host));
    auto Memory = upload(Global.Host);
    Global.Recorded = take(Global.Queue.record([&](Stream &Target) {
      Target.launch(Global.Affine, threadsFor(1000), Memory, 1, 1, 1000)
          .addCallback([](Stream &, const Status &) {})
          .asyncCopyDToH(Memory, Global.Registered);
    }));
    for (int Round = 0; Round < 50; ++Round)
      Global.Queue.replay(Global.Recorded);
  });
}

TEST_P(ProcessDeathTest, ARecordingMayExit) {
  inAProcess([&] {
    static_cast<void>(S.record([](Stream &) { exitWithTheResult(); }));
  });
}

TEST_P(ProcessDeathTest, AnotherThreadMayExit) {
  inAProcess([&] {
    auto Memory = allocate(1 << 20);
    S.asyncFillD(Memory, 1);
    std::thread(exitWithTheResult).join();
  });
}

TEST_P(ProcessDeathTest, OtherThreadsMayBeBusyAtExit) {
  inAProcess([&] {
    // What they meet after the drivers have shut down is not a fault.
    setWarningHandler([](const std::string &) {});
    static std::atomic<int> Rounds = 0;
    const auto Work = [Target = P] {
      for (;; ++Rounds) {
        Expected<Stream> Own = Target->createStream();
        auto Memory = Target->mallocD<int>(1000);
        if (!Own.isError() && !Memory.isError())
          static_cast<void>(Own.getValue()
                                .asyncFillD(Memory.getValue(), 1)
                                .addCallback([](Stream &, const Status &) {})
                                .sync());
      }
    };
    std::thread(Work).detach();
    std::thread(Work).detach();
    EXPECT_TRUE(eventually([] { return Rounds > 20; }));
  });
}

TEST_P(ProcessDeathTest, AForkedChildGetsErrorsAndTheParentGoesOn) {
  inAProcess([&] {
    auto Memory = upload(Ints{7});
    Event Point = newEvent();
    Gate Held(S);
    S.enqueueEvent(Point);
    const pid_t Child = fork();
    if (Child == 0) {
      alarm(30);
      EXPECT_ERROR(S.sync(), InvalidState, "fork");
      EXPECT_ERROR(Point.sync(), InvalidState, "fork");
      EXPECT_ERROR(P->mallocD<int>(1), InvalidState, "fork");
      EXPECT_ERROR(getDefaultPlatform(), InvalidState, "fork");
      Memory = {};
      Point = Event();
      S = Stream();
      _exit(HasFailure() ? 1 : 0);
    }
    int Outcome = -1;
    waitpid(Child, &Outcome, 0);
    EXPECT_EQ(Outcome, 0);
    Held.open();
    EXPECT_EQ(download(Memory), Ints{7});
  });
}

TEST_P(ProcessDeathTest, PluginsMayBeLoadedAgainAndSideBySide) {
  const std::string First =
      std::filesystem::canonical("/proc/self/exe").parent_path() /
      "libacxxel-test-plugin.so";
  if (!std::filesystem::exists(First))
    GTEST_SKIP() << First << " is not beside this program";
  inAProcess([&] {
    const std::string Second = Folder().write("copy.so", readFile(First));
    int Value = 0;
    for (const std::string &Path : {First, Second, First, Second}) {
      void *Plugin = dlopen(Path.c_str(), RTLD_NOW);
      ASSERT_NE(Plugin, nullptr) << Path;
      const auto RoundTrip = reinterpret_cast<int (*)(const char *, int)>(
          dlsym(Plugin, "roundTrip"));
      ++Value;
      EXPECT_EQ(RoundTrip(GetParam().c_str(), Value), Value);
      dlclose(Plugin);
      linger();
    }
  });
}

TEST_P(ProcessDeathTest, AFailedDeviceTellsEveryCallbackAndEveryLaterCall) {
  if (!isCUDA())
    GTEST_SKIP() << "a kernel that faults on a CPU ends the process";
  inAProcess([&] {
    std::atomic<int> Told = 0;
    const auto Note = [&](Stream &, const Status &SoFar) {
      Told += SoFar.isError() ? 1 : 0;
    };
    const Kernel Affine = buildAffine(*P);
    const Graph Recorded =
        take(S.record([&](Stream &Target) { Target.addCallback(Note); }));
    auto Memory = allocate(1);
    {
      const Gate Held(S);
      S.launch(Affine, 1, nullptr, 1, 1, 1).addCallback(Note).replay(Recorded);
    }
    EXPECT_ERROR(S.sync(), DriverError, "");
    EXPECT_EQ(Told, 2);
    EXPECT_ERROR(S.asyncFillD(Memory, 1), DriverError, "");
    EXPECT_ERROR(S.read(Memory), DriverError, "");
  });
}

} // namespace
} // namespace acxxel::test
