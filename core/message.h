// Builds error messages.

#ifndef ACXXEL_CORE_MESSAGE_H
#define ACXXEL_CORE_MESSAGE_H

#include <acxxel/status.h>

#include <string>
#include <type_traits>

namespace acxxel::core {

/// Joins text and integers.
template <typename... Parts> std::string concat(const Parts &...Part) {
  std::string Text;
  const auto Append = [&Text](const auto &Piece) {
    if constexpr (std::is_integral_v<std::decay_t<decltype(Piece)>>)
      Text += std::to_string(Piece);
    else
      Text += Piece;
  };
  (Append(Part), ...);
  return Text;
}

/// Out of line and cold, so that a check costs its caller one branch.
template <typename... Parts>
[[gnu::cold, gnu::noinline]] Status failure(StatusCode Code,
                                            const Parts &...Part) {
  return {Code, concat(Part...)};
}

template <typename... Parts> Status invalid(const Parts &...Part) {
  return failure(StatusCode::InvalidArgument, Part...);
}

/// The same error, with \p Context before its message.
inline Status prefixed(const std::string &Context, const Status &Error) {
  return {Error.getCode(), Context + ": " + Error.getMessage(),
          Error.getDriverCode()};
}

} // namespace acxxel::core

#endif
