// Sizes at the top of their types, a full device, and the stated limits.

#include "hardening/fixture.h"
#include "support/files.h"
#include "support/threads.h"

#include <array>
#include <random>
#include <sys/resource.h>

namespace acxxel::test {
namespace {

constexpr std::ptrdiff_t MiB = 1 << 20;
constexpr std::ptrdiff_t Top = PTRDIFF_MAX;

using Limits = FaultyTest;
ACXXEL_ON_EACH_PLATFORM(Limits);

TEST_P(Limits, NoSizeWrapsRound) {
  Stream Queue = newStream();
  Capacity = 64 * MiB;
  for (const std::ptrdiff_t Edge : {1L << 31, 1L << 32, 1L << 62, Top - 1}) {
    for (const std::ptrdiff_t Size : {Edge - 1, Edge, Edge + 1}) {
      EXPECT_ERROR(P->mallocD<char>(Size), OutOfMemory, Size);
      EXPECT_ERROR(Queue.mallocD<char>(Size), OutOfMemory, Size);
      auto Memory = allocate<char>(8);
      const auto View = Memory.asSpan();
      const auto Copy = [&](detail::CopyCount Count) {
        return Queue.asyncCopyDToD(View.first(4), View.last(4), Count).sync();
      };
      EXPECT_INVALID(Copy(Size), Size);
      EXPECT_INVALID(Copy(Region(1, Size, Size)), "");
      EXPECT_INVALID(Copy(Region(1, 3).sourcePitch(Size)), "");
    }
  }
  EXPECT_ERROR(P->newAsyncHostMem<char>(Top), OutOfMemory, Top);
  char Byte = 0;
  EXPECT_ERROR(P->registerHostMem<char>({&Byte, Top}), OutOfMemory, Top);
}

TEST_P(Limits, NoGridWrapsRound) {
  Stream Queue = newStream();
  const Kernel Affine = buildAffine(*P);
  auto Memory = allocate<unsigned>(1);
  const auto Launch = [&](const KernelLaunchDimensions &Shape) {
    return Queue.launch(Affine, Shape, Memory, 1, 1, 0).sync();
  };
  for (const long long Size : {1LL << 31, (1LL << 32) - 1, (1LL << 32) + 1}) {
    EXPECT_INVALID(Launch({Grid(Size), Block(1)}), "grid");
    EXPECT_INVALID(Launch({Grid(1, 1, Size), Block(1)}), "grid");
    EXPECT_INVALID(Launch(KernelLaunchDimensions::cover(1, Size)), Size);
  }
  EXPECT_INVALID(Launch(KernelLaunchDimensions::cover(Top, Top, Top)), Top);
  EXPECT_INVALID(Launch({Grid(SIZE_MAX), Block(1)}), "grid");
}

TEST_P(Limits, WhatFitsAFullDeviceIsAllocated) {
  Stream Queue = newStream();
  Capacity = 9 * MiB + 1;
  for (int Round = 0; Round < 3; ++Round) {
    // Each is freed in flight: into quarantine, a stream's cache, or the hold
    // of a peer copy.
    Queue.asyncMemsetD(allocate<char>(5 * MiB), 1);
    Queue.asyncMemsetD(take(Queue.mallocD<char>(7 * MiB)), 2);
    const int Far = deviceCount() - 1;
    EXPECT_OK(P->trimMemory());
    Queue.asyncCopyPeer(allocate<char>(1), allocate<char>(8 * MiB, Far), 1);
    EXPECT_OK(P->trimMemory());
    auto Whole = allocate<char>(9 * MiB + 1, Far); // Too full to round up.
    EXPECT_ERROR(P->mallocD<char>(1, Far), OutOfMemory, 9 * MiB + 1);
    Whole = {};
    EXPECT_OK(P->trimMemory(Far));
  }
  EXPECT_OK(Queue);
}

TEST_P(Limits, RegistrationsMayShareAPageAndComeAndGo) {
  alignas(4096) std::array<char, 3 * 4096> Host = {};
  std::array<AsyncHostMemory<char>, 6> Registered;
  Stream Queue = newStream();
  auto Memory = allocate<char>(Host.size());
  std::mt19937 Random(1); // NOLINT(bugprone-random-generator-seed)
  for (int Step = 1; Step < 300; ++Step) {
    const auto Start = Random() % Host.size();
    const auto Count =
        1 + Random() % (Host.size() - Start) / (Step % 2 == 0 ? 1U : 64U);
    auto &Slot = Registered[Random() % Registered.size()];
    Slot = take(P->registerHostMem<char>({&Host[Start], Count}));
    const auto Mark = static_cast<char>(Step);
    auto Wanted = Host;
    std::fill_n(&Wanted[Start], Count, Mark);
    ASSERT_OK(Queue.asyncMemsetD(Memory, Mark)
                  .asyncCopyDToH(Memory, Slot, Slot.size()));
    ASSERT_TRUE(Host == Wanted) << "step " << Step;
  }
}

TEST_P(Limits, BorrowedMemoryIsFilledAtAnyAddress) {
  if (!isCUDA())
    GTEST_SKIP() << "only CUDA's buffers are addresses";
  using Quad = std::array<char, 4>;
  Stream Queue = newStream();
  auto Memory = allocate<char>(9);
  auto Odd = take(P->wrapDeviceMemory<Quad>(Memory.asSpan().last(8), 2));
  const Quad Pattern = {1, 2, 3, 4};
  EXPECT_EQ(take(Queue.asyncFillD(Odd, Pattern).read(Odd.asSpan().last(1))),
            Pattern);
}

/// Lets the rest of the process take 2 GiB more, and 20 s of the processors.
void capResources() {
  rlim_t Pages = 0;
  std::ifstream("/proc/self/statm") >> Pages;
  const rlim_t Bytes =
      Pages * static_cast<rlim_t>(getpagesize()) + (rlim_t{2} << 30);
  const auto Seconds = static_cast<rlim_t>(std::clock() / CLOCKS_PER_SEC) + 20;
  for (const auto &[Kind, Most] :
       {std::pair(RLIMIT_AS, Bytes), std::pair(RLIMIT_CPU, Seconds)}) {
    const rlimit Cap = {Most, Most};
    ASSERT_EQ(setrlimit(Kind, &Cap), 0);
  }
}

ACXXEL_PLATFORM_SUITE(CappedDeathTest);

TEST_P(CappedDeathTest, SourcePastTheLimitsIsRefusedQuickly) {
  const auto Child = [&] {
    const Folder Files;
    const std::string Huge = Files.write("huge", "");
    std::filesystem::resize_file(Huge, std::uintmax_t{1} << 36);
    // Each header includes the next twice, 2^60 times in all.
    std::vector<std::string> Texts(120);
    std::vector<EmbeddedFile> Doubling;
    for (std::size_t I = 0; I < 60; ++I) {
      const std::string Next = "#include \"" + std::to_string(I + 1) + "\"\n";
      Texts[I] = std::to_string(I);
      Texts[60 + I] = Next + Next;
      Doubling.push_back({Texts[I].c_str(), Texts[60 + I]});
    }
    capResources();
    EXPECT_INVALID(P->createProgramFromFile(Huge), 64 * MiB);
    EXPECT_INVALID(P->createProgramFromSource(std::string(64 * MiB + 1, ' ')),
                   64 * MiB);
    EXPECT_INVALID(P->createProgramFromSource(EmbeddedProgram{Doubling, {}}),
                   "too large");
    exitWithTheResult();
  };
  EXPECT_EXIT(Child(), testing::ExitedWithCode(0), "");
}

} // namespace
} // namespace acxxel::test
