/// \file
/// The untyped references that the public classes wrap.

#ifndef ACXXEL_HANDLE_H
#define ACXXEL_HANDLE_H

#include <acxxel/config.h>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace acxxel::core {
class Object;
struct Block;
class PlatformState;
} // namespace acxxel::core

namespace acxxel::detail {

/// The one door to the public classes' private parts.
struct Access {
  template <typename Public, typename... Parts>
  static Public make(Parts &&...Values) {
    return Public(std::forward<Parts>(Values)...);
  }
  template <typename Public> static auto &state(Public &Value) noexcept {
    return Value.State;
  }
};

struct Error;
ACXXEL_API __attribute__((cold)) void retain(Error *Target) noexcept;
ACXXEL_API __attribute__((cold)) void release(Error *Target) noexcept;
ACXXEL_API void retain(core::Object *Target) noexcept;
ACXXEL_API void release(core::Object *Target) noexcept;

/// A counted reference to something that only the library can see into.
template <typename T> class Counted {
public:
  constexpr Counted() noexcept = default;
  /// Takes over a reference that the caller holds.
  explicit Counted(T *Adopted) noexcept : Target(Adopted) {}
  Counted(const Counted &Other) noexcept : Target(Other.Target) {
    if (Target)
      retain(Target);
  }
  Counted(Counted &&Other) noexcept
      : Target(std::exchange(Other.Target, nullptr)) {}
  Counted &operator=(Counted Other) noexcept {
    std::swap(Target, Other.Target);
    return *this;
  }
  ~Counted() {
    if (Target)
      release(Target);
  }
  T *get() const noexcept { return Target; }

private:
  T *Target = nullptr;
};

/// Refers to a stream, event, program, kernel or graph.
using Handle = Counted<core::Object>;

/// A Handle that only moves.
struct UniqueHandle : Handle {
  UniqueHandle() noexcept = default;
  UniqueHandle(Handle Shared) noexcept : Handle(std::move(Shared)) {}
  UniqueHandle(UniqueHandle &&) noexcept = default;
  UniqueHandle &operator=(UniqueHandle &&) noexcept = default;
};

/// Some bytes of an allocation. The generation tells when it has been freed.
struct MemoryRange {
  /// With no owner: the generation that marks moved-from memory.
  static constexpr std::uint64_t MovedFrom = 1;

  core::Block *Owner = nullptr;
  std::uint64_t Generation = 0;
  std::ptrdiff_t Offset = 0;
  std::ptrdiff_t Bytes = 0;

  constexpr MemoryRange slice(std::ptrdiff_t From,
                              std::ptrdiff_t Size) const noexcept {
    return {Owner, Generation, Offset + From, Size};
  }
};

ACXXEL_API void freeMemory(core::Block *Owner) noexcept;

/// A whole allocation, freed on destruction.
struct OwnedRange : MemoryRange {
  OwnedRange() noexcept = default;
  explicit OwnedRange(const MemoryRange &Whole) noexcept : MemoryRange(Whole) {}
  OwnedRange(OwnedRange &&Other) noexcept
      : MemoryRange(std::exchange<MemoryRange>(
            Other, MemoryRange{nullptr, MovedFrom, 0, 0})) {}
  OwnedRange &operator=(OwnedRange Other) noexcept {
    std::swap<MemoryRange>(*this, Other);
    return *this;
  }
  ~OwnedRange() {
    if (Owner)
      freeMemory(Owner);
  }
};

template <typename T>
inline constexpr std::ptrdiff_t SizeOf = static_cast<std::ptrdiff_t>(sizeof(T));

} // namespace acxxel::detail

#endif
