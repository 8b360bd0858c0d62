#include "backends/cuda_queue.h"

#include "backends/binary_lengths.h"
#include "backends/cuda_function.h"
#include "backends/cuda_graph.h"
#include "gate.h"

#include <chrono>

namespace acxxel::cuda {

using backend::Location;
using drivers::check;
using drivers::ContextScope;
using drivers::CU;

namespace {

Expected<bool> isReady(CUresult Result, const char *Call) {
  if (Result == CUDA_ERROR_NOT_READY)
    return false;
  ACXXEL_TRY(check(Result, Call));
  return true;
}

} // namespace

backend::Created<backend::Marker> Marker::create(CUcontext Context,
                                                 bool Timed) {
  const ContextScope Scope(Context);
  auto Made = std::make_unique<Marker>(Context, nullptr);
  ACXXEL_TRY(
      check(CU.EventCreate(&Made->Event,
                           Timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING),
            "cuEventCreate"));
  return std::unique_ptr<backend::Marker>(std::move(Made));
}

Marker::~Marker() {
  const ContextScope Scope(Context);
  if (Event && !Borrowed)
    CU.EventDestroy(Event);
}

Expected<bool> Marker::isDone() {
  const ContextScope Scope(Context);
  return isReady(CU.EventQuery(Event), "cuEventQuery");
}

Status Marker::wait() {
  const ContextScope Scope(Context);
  return check(CU.EventSynchronize(Event), "cuEventSynchronize");
}

Expected<double> Marker::getSecondsSince(backend::Marker &Earlier) {
  const ContextScope Scope(Context);
  float Milliseconds = 0;
  ACXXEL_TRY(check(CU.EventElapsedTime(&Milliseconds, of(Earlier), Event),
                   "cuEventElapsedTime"));
  return static_cast<double>(Milliseconds) / 1000;
}

namespace {

class Queue final : public backend::Queue {
public:
  explicit Queue(CUcontext Owner) noexcept : Context(Owner) {}

  ~Queue() override {
    const ContextScope Scope(Context);
    if (Owned)
      CU.StreamDestroy(Stream);
  }

  // It is taken for each `<<<>>>` launch.
  Expected<void *> getNative() override {
    AfterKernel.store(true, std::memory_order_relaxed);
    return {Stream};
  }

  // A copy that reaches the device before the kernel has ended is put aside for
  // 7 us. This pause lets a short kernel end, and a longer one hides it.
  void expectRead() noexcept override {
    using Clock = std::chrono::steady_clock;
    if (AfterKernel.load(std::memory_order_relaxed))
      for (const auto End = Clock::now() + std::chrono::nanoseconds(450);
           Clock::now() < End;)
        ;
  }

  Expected<bool> isDone() override {
    const ContextScope Scope(Context);
    return isReady(CU.StreamQuery(Stream), "cuStreamQuery");
  }

  Status write(Location To, const void *From, std::size_t Bytes) override {
    const Enqueuing Scope(*this);
    return check(CU.MemcpyHtoDAsync(addressOf(To), From, Bytes, Stream),
                 "cuMemcpyHtoDAsync");
  }

  Status read(void *To, Location From, std::size_t Bytes) override {
    const Enqueuing Scope(*this);
    return check(CU.MemcpyDtoHAsync(To, addressOf(From), Bytes, Stream),
                 "cuMemcpyDtoHAsync");
  }

  Status copy(Location To, Location From, std::size_t Bytes) override {
    const Enqueuing Scope(*this);
    return check(
        CU.MemcpyDtoDAsync(addressOf(To), addressOf(From), Bytes, Stream),
        "cuMemcpyDtoDAsync");
  }

