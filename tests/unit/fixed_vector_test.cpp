#include "support/platform_test.h"

#include <cstdint>
#include <memory>

namespace acxxel::test {
namespace {

using Tokens = FixedVector<std::shared_ptr<int>, 4>;

// Else running out of memory in a copy would terminate.
static_assert(!std::is_nothrow_copy_assignable_v<ProgramOptions>);

TEST(FixedVector, KeepsItsFirstElementsInline) {
  FixedVector<int, 3> Values;
  EXPECT_TRUE(Values.empty());
  for (const int Value : {1, 2, 3})
    Values.push_back(Value);
  const auto Start = reinterpret_cast<std::uintptr_t>(&Values);
  EXPECT_LT(reinterpret_cast<std::uintptr_t>(Values.data()) - Start,
            sizeof(Values));
  EXPECT_EQ(Values.capacity(), 3);
  EXPECT_EQ(toVector(Values), (Ints{1, 2, 3}));
}

TEST(FixedVector, GrowsInOrder) {
  FixedVector<int, 1> Values;
  for (const int Value : sequence(100))
    Values.push_back(Value);
  EXPECT_EQ(toVector(Span<const int>(Values)), sequence(100));
  Values.pop_back();
  EXPECT_EQ(Values.back(), 98);
}

TEST(FixedVector, AppendsItsOwnElementWhileGrowing) {
  FixedVector<std::string, 1> Values;
  const std::string Text(100, 'x');
  Values.push_back(Text);
  Values.push_back(Values[0]);
  EXPECT_EQ(toVector(Values), std::vector<std::string>(2, Text));
}

TEST(FixedVector, ReservedElementsStayInPlace) {
  FixedVector<int, 2> Values;
  Values.reserve(50);
  const int *First = Values.data();
  for (const int Value : sequence(50))
    Values.push_back(Value);
  EXPECT_EQ(Values.data(), First);
  Values.clear();
  EXPECT_TRUE(Values.empty());
  EXPECT_GE(Values.capacity(), 50);
}

TEST(FixedVector, AlignsItsElementsOnTheHeapToo) {
  struct alignas(256) Wide {
    int Value;
  };
  FixedVector<Wide, 1> Values;
  for (const int Value : sequence(9)) {
    Values.push_back({Value});
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(Values.data()) % 256, 0U);
  }
}

TEST(FixedVector, CopiesAndMovesOwnEachElementOnce) {
  const auto Token = std::make_shared<int>();
  for (const int Count : {0, 3, 4, 5, 20}) {
    SCOPED_TRACE(Count);
    Tokens Original;
    for (int I = 0; I < Count; ++I)
      Original.push_back(Token);
    Tokens Copy = Original;
    EXPECT_EQ(Token.use_count(), 1 + (2 * Count));
    Tokens Moved = std::move(Original);
    EXPECT_TRUE(Original.empty()); // NOLINT(bugprone-use-after-move)
    EXPECT_EQ(Token.use_count(), 1 + (2 * Count));
    Copy = std::move(Moved);
    EXPECT_EQ(Copy.size(), Count);
    EXPECT_EQ(Token.use_count(), 1 + Count);
  }
  EXPECT_EQ(Token.use_count(), 1);
}

TEST(FixedVectorDeathTest, AccessOutOfRangeTerminates) {
  FixedVector<int, 100> Values;
  EXPECT_DEATH(Values.pop_back(), "range");
  Values.push_back(1);
  EXPECT_DEATH(Values[67], "67");
}

} // namespace
} // namespace acxxel::test
