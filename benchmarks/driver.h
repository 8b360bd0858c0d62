/// \file
/// A backend's own calls with no Acxxel in between, so that a row is written
/// once for both. A virtual call adds a nanosecond or two to the peer.

#ifndef ACXXEL_BENCHMARKS_DRIVER_H
#define ACXXEL_BENCHMARKS_DRIVER_H

#include <cstddef>
#include <memory>
#include <string>

namespace bench {

/// One stream, two events and one kernel. Failures throw.
class Driver {
public:
  /// Something of the driver's, released with its last owner.
  using Resource = std::shared_ptr<void>;

  virtual ~Driver() = default;

  virtual std::string deviceName() = 0;

  /// Moves to Acxxel's own CUDA stream, or into its OpenCL context. Two streams
  /// differ by more than a call's overhead, and two contexts take turns slowly.
  virtual void share(void *Native) = 0;

  /// The stream of most calls, or that of recordTimed().
  virtual void *nativeStream(bool Timed) = 0;

  virtual Resource allocate(std::ptrdiff_t Bytes) = 0;
  virtual Resource allocatePinned(std::ptrdiff_t Bytes) = 0;
  virtual Resource registerHost(void *Data, std::ptrdiff_t Bytes) = 0;
  /// Managed memory, or fine-grained shared virtual memory.
  virtual Resource allocateManaged(std::ptrdiff_t Bytes) = 0;
  virtual Resource createStream() = 0;
  /// Makes an event, records it and destroys it.
  virtual void recordNewEvent() = 0;

  /// With \p Wait, a copy returns when it is done.
  virtual void write(void *To, const void *From, std::ptrdiff_t Bytes,
                     bool Wait) = 0;
  virtual void read(void *To, void *From, std::ptrdiff_t Bytes, bool Wait) = 0;
  virtual void copy(void *To, void *From, std::ptrdiff_t Bytes) = 0;
  /// Copies the first half of each row, from the host if \p FromHost.
  virtual void copyHalfRows(void *To, void *From, bool FromHost,
                            std::ptrdiff_t RowBytes, std::ptrdiff_t Rows) = 0;
  virtual void fillBytes(void *To, std::ptrdiff_t Bytes) = 0;
  virtual void fillWords(void *To, std::ptrdiff_t Bytes) = 0;

  /// Does what the dynamic linker would, had the compiler been linked.
  virtual void loadCompiler() {}
  virtual Resource compile(const std::string &Source) = 0;
  virtual Resource loadProgram(const std::string &Binary) = 0;
  /// Takes `advance(int *Counter, int Amount)` from a program as the kernel.
  virtual void findKernel(const Resource &Program) = 0;
  virtual void setArguments(void *Counter, int Amount) = 0;
  /// Runs the kernel as one thread, with the arguments last set.
  virtual void launch() = 0;

  /// Records the first event, so that it can be polled.
  virtual void record() = 0;
  /// The same for an event that keeps time, where that is another call.
  virtual void recordTimed() { record(); }
  virtual bool isDone() = 0;
  virtual void syncEvent() = 0;
  /// Makes the stream wait for the first event.
  virtual void waitOnEvent() = 0;
  /// Records both events and waits for the time between them.
  virtual float timeInterval() = 0;

  /// Enqueues a host function that does nothing.
  virtual void callback() = 0;
  virtual void sync() = 0;
};

/// The source of `advance(int *Counter, int Amount)`, which adds to a counter.
std::string advanceSource(bool ForCUDA);

/// For "cuda" or "opencl".
std::unique_ptr<Driver> openDriver(const std::string &Backend,
                                   const std::string &DeviceName);

/// Device 0, whose primary context becomes current.
std::unique_ptr<Driver> openCUDADriver();
std::unique_ptr<Driver> openOpenCLDriver(const std::string &DeviceName);

} // namespace bench

#endif
