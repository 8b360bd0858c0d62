/// \file
/// Pinned host memory: what async copies take.

#ifndef ACXXEL_HOST_MEMORY_H
#define ACXXEL_HOST_MEMORY_H

#include <acxxel/handle.h>
#include <acxxel/span.h>

#include <new>
#include <type_traits>

namespace acxxel {

template <typename T> class AsyncHostMemory;
template <typename T> class OwnedAsyncHostMemory;
template <typename T> class AsyncHostMemorySpan;

namespace detail {

template <typename Memory> inline constexpr bool IsPinnedType = false;
template <typename T>
inline constexpr bool IsPinnedType<AsyncHostMemory<T>> = true;
template <typename T>
inline constexpr bool IsPinnedType<OwnedAsyncHostMemory<T>> = true;
template <typename T>
inline constexpr bool IsPinnedType<AsyncHostMemorySpan<T>> = true;

/// Compilers print these names.
template <bool> struct NeedsNewAsyncHostMemOrRegisterHostMem {};
template <> struct NeedsNewAsyncHostMemOrRegisterHostMem<true> {
  using Holds = void;
};
template <typename Memory>
using IfPinned = typename NeedsNewAsyncHostMemOrRegisterHostMem<
    IsPinnedType<std::decay_t<Memory>>>::Holds;

/// The host address of a range of pinned memory; null if it has no owner.
ACXXEL_API void *hostAddress(const MemoryRange &Range) noexcept;

} // namespace detail

/// What the three pinned types share. Like a pointer, a const object still
/// gives access to its elements. An index out of range terminates.
template <typename T, typename Range> class PinnedElements {
public:
  /// The number of elements.
  std::ptrdiff_t size() const noexcept {
    return State.Bytes / detail::SizeOf<T>;
  }

  /// The first element's address.
  T *data() const noexcept { return State.Owner ? Data : nullptr; }
  /// The start of the elements.
  T *begin() const noexcept { return data(); }
  /// The end of the elements.
  T *end() const noexcept { return data() + size(); }

  /// The element at \p Index.
  T &operator[](std::ptrdiff_t Index) const noexcept {
    detail::checkRange(Index, 1, size());
    return Data[Index];
  }

  /// A view of all the elements.
  AsyncHostMemorySpan<T> asSpan() const noexcept {
    return detail::Access::make<AsyncHostMemorySpan<T>>(State);
  }

protected:
  PinnedElements() noexcept = default;
  /// Holds \p Memory.
  explicit PinnedElements(Range Memory) noexcept
      : State(std::move(Memory)),
        Data(static_cast<T *>(detail::hostAddress(State))) {}

private:
  friend struct detail::Access;
  Range State;
  T *Data = nullptr;
};

/// A registration of the caller's memory, undone on destruction. Destruction
/// first waits for the async copies that use it, so the memory may be freed
/// right afterwards.
template <typename T>
class AsyncHostMemory : public PinnedElements<T, detail::OwnedRange>,
                        public RangeObservers<AsyncHostMemory<T>, T> {
public:
  /// No registration.
  AsyncHostMemory() noexcept = default;

  /// Takes over a registration, as const.
  template <typename U, typename = detail::IfViewable<U, T>>
  AsyncHostMemory(AsyncHostMemory<U> &&Other) noexcept
      : AsyncHostMemory(std::move(detail::Access::state(Other))) {}

private:
  friend struct detail::Access;
  explicit AsyncHostMemory(detail::OwnedRange Whole) noexcept
      : PinnedElements<T, detail::OwnedRange>(std::move(Whole)) {}
};

/// Owns pinned host memory and the elements in it, which start
/// default-initialised. It may be destroyed while copies are in flight.
template <typename T>
class OwnedAsyncHostMemory : public PinnedElements<T, detail::OwnedRange>,
                             public RangeObservers<OwnedAsyncHostMemory<T>, T> {
  using Base = PinnedElements<T, detail::OwnedRange>;

public:
  /// No memory.
  OwnedAsyncHostMemory() noexcept = default;

  /// Takes the other's memory.
  OwnedAsyncHostMemory(OwnedAsyncHostMemory &&Other) noexcept = default;

  /// Destroys these elements and takes the other's.
  OwnedAsyncHostMemory &operator=(OwnedAsyncHostMemory Other) noexcept {
    destroy(this->data(), this->size());
    Base::operator=(std::move(Other));
    return *this;
  }

  ~OwnedAsyncHostMemory() { destroy(this->data(), this->size()); }

  /// The first element's address.
  T *get() const noexcept { return this->data(); }

private:
  friend struct detail::Access;

  explicit OwnedAsyncHostMemory(detail::OwnedRange Whole)
      : Base(std::move(Whole)) {
    if constexpr (!std::is_trivially_default_constructible_v<T>) {
      // Unwinds the elements made so far if a constructor throws.
      struct Progress {
        T *First;
        std::ptrdiff_t Count;
        ~Progress() { destroy(First, Count); }
      } Made{this->data(), 0};
      for (; Made.Count < this->size(); ++Made.Count)
        ::new (const_cast<std::remove_cv_t<T> *>(Made.First + Made.Count)) T;
      Made.Count = 0;
    }
  }

  static void destroy([[maybe_unused]] T *First,
                      [[maybe_unused]] std::ptrdiff_t Count) noexcept {
    if constexpr (!std::is_trivially_destructible_v<T>)
      while (Count > 0)
        First[--Count].~T();
  }
};

/// A view of registered or owned pinned memory.
template <typename T>
class AsyncHostMemorySpan : public PinnedElements<T, detail::MemoryRange>,
                            public RangeSlices<AsyncHostMemorySpan<T>, T> {
public:
  /// An empty view.
  AsyncHostMemorySpan() noexcept = default;

  /// Views all of an AsyncHostMemory, an OwnedAsyncHostMemory or another view.
  template <typename Pinned, typename = detail::IfPinned<Pinned>,
            typename = detail::IfViewable<detail::HostElementOf<Pinned>, T>>
  AsyncHostMemorySpan(const Pinned &Memory) noexcept
      : AsyncHostMemorySpan(detail::Access::state(Memory)) {}

private:
  friend struct detail::Access;
  friend class RangeSlices<AsyncHostMemorySpan, T>;

  explicit AsyncHostMemorySpan(const detail::MemoryRange &Range) noexcept
      : PinnedElements<T, detail::MemoryRange>(Range) {}

  AsyncHostMemorySpan slice(std::ptrdiff_t Offset,
                            std::ptrdiff_t Count) const noexcept {
    return AsyncHostMemorySpan(detail::Access::state(*this).slice(
        Offset * detail::SizeOf<T>, Count * detail::SizeOf<T>));
  }
};

} // namespace acxxel

#endif
