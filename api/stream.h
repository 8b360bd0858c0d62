/// \file
/// Streams of device work, with the events and graphs that go into them.

#ifndef ACXXEL_STREAM_H
#define ACXXEL_STREAM_H

#include <acxxel/arguments.h>
#include <acxxel/cuda_runtime_hooks.h>
#include <acxxel/device_memory.h>
#include <acxxel/dimensions.h>
#include <acxxel/host_memory.h>
#include <acxxel/program.h>
#include <acxxel/region.h>
#include <acxxel/status.h>

namespace acxxel {

class Platform;
class Stream;

/// Which stream's waiting work a device should start first. Only a hint.
enum class Priority : unsigned char {
  Normal, ///< The driver's default.
  Low,    ///< After the others.
  High,   ///< Before the others.
};

/// How to make a stream.
struct StreamOptions {
  Priority Urgency = Priority::Normal; ///< Against the device's other streams.
  /// On CUDA: not ordered against the legacy default stream.
  bool NonBlocking = false;
};

/// Whether an event keeps time. One that does not is cheaper.
enum class Timing : unsigned char {
  On,  ///< Event::getSecondsSince works.
  Off, ///< The event only orders work.
};

namespace detail {

/// A copy's count or region, or "all, and both sides must be of one size".
struct CopyCount {
  constexpr CopyCount() noexcept = default;
  constexpr CopyCount(std::ptrdiff_t Count) noexcept
      : Given(true), Elements(Count) {}
  constexpr CopyCount(const Region &Shape) noexcept : Strided(&Shape) {}
  const Region *Strided = nullptr;
  bool Given = false;
  std::ptrdiff_t Elements = 0;
};

/// One side of a copy: memory of the library's, or else any host address.
struct CopySide {
  MemoryRange Range;
  const void *Host;
};

enum class CopyKind : unsigned char {
  SyncHToD,
  SyncDToH,
  SyncDToD,
  SyncPeer,
  AsyncHToD,
  AsyncDToH,
  AsyncDToD,
  AsyncPeer
};

/// Enables a copy between two element types. Compilers print these names.
template <bool> struct CopyNeedsOneElementTypeAndAWritableDestination {};
template <> struct CopyNeedsOneElementTypeAndAWritableDestination<true> {
  using Holds = void;
};
template <typename From, typename To>
using IfCopies = typename CopyNeedsOneElementTypeAndAWritableDestination<
    std::is_same_v<std::remove_const_t<From>, To> &&
    !std::is_const_v<To>>::Holds;

template <typename Memory> CopySide copySide(Memory &Side) noexcept {
  if constexpr (IsDeviceMemory<Memory> ||
                IsPinnedType<std::remove_cv_t<Memory>>) {
    return {Access::state(Side), nullptr};
  } else {
    const Span<HostElementOf<Memory>> Elements = Side;
    return {{nullptr, 0, 0, Elements.byte_size()}, Elements.data()};
  }
}

/// The caller's function for Stream::addCallback.
struct Callback {
  virtual ~Callback() = default;
  virtual void run(Stream &Owner, const Status &SoFar) = 0;
};

template <typename Function> struct CallbackOf final : Callback {
  explicit CallbackOf(Function Given) : Call(std::move(Given)) {}
  void run(Stream &Owner, const Status &SoFar) override { Call(Owner, SoFar); }
  Function Call;
};

/// Refers to the caller's function for Stream::record.
struct RecordedFunction {
  template <typename Function>
  static RecordedFunction of(Function &Call) noexcept {
    return {&Call, [](void *Erased, Stream &Target) {
              (*static_cast<Function *>(Erased))(Target);
            }};
  }
  void *Object;
  void (*Run)(void *Object, Stream &Target);
};

} // namespace detail

/// A point in a stream. It can be enqueued again. Thread-safe.
class Event {
public:
  /// No event, like one that was moved from.
  Event() noexcept = default;

