#include "core/types.h"

#include "core/message.h"

#include <cstring>

namespace acxxel::core {

namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
              "an integer's first bytes are taken to be its low ones");

bool isScalar(TypeCode Type) noexcept {
  return Type.Lanes == 1 && Type.Kind != TypeKind::Record &&
         Type.Kind != TypeKind::Unknown;
}

/// Host code has no `half`, and holds it in a struct or a 16-bit integer.
bool isHalf(TypeCode Type) noexcept {
  return Type.Kind == TypeKind::Float && Type.Size == 2;
}

/// Three lanes take the room of three on CUDA, and of four on OpenCL.
bool sizeMatches(TypeCode Declared, std::uint32_t Size) noexcept {
  return Declared.Size == 0 || Size == Declared.Size * Declared.Lanes ||
         (Declared.Lanes == 3 && Size == Declared.Size * 4);
}

/// For two scalars, or a vector's lane and a scalar.
bool lanesMatch(TypeCode Declared, TypeCode Given) noexcept {
  if (Declared.Size != Given.Size)
    return false;
  if (Declared.Kind == Given.Kind || isHalf(Declared))
    return true;
  // The kinds of char, and bool, are all used for bytes.
  return Declared.Kind != TypeKind::Float && Given.Kind != TypeKind::Float &&
         (Given.Kind == TypeKind::Enum || Declared.Kind == TypeKind::Enum ||
          Given.Size == 1);
}

} // namespace

bool elementsMatch(TypeCode Declared, TypeCode Given) noexcept {
  if (Declared.Kind == TypeKind::Unknown || Given.Kind == TypeKind::Unknown)
    return true;
  if (Declared.Kind == TypeKind::Record)
    return (Given.Kind == TypeKind::Record || Given.Kind == TypeKind::Enum) &&
           sizeMatches(Declared, Given.Size);
  if (Given.Kind == TypeKind::Record)
    return (!isScalar(Declared) || isHalf(Declared)) &&
           sizeMatches(Declared, Given.Size);
  return lanesMatch(Declared, Given);
}

bool valueMatches(const backend::Parameter &Declared, TypeCode Given) noexcept {
  if (Declared.Size != 0 && Declared.Size != Given.Size)
    return false;
  return (Declared.Type.Lanes == 1 || !isScalar(Given)) &&
         elementsMatch(Declared.Type, Given);
}

Status convertInteger(TypeCode Declared, TypeCode Given, const void *Value,
                      std::uint64_t &Word) {
  const auto SignBit = [](TypeCode Type) {
    return std::uint64_t{1} << (8 * Type.Size - 1);
  };
  Word = 0;
  std::memcpy(&Word, Value, Given.Size);
  const bool Negative =
      Given.Kind == TypeKind::Signed && Word >= SignBit(Given);
  if (Negative)
    Word |= ~(SignBit(Given) - 1);

  const bool Signed = Declared.Kind == TypeKind::Signed;
  const std::uint64_t Largest = Declared.Kind == TypeKind::Bool ? 1
                                : Signed ? SignBit(Declared) - 1
                                         : 2 * (SignBit(Declared) - 1) + 1;
  if (Negative ? Signed && ~Word <= Largest : Word <= Largest)
    return {};
  return invalid(
      "its value ",
      Negative ? concat(static_cast<std::int64_t>(Word)) : concat(Word),
      " does not fit between ",
      Signed ? -static_cast<std::int64_t>(Largest) - 1 : 0, " and ", Largest);
}

std::string describe(TypeCode Type) {
  const auto Integer = [&]() -> std::string {
    switch (Type.Size) {
    case 1:
      return "char";
    case 2:
      return "short";
    case 4:
      return "int";
    case 8:
      return "long";
    default:
      return concat(Type.Size, "-byte integer");
    }
  };
  switch (Type.Kind) {
  case TypeKind::Bool:
    return "bool";
  case TypeKind::Signed:
    return Integer();
  case TypeKind::Unsigned:
    return "unsigned " + Integer();
  case TypeKind::Float:
    return Type.Size == 4 ? "float" : Type.Size == 8 ? "double" : "long double";
  case TypeKind::Enum:
    return concat("enum of ", Type.Size, " bytes");
  case TypeKind::Record:
    return concat("struct of ", Type.Size, " bytes");
  case TypeKind::Unknown:
    break;
  }
  return "void";
}

std::string describe(const detail::Argument &Given) {
  std::string Type = (Given.Const ? "const " : "") + describe(Given.Type);
  switch (Given.Kind) {
  case detail::Argument::Memory:
    return "DeviceMemory<" + Type + ">";
  case detail::Argument::Pointer:
    return Type + " *";
  case detail::Argument::Shared:
    return "SharedMemory<" + Type + ">";
  case detail::Argument::Value:
    break;
  }
  return Type;
}

std::string describe(const backend::Parameter &Declared) {
  if (Declared.Kind == backend::Parameter::Opaque)
    return concat(Declared.Size, " bytes");
  if (Declared.Type.Kind == TypeKind::Record && Declared.Type.Size != 0)
    return concat(Declared.TypeName, " (", Declared.Type.Size, " bytes)");
  return Declared.TypeName;
}

} // namespace acxxel::core
