// Recording and replaying kernels.

#include "support/kernel_test.h"
#include "support/threads.h"

namespace acxxel::test {
namespace {

ACXXEL_KERNEL_SUITE(ReplayedLaunch);

TEST_P(ReplayedLaunch, KeepsOrderAndTakesScalarsByValue) {
  const Kernel Affine = kernel("affine");
  auto X = upload(std::vector<unsigned>{1});
  const Graph Recorded = take(S.record([&](Stream &In) {
    for (unsigned Shift = 0; Shift < 100; ++Shift)
      In.launch(Affine, 64, X, 3, Shift, 1);
  }));
  unsigned Wanted = 1;
  for (int Round = 0; Round < 3; ++Round) {
    EXPECT_EQ(take(S.read(X)), Wanted);
    // A plain launch in between must not disturb what the graph has bound.
    S.replay(Recorded).launch(Affine, 64, X, 1, 7, 1);
    for (unsigned Shift = 0; Shift < 100; ++Shift)
      Wanted = (Wanted * 3) + Shift;
    Wanted += 7;
  }
}

TEST_P(ReplayedLaunch, TakesRawArgumentsOddSlicesAndSharedMemory) {
  const Kernel Add = kernel("add");
  const Kernel Reverse = kernel("reverse");
  auto Memory = upload(sequence(5));
  const Graph Recorded = take(S.record([&](Stream &In) {
    int *X = Memory.asSpan().subspan(1, 2);
    int Value = 10;
    int N = 2;
    void *const Addresses[] = {static_cast<void *>(&X), &Value, &N};
    const std::size_t Sizes[] = {sizeof(int *), sizeof(int), sizeof(int)};
    In.asyncKernelLaunch(Add, 64, Addresses, Sizes);
    In.launch(Reverse, 64, Memory.asSpan().last(4), 4, SharedMemory<int>(4));
  }));
  S.replay(Recorded);
  EXPECT_EQ(download(Memory), (Ints{0, 4, 3, 12, 11}));
  S.replay(Recorded);
  EXPECT_EQ(download(Memory), (Ints{0, 11, 12, 13, 14}));
}

TEST_P(ReplayedLaunch, ARefusedLaunchFailsTheRecording) {
  const Kernel Add = kernel("add");
  auto X = allocate(1);
  EXPECT_INVALID(S.record([&](Stream &In) { In.launch(Add, 64, X, 1.0F, 1); }),
                 "argument 2");
}

TEST_P(ReplayedLaunch, KeepsItsKernelAndTheMemoryOfARawLaunch) {
  auto Out = allocate(256);
  Graph Recorded;
  {
    const Kernel Sum =
        take(take(P->createProgramFromSource(source())).createKernel("sum"));
    const auto In = upload(sequence(256));
    Recorded = take(S.record([&](Stream &Target) {
      const int *A = In;
      int *B = Out;
      int N = 256;
      void *const Addresses[] = {static_cast<void *>(&A),
                                 static_cast<void *>(&A),
                                 static_cast<void *>(&B), &N};
      const std::size_t Sizes[] = {sizeof(int *), sizeof(int *), sizeof(int *),
                                   sizeof(int)};
      Target.asyncKernelLaunch(Sum, threads(N), Addresses, Sizes);
    }));
  }
  ASSERT_OK(P->trimMemory());
  const auto Successor = upload(Ints(256, -1));
  S.replay(Recorded);
  EXPECT_EQ(download(Out.asSpan().last(2)), (Ints{508, 510}));
}

TEST_P(ReplayedLaunch, EachReplayUsesTheArgumentsOfItsTime) {
  const Kernel Add = kernel("add");
  auto X = upload(Ints(128));
  const auto Adding = [&](int Value, int Count) {
    return [&, Value, Count](Stream &In) {
      In.launch(Add, threads(Count), X, Value, Count);
    };
  };
  Graph Recorded = take(S.record(Adding(1, 1)));
  S.addCallback([](Stream &, const Status &) { linger(); }).replay(Recorded);
  ASSERT_OK(S.update(Recorded, Adding(10, 1)));
  S.replay(Recorded);
  ASSERT_OK(S.update(Recorded, Adding(100, 128)));
  S.replay(Recorded);
  const Ints Got = download(X);
  EXPECT_EQ(Got.front(), 111);
  EXPECT_EQ(Got.back(), 100);
}

TEST_P(ReplayedLaunch, EightStreamsReplayOneGraphInTurn) {
  const Kernel Add = kernel("add");
  auto X = upload(Ints{0});
  const Graph Recorded = take(S.record([&](Stream &In) {
    In.launch(Add, 64, X, 1, 1).launch(Add, 64, X, 2, 1);
  }));
  onThreads(8, [&](int) {
    Stream Own = newStream();
    for (int Round = 0; Round < 25; ++Round)
      Own.replay(Recorded);
    EXPECT_OK(Own);
  });
  EXPECT_EQ(download(X), Ints{600});
}

TEST_P(ReplayedLaunch, AnotherThreadLaunchesTheSameKernelMeanwhile) {
  const Kernel Add = kernel("add");
  auto Mine = upload(Ints{0});
  auto Theirs = upload(Ints{0});
  S.replay(take(S.record([&](Stream &In) {
    In.launch(Add, 64, Mine, 1, 1);
    onThreads(1, [&](int) {
      EXPECT_EQ(take(newStream().launch(Add, 64, Theirs, 5, 1).read(Theirs)),
                5);
    });
  })));
  EXPECT_EQ(download(Mine), Ints{1});
  EXPECT_EQ(download(Theirs), Ints{5});
}

} // namespace
} // namespace acxxel::test