  Status copyRegion(const backend::RegionCopy &Copy) override {
    const auto TypeOf = [](const backend::RegionCopy::Side &Side) {
      return Side.Host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    };
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization)
    CUDA_MEMCPY3D Box = {};
    Box.srcMemoryType = TypeOf(Copy.From);
    Box.srcHost = Copy.From.Host;
    Box.srcDevice = addressOf(Copy.From.Memory);
    Box.srcPitch = Copy.From.RowPitch;
    Box.srcHeight = Copy.From.SlicePitch / Copy.From.RowPitch;
    Box.dstMemoryType = TypeOf(Copy.To);
    Box.dstHost = Copy.To.Host;
    Box.dstDevice = addressOf(Copy.To.Memory);
    Box.dstPitch = Copy.To.RowPitch;
    Box.dstHeight = Copy.To.SlicePitch / Copy.To.RowPitch;
    Box.WidthInBytes = Copy.Width;
    Box.Height = Copy.Height;
    Box.Depth = Copy.Depth;
    const Enqueuing Scope(*this);
    return check(CU.Memcpy3DAsync(&Box, Stream), "cuMemcpy3DAsync");
  }

  Status copyPeer(backend::Device &Target, Location To, backend::Device &Source,
                  Location From, std::size_t Bytes) override {
    auto *ToContext = static_cast<CUcontext>(Target.NativeContext);
    auto *FromContext = static_cast<CUcontext>(Source.NativeContext);
    const Enqueuing Scope(*this);
    // Where this fails, the driver copies through the host.
    if (CUcontext Far = ToContext == Context ? FromContext : ToContext;
        LastPeer.exchange(Far) != Far)
      CU.CtxEnablePeerAccess(Far, 0);
    return check(CU.MemcpyPeerAsync(addressOf(To), ToContext, addressOf(From),
                                    FromContext, Bytes, Stream),
                 "cuMemcpyPeerAsync");
  }

  Status fill(Location To, std::size_t Bytes, const void *Pattern,
              std::size_t PatternBytes) override {
    const Enqueuing Scope(*this);
    const CUdeviceptr Start = addressOf(To);
    const std::size_t Count = Bytes / PatternBytes;
    const std::string_view Value(static_cast<const char *>(Pattern),
                                 PatternBytes);
    using backends::valueAt;
    return check(PatternBytes == 1
                     ? CU.MemsetD8Async(Start, valueAt<unsigned char>(Value, 0),
                                        Count, Stream)
                 : PatternBytes == 2
                     ? CU.MemsetD16Async(Start,
                                         valueAt<unsigned short>(Value, 0),
                                         Count, Stream)
                     : CU.MemsetD32Async(Start, valueAt<unsigned>(Value, 0),
                                         Count, Stream),
                 "cuMemsetAsync");
  }

  Status launch(backend::Function &Kernel,
                const backend::Launch &Shape) override {
    const bool Follows = AfterKernel.load(std::memory_order_relaxed);
    const Enqueuing Scope(*this, /*IsKernel=*/true);
    return static_cast<Function &>(Kernel).launch(Stream, Shape, Follows);
  }

  Status record(backend::Marker &Point) override {
    const Enqueuing Scope(*this);
    return check(CU.EventRecord(Marker::of(Point), Stream), "cuEventRecord");
  }

  Status wait(backend::Marker &Point) override {
    const Enqueuing Scope(*this);
    return check(CU.StreamWaitEvent(Stream, Marker::of(Point), 0),
                 "cuStreamWaitEvent");
  }

  bool isCapturing() override {
    const ContextScope Scope(Context);
    CUstreamCaptureStatus Capture = CU_STREAM_CAPTURE_STATUS_NONE;
    return CU.StreamIsCapturing(Stream, &Capture) ==
               CUDA_ERROR_STREAM_CAPTURE_IMPLICIT ||
           Capture != CU_STREAM_CAPTURE_STATUS_NONE;
  }

  // Only the older call runs after an error; only the newer can be captured.
  Status call(backend::HostCall &Call) override {
    const Enqueuing Scope(*this);
    if (!isCapturing())
      return check(CU.StreamAddCallback(Stream, runCallback, &Call, 0),
                   "cuStreamAddCallback");
    if (!Call.Repeatable)
      return {StatusCode::InvalidState,
              "a callback can be captured only by Stream::record"};
    return check(CU.LaunchHostFunc(Stream, runHostNode, &Call),
                 "cuLaunchHostFunc");
  }

