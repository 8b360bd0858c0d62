// Stream::launch, checked against the kernel's signature.

#include "support/kernel_test.h"
#include "support/threads.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

namespace acxxel::test {
namespace {

ACXXEL_KERNEL_SUITE(CheckedLaunch);

TEST_P(CheckedLaunch, TakesScalarsMemoryAndViews) {
  const auto X = upload(Floats{1, 2, 3});
  auto Y = upload(Floats{0, 10, 20, 30});
  S.launch(kernel("saxpy"), threads(3), 2.0F, X, Y.asSpan().subspan(1),
           X.size());
  EXPECT_EQ(download(Y), (Floats{0, 12, 24, 36}));
  EXPECT_OK(S.launch(kernel("nothing"), 1));
}

TEST_P(CheckedLaunch, TakesNestedSlicesAtAnyOffset) {
  const Kernel Add = kernel("add");
  Ints Wanted(600);
  auto Memory = upload(Wanted);
  for (const int Outer : {0, 1, 128, 255})
    for (const int Inner : {0, 1, 128}) {
      S.launch(Add, threads(70),
               Memory.asSpan().subspan(Outer).subspan(Inner, 70), 1, 70);
      for (int &Cell : Span<int>(Wanted).subspan(Outer + Inner, 70))
        ++Cell;
    }
  EXPECT_EQ(download(Memory), Wanted);
}

TEST_P(CheckedLaunch, SlicesOfOneAllocationAgreeOnEveryBackend) {
  const Kernel Sum = kernel("sum");
  auto Memory = upload(sequence(10));
  const auto All = Memory.asSpan();
  // Inputs that overlap each other, then an output that is also an input.
  S.launch(Sum, 64, All.subspan(1, 3), All.subspan(2, 3), All.last(3), 3);
  EXPECT_EQ(download(Memory), (Ints{0, 1, 2, 3, 4, 5, 6, 3, 5, 7}));
  S.launch(Sum, 64, All.subspan(1, 4), All.subspan(1, 2), All.subspan(1, 3), 2);
  EXPECT_EQ(download(Memory), (Ints{0, 2, 4, 3, 4, 5, 6, 3, 5, 7}));
}

TEST_P(CheckedLaunch, AWrittenSliceMayOverlapAnother) {
  auto Memory = upload(Ints(4, 1));
  const auto All = Memory.asSpan();
  EXPECT_OK(S.launch(kernel("sum"), 64, All.subspan(1), All.subspan(1),
                     All.subspan(2), 1));
  EXPECT_EQ(download(Memory), (Ints{1, 1, 2, 1}));
}

constexpr const char *Aliasing = R"(
#include <acxxel/kernel.h>
// alias(A, B, C, D) {
ACXXEL_KERNEL void alias(ACXXEL_GLOBAL int *, int, ACXXEL_SHARED_ARRAY(int), ACXXEL_GLOBAL int *);
ACXXEL_KERNEL void alias(ACXXEL_GLOBAL int *First, /* , ) */ int Value,
                         ACXXEL_SHARED_ARRAY(int) Dynamic, ACXXEL_GLOBAL int *Second) {
  ACXXEL_SHARED int Static[1];
  Static[0] = Dynamic[0] = Value;
  First[1] = Static[0];
  Second[1] = Second[0] + Dynamic[0];
})";

TEST_P(CheckedLaunch, OverlappingSlicesAreTheSameMemory) {
  const Kernel Alias =
      take(take(P->createProgramFromSource(Aliasing)).createKernel("alias"));
  auto Memory = upload(Ints(5));
  const auto All = Memory.asSpan();
  const auto Work = [&](Stream &Into) {
    Into.launch(Alias, 1, All.subspan(1), 7, SharedMemory<int>(1),
                All.subspan(2));
  };
  Work(S);
  EXPECT_EQ(download(Memory), (Ints{0, 0, 7, 14, 0}));
  S.asyncMemsetD(Memory, 0).replay(take(S.record(Work)));
  EXPECT_EQ(download(Memory), (Ints{0, 0, 7, 14, 0}));
}

TEST_P(CheckedLaunch, WithoutItsSourceSuchAnOverlapIsRightOrRefused) {
  const std::string Binary =
      take(take(P->createProgramFromSource(Aliasing)).getBinary());
  const Kernel Alias =
      take(take(P->createProgramFromBinary(Binary)).createKernel("alias"));
  auto Memory = upload(Ints(5));
  const auto All = Memory.asSpan();
  S.launch(Alias, 1, All.subspan(1), 7, SharedMemory<int>(1), All.subspan(2));
  if (isOpenCL()) {
    EXPECT_ERROR(S.sync(), Unsupported, "rebuild");
  }
  EXPECT_EQ(download(Memory), isOpenCL() ? Ints(5) : (Ints{0, 0, 7, 14, 0}));
}

constexpr const char *Neighbours = R"(
#include <acxxel/kernel.h>
#define GLOBAL ACXXEL_GLOBAL
ACXXEL_CONSTANT int Step = 1;
typedef GLOBAL int *Unused;
ACXXEL_KERNEL void around(ACXXEL_GLOBAL const int *const ACXXEL_RESTRICT X,
                          ACXXEL_GLOBAL int *const Out) {
  *Out = X[-Step] + X[Step];
}
ACXXEL_KERNEL void extent(ACXXEL_GLOBAL int *Begin, ACXXEL_GLOBAL int *End) {
  *Begin = (int)(End - Begin);
})";