  /// Whether the stream has passed the event; true until it is first enqueued.
  /// A failed query also gives true, so that polling ends: sync() and
  /// takeFirstError() tell why.
  ACXXEL_API bool isDone() const noexcept;

  /// Waits until the stream has passed the event.
  ACXXEL_API Status sync() const noexcept;

  /// The device's time from \p Earlier to this event. Waits for both.
  ACXXEL_API Expected<float>
  getSecondsSince(const Event &Earlier) const noexcept;

  /// The `CUevent`; or the `cl_event` of its latest enqueuing, if any, which
  /// lasts until the next.
  template <typename Native = void *>
  Expected<Native> getNativeHandle() const noexcept {
    return detail::castNative<Native>(nativeHandle());
  }

private:
  friend struct detail::Access;
  explicit Event(detail::Handle Target) noexcept : State(std::move(Target)) {}
  ACXXEL_API Expected<void *> nativeHandle() const noexcept;

  detail::UniqueHandle State;
};

/// Recorded work, for Stream::replay. It keeps alive the kernels, callbacks,
/// device memory and owned pinned memory that it uses. Thread-safe.
class Graph {
public:
  /// No graph, like one that was moved from.
  Graph() noexcept = default;

private:
  friend struct detail::Access;
  explicit Graph(detail::Handle Target) noexcept : State(std::move(Target)) {}

  detail::UniqueHandle State;
};

/// Work for one device, run in order. Thread-safe.
///
/// Calls that return the stream report into it: it keeps its first error until
/// sync(), waitOnEvent() or takeStatus() takes it, and later work still runs.
/// Destroying a stream does not wait for its work, and warns of an untaken
/// error.
///
/// A copy takes two ranges of one size, or a count or Region that both hold. A
/// sync copy returns once it and the stream's earlier work are done.
class Stream {
public:
  /// No stream, like one that was moved from.
  Stream() noexcept = default;

  /// The index of the stream's device, or -1 if it was moved from.
  ACXXEL_API int getDeviceIndex() const noexcept;

  /// The stream's platform, or null if it was moved from.
  ACXXEL_API Platform *getPlatform() const noexcept;

  /// The `CUstream` or `cl_command_queue`, which this object still owns.
  template <typename Native = void *>
  Expected<Native> getNativeHandle() const noexcept {
    return detail::castNative<Native>(nativeHandle());
  }

  /// Whether all the work so far has finished. A failed query also gives true,
  /// and becomes the stream's error.
  ACXXEL_API bool isDone() const noexcept;

  /// Gives the stream an error of the caller's, as a failed call would: for
  /// libraries whose functions report into a stream. A success is ignored.
  ACXXEL_API Stream &reportError(const Status &Error) noexcept;

  /// Waits for the stream's work, then takes its first error.
  ACXXEL_API Status sync() noexcept;

  /// Takes the stream's first error, without waiting.
  ACXXEL_API Status takeStatus() noexcept;

  /// Makes later work wait for \p Point, without blocking the caller; then
  /// takes the stream's first error. The event may be any device's of the same
  /// platform.
  ACXXEL_API Status waitOnEvent(const Event &Point) noexcept;

  /// Places \p Point after the work so far.
  ACXXEL_API Stream &enqueueEvent(const Event &Point) noexcept;

  /// Calls `Call(Stream &, const Status &)` on another thread after the work
  /// so far, and holds later work until it returns. The status is the error,
  /// if any, of the work before it. An exception becomes the stream's error.
  ///
  /// Inside a callback any object may be destroyed and takeStatus() works;
  /// calls that need a device return an error.
  template <typename Function> Stream &addCallback(Function Call) {
    return enqueueCallback(new (std::nothrow)
                               detail::CallbackOf<Function>(std::move(Call)));
  }

  /// Copies any contiguous host range to the device, and waits.
  template <typename From, typename To,
            typename = detail::IfCopies<detail::HostElementOf<From>,
                                        detail::DeviceElementOf<To>>>
  Stream &syncCopyHToD(From &&Source, To &&Destination,
                       detail::CopyCount Count = {}) noexcept {
    return copy(detail::CopyKind::SyncHToD, Source, Destination, Count);
  }

