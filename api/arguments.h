/// \file
/// The arguments of a checked launch, and how their types are erased.

#ifndef ACXXEL_ARGUMENTS_H
#define ACXXEL_ARGUMENTS_H

#include <acxxel/device_memory.h>
#include <acxxel/host_memory.h>
#include <acxxel/span.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

/// A portable kernel's dynamic shared array; `<acxxel/kernel.h>` defines it.
template <typename T> struct AcxxelSharedArray;

namespace acxxel {

/// As a launch argument: \p Count elements of shared (local) memory per block.
///
/// It stands for a `__local` pointer parameter, or one declared with
/// `ACXXEL_SHARED_ARRAY`. For a CUDA kernel with an `extern __shared__` array,
/// add it after the kernel's own arguments. `SharedMemory<>` counts bytes and
/// fits any element type.
template <typename T = void> struct SharedMemory {
  /// Asks for \p Elements elements.
  constexpr explicit SharedMemory(std::ptrdiff_t Elements) noexcept
      : Count(Elements) {}

  std::ptrdiff_t Count; ///< The number of elements.
};

/// The families of types that a checked launch tells apart.
enum class TypeKind : unsigned char {
  Unknown,  ///< Matches anything; also `void`.
  Bool,     ///< `bool`.
  Signed,   ///< A signed integer.
  Unsigned, ///< An unsigned integer.
  Float,    ///< A floating-point number.
  Enum,     ///< A host enumeration.
  Record,   ///< A struct or union, or a name that a compiler left unresolved.
};

/// A type, as far as host and device compilers can agree on it.
struct TypeCode {
  TypeKind Kind = TypeKind::Unknown; ///< The family; of one lane for a vector.
  std::uint8_t Lanes = 1;            ///< More than 1 for `float4` and its kin.
  std::uint32_t Size = 0;            ///< Bytes of one lane, or 0 if not known.
};

namespace detail {

template <typename T> constexpr TypeCode typeCode() noexcept {
  if constexpr (std::is_void_v<T>) {
    return {};
  } else {
    constexpr TypeKind Kind = std::is_same_v<std::remove_cv_t<T>, bool>
                                  ? TypeKind::Bool
                              : std::is_floating_point_v<T> ? TypeKind::Float
                              : std::is_signed_v<T>         ? TypeKind::Signed
                              : std::is_unsigned_v<T>       ? TypeKind::Unsigned
                              : std::is_enum_v<T>           ? TypeKind::Enum
                              : std::is_pointer_v<T>        ? TypeKind::Unknown
                                                            : TypeKind::Record;
    return {Kind, 1, static_cast<std::uint32_t>(SizeOf<T>)};
  }
}

/// One argument of a checked launch. It refers to the caller's object.
struct Argument {
  enum Form : unsigned char {
    Value,   ///< Data is the object.
    Memory,  ///< Data is a MemoryRange.
    Pointer, ///< Data is the pointer itself.
    Shared,  ///< Data is the element count.
  };
  Form Kind;
  bool Const;    ///< Whether the elements pointed to are const.
  TypeCode Type; ///< Of the value, or of the elements pointed to.
  const void *Data;
};

/// Views are trivially copyable, but would give a kernel a host address.
template <typename T> std::true_type isSpan(const Span<T> *);
std::false_type isSpan(const void *);
template <typename T>
inline constexpr bool IsHostRange =
    decltype(isSpan(std::declval<T *>()))::value || IsPinnedType<T> ||
    std::is_same_v<T, std::string_view>;

template <typename T> struct SharedElement {};
template <typename T> struct SharedElement<SharedMemory<T>> {
  using Type = T;
};
template <typename T> inline constexpr bool IsSharedMemory = false;
template <typename T>
inline constexpr bool IsSharedMemory<SharedMemory<T>> = true;

template <typename Given> Argument eraseArgument(Given &Object) noexcept {
  using Plain = std::remove_cv_t<Given>;
  if constexpr (IsDeviceMemory<Given>) {
    using Element = DeviceElementOf<Given>;
    const MemoryRange &Range = Access::state(Object);
    return {Argument::Memory, std::is_const_v<Element>, typeCode<Element>(),
            &Range};
  } else if constexpr (IsSharedMemory<Plain>) {
    return {Argument::Shared, false,
            typeCode<typename SharedElement<Plain>::Type>(), &Object.Count};
  } else if constexpr (std::is_null_pointer_v<Plain>) {
    return {Argument::Pointer, false, {}, nullptr};
  } else if constexpr (std::is_pointer_v<Plain>) {
    using Element = std::remove_pointer_t<Plain>;
    return {Argument::Pointer, std::is_const_v<Element>, typeCode<Element>(),
            Object};
  } else {
    static_assert(std::is_trivially_copyable_v<Plain> &&
                      !std::is_array_v<Plain> && !IsHostRange<Plain>,
                  "a kernel argument is a scalar, a trivially copyable struct, "
                  "device memory or SharedMemory; copy host memory to the "
                  "device, and take an Expected's value first");
    return {Argument::Value, false, typeCode<Plain>(), &Object};
  }
}

/// A parameter of a `__global__` function, in the form of an Argument.
template <typename Parameter> struct DeclaredParameter {
  static constexpr Argument describe() noexcept {
    return {Argument::Value, false, typeCode<Parameter>(), nullptr};
  }
  template <typename Given, typename Plain = std::decay_t<Given>>
  static constexpr bool Takes =
      std::is_same_v<Parameter, Plain> ||
      (std::is_integral_v<Parameter> && std::is_integral_v<Plain>);
};
template <typename T> struct DeclaredParameter<T *> {
  static constexpr Argument describe() noexcept {
    return {Argument::Pointer, std::is_const_v<T>, typeCode<T>(), nullptr};
  }
  template <typename Given>
  static constexpr bool Takes = std::is_convertible_v<Given &, T *>;
};
template <typename T> struct DeclaredParameter<AcxxelSharedArray<T>> {
  static constexpr Argument describe() noexcept {
    return {Argument::Shared, false, typeCode<T>(), nullptr};
  }
  template <typename Given, typename Plain = std::decay_t<Given>>
  static constexpr bool Takes = std::is_same_v<Plain, SharedMemory<T>> ||
                                std::is_same_v<Plain, SharedMemory<>>;
};

template <typename... Types> struct TypeList {};

template <typename... Given>
constexpr bool argumentsFit(TypeList<>, TypeList<Given...>) noexcept {
  return sizeof...(Given) <= 1 && (IsSharedMemory<std::decay_t<Given>> && ...);
}
template <typename Parameter, typename... Parameters>
constexpr bool argumentsFit(TypeList<Parameter, Parameters...>,
                            TypeList<>) noexcept {
  return false;
}
template <typename Parameter, typename... Parameters, typename First,
          typename... Given>
constexpr bool argumentsFit(TypeList<Parameter, Parameters...>,
                            TypeList<First, Given...>) noexcept {
  return DeclaredParameter<Parameter>::template Takes<First> &&
         argumentsFit(TypeList<Parameters...>(), TypeList<Given...>());
}

} // namespace detail
} // namespace acxxel

#endif
