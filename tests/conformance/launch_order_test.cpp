// Each kernel sees all the work before it, however the device overlaps them.

#include "support/platform_test.h"

namespace acxxel::test {
namespace {

// Every item reads what another block wrote, and overwrites what one read.
constexpr const char *Source = R"(
#include <acxxel/kernel.h>
ACXXEL_KERNEL void stir(ACXXEL_GLOBAL const uint32_t *QUALIFIER From,
                        ACXXEL_GLOBAL uint32_t *QUALIFIER To, uint32_t Shift,
                        int N) {
  ACXXEL_FOR_EACH(I, N) {
    To[I] = From[N - 1 - I] * 3 + From[(I + 1) % N] + Shift;
  }
})";

using Words = std::vector<unsigned>;

class LaunchOrder : public PlatformTest {
protected:
  static constexpr unsigned Steps = 60;

  void SetUp() override {
    PlatformTest::SetUp();
    if (!P)
      return;
    const auto Build = [&](const char *Qualifier) {
      const auto Options = ProgramOptions().define("QUALIFIER", Qualifier);
      return take(take(P->createProgramFromSource(Source, Options))
                      .createKernel("stir"));
    };
    Plain = Build("");
    Unaliased = Build("ACXXEL_RESTRICT"); // It does not overlap.
  }

  /// Leaves its result in \p A. Copies, fills and \p Other come between
  /// kernels.
  void enqueue(Stream &Main, Stream &Other, DeviceMemory<unsigned> &A,
               DeviceMemory<unsigned> &B) {
    const Event Point = take(P->createEvent(Timing::Off));
    const auto HandOver = [&](Stream &From, Stream &To) {
      From.enqueueEvent(Point);
      EXPECT_OK(To.waitOnEvent(Point));
    };
    for (unsigned Step = 0; Step < Steps; ++Step) {
      DeviceMemory<unsigned> &From = Step % 2 == 0 ? A : B;
      DeviceMemory<unsigned> &To = Step % 2 == 0 ? B : A;
      if (Step % 11 == 5)
        Main.asyncCopyDToD(From, To).asyncMemsetD(From, 0).asyncCopyDToD(To,
                                                                         From);
      const bool Elsewhere = Step % 13 == 7;
      if (Elsewhere)
        HandOver(Main, Other);
      (Elsewhere ? Other : Main)
          .launch(Step % 7 == 3 ? Unaliased : Plain,
                  KernelLaunchDimensions::cover(A.size()), From, To, Step,
                  A.size());
      if (Elsewhere)
        HandOver(Other, Main);
    }
  }

  static Words onHost(Words From) {
    Words To(From.size());
    for (unsigned Step = 0; Step < Steps; ++Step, From.swap(To))
      for (std::size_t I = 0; I < To.size(); ++I)
        To[I] =
            (From[To.size() - 1 - I] * 3) + From[(I + 1) % To.size()] + Step;
    return From;
  }

  Kernel Plain;
  Kernel Unaliased;
};
ACXXEL_ON_EACH_PLATFORM(LaunchOrder);

TEST_P(LaunchOrder, HoldsInAStreamAndInAReplay) {
  Stream Other = newStream();
  for (const int Count : {1, 4099, 100003}) {
    Words Wanted = sequence<unsigned>(Count, 1);
    auto A = upload(Wanted);
    auto B = allocate<unsigned>(Count);
    const Graph Recorded =
        take(S.record([&](Stream &Main) { enqueue(Main, Other, A, B); }));
    enqueue(S, Other, A, B);
    S.replay(Recorded).replay(Recorded);
    enqueue(S, Other, A, B);
    for (int Round = 0; Round < 4; ++Round)
      Wanted = onHost(Wanted);
    EXPECT_TRUE(download(A) == Wanted) << Count;
  }
}

TEST_P(LaunchOrder, AGraphTakesNothingOverFromAnEarlierOne) {
  Words Wanted = sequence<unsigned>(4099, 1);
  Graph Updated = take(S.record([](Stream &) {}));
  for (const Kernel *Step : {&Plain, &Plain, &Unaliased, &Unaliased, &Plain}) {
    auto A = upload(Wanted);
    auto B = allocate<unsigned>(A.size());
    const auto Chain = [&](Stream &Into) {
      const auto Shape = KernelLaunchDimensions::cover(A.size());
      for (unsigned Shift = 0; Shift < Steps; Shift += 2)
        Into.launch(*Step, Shape, A, B, Shift, A.size())
            .launch(*Step, Shape, B, A, Shift + 1, A.size());
    };
    const Graph Fresh = take(S.record(Chain));
    ASSERT_OK(S.update(Updated, Chain));
    S.replay(Fresh).replay(Updated);
    Wanted = onHost(onHost(Wanted));
    EXPECT_TRUE(download(A) == Wanted);
  }
}

} // namespace
} // namespace acxxel::test