  /// Copies from the device to any contiguous host range, and waits.
  template <typename From, typename To,
            typename = detail::IfCopies<detail::DeviceElementOf<From>,
                                        detail::HostElementOf<To>>>
  Stream &syncCopyDToH(From &&Source, To &&Destination,
                       detail::CopyCount Count = {}) noexcept {
    return copy(detail::CopyKind::SyncDToH, Source, Destination, Count);
  }

  /// Copies between ranges of device memory that do not overlap, and waits.
  template <typename From, typename To,
            typename = detail::IfCopies<detail::DeviceElementOf<From>,
                                        detail::DeviceElementOf<To>>>
  Stream &syncCopyDToD(From &&Source, To &&Destination,
                       detail::CopyCount Count = {}) noexcept {
    return copy(detail::CopyKind::SyncDToD, Source, Destination, Count);
  }

  /// Enqueues a copy from pinned host memory to the device.
  template <typename From, typename To, typename = detail::IfPinned<From>,
            typename = detail::IfCopies<detail::HostElementOf<From>,
                                        detail::DeviceElementOf<To>>>
  Stream &asyncCopyHToD(From &&Source, To &&Destination,
                        detail::CopyCount Count = {}) noexcept {
    return copy(detail::CopyKind::AsyncHToD, Source, Destination, Count);
  }

  /// Enqueues a copy from the device to pinned host memory.
  template <typename From, typename To, typename = detail::IfPinned<To>,
            typename = detail::IfCopies<detail::DeviceElementOf<From>,
                                        detail::HostElementOf<To>>>
  Stream &asyncCopyDToH(From &&Source, To &&Destination,
                        detail::CopyCount Count = {}) noexcept {
    return copy(detail::CopyKind::AsyncDToH, Source, Destination, Count);
  }

  /// Enqueues a copy between ranges of device memory that do not overlap.
  template <typename From, typename To,
            typename = detail::IfCopies<detail::DeviceElementOf<From>,
                                        detail::DeviceElementOf<To>>>
  Stream &asyncCopyDToD(From &&Source, To &&Destination,
                        detail::CopyCount Count = {}) noexcept {
    return copy(detail::CopyKind::AsyncDToD, Source, Destination, Count);
  }

  /// Copies between this device and another of its platform, and waits.
  template <typename From, typename To,
            typename = detail::IfCopies<detail::DeviceElementOf<From>,
                                        detail::DeviceElementOf<To>>>
  Stream &syncCopyPeer(From &&Source, To &&Destination,
                       detail::CopyCount Count = {}) noexcept {
    return copy(detail::CopyKind::SyncPeer, Source, Destination, Count);
  }

  /// Enqueues a copy between this device and another of its platform: directly
  /// where they can, else through the host. Use an event to order it against
  /// the other device's work.
  template <typename From, typename To,
            typename = detail::IfCopies<detail::DeviceElementOf<From>,
                                        detail::DeviceElementOf<To>>>
  Stream &asyncCopyPeer(From &&Source, To &&Destination,
                        detail::CopyCount Count = {}) noexcept {
    return copy(detail::CopyKind::AsyncPeer, Source, Destination, Count);
  }

  /// Enqueues setting every byte of \p Destination to \p Byte.
  template <typename To, typename T = detail::DeviceElementOf<To>,
            typename = detail::IfCopies<T, T>>
  Stream &asyncMemsetD(To &&Destination, char Byte) noexcept {
    return fill("asyncMemsetD", detail::Access::state(Destination), &Byte, 1);
  }

  /// Enqueues setting every element of \p Destination to \p Value.
  template <typename To, typename T = detail::DeviceElementOf<To>,
            typename = detail::IfCopies<T, T>>
  Stream &asyncFillD(To &&Destination,
                     const detail::DeviceElementOf<To> &Value) noexcept {
    return fill("asyncFillD", detail::Access::state(Destination), &Value,
                sizeof(T));
  }

