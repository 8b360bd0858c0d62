// Allocating, viewing and registering memory.

#include "support/platform_test.h"
#include "support/threads.h"

#include <array>
#include <cstdint>
#include <limits>

namespace acxxel::test {
namespace {

constexpr std::ptrdiff_t Huge = std::numeric_limits<std::ptrdiff_t>::max();

ACXXEL_PLATFORM_SUITE(DeviceMemoryUse);

TEST_P(DeviceMemoryUse, KnowsItsSize) {
  auto Memory = allocate<double>(11);
  EXPECT_EQ(Memory.size(), 11);
  EXPECT_EQ(Memory.length(), 11);
  EXPECT_EQ(Memory.byte_size(), 88);
  EXPECT_FALSE(Memory.empty());
  const double *Pointer = Memory;
  EXPECT_NE(Pointer, nullptr);
  EXPECT_EQ(Pointer, Memory.handle());
}

TEST_P(DeviceMemoryUse, ZeroElementsAreEmpty) {
  for (const auto &Empty :
       {allocate(0), take(S.mallocD<int>(0)), DeviceMemory<int>()}) {
    EXPECT_TRUE(Empty.empty());
    EXPECT_EQ(Empty.handle(), nullptr);
    EXPECT_EQ(download(Empty), Ints());
  }
}

TEST_P(DeviceMemoryUse, BadCountsAreRefused) {
  for (const std::ptrdiff_t Count :
       {std::ptrdiff_t{-67}, Huge, (Huge / 2) + 2}) {
    EXPECT_INVALID(P->mallocD<int>(Count), "mallocD", Count);
    EXPECT_INVALID(S.mallocD<int>(Count), "mallocD", Count);
    EXPECT_INVALID(P->newAsyncHostMem<int>(Count), "newAsyncHostMem", Count);
  }
}

TEST_P(DeviceMemoryUse, MoreThanTheDeviceHasIsOutOfMemory) {
  const auto Twice = 2 * static_cast<std::ptrdiff_t>(info().TotalMemory);
  for (const std::ptrdiff_t Bytes : {Twice, Huge}) {
    EXPECT_ERROR(P->mallocD<char>(Bytes), OutOfMemory, "mallocD", Bytes);
    EXPECT_ERROR(S.mallocD<char>(Bytes), OutOfMemory, "mallocD", Bytes);
  }
  EXPECT_ERROR(P->newAsyncHostMem<char>(Huge), OutOfMemory, Huge);
  EXPECT_EQ(download(upload(sequence(5))), sequence(5));
}

TEST_P(DeviceMemoryUse, SlicesKnowWhereTheyAre) {
  auto Memory = upload(sequence(100));
  const DeviceMemorySpan<const int> Slice =
      Memory.asSpan().subspan(10, 50).last(20).first(3);
  EXPECT_EQ(Slice.size(), 3);
  EXPECT_EQ(Slice.byte_size(), 12);
  EXPECT_EQ(Slice.offset(), 40);
  EXPECT_EQ(Slice.byte_offset(), 160);
  EXPECT_EQ(Slice.baseHandle(), Memory.handle());
  EXPECT_EQ(download(Slice), (Ints{40, 41, 42}));
  EXPECT_TRUE(Memory.asSpan().subspan(100).empty());
}

TEST_P(DeviceMemoryUse, ViewsFollowAMove) {
  auto First = upload(sequence(4));
  const auto View = First.asSpan();
  DeviceMemory<int> Second = allocate(9);
  Second = std::move(First);
  EXPECT_EQ(download(Second), sequence(4));
  EXPECT_EQ(download(View), sequence(4));
}

// NOLINTBEGIN(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
TEST_P(DeviceMemoryUse, MovedFromMemoryIsRefused) {
  auto Device = allocate(4);
  auto Host = pinned(Ints(4));
  auto NewDevice = std::move(Device);
  const auto NewHost = std::move(Host);
  EXPECT_TRUE(Device.empty());
  EXPECT_EQ(Host.data(), nullptr);
  EXPECT_INVALID(S.asyncMemsetD(Device, 0), "asyncMemsetD", "moved");
  EXPECT_INVALID(S.asyncCopyDToH(Device, NewHost), "asyncCopyDToH", "moved");
  EXPECT_INVALID(S.asyncCopyHToD(Host, NewDevice), "asyncCopyHToD", "moved");
}
// NOLINTEND(bugprone-use-after-move,clang-analyzer-cplusplus.Move)

TEST_P(DeviceMemoryUse, AViewOfFreedMemoryIsRefusedEvenAfterReuse) {
  DeviceMemorySpan<int> Stale;
  {
    auto Freed = take(S.mallocD<int>(4));
    Stale = Freed;
  }
  auto Successor = take(S.mallocD<int>(4));
  S.asyncFillD(Successor, 1);
  Ints Host(4);
  EXPECT_INVALID(S.asyncFillD(Stale, 2), "asyncFillD", "freed");
  EXPECT_INVALID(S.syncCopyDToH(Stale, Host), "syncCopyDToH", "freed");
  EXPECT_INVALID(S.read(Stale.first(1)), "read", "freed");

  const AsyncHostMemorySpan<int> StaleHost = pinned(Ints(4));
  EXPECT_INVALID(S.asyncCopyHToD(StaleHost, Successor), "asyncCopyHToD");
  EXPECT_EQ(download(Successor), Ints(4, 1));
}

TEST_P(DeviceMemoryUse, SymbolsNeedACUDACompiler) {
  static int NotOnTheDevice = 0;
  EXPECT_ERROR(P->getSymbolMemory(&NotOnTheDevice), Unsupported,
               "getSymbolMemory");
}

TEST_P(DeviceMemoryUse, UploadTakesAnyHostRange) {
  const int Array[] = {4, 5};
  EXPECT_EQ(download(take(S.upload(Array))), (Ints{4, 5}));
  EXPECT_EQ(download(take(S.upload(sequence(1000)))), sequence(1000));
  EXPECT_EQ(download(take(S.upload(pinned(Floats{1.5F})))), Floats{1.5F});
  EXPECT_TRUE(take(S.upload(Ints())).empty());
  EXPECT_TRUE(Stream().upload(Array).isError());

  S.reportError({StatusCode::NotFound, "earlier"});
  EXPECT_ERROR(S.upload(Array), NotFound, "earlier");
}

TEST_P(DeviceMemoryUse, BaseReachesBackToTheAllocationsStart) {
  auto Memory = upload(sequence(9));
  const auto Base = Memory.asSpan().subspan(3, 2).base();
  EXPECT_EQ(Base.offset(), 0);
  EXPECT_EQ(download(Base), sequence(5));
  EXPECT_TRUE(DeviceMemorySpan<int>().base().empty());
}

ACXXEL_PLATFORM_SUITE(MemoryDeathTest);

TEST_P(MemoryDeathTest, ASliceOutOfRangeTerminates) {
  auto Memory = allocate(4);
  EXPECT_DEATH(Memory.asSpan().subspan(67), "67");
}

TEST_P(MemoryDeathTest, APinnedIndexOutOfRangeTerminates) {
  const auto Host = pinned(Ints(4));
  EXPECT_DEATH(Host[67], "67");
}

TEST_P(MemoryDeathTest, APointerToFreedMemoryTerminates) {
  const DeviceMemorySpan<int> Stale = allocate(4).asSpan();
  EXPECT_DEATH(Stale.handle(), "freed");
}

ACXXEL_PLATFORM_SUITE(Managed);
ACXXEL_PLATFORM_SUITE(HeldManaged);

TEST_P(Managed, IsSharedOrSaysThatThereIsNone) {
  for (int Device = 0; Device < deviceCount(); ++Device) {
    Expected<ManagedMemory<int>> Made = P->mallocManaged<int>(4, Device);
    if (Made.isError()) {
      EXPECT_FALSE(isCUDA());
      EXPECT_ERROR(Made, Unsupported, "memory");
      continue;
    }
    ManagedMemory<int> Shared = Made.takeValue();
    std::iota(Shared.host().begin(), Shared.host().end(), 1);
    Stream Own = newStream(Device);
    EXPECT_OK(
        Own.asyncCopyDToD(Shared.device().first(2), Shared.device().last(2))
            .asyncFillD(Shared.device().first(1), 9));
    EXPECT_EQ(toVector(Shared.host()), (Ints{9, 2, 1, 2}));

    const ManagedMemory<int> Moved = std::move(Shared);
    EXPECT_EQ(Moved.host()[0], 9);
    EXPECT_TRUE(take(P->mallocManaged<int>(0, Device)).host().empty());
  }
  EXPECT_INVALID(P->mallocManaged<int>(-1), "-1");
  EXPECT_TRUE(P->mallocManaged<int>(Huge).isError());
}

TEST_P(HeldManaged, OutlivesItsOwnerWhileInUse) {
  const int Device = deviceCount() - 1;
  Expected<ManagedMemory<int>> Made = P->mallocManaged<int>(1 << 18, Device);
  if (Made.getError().getCode() == StatusCode::Unsupported)
    GTEST_SKIP() << Made.getError().getMessage();
  ManagedMemory<int> Shared = take(std::move(Made));
  Shared.host()[0] = 8;
  auto Cell = allocate(1, Device);
  Stream Own = newStream(Device);
  Gate Held(Own);
  Own.asyncCopyDToD(Shared.device(), Cell, 1);
  Shared = {};
  Held.openSoon();
  EXPECT_EQ(take(Own.read(Cell)), 8);
}

ACXXEL_PLATFORM_SUITE(PinnedMemory);

/// Counts its instances, and throws rather than exceed a limit.
struct Counted {
  Counted() {
    if (Alive == Limit)
      throw std::length_error("too many");
    ++Alive;
  }
  Counted(const Counted &) = delete;
  Counted &operator=(const Counted &) = delete;
  ~Counted() { --Alive; }

