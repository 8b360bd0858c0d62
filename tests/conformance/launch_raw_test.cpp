// Launch shapes, and launches given addresses and sizes.

#include "support/kernel_test.h"
#include "support/process.h"
#include "support/threads.h"

#include <algorithm>

namespace acxxel::test {
namespace {

using Dimensions = KernelLaunchDimensions;

class RawLaunch : public KernelTest {
protected:
  template <typename... Types>
  Stream &launchShared(const Kernel &Function, const Dimensions &Shape,
                       std::size_t SharedBytes, Types... Values) {
    const std::vector<void *> Addresses = {static_cast<void *>(&Values)...};
    // NOLINTNEXTLINE(bugprone-sizeof-expression)
    const std::vector<std::size_t> Sizes = {sizeof(Types)...};
    return S.asyncKernelLaunch(Function, Shape, Addresses, Sizes, SharedBytes);
  }

  template <typename... Types>
  Stream &launch(const Kernel &Function, const Dimensions &Shape,
                 Types... Values) {
    return launchShared(Function, Shape, 0, Values...);
  }

  static int *pointer(DeviceMemorySpan<int> Memory) { return Memory; }

  /// The block's sides and the grid's, as the kernel saw them.
  Ints shapeOf(const Dimensions &Shape) {
    auto Out = upload(Ints(6));
    launch(kernel("shape"), Shape, pointer(Out));
    return download(Out);
  }
};
ACXXEL_ON_EACH_PLATFORM(RawLaunch);

TEST_P(RawLaunch, RunsAKernel) {
  const auto X = upload(Floats{1, 2, 3});
  auto Y = upload(Floats{10, 20, 30});
  float A = 2;
  const float *XPointer = X;
  float *YPointer = Y;
  int N = 3;
  void *Arguments[] = {&A, static_cast<void *>(&XPointer),
                       static_cast<void *>(&YPointer), &N};
  std::size_t Sizes[] = {sizeof(A), sizeof(float *), sizeof(float *),
                         sizeof(N)};
  S.asyncKernelLaunch(kernel("saxpy"), 64, Arguments, Sizes);
  EXPECT_EQ(download(Y), (Floats{12, 24, 36}));
  EXPECT_OK(launch(kernel("nothing"), {}));
}

TEST_P(RawLaunch, TakesASliceAtAnyOffset) {
  const Kernel Add = kernel("add");
  for (const int Offset : {0, 1, 3, 32, 128, 129, 256}) {
    Ints Wanted(300);
    auto Memory = upload(Wanted);
    launch(Add, 64, pointer(Memory.asSpan().subspan(Offset, 10)), 7, 10);
    std::fill_n(Wanted.begin() + Offset, 10, 7);
    EXPECT_EQ(download(Memory), Wanted) << Offset;
  }
}

TEST_P(RawLaunch, WrongArgumentsAreRefusedAndNothingRuns) {
  const Kernel Add = kernel("add");
  auto Memory = upload(Ints{0});
  int *X = Memory;
  ASSERT_OK(launch(Add, 64, X, 1, 1));
  EXPECT_INVALID(launch(Add, 64, X, 1), "asyncKernelLaunch", "add", 3, 2);
  EXPECT_INVALID(launch(Add, 64, X, 1, 1, 1), "add", 3, 4);
  EXPECT_INVALID(launch(Add, 64, X, 1L, 1), "add", "argument 2", 4, 8);
  EXPECT_INVALID(launch(Add, 64, 1, 1, 1), "add", "argument 1", 4, 8);

  int One = 1;
  void *const Addresses[] = {static_cast<void *>(&X), &One, nullptr};
  const std::size_t Sizes[] = {sizeof(int *), sizeof(int), sizeof(int)};
  EXPECT_INVALID(S.asyncKernelLaunch(Add, 64, Addresses, Sizes), "argument 3");
  EXPECT_INVALID(S.asyncKernelLaunch(Add, 64, Addresses, {Sizes, 2}), 3, 2);
  EXPECT_INVALID(launch(Kernel(), 64, X, 1, 1), "moved");
  EXPECT_EQ(download(Memory), Ints{1});
}

TEST_P(RawLaunch, AnotherDevicesKernelIsRefused) {
  if (deviceCount() < 2)
    GTEST_SKIP() << "the platform has one device";
  const Kernel Far = kernel("add", 1);
  auto Memory = allocate(1, 1);
  EXPECT_INVALID(launch(Far, 64, pointer(Memory), 1, 1), "device");
  EXPECT_INVALID(launch(kernel("add"), 64, pointer(Memory), 1, 1), "device");
  S = newStream(1);
  S.asyncFillD(Memory, 4);
  launch(Far, 64, pointer(Memory), 1, 1);
  EXPECT_EQ(download(Memory), Ints{5});
}

TEST_P(RawLaunch, AnotherPlatformsKernelIsRefused) {
  Expected<Platform *> Other = getPlatform(isCUDA() ? "OpenCL" : "CUDA");
  if (Other.isError())
    GTEST_SKIP() << "no second platform: " << Other.getError().getMessage();
  Stream Foreign = take(Other.getValue()->createStream());
  EXPECT_INVALID(Foreign.launch(kernel("nothing"), 1), "launch");
}

TEST_P(RawLaunch, TheKernelSeesTheShape) {
  EXPECT_EQ(shapeOf({4, 3, 2, 5, 6, 7}), (Ints{4, 3, 2, 5, 6, 7}));
  EXPECT_EQ(shapeOf({Grid(5, 6), Block(4, 3, 2)}), (Ints{4, 3, 2, 5, 6, 1}));
  EXPECT_EQ(shapeOf({Grid(1, 1, 3), Block(1)}), (Ints{1, 1, 1, 1, 1, 3}));
}

TEST_P(RawLaunch, AnEmptyShapeDoesNothing) {
  for (const Dimensions &Empty :
       {Dimensions(0), Dimensions(1, 1, 0), Dimensions(Grid(0), Block(1)),
        Dimensions(Grid(1, 0), Block(1)), Dimensions::cover(0),
        Dimensions::cover(5, 5, 0)})
    EXPECT_EQ(shapeOf(Empty), Ints(6));
}

TEST_P(RawLaunch, CoverReachesEveryItemOnce) {
  const Kernel Visit = kernel("visit");
  for (const Ints &Sides : {Ints{1, 1, 1}, Ints{100003, 1, 1}, Ints{37, 41, 1},
                            Ints{1, 70001, 1}, Ints{5, 7, 131}}) {
    const int Count = Sides[0] * Sides[1] * Sides[2];
    auto Cells = allocate(Count);
    S.asyncMemsetD(Cells, 0);
    launch(Visit, Dimensions::cover(Sides[0], Sides[1], Sides[2]),
           pointer(Cells), Sides[0], Sides[1], Sides[2]);
    const Ints Visits = download(Cells);
    EXPECT_EQ(std::count(Visits.begin(), Visits.end(), 1), Count);
  }
}

TEST_P(RawLaunch, AShapePastTheLimitsIsRefused) {
  const Kernel Nothing = kernel("nothing");
  const DeviceInfo Info = info();
  const int Largest = Info.MaxBlockSize;
  EXPECT_INVALID(launch(Nothing, Info.MaxBlock[0] + 1), Info.MaxBlock[0] + 1);
  EXPECT_INVALID(launch(Nothing, {1, 1, Info.MaxBlock[2] + 1}),
                 Info.MaxBlock[2] + 1);
  EXPECT_INVALID(launch(Nothing, {Largest, 2}), Largest);
  EXPECT_INVALID(launch(Nothing, {Grid(1, Info.MaxGrid[1] + 1LL), Block(1)}),
                 "grid");
  // None of these may wrap round to a shape that is valid.
  EXPECT_INVALID(launch(Nothing, -1), "block");
  EXPECT_INVALID(launch(Nothing, (1LL << 32) + 1), "block");
  EXPECT_INVALID(launch(Nothing, {65536, 65536}), "block");
  EXPECT_INVALID(launch(Nothing, {Grid(-1), Block(1)}), "grid");
  EXPECT_INVALID(launch(Nothing, {Grid(1LL << 32), Block(1)}), "grid");
  EXPECT_INVALID(launch(Nothing, Dimensions::cover(-67)), -67);
  EXPECT_INVALID(launch(Nothing, Dimensions::cover(1LL << 62)), "");
}

TEST_P(RawLaunch, DynamicSharedMemoryWorksUpToTheLimit) {
  const Kernel Reverse = kernel("reverse");
  const std::size_t Limit = info().MaxSharedMemory;
  // A driver may keep a few bytes for itself. Small again after large, too.
  for (const std::size_t Bytes : {std::size_t{400}, Limit - 64, Limit / 2}) {
    const int Count = static_cast<int>(Bytes / sizeof(int));
    Ints Values = sequence(Count);
    auto Memory = upload(Values);
    launchShared(Reverse, 64, Bytes, pointer(Memory), Count);
    std::reverse(Values.begin(), Values.end());
    EXPECT_TRUE(download(Memory) == Values) << Bytes;
  }
}

TEST_P(RawLaunch, SharedMemoryPastTheLimitIsRefused) {
  const std::size_t Limit = info().MaxSharedMemory;
  auto Memory = upload(sequence(64));
  int *X = Memory;
  EXPECT_INVALID(launchShared(kernel("reverse"), 64, Limit + 4, X, 64),
                 "shared", Limit);
  EXPECT_INVALID(launchShared(kernel("reverse"), 64, ~std::size_t{0}, X, 64),
                 "shared");
  EXPECT_INVALID(launchShared(kernel("reverseStatic"), 64, Limit - 2048, X),
                 "shared");
  EXPECT_EQ(download(Memory), sequence(64));
}

TEST_P(RawLaunch, ANullAddressStandsForALocalParameter) {
  if (!isOpenCL())
    GTEST_SKIP() << "only OpenCL has __local parameters";
  auto Memory = upload(Ints{1, 2, 3});
  int *X = Memory;
  int N = 3;
  void *const Addresses[] = {static_cast<void *>(&X), &N, nullptr};
  const std::size_t Sizes[] = {sizeof(int *), sizeof(int), 12};
  S.asyncKernelLaunch(kernel("reverse"), 64, Addresses, Sizes);
  EXPECT_EQ(download(Memory), (Ints{3, 2, 1}));
}

TEST_P(RawLaunch, EightThreadsShareOneStreamAndOneKernel) {
  const Kernel Add = kernel("add");
  onThreads(8, [&](int Index) {
    auto Own = upload(Ints(64));
    for (int Round = 0; Round < 200; ++Round)
      launch(Add, 64, pointer(Own), Index, 64);
    EXPECT_EQ(download(Own), Ints(64, 200 * Index));
  });
}

TEST_P(RawLaunch, RunsPTX) {
  if (!isCUDA())
    GTEST_SKIP() << "only CUDA takes PTX";
  // A view with no NUL at its end.
  const std::string Text = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry store(.param .u64 Out, .param .u32 Value) {
  .reg .b32 %r<2>;
  .reg .b64 %rd<3>;
  ld.param.u64 %rd1, [Out];
  ld.param.u32 %r1, [Value];
  cvta.to.global.u64 %rd2, %rd1;
  st.global.u32 [%rd2], %r1;
  ret;
}
garbage)";
  const Span<const char> All = Text;
  const Kernel Store =
      take(take(P->createProgramFromSource(All.first(All.size() - 7)))
               .createKernel("store"));
  auto Cell = allocate(1);
  launch(Store, 1, pointer(Cell), 5);
  EXPECT_EQ(download(Cell), Ints{5});
  S.launch(Store, 1, Cell, 6);
  EXPECT_INVALID(S.launch(Store, 1, Cell, 7.0), "store", "argument 2");
  EXPECT_INVALID(launch(Store, 1, pointer(Cell)), "store", 2, 1);
  EXPECT_EQ(download(Cell), Ints{6});
}

using HeldLaunch = RawLaunch;
ACXXEL_ON_EACH_PLATFORM(HeldLaunch);

TEST_P(HeldLaunch, KeepsItsArgumentsKernelProgramAndMemory) {
  Program Code = take(P->createProgramFromSource(source()));
  Kernel Sum = take(Code.createKernel("sum"));
  auto In = upload(sequence(64));
  auto Out = upload(Ints(64));
  const auto Enqueue = [&](int Count) {
    launch(Sum, 64, pointer(In), pointer(In), pointer(Out), Count);
  };
  Enqueue(0); // The first launch may load code, which waits for the device.
  ASSERT_OK(S);

  Gate Held(S);
  Enqueue(3);
  Enqueue(1);
  Code = Program();
  Sum = Kernel();
  In = {};
  Held.open();
  EXPECT_EQ(download(Out.asSpan().first(4)), (Ints{0, 2, 4, 0}));
}

TEST_P(HeldLaunch, AnOddSliceDoesNotBlockEither) {
  const Kernel Add = kernel("add");
  auto Memory = upload(Ints(3));
  int *Odd = Memory.asSpan().subspan(1, 1);
  ASSERT_OK(launch(Add, 64, Odd, 1, 1));
  Gate Held(S);
  launch(Add, 64, Odd, 10, 1);
  launch(Add, 64, Odd, 100, 1);
  Held.open();
  EXPECT_EQ(download(Memory), (Ints{0, 111, 0}));
}

TEST_P(RawLaunch, ACallbackMayDestroyAKernelAndItsProgram) {
  Program Code = take(P->createProgramFromSource(source()));
  Kernel Add = take(Code.createKernel("add"));
  auto Cell = upload(Ints{1});
  launch(Add, 64, pointer(Cell), 2, 1)
      .addCallback([&](Stream &, const Status &) {
        Add = Kernel();
        Code = Program();
      });
  EXPECT_EQ(download(Cell), Ints{3});
}

using LaunchExitDeathTest = RawLaunch;
ACXXEL_ON_EACH_PLATFORM(LaunchExitDeathTest);

TEST_P(LaunchExitDeathTest, KernelsInFlightAreQuiet) {
  const auto ExitWhileBusy = [&] {
    const Kernel Add = kernel("add");
    auto Memory = allocate(1 << 20);
    // A block size of its own, which PoCL is still compiling for at the exit.
    for (int Round = 0; Round < 100; ++Round)
      launch(Add, {Grid(1 << 15), Block(32)}, pointer(Memory), 1, 1 << 20);
    exitWithTheResult();
  };
  EXPECT_EXIT(ExitWhileBusy(), testing::ExitedWithCode(0), "^$");
}

} // namespace
} // namespace acxxel::test
