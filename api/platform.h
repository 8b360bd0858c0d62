/// \file
/// Platforms: where devices, streams, memory and programs come from.

#ifndef ACXXEL_PLATFORM_H
#define ACXXEL_PLATFORM_H

#include <acxxel/device_info.h>
#include <acxxel/stream.h>

namespace acxxel {

/// While it lives, the library does nothing on its platform that would break a
/// CUDA stream capture of the application's own. See Platform::guardCapture.
class CaptureGuard {
private:
  friend struct detail::Access;
  explicit CaptureGuard(detail::Handle Target) noexcept
      : State(std::move(Target)) {}

  detail::UniqueHandle State;
};

/// The devices of one backend. It lives as long as the process. Thread-safe.
///
/// `ACXXEL_DEVICE`, an index or a part of a name, moves that device to index 0.
class Platform {
public:
  Platform(const Platform &) = delete;
  Platform &operator=(const Platform &) = delete;

  /// "CUDA", "OpenCL", or the name of an added backend.
  ACXXEL_API const std::string &getName() const noexcept;

  /// The number of devices.
  ACXXEL_API Expected<int> getDeviceCount() const noexcept;

  /// A device's identity, limits and free memory.
  ACXXEL_API Expected<DeviceInfo> getDeviceInfo(int Device = 0) const noexcept;

  /// A new stream. On CUDA it is ordered against the legacy default stream.
  Expected<Stream> createStream(int Device = 0) noexcept {
    return createStream(StreamOptions(), Device);
  }

  /// A new stream with a priority, or one that does not block.
  ACXXEL_API Expected<Stream> createStream(const StreamOptions &Options,
                                           int Device = 0) noexcept;

  /// A new event that keeps time.
  Expected<Event> createEvent(int Device = 0) noexcept {
    return createEvent(Timing::On, Device);
  }

  /// A new event.
  ACXXEL_API Expected<Event> createEvent(Timing Clock, int Device = 0) noexcept;

  /// Allocates uninitialised device memory that no work in flight uses, on any
  /// stream.
  template <typename T>
  Expected<DeviceMemory<T>> mallocD(std::ptrdiff_t Count,
                                    int Device = 0) noexcept {
    detail::MemoryRange Whole;
    if (Status Result = allocate(Count, detail::SizeOf<T>, Device, Whole);
        Result.isError())
      return Result;
    return detail::Access::make<DeviceMemory<T>>(Whole);
  }

  /// Allocates uninitialised managed memory on CUDA, and fine-grained shared
  /// virtual memory on OpenCL; an error where the device has none. Not pooled.
  template <typename T>
  Expected<ManagedMemory<T>> mallocManaged(std::ptrdiff_t Count,
                                           int Device = 0) noexcept {
    detail::MemoryRange Whole;
    void *Host = nullptr;
    if (Status Result =
            allocateManaged(Count, detail::SizeOf<T>, Device, Whole, Host);
        Result.isError())
      return Result;
    return detail::Access::make<ManagedMemory<T>>(Whole, Host);
  }

  /// Allocates pinned host memory and default-initialises its elements, whose
  /// alignment may be at most 128.
  template <typename T>
  Expected<OwnedAsyncHostMemory<T>> newAsyncHostMem(std::ptrdiff_t Count) {
    detail::OwnedRange Whole;
    if (Status Result =
            allocatePinned(Count, detail::SizeOf<T>, alignof(T), Whole);
        Result.isError())
      return Result;
    return detail::Access::make<OwnedAsyncHostMemory<T>>(std::move(Whole));
  }

  /// Pins the caller's memory for async copies. Ranges may repeat or overlap.
  template <typename T>
  Expected<AsyncHostMemory<T>> registerHostMem(Span<T> Memory) noexcept {
    detail::OwnedRange Whole;
    if (Status Result = registerBytes(Memory.data(), Memory.byte_size(), Whole);
        Result.isError())
      return Result;
    return detail::Access::make<AsyncHostMemory<T>>(std::move(Whole));
  }

  /// Pins a C array or a contiguous container, which must not be resized while
  /// it is registered.
  template <typename Range, typename T = detail::HostElementOf<Range>>
  Expected<AsyncHostMemory<T>> registerHostMem(Range &Memory) noexcept {
    return registerHostMem<T>(Span<T>(Memory));
  }

  /// Views a `__device__` or `__constant__` variable, given its address or, for
  /// an array, its name. Only on CUDA, from code compiled by nvcc or clang.
  template <typename T,
            typename View = DeviceMemorySpan<std::remove_all_extents_t<T>>>
  __attribute__((always_inline)) Expected<View>
  getSymbolMemory(T *Symbol, int Device = 0) noexcept {
    detail::MemoryRange Whole;
    if (Status Result = findSymbol(ACXXEL_CUDA_HOOKS, Symbol, Device, Whole);
        Result.isError())
      return Result;
    return detail::Access::make<View>(Whole);
  }

