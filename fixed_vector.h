/// \file
/// FixedVector, a vector that keeps its first elements inline.

#ifndef ACXXEL_FIXED_VECTOR_H
#define ACXXEL_FIXED_VECTOR_H

#include <acxxel/span.h>

#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>

namespace acxxel {

/// A vector that touches the heap only past \p InlineCapacity elements. An
/// index out of range terminates.
template <typename T, std::ptrdiff_t InlineCapacity> class FixedVector {
  static_assert(InlineCapacity > 0, "the inline capacity must be positive");
  static_assert(std::is_nothrow_move_constructible_v<T>,
                "growing moves the elements, which must not throw");

public:
  using value_type = T; ///< The element.

  /// An empty vector. Not defaulted, so that `{}` does not zero the storage.
  FixedVector() noexcept {} // NOLINT(modernize-use-equals-default)

  /// Copies the other's elements.
  FixedVector(const FixedVector &Other) : FixedVector() {
    reserve(Other.Size);
    for (const T &Element : Other)
      push_back(Element);
  }

  /// Takes the other's elements and leaves it empty.
  FixedVector(FixedVector &&Other) noexcept { take(Other); }

  /// Replaces the elements.
  FixedVector &operator=(const FixedVector &Other) {
    if (this != &Other)
      *this = FixedVector(Other);
    return *this;
  }

  /// Takes the other's elements in the place of its own.
  FixedVector &operator=(FixedVector &&Other) noexcept {
    if (this != &Other) {
      reset();
      take(Other);
    }
    return *this;
  }

  ~FixedVector() { reset(); }

  /// Appends an element.
  void push_back(T Element) {
    if (Size == Capacity)
      reserve(2 * Capacity);
    ::new (static_cast<void *>(Data + Size)) T(std::move(Element));
    ++Size;
  }

  /// Removes the last element.
  void pop_back() noexcept {
    back().~T();
    --Size;
  }

  /// Removes all elements and keeps the capacity.
  void clear() noexcept {
    while (Size > 0)
      Data[--Size].~T();
  }

  /// Makes room for \p Count elements, so that they stay where they are.
  void reserve(std::ptrdiff_t Count) {
    if (Count <= Capacity)
      return;
    T *Larger =
        reinterpret_cast<T *>(new Slot[static_cast<std::size_t>(Count)]);
    const std::ptrdiff_t Moved = Size;
    moveElementsTo(Larger);
    reset();
    Data = Larger;
    Size = Moved;
    Capacity = Count;
  }

  /// The number of elements.
  std::ptrdiff_t size() const noexcept { return Size; }
  /// How many elements fit before the next allocation.
  std::ptrdiff_t capacity() const noexcept { return Capacity; }
  /// Whether there are no elements.
  bool empty() const noexcept { return Size == 0; }

  /// The first element's address.
  T *data() noexcept { return Data; }
  /// The first element's address.
  const T *data() const noexcept { return Data; }
  /// The start of the elements.
  T *begin() noexcept { return Data; }
  /// The start of the elements.
  const T *begin() const noexcept { return Data; }
  /// The end of the elements.
  T *end() noexcept { return Data + Size; }
  /// The end of the elements.
  const T *end() const noexcept { return Data + Size; }

  /// The element at \p Index.
  T &operator[](std::ptrdiff_t Index) noexcept {
    detail::checkRange(Index, 1, Size);
    return Data[Index];
  }

  /// The element at \p Index.
  const T &operator[](std::ptrdiff_t Index) const noexcept {
    detail::checkRange(Index, 1, Size);
    return Data[Index];
  }

  /// The last element.
  T &back() noexcept { return (*this)[Size - 1]; }

private:
  struct Slot {
    alignas(
        T) unsigned char Bytes[sizeof(T)]; // NOLINT(bugprone-sizeof-expression)
  };

  T *inlineData() noexcept { return reinterpret_cast<T *>(Inline); }

  void moveElementsTo(T *Target) noexcept {
    for (std::ptrdiff_t I = 0; I < Size; ++I)
      ::new (static_cast<void *>(Target + I)) T(std::move(Data[I]));
  }

  void reset() noexcept {
    clear();
    if (Capacity > InlineCapacity)
      delete[] reinterpret_cast<Slot *>(Data);
    Data = inlineData();
    Capacity = InlineCapacity;
  }

  void take(FixedVector &Other) noexcept {
    Size = Other.Size;
    if (Other.Capacity == InlineCapacity) {
      Other.moveElementsTo(Data);
      Other.clear();
      return;
    }
    Data = std::exchange(Other.Data, Other.inlineData());
    Capacity = std::exchange(Other.Capacity, InlineCapacity);
    Other.Size = 0;
  }

  Slot Inline[static_cast<std::size_t>(InlineCapacity)];
  T *Data = inlineData();
  std::ptrdiff_t Size = 0;
  std::ptrdiff_t Capacity = InlineCapacity;
};

} // namespace acxxel

#endif
