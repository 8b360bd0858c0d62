/// \file
/// Typed device memory, and views of it.

#ifndef ACXXEL_DEVICE_MEMORY_H
#define ACXXEL_DEVICE_MEMORY_H

#include <acxxel/handle.h>
#include <acxxel/span.h>

#include <type_traits>

namespace acxxel {

template <typename T> class DeviceMemory;

namespace detail {

/// The backend's name for a range. From here on the library assumes that code
/// it cannot see uses the memory.
ACXXEL_API void *exposeMemory(const MemoryRange &Range) noexcept;
/// The same for the whole allocation that holds the range.
ACXXEL_API void *exposeAllocation(const MemoryRange &Range) noexcept;

} // namespace detail

/// A view of device memory. Giving a stream a view whose memory has been freed
/// is an error; converting one to a pointer terminates.
template <typename T>
class DeviceMemorySpan : public RangeSlices<DeviceMemorySpan<T>, T> {
  static_assert(std::is_trivially_copyable_v<T>,
                "device memory holds only trivially copyable elements");

public:
  /// An empty view.
  DeviceMemorySpan() noexcept = default;

  /// Views the same elements, as const.
  template <typename U, typename = detail::IfViewable<U, T>>
  DeviceMemorySpan(const DeviceMemorySpan<U> &Other) noexcept
      : State(detail::Access::state(Other)) {}

  /// Views all of \p Memory.
  template <typename U, typename = detail::IfViewable<U, T>>
  DeviceMemorySpan(DeviceMemory<U> &Memory) noexcept
      : State(detail::Access::state(Memory)) {}

  /// Views all of \p Memory, as const.
  template <typename U, typename = detail::IfViewable<const U, T>>
  DeviceMemorySpan(const DeviceMemory<U> &Memory) noexcept
      : State(detail::Access::state(Memory)) {}

  /// The number of elements.
  std::ptrdiff_t size() const noexcept {
    return State.Bytes / detail::SizeOf<T>;
  }

  /// How many elements of the allocation come before this view.
  std::ptrdiff_t offset() const noexcept {
    return State.Offset / detail::SizeOf<T>;
  }

  /// How many bytes of the allocation come before this view.
  std::ptrdiff_t byte_offset() const noexcept { return State.Offset; }

  /// The view from the allocation's start to this view's end.
  DeviceMemorySpan base() const noexcept {
    return DeviceMemorySpan(
        State.slice(-State.Offset, State.Offset + State.Bytes));
  }

  /// The device pointer on CUDA. On OpenCL a `cl_mem` or, at an offset that
  /// allows no sub-buffer, a token that only this library's launches take.
  void *handle() const noexcept { return detail::exposeMemory(State); }

  /// The handle of the whole allocation.
  void *baseHandle() const noexcept { return detail::exposeAllocation(State); }

  /// The handle, as a kernel argument.
  operator T *() const noexcept { return static_cast<T *>(handle()); }

  /// This view; lets generic code treat memory and views alike.
  DeviceMemorySpan asSpan() const noexcept { return *this; }

  /// The host cannot read device memory.
  template <typename Index> void operator[](Index) const = delete;
  /// The host cannot read device memory.
  void operator*() const = delete;

private:
  friend struct detail::Access;
  friend class RangeSlices<DeviceMemorySpan, T>;

  explicit DeviceMemorySpan(const detail::MemoryRange &Range) noexcept
      : State(Range) {}

  DeviceMemorySpan slice(std::ptrdiff_t Offset,
                         std::ptrdiff_t Count) const noexcept {
    return DeviceMemorySpan(
        State.slice(Offset * detail::SizeOf<T>, Count * detail::SizeOf<T>));
  }

  detail::MemoryRange State;
};

/// Owns device memory. It may be destroyed while work that uses it is in
/// flight.
template <typename T>
class DeviceMemory : public RangeObservers<DeviceMemory<T>, T> {
  static_assert(std::is_trivially_copyable_v<T>,
                "device memory holds only trivially copyable elements");

public:
  /// No memory.
  DeviceMemory() noexcept = default;

  /// The number of elements.
  std::ptrdiff_t size() const noexcept {
    return State.Bytes / detail::SizeOf<T>;
  }

  /// The device pointer on CUDA, the `cl_mem` on OpenCL; null if empty.
  void *handle() const noexcept { return detail::exposeMemory(State); }

  /// The handle, as a kernel argument.
  operator T *() noexcept { return static_cast<T *>(handle()); }
  /// The handle, as a read-only kernel argument.
  operator const T *() const noexcept { return static_cast<T *>(handle()); }

  /// A view of all the elements.
  DeviceMemorySpan<T> asSpan() noexcept { return *this; }
  /// A read-only view of all the elements.
  DeviceMemorySpan<const T> asSpan() const noexcept { return *this; }

  /// The host cannot read device memory.
  template <typename Index> void operator[](Index) const = delete;
  /// The host cannot read device memory.
  template <typename Index> void operator[](Index) = delete;
  /// The host cannot read device memory.
  void operator*() const = delete;
  /// The host cannot read device memory.
  void operator*() = delete;

private:
  friend struct detail::Access;
  explicit DeviceMemory(const detail::MemoryRange &Whole) noexcept
      : State(Whole) {}

  detail::OwnedRange State;
};

/// Owns memory that the host and a device both address. The host must not touch
/// it while the device's work does. It may be destroyed with work in flight.
template <typename T>
class ManagedMemory : public RangeObservers<ManagedMemory<T>, T> {
public:
  /// No memory.
  ManagedMemory() noexcept = default;

  /// The number of elements.
  std::ptrdiff_t size() const noexcept { return Memory.size(); }

  /// The elements, for the host.
  Span<T> host() const noexcept {
    return {Memory.empty() ? nullptr : Data, size()};
  }

  /// The elements, for launches and copies.
  DeviceMemorySpan<T> device() noexcept { return Memory; }
  /// The elements, read-only, for launches and copies.
  DeviceMemorySpan<const T> device() const noexcept { return Memory; }

private:
  friend struct detail::Access;
  ManagedMemory(const detail::MemoryRange &Whole, void *Host) noexcept
      : Memory(detail::Access::make<DeviceMemory<T>>(Whole)),
        Data(static_cast<T *>(Host)) {}

  DeviceMemory<T> Memory;
  T *Data = nullptr;
};

namespace detail {

/// The element type, with its const, of device memory or a view of it.
template <typename Memory> struct DeviceElement {};
template <typename T> struct DeviceElement<DeviceMemory<T>> {
  using Type = T;
};
template <typename T> struct DeviceElement<const DeviceMemory<T>> {
  using Type = const T;
};
template <typename T> struct DeviceElement<DeviceMemorySpan<T>> {
  using Type = T;
};
template <typename T> struct DeviceElement<const DeviceMemorySpan<T>> {
  using Type = T;
};
template <typename Memory>
using DeviceElementOf =
    typename DeviceElement<std::remove_reference_t<Memory>>::Type;

template <typename Memory, typename = void>
inline constexpr bool IsDeviceMemory = false;
template <typename Memory>
inline constexpr bool
    IsDeviceMemory<Memory, std::void_t<DeviceElementOf<Memory>>> = true;

} // namespace detail

#ifndef __CUDACC__
/// A `cl_mem` is no address: take `asSpan().subspan(Offset)` instead.
template <typename Memory, typename Integer,
          typename = detail::DeviceElementOf<Memory>>
void operator+(Memory &&, Integer) = delete;
#endif

} // namespace acxxel

#endif
