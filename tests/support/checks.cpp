#include "support/checks.h"

#include <cctype>

namespace acxxel::test {

static bool holds(const std::string &Message, const Word &Wanted) {
  const auto IsDigit = [&Message](std::size_t At) {
    return At < Message.size() &&
           std::isdigit(static_cast<unsigned char>(Message[At])) != 0;
  };
  for (std::size_t At = Message.find(Wanted.Text); At != std::string::npos;
       At = Message.find(Wanted.Text, At + 1))
    if (!Wanted.IsNumber ||
        (!IsDigit(At - 1) && !IsDigit(At + Wanted.Text.size())))
      return true;
  return false;
}

testing::AssertionResult mentions(const std::string &Message,
                                  std::initializer_list<Word> Words) {
  for (const Word &Wanted : Words)
    if (!holds(Message, Wanted))
      return testing::AssertionFailure()
             << "no \"" << Wanted.Text << "\" in: " << Message;
  return testing::AssertionSuccess();
}

testing::AssertionResult isOk(const Status &Result) {
  if (Result.isError())
    return testing::AssertionFailure() << Result.getMessage();
  return testing::AssertionSuccess();
}

testing::AssertionResult isFailure(const Status &Result, StatusCode Code,
                                   std::initializer_list<Word> Words) {
  if (!Result.isError())
    return testing::AssertionFailure() << "it succeeded";
  if (Result.getCode() != Code)
    return testing::AssertionFailure()
           << "code " << static_cast<int>(Result.getCode()) << ", not "
           << static_cast<int>(Code) << ": " << Result.getMessage();
  return mentions(Result.getMessage(), Words);
}

} // namespace acxxel::test
