// Limits that are reached from inside, as no driver would let a test get there.

#include "core/arguments.h"
#include "core/platform.h"
#include "support/platform_test.h"

namespace acxxel::test {
namespace {

ACXXEL_PLATFORM_SUITE(CoreLimits);

TEST_P(CoreLimits, ArgumentsOfAnUnknownKernelAreBounded) {
  core::Device &Where = *take(detail::Access::state(*P)->device(0));
  const auto Bind = [&](const std::vector<std::size_t> &Sizes) {
    const std::vector<void *> Values(Sizes.size(), &Where);
    core::BoundArguments Bound;
    return core::bindRaw({"f", "f", false, {}}, Where, Values, Sizes, 0, Bound);
  };
  EXPECT_OK(Bind({32760, 4}));
  EXPECT_INVALID(Bind({32761, 4}), 32764);
  EXPECT_INVALID(Bind({4, SIZE_MAX}), 32764);
  EXPECT_INVALID(Bind(std::vector<std::size_t>(40000, 1)), 32764);
}

TEST_P(CoreLimits, PendingCallbacksAreBounded) {
  constexpr int Limit = 1 << 20;
  core::Upkeep &Chores = detail::Access::state(*P)->Chores;
  const auto Nothing = [](Stream &, const Status &) {};
  for (int Pending = 0; Pending < Limit; ++Pending)
    Chores.beginCallback();
  EXPECT_ERROR(S.addCallback(Nothing).takeStatus(), InvalidState, Limit);
  for (int Pending = 0; Pending < Limit; ++Pending)
    Chores.endCallback();
  EXPECT_OK(S.addCallback(Nothing));
}

} // namespace
} // namespace acxxel::test
