#include "support/checks.h"
#include "support/process.h"

#include <memory>

namespace acxxel::test {
namespace {

static_assert(sizeof(Status) == sizeof(void *));
static_assert(!std::is_convertible_v<std::string, Status>);

TEST(Status, StartsAsSuccess) {
  const Status Fine;
  EXPECT_FALSE(Fine.isError());
  EXPECT_TRUE(static_cast<bool>(Fine));
  EXPECT_EQ(Fine.getMessage(), "");
  EXPECT_EQ(Fine.getCode(), StatusCode::Ok);
  EXPECT_EQ(Fine.getDriverCode(), 0);
}

TEST(Status, AMessageMakesAnError) {
  for (const char *Message : {"broken", ""}) {
    const Status Failed(Message);
    EXPECT_TRUE(Failed.isError());
    EXPECT_FALSE(static_cast<bool>(Failed));
    EXPECT_EQ(Failed.getMessage(), Message);
    EXPECT_EQ(Failed.getCode(), StatusCode::Unknown);
  }
}

TEST(Status, ACopyOutlivesTheOriginal) {
  Status Copy;
  {
    const Status Original(StatusCode::DriverError, "lost", -5);
    Copy = Original;
    EXPECT_TRUE(Original.isError());
  }
  EXPECT_ERROR(Copy, DriverError, "lost");
  EXPECT_EQ(Copy.getDriverCode(), -5);
}

TEST(Status, MovingLeavesASuccess) {
  Status First("broken");
  const Status Second = std::move(First);
  EXPECT_OK(First); // NOLINT(bugprone-use-after-move)
  EXPECT_EQ(Second.getMessage(), "broken");
}

TEST(Expected, HoldsAValue) {
  Expected<int> Number = 3;
  EXPECT_FALSE(Number.isError());
  EXPECT_OK(Number.getError());
  Number.getValue() = 4;
  EXPECT_EQ(std::as_const(Number).getValue(), 4);
}

TEST(Expected, HoldsAnError) {
  const Expected<int> Number = Status("broken");
  EXPECT_TRUE(Number.isError());
  EXPECT_EQ(Number.getError().getMessage(), "broken");
}

TEST(Expected, MovesItsValueOut) {
  Expected<std::unique_ptr<int>> First = std::make_unique<int>(5);
  Expected<std::unique_ptr<int>> Second = std::move(First);
  EXPECT_EQ(*Second.takeValue(), 5);
  EXPECT_EQ(Second.getValue(), nullptr);
}

TEST(Expected, StaysAnErrorWhenMovedFrom) {
  Expected<std::string> First = Status("broken");
  const Expected<std::string> Second = std::move(First);
  EXPECT_TRUE(Second.isError());
  EXPECT_TRUE(First.isError()); // NOLINT(bugprone-use-after-move)
}

TEST(Expected, ConvertsValuesAndErrors) {
  const Expected<int> Number = 3;
  EXPECT_EQ(Expected<long>(Number).getValue(), 3);
  const Expected<std::unique_ptr<const int>> Moved =
      Expected<std::unique_ptr<int>>(std::make_unique<int>(5));
  EXPECT_EQ(*Moved.getValue(), 5);
  const Expected<long> Failed = Expected<int>(Status("broken"));
  EXPECT_ERROR(Failed, Unknown, "broken");
}

TEST(Expected, AssignmentKeepsExactlyOneValueAlive) {
  const auto Token = std::make_shared<int>();
  {
    Expected<std::shared_ptr<int>> Slot = Token;
    Slot = Token;
    EXPECT_EQ(Token.use_count(), 2);
    Slot = Status("first");
    EXPECT_EQ(Token.use_count(), 1);
    Slot = Status("second");
    EXPECT_ERROR(Slot, Unknown, "second");
    Slot = Token;
    const auto &Same = Slot;
    Slot = Same;
    EXPECT_EQ(Slot.getValue(), Token);
    EXPECT_EQ(Token.use_count(), 2);
  }
  EXPECT_EQ(Token.use_count(), 1);
}

TEST(ExpectedDeathTest, TheValueOfAnErrorTerminatesWithTheCause) {
  Expected<int> Failed = Status("the real cause");
  EXPECT_DEATH(Failed.getValue(), "the real cause");
  EXPECT_DEATH(Failed.takeValue(), "the real cause");
}

TEST(ExpectedDeathTest, ASuccessfulStatusTerminates) {
  EXPECT_DEATH(static_cast<void>(Expected<int>(Status())), "successful");
}

TEST(Warnings, GoToTheHandlerAndThenToStandardErrorAgain) {
  {
    WarningLog Log;
    logWarning("first");
    EXPECT_EQ(Log.take(), std::vector<std::string>{"first"});
  }
  testing::internal::CaptureStderr();
  logWarning("100%s second");
  EXPECT_TRUE(
      mentions(testing::internal::GetCapturedStderr(), {"100%s second"}));
}

} // namespace
} // namespace acxxel::test
