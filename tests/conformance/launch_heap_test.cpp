// The calls of an inner loop make no heap allocation. This file replaces the
// whole program's operator new to see that.

#include "support/kernel_test.h"

#include <cstdlib>
#include <dlfcn.h>
#include <new>
#include <string_view>

static thread_local int *Allocations = nullptr;

/// A driver's own allocations are not the library's to avoid.
static bool isDriver(const void *Code) {
  Dl_info Caller{};
  Dl_info Program{};
  dladdr(Code, &Caller);
  dladdr(reinterpret_cast<const void *>(&isDriver), &Program);
  const std::string_view File = Caller.dli_fname ? Caller.dli_fname : "";
  return Caller.dli_fbase != Program.dli_fbase &&
         File.find("libacxxel") == std::string_view::npos &&
         File.find("libstdc++") == std::string_view::npos;
}

static void *allocateFor(const void *Caller, std::size_t Bytes) noexcept {
  if (Allocations && !isDriver(Caller))
    ++*Allocations;
  return std::malloc(Bytes ? Bytes : 1);
}

static void *orThrow(void *Memory) {
  if (!Memory)
    throw std::bad_alloc();
  return Memory;
}

void *operator new(std::size_t Bytes) {
  return orThrow(allocateFor(__builtin_return_address(0), Bytes));
}
void *operator new[](std::size_t Bytes) {
  return orThrow(allocateFor(__builtin_return_address(0), Bytes));
}
void *operator new(std::size_t Bytes, const std::nothrow_t & /*Tag*/) noexcept {
  return allocateFor(__builtin_return_address(0), Bytes);
}
void *operator new[](std::size_t Bytes,
                     const std::nothrow_t & /*Tag*/) noexcept {
  return allocateFor(__builtin_return_address(0), Bytes);
}

void operator delete(void *Memory) noexcept { std::free(Memory); }
void operator delete(void *Memory, std::size_t /*Bytes*/) noexcept {
  std::free(Memory);
}
void operator delete[](void *Memory) noexcept { std::free(Memory); }
void operator delete[](void *Memory, std::size_t /*Bytes*/) noexcept {
  std::free(Memory);
}

namespace acxxel::test {
namespace {

/// This thread's allocations in 100 calls of \p Work, after a first one.
template <typename Function> int allocationsOf(Function Work) {
  Work();
  int Count = 0;
  Allocations = &Count;
  for (int Round = 0; Round < 100; ++Round)
    Work();
  Allocations = nullptr;
  return Count;
}

TEST(Heap, AnErrorAllocatesAndASuccessDoesNot) {
  EXPECT_GE(allocationsOf([] { static_cast<void>(Status("broken")); }), 100);
  EXPECT_EQ(allocationsOf([] { static_cast<void>(Status().getMessage()); }), 0);
}

ACXXEL_KERNEL_SUITE(NoHeap);

TEST_P(NoHeap, InACheckedLaunch) {
  const Kernel Add = kernel("add");
  const Kernel Reverse = kernel("reverse");
  auto X = upload(Ints(512));
  EXPECT_EQ(allocationsOf([&] { S.launch(Add, 64, X, 1, std::size_t{1}); }), 0);
  EXPECT_EQ(
      allocationsOf([&] { S.launch(Add, 64, X.asSpan().last(256), 2, 1); }), 0);
  EXPECT_EQ(allocationsOf([&] {
              S.launch(Add, KernelLaunchDimensions::cover(512), X, 0, 512);
            }),
            0);
  EXPECT_EQ(
      allocationsOf([&] { S.launch(Reverse, 64, X, 1, SharedMemory<int>(1)); }),
      0);
  const Ints Got = download(X);
  EXPECT_EQ(Got[0], 101);
  EXPECT_EQ(Got[256], 202);
}

TEST_P(NoHeap, InARawLaunch) {
  const Kernel Add = kernel("add");
  auto Cell = upload(Ints{0});
  int *X = Cell;
  int One = 1;
  void *const Addresses[] = {static_cast<void *>(&X), &One, &One};
  const std::size_t Sizes[] = {sizeof(int *), sizeof(int), sizeof(int)};
  EXPECT_EQ(
      allocationsOf([&] { S.asyncKernelLaunch(Add, 64, Addresses, Sizes); }),
      0);
  EXPECT_EQ(download(Cell), Ints{101});
}

TEST_P(NoHeap, InAnAsyncCopy) {
  auto Device = allocate(1);
  const auto Host = pinned(Ints{5});
  EXPECT_EQ(allocationsOf([&] { S.asyncCopyHToD(Host, Device); }), 0);
  EXPECT_EQ(download(Device), Ints{5});
}

} // namespace
} // namespace acxxel::test