  /// Waits for the work so far and returns the one element of \p Source, or
  /// takes the stream's first error.
  template <typename From,
            typename T = std::remove_const_t<detail::DeviceElementOf<From>>>
  Expected<T> read(From &&Source) noexcept {
    alignas(T) unsigned char Bytes[sizeof(T)];
    if (Status Result = readElement(detail::Access::state(Source), Bytes,
                                    detail::SizeOf<T>);
        Result.isError())
      return Result;
    return *std::launder(reinterpret_cast<const T *>(Bytes));
  }

  /// Allocates uninitialised device memory in stream order: once freed, it is
  /// reused on this stream at once. Uses on other streams through this library
  /// are ordered for the caller.
  template <typename T>
  Expected<DeviceMemory<T>> mallocD(std::ptrdiff_t Count) noexcept {
    detail::MemoryRange Whole;
    if (Status Result = allocate(Count, detail::SizeOf<T>, Whole);
        Result.isError())
      return Result;
    return detail::Access::make<DeviceMemory<T>>(Whole);
  }

  /// Allocates as mallocD() does and copies a contiguous host range there; or
  /// takes the stream's first error.
  template <typename From,
            typename T = std::remove_const_t<detail::HostElementOf<From>>>
  Expected<DeviceMemory<T>> upload(From &&Source) noexcept {
    const Span<const T> Elements = Source;
    Expected<DeviceMemory<T>> Made = mallocD<T>(Elements.size());
    if (Made.isError())
      return Made;
    if (Status Result = uploadBytes(detail::copySide(Source),
                                    detail::Access::state(Made.getValue()));
        Result.isError())
      return Result;
    return Made;
  }

  /// Enqueues a kernel, checking the arguments against its signature.
  ///
  /// An argument is a scalar, a trivially copyable struct, device memory, a
  /// view of it, `nullptr` or SharedMemory. An integer of another type is
  /// converted if its value fits.
  template <typename... Given>
  Stream &launch(const Kernel &Function,
                 const KernelLaunchDimensions &Dimensions,
                 Given &&...Arguments) noexcept {
    const detail::Argument Erased[] = {detail::eraseArgument(Arguments)..., {}};
    return launchChecked(Function, Dimensions, {Erased, sizeof...(Given)});
  }

#if defined(__CUDACC__) || defined(ACXXEL_DOXYGEN)
  /// Enqueues a `__global__` function, checking the arguments at compile time.
  /// Only under nvcc and clang.
  template <typename... Parameters, typename... Given>
  Stream &launch(void (*Function)(Parameters...),
                 const KernelLaunchDimensions &Dimensions,
                 Given &&...Arguments) noexcept {
    static_assert(detail::argumentsFit(detail::TypeList<Parameters...>(),
                                       detail::TypeList<Given...>()),
                  "the arguments do not match the kernel's parameters");
    const detail::Argument Declared[] = {
        detail::DeclaredParameter<Parameters>::describe()..., {}};
    const detail::Argument Erased[] = {detail::eraseArgument(Arguments)..., {}};
    return launchLinked(ACXXEL_CUDA_HOOKS,
                        reinterpret_cast<const void *>(Function),
                        {Declared, sizeof...(Parameters)}, Dimensions,
                        {Erased, sizeof...(Given)});
  }
#endif

  /// Enqueues a kernel, given the address and size of each argument.
  ///
  /// \p SharedMemoryBytes is CUDA's dynamic shared memory. On OpenCL it sizes
  /// the kernel's `__local` pointer parameter, which \p Arguments then leaves
  /// out; or a null address with a size stands for such a parameter.
  ACXXEL_API Stream &
  asyncKernelLaunch(const Kernel &Function,
                    const KernelLaunchDimensions &Dimensions,
                    Span<void *const> Arguments, Span<const std::size_t> Sizes,
                    std::size_t SharedMemoryBytes = 0) noexcept;

