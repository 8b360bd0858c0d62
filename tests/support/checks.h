// Assertions on Status and Expected.

#ifndef ACXXEL_TESTS_SUPPORT_CHECKS_H
#define ACXXEL_TESTS_SUPPORT_CHECKS_H

#include <acxxel.h>
#include <gtest/gtest.h>

#include <initializer_list>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace acxxel::test {

/// Text that a message must hold, or a number that it must hold whole.
struct Word {
  Word(const char *Given) : Text(Given) {}
  Word(std::string Given) : Text(std::move(Given)) {}
  template <typename Integer,
            typename = std::enable_if_t<std::is_integral_v<Integer>>>
  Word(Integer Given) : Text(std::to_string(Given)), IsNumber(true) {}

  std::string Text;
  bool IsNumber = false;
};

testing::AssertionResult mentions(const std::string &Message,
                                  std::initializer_list<Word> Words);
testing::AssertionResult isOk(const Status &Result);
testing::AssertionResult isFailure(const Status &Result, StatusCode Code,
                                   std::initializer_list<Word> Words);

inline Status statusOf(const Status &Result) { return Result; }
template <typename T> Status statusOf(const Expected<T> &Result) {
  return Result.getError();
}
/// Lets a chain of stream calls be checked as it stands.
inline Status statusOf(Stream &Chain) { return Chain.sync(); }

/// The value. An error ends the test, not the process.
template <typename T> T take(Expected<T> Result) {
  if (Result.isError())
    throw std::runtime_error(Result.getError().getMessage());
  return Result.takeValue();
}

} // namespace acxxel::test

/// Each of these takes a Status, an Expected, or a Stream, which it syncs.
#define EXPECT_OK(...)                                                         \
  EXPECT_TRUE(::acxxel::test::isOk(::acxxel::test::statusOf(__VA_ARGS__)))
#define ASSERT_OK(...)                                                         \
  ASSERT_TRUE(::acxxel::test::isOk(::acxxel::test::statusOf(__VA_ARGS__)))

/// Expects StatusCode::Code, with a message that holds each further argument.
/// Give "" if the message does not matter.
#define EXPECT_ERROR(Result, Code, ...)                                        \
  EXPECT_TRUE(::acxxel::test::isFailure(::acxxel::test::statusOf(Result),      \
                                        ::acxxel::StatusCode::Code,            \
                                        {__VA_ARGS__}))
#define EXPECT_INVALID(Result, ...)                                            \
  EXPECT_ERROR(Result, InvalidArgument, __VA_ARGS__)

#endif
