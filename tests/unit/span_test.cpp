#include "support/platform_test.h"

#include <array>
#include <limits>

namespace acxxel::test {
namespace {

struct Base {
  int Member;
};
struct Derived : Base {
  int Extra;
};

static_assert(std::is_same_v<Span<const int>::element_type, const int>);
static_assert(std::is_same_v<Span<const int>::value_type, int>);
static_assert(std::is_same_v<Span<int>::index_type, std::ptrdiff_t>);
static_assert(std::is_convertible_v<Span<int>, Span<const int>>);
static_assert(!std::is_constructible_v<Span<int>, Span<const int>>);
static_assert(!std::is_constructible_v<Span<int>, const Ints &>);
static_assert(!std::is_constructible_v<Span<int>, Floats &>);
static_assert(!std::is_constructible_v<Span<Base>, Span<Derived>>);
static_assert(dynamic_extent == -1);

constexpr int Primes[] = {2, 3, 5, 7, 11};
static_assert(Span<const int>(Primes).subspan(1).last(2)[0] == 7);

TEST(Span, StartsEmpty) {
  for (const Span<int> Empty : {Span<int>(), Span<int>(nullptr)}) {
    EXPECT_TRUE(Empty.empty());
    EXPECT_EQ(Empty.data(), nullptr);
    EXPECT_EQ(Empty.begin(), Empty.end());
    EXPECT_EQ(Empty.subspan(0).size(), 0);
  }
}

TEST(Span, ViewsEveryKindOfRange) {
  int Array[] = {1, 2, 3};
  for (const Span<int> View :
       {Span<int>(Array), Span<int>(Array, 3), Span<int>(Array, Array + 3)}) {
    EXPECT_EQ(View.data(), Array);
    EXPECT_EQ(View.size(), 3);
    EXPECT_EQ(View.length(), 3);
    EXPECT_EQ(View.byte_size(), 12);
  }
  const std::array<int, 2> Fixed = {4, 5};
  EXPECT_EQ(toVector(Span<const int>(Fixed)), (Ints{4, 5}));
  const std::string Text = "text";
  EXPECT_EQ(Span<const char>(Text).size(), 4);
}

TEST(Span, TakesALiteralZeroAsACount) {
  int Array[] = {1};
  EXPECT_TRUE(Span<int>(Array, 0).empty());
}

TEST(Span, ReadsAndWritesTheElements) {
  Ints Values = {1, 2, 3};
  const Span<int> View = Values;
  View[0] = 10;
  View(2) = 30;
  EXPECT_EQ(Values, (Ints{10, 2, 30}));
  EXPECT_EQ(Ints(View.cbegin(), View.cend()), Values);
}

TEST(Span, Slices) {
  const Span<const int> View = Primes;
  EXPECT_EQ(toVector(View.first(2)), (Ints{2, 3}));
  EXPECT_EQ(toVector(View.last(2)), (Ints{7, 11}));
  EXPECT_EQ(toVector(View.subspan(3)), (Ints{7, 11}));
  EXPECT_EQ(toVector(View.subspan(1, 3).subspan(1, 1)), Ints{5});
  EXPECT_EQ(View.first(5).size(), 5);
  EXPECT_TRUE(View.last(0).empty());
  EXPECT_TRUE(View.subspan(5).empty());
}

TEST(SpanDeathTest, IndexOutOfRangeTerminates) {
  const Span<const int> View = Primes;
  EXPECT_DEATH(View[5], "5");
  EXPECT_DEATH(View(-3), "-3");
  EXPECT_DEATH(View.first(2)[2], "2");
}

TEST(SpanDeathTest, SliceOutOfRangeTerminates) {
  const Span<const int> View = Primes;
  EXPECT_DEATH(View.first(67), "67");
  EXPECT_DEATH(View.last(67), "67");
  EXPECT_DEATH(View.subspan(67), "67");
  EXPECT_DEATH(View.subspan(2, 4), "4");
  EXPECT_DEATH(View.subspan(2, -2), "-2");
  EXPECT_DEATH(View.subspan(2, std::numeric_limits<std::ptrdiff_t>::max()),
               "9223372036854775807");
}

TEST(SpanDeathTest, ImpossibleRangeTerminates) {
  EXPECT_DEATH(Span<const int>(Primes, -67), "-67");
  EXPECT_DEATH(Span<const int>(Primes + 3, Primes), "-3");
  EXPECT_DEATH(Span<int>(static_cast<int *>(nullptr), 67), "67");
}

} // namespace
} // namespace acxxel::test
