// The built-in types, by the names that device compilers report.

#ifndef ACXXEL_BACKENDS_TYPE_NAMES_H
#define ACXXEL_BACKENDS_TYPE_NAMES_H

#include <acxxel/backend.h>

#include <charconv>
#include <optional>
#include <string_view>

namespace acxxel::backends {

inline bool consumePrefix(std::string_view &Text, std::string_view Prefix) {
  if (Text.substr(0, Prefix.size()) != Prefix)
    return false;
  Text.remove_prefix(Prefix.size());
  return true;
}

inline bool consumeSuffix(std::string_view &Text, std::string_view Suffix) {
  if (Text.size() < Suffix.size() ||
      Text.substr(Text.size() - Suffix.size()) != Suffix)
    return false;
  Text.remove_suffix(Suffix.size());
  return true;
}

/// The decimal number that \p Text starts with, or 0.
inline std::uint32_t leadingNumber(std::string_view Text) {
  std::uint32_t Number = 0;
  std::from_chars(Text.begin(), Text.end(), Number);
  return Number;
}

/// The scalar or vector type of this name, if it has at most \p MaxLanes.
inline std::optional<TypeCode> findBuiltinType(std::string_view Name,
                                               unsigned MaxLanes) {
  struct Scalar {
    std::string_view Name;
    TypeKind Kind;
    std::uint32_t Size;
  };
  static constexpr Scalar Scalars[] = {
      {"bool", TypeKind::Bool, 1},
      {"char", TypeKind::Signed, 1},
      {"signed char", TypeKind::Signed, 1},
      {"short", TypeKind::Signed, 2},
      {"int", TypeKind::Signed, 4},
      {"long", TypeKind::Signed, 8},
      {"long long", TypeKind::Signed, 8},
      {"longlong", TypeKind::Signed, 8},
      {"uchar", TypeKind::Unsigned, 1},
      {"unsigned char", TypeKind::Unsigned, 1},
      {"ushort", TypeKind::Unsigned, 2},
      {"unsigned short", TypeKind::Unsigned, 2},
      {"uint", TypeKind::Unsigned, 4},
      {"unsigned int", TypeKind::Unsigned, 4},
      {"ulong", TypeKind::Unsigned, 8},
      {"unsigned long", TypeKind::Unsigned, 8},
      {"unsigned long long", TypeKind::Unsigned, 8},
      {"ulonglong", TypeKind::Unsigned, 8},
      {"half", TypeKind::Float, 2},
      {"__half", TypeKind::Float, 2},
      {"float", TypeKind::Float, 4},
      {"double", TypeKind::Float, 8}};

  unsigned Lanes = 1;
  for (const std::string_view Count : {"2", "3", "4", "8", "16"})
    if (Lanes == 1 && consumeSuffix(Name, Count))
      Lanes = leadingNumber(Count);
  for (const Scalar &Known : Scalars)
    if (Known.Name == Name && Lanes <= MaxLanes)
      return TypeCode{Known.Kind, static_cast<std::uint8_t>(Lanes), Known.Size};
  return std::nullopt;
}

} // namespace acxxel::backends

#endif