TEST_P(CheckedLaunch, ASliceIsAPointerIntoItsAllocation) {
  const Program Built = take(P->createProgramFromSource(Neighbours));
  auto Memory = upload(Ints{0, 700, 0, 31, 0});
  const auto All = Memory.asSpan();
  S.launch(take(Built.createKernel("around")), 1, All.subspan(2, 1),
           All.last(1));
  S.launch(take(Built.createKernel("extent")), 1, All, All.last(0));
  EXPECT_EQ(download(Memory), (Ints{5, 700, 0, 31, 731}));
}

TEST_P(CheckedLaunch, AKernelWithoutItsSourceReadsOddSlices) {
  const std::string Binary =
      take(take(P->createProgramFromSource(source())).getBinary());
  const Kernel Sum =
      take(take(P->createProgramFromBinary(Binary)).createKernel("sum"));
  auto Memory = upload(sequence(10));
  const auto All = Memory.asSpan();
  const auto Work = [&](Stream &Into) {
    Into.launch(Sum, 64, All.subspan(3, 2), All.subspan(5, 2), All.first(2), 2);
  };
  Work(S);
  EXPECT_EQ(download(Memory), (Ints{8, 10, 2, 3, 4, 5, 6, 7, 8, 9}));
  S.asyncFillD(All.subspan(3, 2), 0).replay(take(S.record(Work)));
  EXPECT_EQ(download(Memory), (Ints{5, 6, 2, 0, 0, 5, 6, 7, 8, 9}));
}

constexpr const char *MadeByMacros = R"(
#include <acxxel/kernel.h>
#define DEFINE(Type, Name, Setup, Place) \
  ACXXEL_KERNEL void ACXXEL_BLOCK_SIZE(2, 1, 1) Name##_##Type( \
      ACXXEL_GLOBAL const Type *In, ACXXEL_GLOBAL Type *Out) { \
    Setup Value[2]; \
    Value[Place] = In[Place]; \
    acxxelBarrier(); \
    Out[acxxelLocalId(0)] = 2 * Value[acxxelLocalId(0)]; \
  }
DEFINE(int, plain, int, acxxelLocalId(0))
DEFINE(int, shared, ACXXEL_SHARED int, 1 - acxxelLocalId(0))
)";

