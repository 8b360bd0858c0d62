/// \file
/// Span, a bounds-checked view of contiguous host elements.

#ifndef ACXXEL_SPAN_H
#define ACXXEL_SPAN_H

#include <acxxel/config.h>

#include <cstddef>
#include <type_traits>
#include <utility>

namespace acxxel {

/// As the count of a `subspan`: all the remaining elements.
inline constexpr std::ptrdiff_t dynamic_extent = -1;

namespace detail {

[[noreturn]] ACXXEL_API void outOfRange(std::ptrdiff_t Offset,
                                        std::ptrdiff_t Count,
                                        std::ptrdiff_t Size) noexcept;

/// Terminates unless [Offset, Offset + Count) lies within Size elements.
constexpr void checkRange(std::ptrdiff_t Offset, std::ptrdiff_t Count,
                          std::ptrdiff_t Size) noexcept {
  if (Offset < 0 || Count < 0 || Offset > Size || Count > Size - Offset)
    outOfRange(Offset, Count, Size);
}

/// Comparing array types lets const be added, but no base class stand in.
template <typename From, typename To>
using IfViewable =
    std::enable_if_t<std::is_convertible_v<From (*)[], To (*)[]>>;

/// The element type of a contiguous container or a C array.
template <typename Range, typename = void> struct HostElement {};
template <typename Range>
struct HostElement<Range,
                   std::void_t<decltype(std::declval<Range &>().data()),
                               decltype(std::declval<Range &>().size())>> {
  using Type = std::remove_pointer_t<decltype(std::declval<Range &>().data())>;
};
template <typename T, std::size_t N> struct HostElement<T[N]> {
  using Type = T;
};
template <typename Range>
using HostElementOf =
    typename HostElement<std::remove_reference_t<Range>>::Type;

} // namespace detail

/// The observers of every range. \p Range supplies `size()`.
template <typename Range, typename T> class RangeObservers {
public:
  using element_type = T;                 ///< The element, with its const.
  using value_type = std::remove_cv_t<T>; ///< The element, without const.
  using index_type = std::ptrdiff_t;      ///< Counts and offsets.

  /// The number of elements.
  constexpr index_type length() const noexcept { return self().size(); }

  /// The size in bytes.
  constexpr index_type byte_size() const noexcept {
    return length() * static_cast<index_type>(sizeof(T));
  }

  /// Whether there are no elements.
  constexpr bool empty() const noexcept { return length() == 0; }

protected:
  /// The whole object.
  constexpr const Range &self() const noexcept {
    return static_cast<const Range &>(*this);
  }
};

/// The slicing of every view. A slice out of range terminates.
template <typename View, typename T>
class RangeSlices : public RangeObservers<View, T> {
public:
  /// The first \p Count elements.
  constexpr View first(std::ptrdiff_t Count) const noexcept {
    return checkedSlice(0, Count);
  }

  /// The last \p Count elements.
  constexpr View last(std::ptrdiff_t Count) const noexcept {
    detail::checkRange(0, Count, this->length());
    return checkedSlice(this->length() - Count, Count);
  }

  /// \p Count elements from \p Offset on.
  constexpr View subspan(std::ptrdiff_t Offset,
                         std::ptrdiff_t Count = dynamic_extent) const noexcept {
    detail::checkRange(Offset, 0, this->length());
    return checkedSlice(
        Offset, Count == dynamic_extent ? this->length() - Offset : Count);
  }

private:
  constexpr View checkedSlice(std::ptrdiff_t Offset,
                              std::ptrdiff_t Count) const noexcept {
    detail::checkRange(Offset, Count, this->length());
    return this->self().slice(Offset, Count);
  }
};

/// A view of contiguous host elements. Access out of range terminates, in
/// every build type.
template <typename T> class Span : public RangeSlices<Span<T>, T> {
public:
  using pointer = T *;              ///< Points at an element.
  using reference = T &;            ///< Refers to an element.
  using iterator = T *;             ///< Walks the elements.
  using const_iterator = const T *; ///< Walks the elements, read-only.

  /// An empty span.
  constexpr Span() noexcept = default;

  /// An empty span.
  constexpr Span(std::nullptr_t) noexcept {}

  /// Views \p Count elements from \p First on.
  template <typename Integer, typename = std::enable_if_t<std::is_convertible_v<
                                  Integer, std::ptrdiff_t>>>
  constexpr Span(T *First, Integer Count) noexcept
      : Data(First), Size(static_cast<std::ptrdiff_t>(Count)) {
    detail::checkRange(0, Size, First && Size > 0 ? Size : 0);
  }

  /// Views the elements of [First, Last).
  constexpr Span(T *First, T *Last) noexcept : Span(First, Last - First) {}

  /// Views a C array.
  template <std::size_t N>
  constexpr Span(T (&Array)[N]) noexcept : Span(Array, N) {}

  /// Views a contiguous container, or another span.
  template <typename Range,
            typename = detail::IfViewable<detail::HostElementOf<Range>, T>,
            typename = decltype(std::declval<Range &>().size())>
  constexpr Span(Range &&Elements) noexcept
      : Span(Elements.data(), Elements.size()) {}

  /// The number of elements.
  constexpr std::ptrdiff_t size() const noexcept { return Size; }

  /// The first element's address.
  constexpr T *data() const noexcept { return Data; }

  /// The element at \p Index.
  constexpr T &operator[](std::ptrdiff_t Index) const noexcept {
    detail::checkRange(Index, 1, Size);
    return Data[Index];
  }

  /// The element at \p Index.
  constexpr T &operator()(std::ptrdiff_t Index) const noexcept {
    return (*this)[Index];
  }

  /// The start of the elements.
  constexpr iterator begin() const noexcept { return Data; }
  /// The end of the elements.
  constexpr iterator end() const noexcept { return Data + Size; }
  /// The start of the elements, read-only.
  constexpr const_iterator cbegin() const noexcept { return begin(); }
  /// The end of the elements, read-only.
  constexpr const_iterator cend() const noexcept { return end(); }

private:
  friend class RangeSlices<Span, T>;
  constexpr Span slice(std::ptrdiff_t Offset,
                       std::ptrdiff_t Count) const noexcept {
    return {Data + Offset, Count};
  }

  T *Data = nullptr;
  std::ptrdiff_t Size = 0;
};

} // namespace acxxel

#endif
