#include "backends/cuda_queue.h"

#include "backends/cuda_function.h"
#include "backends/cuda_graph.h"
#include "backends/cuda_quick_read.h"

#include <cstring>

namespace acxxel::cuda {

using backend::Location;
using drivers::check;
using drivers::ContextScope;
using drivers::CU;

backend::Created<backend::Marker> Marker::create(CUcontext Context,
                                                 bool Timed) {
  const ContextScope Scope(Context);
  auto Made = std::make_unique<Marker>(Context);
  ACXXEL_TRY(
      check(CU.EventCreate(&Made->Event,
                           Timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING),
            "cuEventCreate"));
  return std::unique_ptr<backend::Marker>(std::move(Made));
}

Marker::~Marker() {
  const ContextScope Scope(Context);
  if (Event)
    CU.EventDestroy(Event);
}

Expected<bool> Marker::isDone() {
  const ContextScope Scope(Context);
  const CUresult Result = CU.EventQuery(Event);
  if (Result == CUDA_ERROR_NOT_READY)
    return false;
  ACXXEL_TRY(check(Result, "cuEventQuery"));
  return true;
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

template <typename T> T valueAt(const void *Bytes) noexcept {
  T Value;
  std::memcpy(&Value, Bytes, sizeof(T));
  return Value;
}

class Queue final : public backend::Queue {
public:
  Queue(CUcontext Owner, QuickReader &Shared) noexcept
      : Context(Owner), Reader(Shared) {}

  ~Queue() override {
    const ContextScope Scope(Context);
    if (Native)
      CU.StreamDestroy(stream());
  }

  Status write(Location To, const void *From, std::size_t Bytes) override {
    const ContextScope Scope(Context);
    return check(CU.MemcpyHtoDAsync(addressOf(To), From, Bytes, stream()),
                 "cuMemcpyHtoDAsync");
  }

  Status read(void *To, Location From, std::size_t Bytes) override {
    const ContextScope Scope(Context);
    return check(CU.MemcpyDtoHAsync(To, addressOf(From), Bytes, stream()),
                 "cuMemcpyDtoHAsync");
  }

  Status readNow(void *To, Location From, std::size_t Bytes) override {
    const ContextScope Scope(Context);
    ACXXEL_TRY_VALUE(Done,
                     Reader.tryRead(stream(), To, addressOf(From), Bytes));
    return Done ? Status() : backend::Queue::readNow(To, From, Bytes);
  }

  Status copy(Location To, Location From, std::size_t Bytes) override {
    const ContextScope Scope(Context);
    return check(
        CU.MemcpyDtoDAsync(addressOf(To), addressOf(From), Bytes, stream()),
        "cuMemcpyDtoDAsync");
  }

  Status fill(Location To, std::size_t Bytes, const void *Pattern,
              std::size_t PatternBytes) override {
    const ContextScope Scope(Context);
    const CUdeviceptr Start = addressOf(To);
    const std::size_t Count = Bytes / PatternBytes;
    return check(PatternBytes == 1
                     ? CU.MemsetD8Async(Start, valueAt<unsigned char>(Pattern),
                                        Count, stream())
                 : PatternBytes == 2
                     ? CU.MemsetD16Async(Start,
                                         valueAt<unsigned short>(Pattern),
                                         Count, stream())
                     : CU.MemsetD32Async(Start, valueAt<unsigned>(Pattern),
                                         Count, stream()),
                 "cuMemsetAsync");
  }

  Status launch(backend::Function &Kernel,
                const backend::Launch &Shape) override {
    const ContextScope Scope(Context);
    return static_cast<Function &>(Kernel).launch(stream(), Shape);
  }

  Status record(backend::Marker &Point) override {
    const ContextScope Scope(Context);
    return check(CU.EventRecord(Marker::of(Point), stream()), "cuEventRecord");
  }

  Status wait(backend::Marker &Point) override {
    const ContextScope Scope(Context);
    return check(CU.StreamWaitEvent(stream(), Marker::of(Point), 0),
                 "cuStreamWaitEvent");
  }

  // Only the older call runs after an error; only the newer can be captured.
  Status call(backend::HostCall &Call) override {
    const ContextScope Scope(Context);
    CUstreamCaptureStatus Capture = CU_STREAM_CAPTURE_STATUS_NONE;
    ACXXEL_TRY(
        check(CU.StreamIsCapturing(stream(), &Capture), "cuStreamIsCapturing"));
    if (Capture == CU_STREAM_CAPTURE_STATUS_NONE)
      return check(CU.StreamAddCallback(stream(), runCallback, &Call, 0),
                   "cuStreamAddCallback");
    if (!Call.Repeatable)
      return {StatusCode::InvalidState,
              "a callback can be captured only by Stream::record"};
    return check(CU.LaunchHostFunc(stream(), runHostNode, &Call),
                 "cuLaunchHostFunc");
  }

  Status sync() override {
    const ContextScope Scope(Context);
    return check(CU.StreamSynchronize(stream()), "cuStreamSynchronize");
  }

  // Relaxed, so that every thread may go on allocating.
  Status beginCapture() override {
    const ContextScope Scope(Context);
    return check(
        CU.StreamBeginCapture(stream(), CU_STREAM_CAPTURE_MODE_RELAXED),
        "cuStreamBeginCapture");
  }

  backend::Created<backend::NativeGraph> endCapture() override {
    const ContextScope Scope(Context);
    return Graph::endCapture(Context, stream());
  }

  Status replay(backend::NativeGraph &Work) override {
    const ContextScope Scope(Context);
    return static_cast<Graph &>(Work).launch(stream());
  }

private:
  CUstream stream() const noexcept { return static_cast<CUstream>(Native); }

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
  QuickReader &Reader;
};

} // namespace

backend::Created<backend::Queue> createQueue(CUcontext Context,
                                             QuickReader &Reader) {
  const ContextScope Scope(Context);
  auto Made = std::make_unique<Queue>(Context, Reader);
  CUstream Stream = nullptr;
  ACXXEL_TRY(
      check(CU.StreamCreate(&Stream, CU_STREAM_DEFAULT), "cuStreamCreate"));
  Made->Native = Stream;
  return std::unique_ptr<backend::Queue>(std::move(Made));
}

} // namespace acxxel::cuda