TEST_P(CheckedLaunch, AKernelMadeByMacrosTakesOddSlices) {
  const Program Built = take(P->createProgramFromSource(MadeByMacros));
  auto Memory = upload(Ints{0, 1, 2, 0, 0, 0});
  const auto All = Memory.asSpan();
  EXPECT_OK(S.launch(take(Built.createKernel("plain_int")), 2, All.subspan(1),
                     All.subspan(3)));
  EXPECT_EQ(download(Memory), (Ints{0, 1, 2, 2, 4, 0}));

  // With shared variables it can at least read one, and never writes wrongly.
  const Kernel Shared = take(Built.createKernel("shared_int"));
  auto Out = upload(Ints(3));
  EXPECT_OK(S.launch(Shared, 2, All.subspan(3), Out));
  const bool Refused =
      S.launch(Shared, 2, All.subspan(3), Out.asSpan().subspan(1))
          .sync()
          .isError();
  EXPECT_EQ(Refused, isOpenCL() && info().Kind == DeviceKind::CPU);
  EXPECT_EQ(download(Out), Refused ? (Ints{4, 8, 0}) : (Ints{4, 4, 8}));
}

TEST_P(CheckedLaunch, AKernelMayHaveABuiltInFunctionsName) {
  if (!isOpenCL() || info().Kind != DeviceKind::CPU)
    GTEST_SKIP() << "only PoCL renames such a kernel";
  const Program Built = take(P->createProgramFromSource(
      "kernel void length(global int *X) { *X = 7; }"));
  auto Memory = upload(Ints(2));
  S.launch(take(Built.createKernel("length")), 1, Memory.asSpan().subspan(1));
  EXPECT_EQ(download(Memory), (Ints{0, 7}));
}

TEST_P(CheckedLaunch, AWrongCountIsRefused) {
  auto Memory = upload(Ints{0});
  EXPECT_INVALID(S.launch(kernel("add"), 64, Memory, 1), "launch", "add", 3, 2);
  EXPECT_INVALID(S.launch(kernel("add"), 64, Memory, 1, 1, 1), "add", 3, 4);
  EXPECT_INVALID(S.launch(kernel("nothing"), 1, 1), "nothing");
  EXPECT_EQ(download(Memory), Ints{0});
}

TEST_P(CheckedLaunch, AWrongTypeNamesKernelPositionAndBothTypes) {
  const Kernel Add = kernel("add");
  const Kernel Saxpy = kernel("saxpy");
  auto X = upload(Ints{0});
  auto Y = upload(Floats{1});
  EXPECT_INVALID(S.launch(Add, 64, X, 1.0F, 1), "add", "argument 2", "int",
                 "float");
  EXPECT_INVALID(S.launch(Add, 64, Y, 1, 1), "add", "argument 1", "int",
                 "float");
  EXPECT_INVALID(S.launch(Saxpy, 64, 2.0, Y, Y, 1), "saxpy", "argument 1",
                 "float", "double");
  EXPECT_INVALID(S.launch(Saxpy, 64, 2, Y, Y, 1), "argument 1");
  EXPECT_INVALID(S.launch(Add, 64, allocate<unsigned>(1), 1, 1), "argument 1");
  EXPECT_INVALID(S.launch(Add, 64, allocate<long>(1), 1, 1), "argument 1");
  EXPECT_INVALID(S.launch(Add, 64, 0L, 1, 1), "argument 1");
  EXPECT_INVALID(S.launch(Add, 64, X, 1, X), "argument 3");
  EXPECT_INVALID(S.launch(Add, 64, X, nullptr, 1), "argument 2");
  EXPECT_INVALID(S.launch(Add, 64, SharedMemory<int>(1), 1, 1), "argument 1");
  EXPECT_EQ(download(X), Ints{0});
  EXPECT_EQ(download(Y), Floats{1});
}

TEST_P(CheckedLaunch, AnEmptyShapeIsStillChecked) {
  auto X = allocate(0);
  EXPECT_OK(S.launch(kernel("add"), threads(0), X, 1, 0));
  EXPECT_INVALID(S.launch(kernel("add"), threads(0), X, 1.0F, 0), "argument 2");
}

