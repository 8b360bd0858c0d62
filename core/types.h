// Which host types may stand for which kernel types.

#ifndef ACXXEL_CORE_TYPES_H
#define ACXXEL_CORE_TYPES_H

#include <acxxel/backend.h>

#include <string>

namespace acxxel::core {

inline bool isInteger(TypeCode Type) noexcept {
  return Type.Lanes == 1 &&
         (Type.Kind == TypeKind::Signed || Type.Kind == TypeKind::Unsigned ||
          Type.Kind == TypeKind::Bool);
}

inline bool operator==(TypeCode Left, TypeCode Right) noexcept {
  return Left.Kind == Right.Kind && Left.Lanes == Right.Lanes &&
         Left.Size == Right.Size;
}

/// Whether convertInteger takes these two.
inline bool isConvertible(TypeCode Declared, TypeCode Given) noexcept {
  return isInteger(Declared) && isInteger(Given) &&
         Declared.Size <= sizeof(std::uint64_t) &&
         Given.Size <= sizeof(std::uint64_t);
}

/// Whether memory of \p Given elements may be passed for a pointer to
/// \p Declared.
bool elementsMatch(TypeCode Declared, TypeCode Given) noexcept;

/// Whether the bytes of a \p Given value may be passed as they are.
bool valueMatches(const backend::Parameter &Declared, TypeCode Given) noexcept;

/// Converts an integer to the declared type, in the first bytes of \p Word.
/// An error gives the value, which does not fit.
Status convertInteger(TypeCode Declared, TypeCode Given, const void *Value,
                      std::uint64_t &Word);

std::string describe(TypeCode Type);
std::string describe(const detail::Argument &Given);
std::string describe(const backend::Parameter &Declared);

} // namespace acxxel::core

#endif