  Status sync() override {
    AfterKernel.store(false, std::memory_order_relaxed);
    const ContextScope Scope(Context);
    return check(CU.StreamSynchronize(Stream), "cuStreamSynchronize");
  }

  // Relaxed, so that every thread may go on allocating.
  Status beginCapture() override {
    const Enqueuing Scope(*this);
    return check(CU.StreamBeginCapture(Stream, CU_STREAM_CAPTURE_MODE_RELAXED),
                 "cuStreamBeginCapture");
  }

  backend::Created<backend::NativeGraph> endCapture() override {
    const ContextScope Scope(Context);
    return Graph::endCapture(Context, Stream);
  }

  Status replay(backend::NativeGraph &Work) override {
    const ContextScope Scope(Context);
    Order.own();
    const CUresult Result = static_cast<Graph &>(Work).launch(Stream);
    Order.disown();
    return check(Result, "cuGraphLaunch");
  }

  CUstream Stream = nullptr;
  bool Owned = false;

private:
  /// The driver can lose what another thread enqueues on a stream during a
  /// graph's launch on it, such as a wait. So that launch has Order to itself.
  class Enqueuing : ContextScope {
  public:
    explicit Enqueuing(Queue &Target, bool IsKernel = false) noexcept
        : ContextScope(Target.Context), Order(Target.Order) {
      Order.share();
      Target.AfterKernel.store(IsKernel, std::memory_order_relaxed);
    }
    Enqueuing(const Enqueuing &) = delete;
    Enqueuing &operator=(const Enqueuing &) = delete;
    ~Enqueuing() { Order.unshare(); }

  private:
    Gate &Order;
  };

  static void CUDA_CB runCallback(CUstream /*Stream*/, CUresult Result,
                                  void *Call) noexcept {
    Status Device;
    try {
      Device = check(Result, "the stream's work");
    } catch (const std::bad_alloc &) {
      Device = Status(StatusCode::DriverError, "device failed",
                      static_cast<int>(Result));
    }
    static_cast<backend::HostCall *>(Call)->run(Device);
  }

  static void CUDA_CB runHostNode(void *Call) noexcept {
    static_cast<backend::HostCall *>(Call)->run({});
  }

  CUcontext Context;
  Gate Order;
  /// Only a hint: an overlap is safe after anything, but else it only costs.
  std::atomic<bool> AfterKernel = false;
  std::atomic<CUcontext> LastPeer = nullptr;
};

} // namespace

backend::Created<backend::Queue> createQueue(CUcontext Context,
                                             const StreamOptions &Options) {
  const ContextScope Scope(Context);
  int Least = 0;
  int Greatest = 0;
  if (Options.Urgency != Priority::Normal)
    ACXXEL_TRY(check(CU.CtxGetStreamPriorityRange(&Least, &Greatest),
                     "cuCtxGetStreamPriorityRange"));
  auto Made = std::make_unique<Queue>(Context);
  ACXXEL_TRY(check(
      CU.StreamCreateWithPriority(
          &Made->Stream,
          Options.NonBlocking ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT,
          Options.Urgency == Priority::High ? Greatest : Least),
      "cuStreamCreate"));
  Made->Owned = true;
  return std::unique_ptr<backend::Queue>(std::move(Made));
}

backend::Created<backend::Queue> wrapQueue(CUcontext Context, CUstream Stream) {
  if (Stream == CU_STREAM_PER_THREAD) // NOLINT(*-no-int-to-ptr)
    return Status(StatusCode::InvalidArgument,
                  "the per-thread stream is another one on every thread");
  const ContextScope Scope(Context);
  CUcontext Owner = nullptr;
  ACXXEL_TRY(check(CU.StreamGetCtx(Stream, &Owner), "cuStreamGetCtx"));
  if (Owner != Context)
    return Status(StatusCode::InvalidArgument,
                  "the stream is not of this device's primary context");
  auto Made = std::make_unique<Queue>(Context);
  Made->Stream = Stream;
  return std::unique_ptr<backend::Queue>(std::move(Made));
}

} // namespace acxxel::cuda