TEST_P(CheckedLaunch, ConstMemoryNeedsAConstParameter) {
  const Kernel Add = kernel("add");
  const auto X = upload(Ints{0});
  EXPECT_INVALID(S.launch(Add, 64, X, 1, 1), "argument 1", "const");
  EXPECT_INVALID(S.launch(Add, 64, X.asSpan(), 1, 1), "argument 1", "const");
  EXPECT_INVALID(S.launch(Add, 64, static_cast<const int *>(X), 1, 1),
                 "argument 1", "const");
  EXPECT_EQ(download(X), Ints{0});
}

TEST_P(CheckedLaunch, IntegersConvertWhenTheyFit) {
  using Longs = std::vector<long>;
  const Kernel Integers = kernel("integers");
  auto Out = allocate<long>(8);
  S.launch(Integers, 1, Out, -128, 255, -32768, 65535, -2147483648L,
           4294967295L, std::int8_t{-1}, std::uint8_t{200});
  EXPECT_EQ(download(Out), (Longs{-128, 255, -32768, 65535, -2147483648L,
                                  4294967295L, -1, 200}));
  constexpr long Largest = std::numeric_limits<long>::max();
  S.launch(Integers, 1, Out, 127U, 0L, 'a', 1ULL, std::size_t{2}, 3,
           static_cast<unsigned long>(Largest), Largest);
  EXPECT_EQ(download(Out), (Longs{127, 0, 97, 1, 2, 3, Largest, Largest}));
}

TEST_P(CheckedLaunch, IntegersThatDoNotFitAreRefused) {
  const Kernel K = kernel("integers");
  auto Out = allocate<long>(8);
  constexpr unsigned long Top = 1UL << 63;
  EXPECT_INVALID(S.launch(K, 1, Out, 128, 0, 0, 0, 0, 0, 0, 0), "argument 2",
                 128);
  EXPECT_INVALID(S.launch(K, 1, Out, 0, 256, 0, 0, 0, 0, 0, 0), "argument 3",
                 256);
  EXPECT_INVALID(S.launch(K, 1, Out, 0, 0, -32769, 0, 0, 0, 0, 0), -32769);
  EXPECT_INVALID(S.launch(K, 1, Out, 0, 0, 0, short{-1}, 0, 0, 0, 0), -1);
  EXPECT_INVALID(S.launch(K, 1, Out, 0, 0, 0, 0, 1U << 31, 0, 0, 0), 1U << 31);
  EXPECT_INVALID(S.launch(K, 1, Out, 0, 0, 0, 0, 0, -1, 0, 0), "argument 7",
                 -1);
  EXPECT_INVALID(S.launch(K, 1, Out, 0, 0, 0, 0, 0, 0, Top, 0), Top);
  EXPECT_INVALID(S.launch(K, 1, Out, 0, 0, 0, 0, 0, 0, 0, -1L), "argument 9");
}

TEST_P(CheckedLaunch, TakesADouble) {
  auto Out = allocate<double>(1);
  S.launch(kernel("storeDouble"), 1, Out, 0.1);
  EXPECT_EQ(take(S.read(Out)), 0.1);
  EXPECT_INVALID(S.launch(kernel("storeDouble"), 1, Out, 1L), "argument 2");
}

TEST_P(CheckedLaunch, TakesAStructOfTheRightSize) {
  struct Mixed {
    char Tag;
    long Wide;
    float Narrow;
  };
  struct Short {
    int Only;
  };
  const Kernel Unpack = kernel("unpack");
  auto Out = allocate<Mixed>(1);
  S.launch(Unpack, 1, Out, Mixed{'x', 1L << 40, 0.5F});
  const Mixed Got = take(S.read(Out));
  EXPECT_EQ(Got.Tag, 'x');
  EXPECT_EQ(Got.Wide, 1L << 40);
  EXPECT_EQ(Got.Narrow, 0.5F);
  EXPECT_INVALID(S.launch(Unpack, 1, Out, Short{1}), "unpack", "argument 2");
}