  /// Calls `Work(Stream &)` once and records what it enqueues, running none of
  /// it. Streams that wait on an event from the recording join it.
  ///
  /// Any error in the function, such as a sync or an exception, fails the
  /// recording and leaves the stream usable. Other threads that use this same
  /// stream wait until the recording ends.
  template <typename Function> Expected<Graph> record(Function Work) {
    Graph Recorded;
    if (Status Result =
            recordInto(Recorded, true, detail::RecordedFunction::of(Work));
        Result.isError())
      return Result;
    return Recorded;
  }

  /// Records \p Work again into \p Recorded. If only arguments differ, the
  /// graph is not instantiated again. Pending replays keep the old work, and
  /// so does the graph if this fails.
  template <typename Function> Status update(Graph &Recorded, Function Work) {
    return recordInto(Recorded, false, detail::RecordedFunction::of(Work));
  }

  /// Enqueues a graph of this device. Replays of one graph run one after
  /// another, whatever their streams.
  ACXXEL_API Stream &replay(const Graph &Recorded) noexcept;

  /// The CUDA stream, for `<<<>>>` and vendor libraries. Makes the stream's
  /// device current on this thread. On another backend it is null, and the
  /// stream gets an error.
  __attribute__((always_inline)) operator CUstream_st *() const noexcept {
    return exposeToCUDA(ACXXEL_CUDA_HOOKS);
  }

  /// A stream says nothing of success: ask sync() or takeStatus().
  explicit operator bool() const = delete;

private:
  friend struct detail::Access;
  explicit Stream(detail::Handle Target) noexcept : State(std::move(Target)) {}
  ACXXEL_API Expected<void *> nativeHandle() const noexcept;

  template <typename From, typename To>
  Stream &copy(detail::CopyKind Kind, From &Source, To &Destination,
               detail::CopyCount Count) noexcept {
    using Device = std::conditional_t<detail::IsDeviceMemory<To>, To, From>;
    return copyBytes(Kind, detail::copySide(Source),
                     detail::copySide(Destination), Count,
                     detail::SizeOf<detail::DeviceElementOf<Device>>);
  }

  ACXXEL_API Stream &copyBytes(detail::CopyKind Kind,
                               const detail::CopySide &Source,
                               const detail::CopySide &Destination,
                               detail::CopyCount Count,
                               std::ptrdiff_t ElementSize) noexcept;
  ACXXEL_API Stream &fill(const char *Operation,
                          const detail::MemoryRange &Destination,
                          const void *Pattern, std::size_t Bytes) noexcept;
  ACXXEL_API Status readElement(const detail::MemoryRange &Source, void *Value,
                                std::ptrdiff_t Bytes) noexcept;
  ACXXEL_API Status
  uploadBytes(const detail::CopySide &Source,
              const detail::MemoryRange &Destination) noexcept;
  ACXXEL_API Status allocate(std::ptrdiff_t Count, std::ptrdiff_t ElementSize,
                             detail::MemoryRange &Whole) noexcept;
  ACXXEL_API Stream &enqueueCallback(detail::Callback *Adopted) noexcept;
  ACXXEL_API Stream &
  launchChecked(const Kernel &Function,
                const KernelLaunchDimensions &Dimensions,
                Span<const detail::Argument> Arguments) noexcept;
  ACXXEL_API Stream &
  launchLinked(const detail::RuntimeHooks *Hooks, const void *Function,
               Span<const detail::Argument> Declared,
               const KernelLaunchDimensions &Dimensions,
               Span<const detail::Argument> Arguments) noexcept;
  ACXXEL_API Status recordInto(Graph &Recorded, bool Fresh,
                               detail::RecordedFunction Work) noexcept;
  ACXXEL_API CUstream_st *
  exposeToCUDA(const detail::RuntimeHooks *Hooks) const noexcept;

  detail::UniqueHandle State;
};

} // namespace acxxel

#endif