  static constexpr int Limit = 10;
  static inline int Alive = 0;
  int Value = 7;
};

TEST_P(PinnedMemory, ConstructsAndDestroysEachElement) {
  {
    auto First = take(P->newAsyncHostMem<Counted>(3));
    EXPECT_EQ(Counted::Alive, 3);
    EXPECT_EQ(First[2].Value, 7);
    EXPECT_EQ(First.get(), First.data());
    auto Second = take(P->newAsyncHostMem<Counted>(5));
    First = std::move(Second);
    EXPECT_EQ(Counted::Alive, 5);
    EXPECT_EQ(First.size(), 5);
  }
  EXPECT_EQ(Counted::Alive, 0);
}

TEST_P(PinnedMemory, AThrowingConstructorLeaksNothing) {
  const std::size_t Before = stats().Pinned.InUse;
  EXPECT_THROW(static_cast<void>(P->newAsyncHostMem<Counted>(11)),
               std::length_error);
  EXPECT_EQ(Counted::Alive, 0);
  EXPECT_LE(stats().Pinned.InUse, Before);
}

TEST_P(PinnedMemory, HonoursTheElementsAlignmentOrRefusesIt) {
  struct alignas(128) Wide {
    char Byte;
  };
  struct alignas(1024) TooWide {
    char Byte;
  };
  const auto Blocks = {take(P->newAsyncHostMem<Wide>(1)),
                       take(P->newAsyncHostMem<Wide>(3))};
  for (const auto &Host : Blocks)
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(Host.data()) % 128, 0U);
  EXPECT_TRUE(mentions(P->newAsyncHostMem<TooWide>(1).getError().getMessage(),
                       {"alignment", 1024, 128}));
}

TEST_P(PinnedMemory, MayBeEmpty) {
  Ints None;
  auto Device = allocate(0);
  EXPECT_OK(S.asyncCopyHToD(take(P->newAsyncHostMem<int>(0)), Device));
  EXPECT_OK(S.asyncCopyDToH(Device, take(P->registerHostMem(None))));
}

TEST_P(PinnedMemory, SlicesViewTheSameElements) {
  const auto Host = pinned(sequence(10));
  const AsyncHostMemorySpan<const int> View = Host;
  EXPECT_EQ(View.subspan(2).data(), Host.data() + 2);
  EXPECT_EQ(toVector(View.last(5).first(2)), (Ints{5, 6}));
}

TEST_P(PinnedMemory, RegistersEveryKindOfRange) {
  int Array[] = {1, 2};
  std::array<int, 2> Fixed = {3, 4};
  const Ints Constant = {5, 6};
  Ints Plain = {7, 8};
  auto Device = allocate(8);
  const auto Send = [&](Expected<AsyncHostMemory<const int>> Registered,
                        const int *Data, int Offset) {
    ASSERT_OK(Registered);
    EXPECT_EQ(Registered.getValue().data(), Data);
    S.asyncCopyHToD(Registered.getValue(), Device.asSpan().subspan(Offset, 2));
  };
  Send(P->registerHostMem(Array), Array, 0);
  Send(P->registerHostMem(Fixed), Fixed.data(), 2);
  Send(P->registerHostMem(Constant), Constant.data(), 4);
  Send(P->registerHostMem<int>({Plain.data(), 2}), Plain.data(), 6);
  EXPECT_EQ(download(Device), sequence(8, 1));
}

TEST_P(PinnedMemory, RegistersReadOnlyPages) {
  static constexpr int Table[] = {1, 2, 3};
  const auto Registered = take(P->registerHostMem(Table));
  auto Device = allocate(3);
  S.asyncCopyHToD(Registered, Device);
  EXPECT_EQ(download(Device), sequence(3, 1));
}

TEST_P(PinnedMemory, RegistersMemoryThatIsAlreadyPinned) {
  const auto Owned = pinned(sequence(4));
  auto Device = allocate(4);
  S.asyncCopyHToD(take(P->registerHostMem<int>({Owned.data(), 4})), Device);
  EXPECT_EQ(download(Device), sequence(4));
  EXPECT_OK(S.asyncCopyDToH(Device, Owned));
}

TEST_P(PinnedMemory, RegistrationsMayRepeatAndOverlap) {
  Ints Host = sequence(30000);
  const Span<int> All = Host;
  auto Middle = take(P->registerHostMem(All.subspan(10000, 10000)));
  auto Again = take(P->registerHostMem(All.subspan(10000, 10000)));
  const auto Across = take(P->registerHostMem(All.subspan(15000)));
  const auto Whole = take(P->registerHostMem(All));
  auto Device = allocate(30000);
  S.asyncCopyHToD(Whole, Device);
  EXPECT_EQ(download(Device), Host);

  Middle = {};
  Again = {};
  EXPECT_OK(S.asyncCopyDToH(Device.asSpan().first(15000), Across));
  EXPECT_EQ(toVector(Across), sequence(15000));
}

TEST_P(PinnedMemory, ASyncCopyMayStraddleARegistration) {
  Ints Host = sequence(30000);
  const auto Head = take(P->registerHostMem(Span<int>(Host).first(10000)));
  auto Device = upload(Host);
  EXPECT_EQ(download(Device), Host);
  EXPECT_OK(S.asyncFillD(Device, 1).syncCopyDToH(Device, Host));
  EXPECT_EQ(Host, Ints(30000, 1));
}

ACXXEL_PLATFORM_SUITE(HeldRegistration);

TEST_P(HeldRegistration, DestructionWaitsForItsCopies) {
  auto Device = upload(sequence(1000));
  Ints Host(1000);
  auto Registered = take(P->registerHostMem(Host));
  Gate Held(S);
  S.asyncCopyDToH(Device, Registered);
  Held.openSoon();
  Registered = {};
  EXPECT_EQ(Host, sequence(1000));
}

} // namespace
} // namespace acxxel::test
