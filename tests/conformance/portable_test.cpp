// <acxxel/kernel.h> gives the same results on every backend.

#include "support/platform_test.h"

#include "PortableKernels.h"

#include <gmock/gmock.h>

namespace acxxel::test {
namespace {

using testing::ElementsAre;

class Portable : public PlatformTest {
protected:
  Kernel kernel(const char *Name) {
    return take(
        take(P->createProgramFromSource(PortableKernels)).createKernel(Name));
  }

  template <typename T> void checkAtomics(const char *Name) {
    auto Out = upload(std::vector<T>(8));
    S.launch(kernel(Name), {Grid(3), Block(32)}, Out, 1001);
    const bool Signed = std::is_signed_v<T>;
    EXPECT_THAT(download(Out),
                ElementsAre(2002, Signed ? -3 : 0, Signed ? 997 : T(-1), 255, 5,
                            9, 1, 1))
        << Name;
  }
};
ACXXEL_ON_EACH_PLATFORM(Portable);

TEST_P(Portable, IdsCoverThreeAxes) {
  auto Out = allocate<unsigned>(4 * 6 * 4);
  S.launch(kernel("ids"), {Grid(2, 2, 2), Block(2, 3, 2)}, Out);
  std::vector<unsigned> Wanted;
  for (unsigned Z = 0; Z < 4; ++Z)
    for (unsigned Y = 0; Y < 6; ++Y)
      for (unsigned X = 0; X < 4; ++X)
        Wanted.push_back(100 * (Z / 2 * 4 + Y / 3 * 2 + X / 2) + Z % 2 * 6 +
                         Y % 3 * 2 + X % 2);
  EXPECT_EQ(download(Out), Wanted);
}

TEST_P(Portable, DynamicSharedArraysDoNotOverlap) {
  auto Data = upload(sequence(6));
  S.launch(kernel("reverse"), {Grid(2), Block(3)}, Data, SharedMemory<int>(3),
           SharedMemory<double>(3));
  EXPECT_THAT(download(Data), ElementsAre(4, 2, 0, 10, 8, 6));
}

TEST_P(Portable, TiledProductMatchesTheHost) {
  constexpr std::size_t N = 8;
  const Floats In = sequence<float>(N * N);
  Floats Wanted(N * N);
  for (std::size_t Cell = 0; Cell < N * N; ++Cell)
    for (std::size_t K = 0; K < N; ++K)
      Wanted[Cell] += In[Cell / N * N + K] * In[K * N + Cell % N];
  const auto Matrix = upload(In);
  auto Out = allocate<float>(N * N);
  const Kernel Square = kernel("square");
  S.launch(Square, {Grid(2, 2), Block(4, 4)}, Matrix, Out, N);
  EXPECT_EQ(download(Out), Wanted);

  const KernelInfo Info = take(Square.getInfo());
  EXPECT_EQ(Info.Name, "square");
  EXPECT_GE(Info.MaxBlockSize, 16);
  EXPECT_GE(Info.StaticSharedBytes, 32 * sizeof(float));
  EXPECT_EQ(Info.Registers > 0, isCUDA());
}

TEST_P(Portable, IntegerAtomics) {
  checkAtomics<std::int32_t>("atomicsInt32");
  checkAtomics<std::uint32_t>("atomicsUInt32");
  checkAtomics<std::int64_t>("atomicsInt64");
  checkAtomics<std::uint64_t>("atomicsUInt64");
}

TEST_P(Portable, AddingA64BitIntegerNeedsNoDoubles) {
  EXPECT_OK(P->createProgramFromSource(R"(
#undef cl_khr_fp64
#include <acxxel/kernel.h>
ACXXEL_KERNEL void count(ACXXEL_GLOBAL uint64_t *Total) {
  acxxelAtomicAdd(Total, (uint64_t)1);
})"));
}

TEST_P(Portable, RealAtomics) {
  auto Single = upload(Floats{1});
  auto Double = upload(std::vector<double>{1});
  S.launch(kernel("addReals"), {Grid(10), Block(32)}, Single, Double);
  EXPECT_THAT(download(Single), ElementsAre(161));
  EXPECT_THAT(download(Double), ElementsAre(81));
}

TEST_P(Portable, TheProgramsOwnShortMacrosDoNotBreakTheHeader) {
  ProgramOptions Options;
  for (const char Letter :
       std::string("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"))
    Options.define(std::string{Letter}, "3");
  for (const char *Name :
       {"Value", "Offset", "Word", "Index", "Count", "Axis", "Old", "Type",
        "Name", "Low", "High", "Address", "Size", "Result"})
    Options.define(Name, "3");
  const Program Built = take(P->createProgramFromSource(R"(
#include <acxxel/kernel.h>
ACXXEL_KERNEL void total(ACXXEL_GLOBAL int *Out) {
  ACXXEL_FOR_EACH(Item, 1) { Out[Item] = N + x + Value + acxxelLocalIndex(); }
})",
                                                        Options));
  auto Out = allocate(1);
  EXPECT_EQ(take(S.launch(take(Built.createKernel("total")), 1, Out).read(Out)),
            9);
}

TEST_P(Portable, Maths) {
  const Floats Wanted = {26.5, 8, 3, 6, 34, 3, 8, 11, 1};
  auto Out = allocate<float>(9);
  S.launch(kernel("maths"), 1, Out, 4.0F, 1U);
  EXPECT_THAT(download(Out),
              testing::Pointwise(testing::FloatNear(1e-4F), Wanted));
}

} // namespace
} // namespace acxxel::test
