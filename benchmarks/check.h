/// \file
/// Turns failures into exceptions, which end only the row that met them.

#ifndef ACXXEL_BENCHMARKS_CHECK_H
#define ACXXEL_BENCHMARKS_CHECK_H

#include <acxxel.h>

#include <stdexcept>
#include <string>

namespace bench {

inline void require(bool Condition, const char *Otherwise) {
  if (!Condition)
    throw std::runtime_error(Otherwise);
}

inline void check(const acxxel::Status &Result) {
  if (Result.isError())
    throw std::runtime_error(Result.getMessage());
}

template <typename T> T take(acxxel::Expected<T> Result) {
  check(Result.getError());
  return Result.takeValue();
}

/// For the C interfaces, where success is 0.
inline void checkCode(int Code, const char *Call) {
  if (Code != 0)
    throw std::runtime_error(std::string(Call) + " failed with error " +
                             std::to_string(Code));
}

} // namespace bench

#define CHECK(Call) ::bench::checkCode(Call, #Call)

#endif