TEST_P(CheckedLaunch, ATypedefIsItsType) {
  const Kernel Aliased = kernel("aliased");
  auto X = upload(Floats(3));
  S.launch(Aliased, 1, X, 1.5F, 1).launch(Aliased, 1, X, 2.5F, std::size_t{2});
  EXPECT_EQ(download(X), (Floats{0, 1.5F, 2.5F}));
  EXPECT_INVALID(S.launch(Aliased, 1, X, 1.5, 1), "argument 2");
}

TEST_P(CheckedLaunch, VoidTakesAnythingAndCharKindsAreAlike) {
  const Kernel FirstByte = kernel("firstByte");
  auto Plain = allocate<char>(1);
  auto Signed = allocate<signed char>(1);
  auto Unsigned = allocate<unsigned char>(1);
  EXPECT_EQ(
      take(S.launch(FirstByte, 1, upload(Ints{0x41414141}), Plain).read(Plain)),
      'A');
  EXPECT_EQ(take(S.launch(FirstByte, 1, Plain, Signed).read(Signed)), 'A');
  EXPECT_EQ(take(S.launch(FirstByte, 1, Signed, Unsigned).read(Unsigned)), 'A');
}

TEST_P(CheckedLaunch, NullAndEmptyMemoryAreNullPointers) {
  const Kernel FirstByte = kernel("firstByte");
  auto Out = upload(std::vector<char>(2));
  S.launch(FirstByte, 1, nullptr, Out);
  S.launch(FirstByte, 1, DeviceMemory<int>(), Out.asSpan().last(1));
  EXPECT_EQ(download(Out), std::vector<char>(2, 'n'));
}

TEST_P(CheckedLaunch, AnEmptySliceAtTheEndIsAnArgument) {
  auto X = upload(Ints(128));
  EXPECT_OK(S.launch(kernel("add"), 64, X.asSpan().subspan(128), 1, 0));
  EXPECT_OK(S.launch(kernel("add"), 64, X.asSpan().subspan(3, 0), 1, 0));
}

TEST_P(CheckedLaunch, AVectorPointerTakesItsLanes) {
  auto Out = allocate<float>(1);
  S.launch(kernel("lastLane"), 1, upload(Floats{1, 2, 3, 4}), Out);
  EXPECT_EQ(download(Out), Floats{4});
  EXPECT_INVALID(S.launch(kernel("lastLane"), 1, allocate(4), Out),
                 "argument 1");
}

TEST_P(CheckedLaunch, ASliceMustNotStartInsideAVector) {
  const Kernel LastLane = kernel("lastLane");
  auto Lanes = upload(Floats{1, 2, 3, 4, 5, 6, 7, 8});
  auto Out = allocate<float>(1);
  S.launch(LastLane, 1, Lanes.asSpan().subspan(4), Out);
  EXPECT_INVALID(S.launch(LastLane, 1, Lanes.asSpan().subspan(1), Out),
                 "argument 1", "alignment of 16");
  EXPECT_EQ(download(Out), Floats{8});
}

TEST_P(CheckedLaunch, TakesOnlyPointersThatCameFromDeviceMemory) {
  const Kernel Add = kernel("add");
  auto Memory = upload(Ints(2));
  int *Whole = Memory;
  int *Slice = Memory.asSpan().last(1);
  S.launch(Add, 64, Whole, 1, 2).launch(Add, 64, Slice, 10, 1);
  EXPECT_EQ(download(Memory), (Ints{1, 11}));
  int Host = 0;
  EXPECT_INVALID(S.launch(Add, 64, &Host, 1, 1), "argument 1");
  Memory = {};
  EXPECT_INVALID(S.launch(Add, 64, Whole, 1, 1), "argument 1");
}

TEST_P(CheckedLaunch, FreedMovedAndForeignMemoryIsRefused) {
  const Kernel Add = kernel("add");
  auto Memory = allocate(1);
  const auto View = Memory.asSpan();
  {
    const auto Taker = std::move(Memory);
  }
  // NOLINTNEXTLINE(bugprone-use-after-move)
  EXPECT_INVALID(S.launch(Add, 64, Memory, 1, 1), "argument 1", "moved");
  EXPECT_INVALID(S.launch(Add, 64, View, 1, 1), "argument 1", "freed");
  if (deviceCount() > 1) {
    EXPECT_INVALID(S.launch(Add, 64, allocate(1, 1), 1, 1), "argument 1",
                   "device");
  }
}

