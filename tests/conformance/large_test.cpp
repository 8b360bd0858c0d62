// Sizes and offsets that do not fit in 32 bits.

#include "support/platform_test.h"

namespace acxxel::test {
namespace {

constexpr std::ptrdiff_t Size = (std::ptrdiff_t{1} << 32) + 100008;

class LargeRanges : public PlatformTest {
protected:
  void SetUp() override {
    PlatformTest::SetUp();
    if (!IsSkipped() && (info().SharesHostMemory ||
                         info().MaxAllocation < 3 * std::size_t{Size}))
      GTEST_SKIP() << "needs 13 GB of memory that is not the host's";
  }

  /// The bytes at both ends, and on both sides of 2^31 and 2^32.
  std::string probe(const DeviceMemory<char> &Memory) {
    std::string Seen;
    for (const std::ptrdiff_t At : {0L, 200000L, (1L << 31) - 1, 1L << 31,
                                    (1L << 32) - 1, 1L << 32, Size - 1})
      Seen += take(S.read(Memory.asSpan().subspan(At, 1)));
    return Seen;
  }
};
ACXXEL_ON_EACH_PLATFORM(LargeRanges);

TEST_P(LargeRanges, AreFilledAndCopiedWhole) {
  auto First = allocate<char>(Size);
  auto Second = allocate<char>(Size);
  S.asyncMemsetD(First, 'a').asyncMemsetD(First.asSpan().last(9), 'b');
  EXPECT_EQ(probe(First), "aaaaaab");
  S.asyncMemsetD(Second, '-').asyncCopyDToD(First, Second);
  EXPECT_EQ(probe(Second), "aaaaaab");

  auto Host = take(P->newAsyncHostMem<char>(Size));
  EXPECT_OK(S.asyncCopyDToH(First, Host));
  EXPECT_EQ(Host[200000], 'a');
  EXPECT_EQ(Host[Size - 1], 'b');
  S.asyncMemsetD(Second, '-').asyncCopyHToD(Host, Second);
  EXPECT_EQ(probe(Second), "aaaaaab");

  Host = {};
  First = {};
  Second = {};
  EXPECT_OK(P->trimMemory());
}

} // namespace
} // namespace acxxel::test