  /// Builds OpenCL C on OpenCL, and CUDA C++ or PTX on CUDA. A failed build's
  /// error holds the compiler's log. Includes are found from the current
  /// directory.
  ACXXEL_API Expected<Program>
  createProgramFromSource(SourceText Source, const ProgramOptions &Options,
                          int Device = 0) noexcept;

  /// Builds text with no options.
  Expected<Program> createProgramFromSource(SourceText Source,
                                            int Device = 0) noexcept {
    return createProgramFromSource(Source, ProgramOptions(), Device);
  }

  /// Builds a program that `acxxel_embed_program` put into the executable.
  ACXXEL_API Expected<Program>
  createProgramFromSource(const EmbeddedProgram &Source,
                          const ProgramOptions &Options,
                          int Device = 0) noexcept;

  /// Builds an embedded program with no options.
  Expected<Program> createProgramFromSource(const EmbeddedProgram &Source,
                                            int Device = 0) noexcept {
    return createProgramFromSource(Source, ProgramOptions(), Device);
  }

  /// Builds a UTF-8 source file. Includes are found beside it too.
  ACXXEL_API Expected<Program>
  createProgramFromFile(const std::string &Path,
                        const ProgramOptions &Options = {},
                        int Device = 0) noexcept;

  /// Loads what Program::getBinary gave, a cubin, a fatbin, an OpenCL device
  /// binary, or SPIR-V where the device takes it.
  ACXXEL_API Expected<Program> createProgramFromBinary(Span<const char> Binary,
                                                       int Device = 0) noexcept;

  /// A device's `CUcontext`, which is its primary one, or `cl_context`.
  template <typename Native = void *>
  Expected<Native> getNativeContext(int Device = 0) const noexcept {
    return detail::castNative<Native>(nativeHandle(true, Device));
  }

  /// A device's `CUdevice` or `cl_device_id`.
  template <typename Native = void *>
  Expected<Native> getNativeDevice(int Device = 0) const noexcept {
    return detail::castNative<Native>(nativeHandle(false, Device));
  }

  /// Uses the caller's `CUstream` or in-order `cl_command_queue`, which must be
  /// of this device's context. Keep a CUDA stream until the result has been
  /// destroyed and its callbacks have run.
  ACXXEL_API Expected<Stream> wrapStream(void *Native, int Device = 0) noexcept;

  /// Uses the caller's `CUevent`, which must outlive the result, or `cl_event`.
  ACXXEL_API Expected<Event> wrapEvent(void *Native, int Device = 0) noexcept;

  /// Uses \p Count elements at the caller's device pointer or `cl_mem`. The
  /// result never frees them, and they never enter the pool.
  template <typename T>
  Expected<DeviceMemory<T>> wrapDeviceMemory(const void *Native,
                                             std::ptrdiff_t Count,
                                             int Device = 0) noexcept {
    detail::MemoryRange Whole;
    if (Status Result =
            wrapBytes(Native, Count, detail::SizeOf<T>, Device, Whole);
        Result.isError())
      return Result;
    return detail::Access::make<DeviceMemory<T>>(Whole);
  }

  /// How much memory the library holds.
  ACXXEL_API Expected<MemoryStats> getMemoryStats(int Device = 0) noexcept;

  /// Waits for the work that may use freed memory, then gives the device's
  /// cached memory and the cached pinned memory back to the driver.
  ACXXEL_API Status trimMemory(int Device = 0) noexcept;

  /// Hold the result around `cudaStreamBeginCapture` and its end. Until then
  /// freed memory is not reused. Stream::record needs no guard.
  ACXXEL_API Expected<CaptureGuard> guardCapture() noexcept;

private:
  friend struct detail::Access;
  explicit Platform(core::PlatformState *Target) noexcept : State(Target) {}

  ACXXEL_API Status allocate(std::ptrdiff_t Count, std::ptrdiff_t ElementSize,
                             int Device, detail::MemoryRange &Whole) noexcept;
  ACXXEL_API Status allocateManaged(std::ptrdiff_t Count,
                                    std::ptrdiff_t ElementSize, int Device,
                                    detail::MemoryRange &Whole,
                                    void *&Host) noexcept;
  ACXXEL_API Status wrapBytes(const void *Native, std::ptrdiff_t Count,
                              std::ptrdiff_t ElementSize, int Device,
                              detail::MemoryRange &Whole) noexcept;
  ACXXEL_API Expected<void *> nativeHandle(bool Context,
                                           int Device) const noexcept;
  ACXXEL_API Status allocatePinned(std::ptrdiff_t Count,
                                   std::ptrdiff_t ElementSize,
                                   std::size_t Alignment,
                                   detail::MemoryRange &Whole) noexcept;
  ACXXEL_API Status registerBytes(const void *Data, std::ptrdiff_t Bytes,
                                  detail::MemoryRange &Whole) noexcept;
  ACXXEL_API Status findSymbol(const detail::RuntimeHooks *Hooks,
                               const void *Symbol, int Device,
                               detail::MemoryRange &Whole) noexcept;

  core::PlatformState *State;
};

} // namespace acxxel

#endif
