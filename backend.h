/// \file
/// The abstract platform interface: all that a backend implements.
///
/// A backend only translates. The core has validated every argument, never
/// passes an empty size, and destroys an object only when no work in flight
/// uses it. Any member may be called from several threads at once. Members with
/// a default are optional.

#ifndef ACXXEL_BACKEND_H
#define ACXXEL_BACKEND_H

#include <acxxel.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

/// Returns from the calling function if \p Call gives an error Status.
#define ACXXEL_TRY(Call)                                                       \
  do {                                                                         \
    if (::acxxel::Status AcxxelResult = (Call); AcxxelResult.isError())        \
      return AcxxelResult;                                                     \
  } while (false)

/// Declares \p Name as the value of the Expected that \p Call gives, or returns
/// its error from the calling function.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define ACXXEL_TRY_VALUE(Name, Call)                                           \
  auto AcxxelMaybe##Name = (Call);                                             \
  if (AcxxelMaybe##Name.isError())                                             \
    return AcxxelMaybe##Name.getError();                                       \
  auto &Name = AcxxelMaybe##Name.getValue()
// NOLINTEND(bugprone-macro-parentheses)

/// What it takes to add a backend.
namespace acxxel::backend {

/// An owned backend object, or why there is none.
template <typename T> using Created = Expected<std::unique_ptr<T>>;

/// The error of an optional operation that a backend leaves out.
inline Status unsupported(const std::string &What) {
  return {StatusCode::Unsupported, "this backend does not support " + What};
}

/// The base of every interface: owned through a pointer, never copied.
struct Interface {
  Interface() = default;
  Interface(const Interface &) = delete;
  Interface &operator=(const Interface &) = delete;
  virtual ~Interface() = default;
};

/// A place in device memory.
struct Location {
  void *Buffer;       ///< From Device::allocate.
  std::size_t Offset; ///< In bytes.
};

/// A copy of a box of bytes. Each slice pitch is a multiple of its row pitch,
/// and the two sides have the same pitches if they share a buffer.
struct RegionCopy {
  /// The source or the destination.
  struct Side {
    void *Host;             ///< Null if this side is on the device.
    Location Memory;        ///< Unless this side is on the host.
    std::size_t RowPitch;   ///< In bytes, below 2^31.
    std::size_t SlicePitch; ///< In bytes.
  };
  Side To;            ///< The destination.
  Side From;          ///< The source.
  std::size_t Width;  ///< In bytes.
  std::size_t Height; ///< In rows.
  std::size_t Depth;  ///< In slices.
};

/// One parameter of a kernel.
struct Parameter {
  /// How it is passed.
  enum Form : unsigned char {
    Opaque,  ///< Not known: only Size is checked.
    Value,   ///< By value.
    Pointer, ///< A pointer to global or constant memory.
    Shared,  ///< Dynamic shared memory, which the launch sizes.
  };
  Form Kind = Opaque;     ///< How it is passed.
  bool Const = false;     ///< Whether a pointer's elements are read-only.
  TypeCode Type;          ///< Of the value, or of the elements pointed to.
  std::uint32_t Size = 0; ///< Of the argument itself, or 0 if not known.
  std::string TypeName;   ///< The whole type, for messages.
};

/// A kernel's names and parameters.
struct Signature {
  std::string Name;                  ///< As written in the source.
  std::string Symbol;                ///< As the driver knows it.
  bool HasParameters = true;         ///< False if not even the count is known.
  std::vector<Parameter> Parameters; ///< In order.
  /// Whether its code itself waits for the kernel before it.
  bool WaitsAtEntry = false;
};

/// A kernel that can be launched.
struct Function : Interface {
  KernelInfo Info;                ///< Limits and resources; no name needed.
  unsigned RequiredBlock[3] = {}; ///< The only block it takes, or zeros.
  void *Native = nullptr;         ///< The driver's handle.
  /// Whether the application has Native, and may have set arguments on it.
  std::atomic<bool> Exposed = false;
};

/// A loaded program.
struct Module : Interface {
  std::vector<Signature> Kernels; ///< Every kernel in it.
  /// False if the driver cannot list them: createFunction then takes any name.
  bool ListsKernels = true;
  void *Native = nullptr; ///< The driver's handle.

  /// A new Function for one of Kernels.
  virtual Created<Function> createFunction(const Signature &Kernel) = 0;
  /// Bytes that Compiler::load takes.
  virtual Expected<std::string> getImage() = 0;
};

/// One compilation.
struct CompileRequest {
  std::string Source;             ///< UTF-8, with defines and includes inlined.
  std::string FileName;           ///< What the log should call it.
  std::vector<std::string> Flags; ///< The caller's own.
  /// For the includes that the core could not inline.
  std::vector<std::string> IncludeDirectories;
  std::string Instantiate; ///< A template kernel to add under this Name.
};

/// Turns source and binaries into modules for one device.
struct Compiler : Interface {
  /// Text that changes with the device, the driver and the compiler.
  virtual std::string getIdentity() = 0;
  /// Compiles and loads. A failure carries the log.
  virtual Created<Module> compile(const CompileRequest &Request) = 0;
  /// Loads an image. \p Kernels is null if the backend must find them itself.
  virtual Created<Module> load(std::string_view Image,
                               const std::vector<Signature> *Kernels) = 0;
  /// Where the compiler's own headers are.
  virtual std::vector<std::string> getSystemIncludeDirectories() { return {}; }
  /// Whether CompileRequest::Instantiate works.
  virtual bool hasTemplates() const { return false; }
  /// For devices with views: \p Source, with one more 64-bit parameter at the
  /// end of \p Kernel's for each of its pointers, by which many bytes that
  /// pointer is moved. The core checks the result, and manages without.
  virtual std::string addOffsets(std::string_view Source,
                                 const Signature & /*Kernel*/,
                                 const Function & /*Built*/) const {
    return std::string(Source);
  }
  /// Whether \p Source is text for load(), such as PTX.
  virtual bool isAssembly(std::string_view /*Source*/) const { return false; }
};

/// One launch of a kernel.
struct Launch {
  unsigned Grid[3];        ///< Blocks per axis.
  unsigned Block[3];       ///< Threads of a block per axis.
  std::size_t SharedBytes; ///< All the dynamic shared memory.
  /// Each argument's address. That of a Parameter::Shared holds its `unsigned`
  /// offset in the dynamic shared memory.
  Span<void *const> Values;
  /// Each argument's size. That of a Parameter::Shared is its share in bytes.
  Span<const std::size_t> Sizes;
  /// Whether an argument may be a buffer that this backend did not allocate.
  bool ForeignBuffers;
};

/// A point in a queue. One that was never recorded is done. Unlike the other
/// objects, it may be destroyed while it is pending.
struct Marker : Interface {
  /// Whether the queue has passed it.
  virtual Expected<bool> isDone() = 0;
  /// Blocks until the queue has passed it.
  virtual Status wait() = 0;
  /// The time between two timed markers that are done; negative if reversed.
  virtual Expected<double> getSecondsSince(Marker &Earlier) = 0;
  /// The driver's handle.
  virtual Expected<void *> getNative() { return unsupported("native handles"); }
};

/// Host work in a queue.
struct HostCall : Interface {
  bool Repeatable = false; ///< Whether it may be captured into a graph.

  /// Runs on a thread of the backend's, with the device's error if it has one.
  /// The backend must not touch this object afterwards.
  virtual void run(const Status &DeviceStatus) noexcept = 0;
};

/// Work that the driver captured from a queue.
struct NativeGraph : Interface {
  std::size_t Nodes = 0; ///< How many operations it has, or 0 if not known.

  /// Before instantiate(): passes on every word of the kernels' arguments that
  /// may be an address.
  virtual void forEachAddress(const std::function<void(void *)> &Visit) = 0;
  /// Readies the graph for launching, taking over \p Earlier's instance if it
  /// is not null and has the same shape.
  virtual Status instantiate(NativeGraph *Earlier) = 0;
};

struct Device;

/// Runs work in order. Nothing blocks but sync() and copies of pageable memory.
struct Queue : Interface {
  /// Copies from the host.
  virtual Status write(Location To, const void *From, std::size_t Bytes) = 0;
  /// Copies to the host.
  virtual Status read(void *To, Location From, std::size_t Bytes) = 0;
  /// Copies within the device.
  virtual Status copy(Location To, Location From, std::size_t Bytes) = 0;
  /// Repeats a pattern whose size is a power of two up to
  /// Capabilities::MaxFillPattern, and divides the offset and \p Bytes.
  virtual Status fill(Location To, std::size_t Bytes, const void *Pattern,
                      std::size_t PatternBytes) = 0;
  /// Moves \p Point to after the work so far.
  virtual Status record(Marker &Point) = 0;
  /// Holds later work until \p Point, as it is recorded now, is done. It may
  /// be any device's.
  virtual Status wait(Marker &Point) = 0;
  /// Runs \p Call after the work so far, even if that failed, and holds later
  /// work until it returns.
  virtual Status call(HostCall &Call) = 0;
  /// Blocks until the work so far is done.
  virtual Status sync() = 0;

  /// The driver's handle, which from now on must not change.
  virtual Expected<void *> getNative() { return unsupported("native handles"); }
  /// With Capabilities::QueueQueries: whether the work so far is done.
  virtual Expected<bool> isDone() { return unsupported("queue queries"); }
  /// With Capabilities::RegionCopies: a strided copy.
  virtual Status copyRegion(const RegionCopy & /*Copy*/) {
    return unsupported("strided copies");
  }
  /// With Capabilities::PeerCopies: a copy between two devices.
  virtual Status copyPeer(Device & /*Target*/, Location /*To*/,
                          Device & /*Source*/, Location /*From*/,
                          std::size_t /*Bytes*/) {
    return unsupported("peer copies");
  }
  /// Launches a kernel.
  virtual Status launch(Function & /*Kernel*/, const Launch & /*Shape*/) {
    return unsupported("kernels");
  }
  /// Whether work is being captured, by the core or by the application.
  virtual bool isCapturing() { return false; }
  /// A read and then a sync, for backends that have a quicker way to do both.
  virtual Status readNow(void *To, Location From, std::size_t Bytes) {
    Status Result = read(To, From, Bytes);
    return Result.isError() ? Result : sync();
  }
  /// Called before a read of a few bytes that the host is about to wait for.
  virtual void expectRead() noexcept {}
  /// With Capabilities::NativeGraphs: captures later work instead of running
  /// it.
  virtual Status beginCapture() { return unsupported("capture"); }
  /// Ends a capture, whether or not it failed.
  virtual Created<NativeGraph> endCapture() { return unsupported("capture"); }
  /// Launches an instantiated graph.
  virtual Status replay(NativeGraph & /*Work*/) {
    return unsupported("capture");
  }
};

/// What the core must know to drive a device.
struct Capabilities {
  /// 0 if a buffer is an address, to which an offset can be added. Else the
  /// multiple of bytes at which Device::createView works.
  std::size_t ViewAlignment = 0;
  std::size_t MaxFillPattern = 1; ///< See Queue::fill.
  /// Whether Device::recordFence works. Without it, a buffer whose handle the
  /// application has seen is never reused.
  bool DeviceFence = false;
  bool FenceWaits = false;   ///< Whether that call blocks until it is done.
  bool QueueQueries = false; ///< Else the core polls a marker.
  bool RegionCopies = false; ///< Else the core copies row by row.
  bool PeerCopies = false;   ///< Else the core copies through the host.
  bool NativeGraphs = false; ///< Whether queues can capture.
  bool CUDARuntime = false;  ///< Whether the CUDA runtime shares its handles.
};

/// Device memory that does not come from Device::allocate.
struct SpecialBuffer : Interface {
  void *Buffer = nullptr; ///< As in a Location.
  void *Host = nullptr;   ///< The host's address of managed memory.
};

/// For Device::wrapBuffer: an error if \p Bytes are more than there are.
inline Status checkWrappedSize(std::size_t Bytes, std::size_t Available) {
  return Bytes <= Available
             ? Status()
             : Status(StatusCode::InvalidArgument,
                      std::to_string(Bytes) + " bytes are more than the " +
                          std::to_string(Available) + " that the memory has");
}

/// One device, opened on its first use.
struct Device : Interface {
  DeviceInfo Info;               ///< All but the free memory.
  Capabilities Can;              ///< How to drive it.
  void *Native = nullptr;        ///< The driver's handle.
  void *NativeContext = nullptr; ///< The driver's handle of its context.

  /// A new buffer. Running out is StatusCode::OutOfMemory.
  virtual Expected<void *> allocate(std::size_t Bytes) = 0;
  /// Frees a buffer or a view.
  virtual void release(void *Buffer) noexcept = 0;
  /// A new queue.
  virtual Created<Queue> createQueue(const StreamOptions &Options) = 0;
  /// A new marker, which need only keep time if \p Timed.
  virtual Created<Marker> createMarker(bool Timed) = 0;

  /// The compiler, or null if the device runs no programs.
  virtual Compiler *getCompiler() { return nullptr; }
  /// The bytes that are free now.
  virtual Expected<std::size_t> getFreeMemory() {
    return unsupported("free memory queries");
  }
  /// Memory that the host can address too.
  virtual Created<SpecialBuffer> allocateManaged(std::size_t /*Bytes*/) {
    return unsupported("managed memory");
  }
  /// Checks and borrows the application's memory.
  virtual Created<SpecialBuffer> wrapBuffer(void * /*Handle*/,
                                            std::size_t /*Bytes*/) {
    return unsupported("native handles");
  }
  /// Checks and borrows the application's queue.
  virtual Created<Queue> wrapQueue(void * /*Handle*/) {
    return unsupported("native handles");
  }
  /// Checks and borrows the application's event.
  virtual Created<Marker> wrapMarker(void * /*Handle*/) {
    return unsupported("native handles");
  }
  /// A buffer that names a part of another.
  virtual Expected<void *> createView(Location /*Start*/,
                                      std::size_t /*Bytes*/) {
    return unsupported("views");
  }
  /// Moves \p Point to after all the device's work so far, on any queue, the
  /// application's own included.
  virtual Status recordFence(Marker & /*Point*/) {
    return unsupported("fences");
  }
  /// With Capabilities::CUDARuntime: makes this the thread's current device.
  virtual Status makeCurrent() { return unsupported("the CUDA runtime"); }
  /// With Capabilities::CUDARuntime: runs \p Work with this device current.
  virtual Status whileCurrent(const std::function<Status()> & /*Work*/) {
    return unsupported("the CUDA runtime");
  }
  /// Wraps a kernel that the application loaded.
  virtual Created<Function> wrapFunction(void * /*Handle*/) {
    return unsupported("linked kernels");
  }
};

/// Host memory that stays pinned while this object lives.
struct Pin : Interface {
  void *Data = nullptr; ///< Its first byte.
};

/// The devices of one kind of driver.
struct Backend : Interface {
  /// The platform's name.
  virtual std::string getName() const = 0;
  /// The number of devices; at least 1.
  virtual int getDeviceCount() const = 0;
  /// Opens a device. Called until it has succeeded once.
  virtual Created<Device> openDevice(int Index) = 0;
  /// Allocates host memory, pinned for every device and aligned to 128 bytes.
  /// \p Opened is a device that is in use anyway.
  virtual Created<Pin> allocatePinned(Device &Opened, std::size_t Bytes) = 0;
  /// Pins the caller's memory, which overlaps no earlier registration.
  virtual Created<Pin> registerHost(Device &Opened, void *Data,
                                    std::size_t Bytes) = 0;
  /// Called, repeatedly, on the library's own background thread.
  virtual void adoptThread() noexcept {}
  /// A device's name, without opening it: `ACXXEL_DEVICE` is matched with it.
  virtual std::string getDeviceName(int /*Index*/) const { return {}; }
  /// Whether the application has pinned this address by itself.
  virtual bool isPinned(Device & /*Opened*/, const void * /*Data*/) {
    return false;
  }
};

/// Makes a platform of a backend, for the rest of the process, and lets
/// getPlatform and `ACXXEL_PLATFORM` find it by its name.
ACXXEL_API Expected<Platform *>
addPlatform(std::unique_ptr<Backend> Added) noexcept;

} // namespace acxxel::backend

#endif