TEST_P(CheckedLaunch, SizesSharedMemory) {
  const Kernel Reverse = kernel("reverse");
  auto X = upload(Ints{1, 2, 3});
  S.launch(Reverse, 64, X, 3, SharedMemory<int>(3));
  EXPECT_EQ(download(X), (Ints{3, 2, 1}));
  S.launch(Reverse, 64, X, 3, SharedMemory<>(12));
  EXPECT_OK(S.launch(Reverse, 64, X, 0, SharedMemory<int>(0)));

  const auto Limit = static_cast<std::ptrdiff_t>(info().MaxSharedMemory);
  EXPECT_INVALID(S.launch(Reverse, 64, X, 3, SharedMemory<int>(-67)), -67);
  EXPECT_INVALID(S.launch(Reverse, 64, X, 3, SharedMemory<int>(Limit / 2)),
                 Limit);
  EXPECT_INVALID(S.launch(Reverse, 64, X, 3, SharedMemory<int>((1L << 62) + 3)),
                 "");
  EXPECT_EQ(download(X), (Ints{1, 2, 3}));
}

template <int... Values>
void launchWith(Stream &S, const Kernel &Function, DeviceMemory<int> &Out,
                std::integer_sequence<int, Values...> /*Sequence*/) {
  // Each is converted, so each needs a place of its own.
  S.launch(Function, 1, Out, long{Values}...);
}

TEST_P(CheckedLaunch, TakesManyArguments) {
  auto Out = allocate(40);
  launchWith(S, kernel("forty"), Out, std::make_integer_sequence<int, 40>());
  EXPECT_EQ(download(Out), sequence(40));
}

TEST_P(CheckedLaunch, KernelsDescribeThemselves) {
  const KernelInfo Info = take(kernel("reverseStatic").getInfo());
  EXPECT_EQ(Info.Name, "reverseStatic");
  EXPECT_GE(Info.MaxBlockSize, 64);
  EXPECT_LE(Info.MaxBlockSize, info().MaxBlockSize);
  EXPECT_GE(Info.StaticSharedBytes, 4096U);
  EXPECT_LT(Info.StaticSharedBytes, 8192U);
  EXPECT_TRUE(Info.Registers > 0 || !isCUDA());
  EXPECT_INVALID(Kernel().getInfo(), "moved");
}

TEST_P(CheckedLaunch, ALoopMayMakeItsKernelEachTime) {
  const Program Built = take(P->createProgramFromSource(source()));
  auto Memory = upload(Ints(2));
  Kernel Add;
  for (int Round = 0; Round < 1000; ++Round) {
    Add = take(Built.createKernel("add"));
    S.launch(Add, 64, Memory, Round % 2, 1 + (Round % 4 / 2));
  }
  EXPECT_EQ(download(Memory), (Ints{500, 250}));

  // A cl_kernel has arguments, so two live kernels never share one.
  const Kernel Other = take(Built.createKernel("add"));
  EXPECT_TRUE(isCUDA() ||
              take(Add.getNativeHandle()) != take(Other.getNativeHandle()));
}

TEST_P(CheckedLaunch, EightStreamsShareOneKernelAndOneAllocation) {
  const Kernel Add = kernel("add");
  auto Memory = upload(Ints(8));
  onThreads(8, [&](int Index) {
    Stream Own = newStream();
    for (int Round = 0; Round < 100; ++Round)
      Own.launch(Add, 64, Memory.asSpan().subspan(Index, 1), Index, 1);
    EXPECT_OK(Own);
  });
  EXPECT_EQ(download(Memory), (Ints{0, 100, 200, 300, 400, 500, 600, 700}));
}

} // namespace
} // namespace acxxel::test
