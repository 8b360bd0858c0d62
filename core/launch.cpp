// Kernel launches: raw, checked, and of linked `__global__` functions.

#include "core/cuda_runtime.h"
#include "core/geometry.h"
#include "core/offset_twin.h"
#include "core/quick_arguments.h"
#include "core/recording.h"
#include "core/slices.h"

namespace acxxel {

namespace core {
namespace {

/// A kernel's own block limit is only a hint until the driver refuses: some
/// drivers report less than they can run.
[[gnu::cold, gnu::noinline]] Status
explainRefusal(const Status &Refusal, const backend::Function &Kernel,
               const backend::Launch &Shape) {
  const unsigned Threads = Shape.Block[0] * Shape.Block[1] * Shape.Block[2];
  if (Threads <= static_cast<unsigned>(Kernel.Info.MaxBlockSize))
    return Refusal;
  return {StatusCode::InvalidArgument,
          concat("a block of ", Threads,
                 " threads is past this kernel's limit of ",
                 Kernel.Info.MaxBlockSize, ": ", Refusal.getMessage()),
          Refusal.getDriverCode()};
}

/// One call, during its stream's turn.
struct Launcher {
  Status launchChecked(Span<const detail::Argument> Given) {
    if (QuickArguments Quick(Stream, Kernel->Signature);
        Quick.bind(Given, Shape))
      return named(launchBound());
    return launchFully([&](BoundArguments &Bound) {
      return bindChecked(Kernel->Signature, Stream.Where, Given, Bound);
    });
  }

  Status launchRaw(Span<void *const> Values, Span<const std::size_t> Sizes,
                   std::size_t SharedBytes) {
    Shape.SharedBytes = SharedBytes;
    if (SharedBytes <= Stream.Where.Driver.Info.MaxSharedMemory &&
        QuickArguments(Stream, Kernel->Signature).bind(Values, Sizes, Shape))
      return named(launchBound());
    return launchFully([&](BoundArguments &Bound) {
      return bindRaw(Kernel->Signature, Stream.Where, Values, Sizes,
                     SharedBytes, Bound);
    });
  }

  template <typename Binder>
  [[gnu::cold, gnu::noinline]] Status launchFully(Binder Bind) {
    BoundArguments Bound;
    ACXXEL_TRY(named(Bind(Bound)));
    ACXXEL_TRY_VALUE(Twin, chooseTwin(Stream.Where, *Kernel, Bound));
    if (!Twin)
      return named(launchWithSlices(Bound));
    BoundArguments Extended;
    bindForTwin(Kernel->Signature, Bound, Extended);
    return named(Launcher{Stream, Twin, Dimensions}.launchWithSlices(Extended));
  }

  Status launchWithSlices(BoundArguments &Bound) {
    Shape = {{},           {},          Bound.SharedBytes,
             Bound.Values, Bound.Sizes, Bound.ForeignBuffers};
    ACXXEL_TRY(shape());
    if (!hasThreads(Shape))
      return {};
    SliceHandles Slices(Stream);
    ACXXEL_TRY(Slices.prepare(Bound));
    return submit();
  }

  Status launchBound() {
    ACXXEL_TRY(shape());
    return ACXXEL_RARELY(!hasThreads(Shape)) ? Status() : submit();
  }

  Status shape() {
    return shapeLaunch(Dimensions, *Kernel->Function, Stream.Where.Driver.Info,
                       Shape);
  }

  Status submit() const {
    const trace::DeviceScope Timed(Stream, Kernel->Signature.Name.c_str(), 0);
    Recording *Open = Stream.recording();
    Status Result = ACXXEL_RARELY(Open)
                        ? Open->addLaunch(Kernel, Shape, Stream)
                        : Stream.queue().launch(*Kernel->Function, Shape);
    if (Result.isError())
      return explainRefusal(Result, *Kernel->Function, Shape);
    return Result;
  }

  Status named(Status Result) const {
    if (Result.isError())
      return failIn(Kernel->Signature.Name, Result);
    return Result;
  }

  [[gnu::cold, gnu::noinline]] static Status failIn(const std::string &Name,
                                                    const Status &Error) {
    return prefixed("kernel '" + Name + "'", Error);
  }

  StreamState &Stream;
  const std::shared_ptr<BoundFunction> &Kernel;
  const KernelLaunchDimensions &Dimensions;
  backend::Launch Shape = {};
};

/// Calls `Run(Launcher)` for a kernel of the stream's device.
template <typename Body>
Stream &
withKernel(Stream &Public, const char *Operation, const Kernel &Function,
           const KernelLaunchDimensions &Dimensions, Body Run) noexcept {
  return enqueue(Public, Operation, [&](StreamState &Self) -> Status {
    const auto *State = stateOf<KernelState>(Function);
    if (!State)
      return movedFrom(KernelState::Noun);
    ACXXEL_TRY(Self.Where.requireSame(State->Owner, "the kernel"));
    return Run(Launcher{Self, State->Bound, Dimensions});
  });
}

} // namespace
} // namespace core

[[gnu::flatten]] Stream &
Stream::launchChecked(const Kernel &Function,
                      const KernelLaunchDimensions &Dimensions,
                      Span<const detail::Argument> Arguments) noexcept {
  return core::withKernel(
      *this, "launch", Function, Dimensions,
      [&](core::Launcher &&Call) { return Call.launchChecked(Arguments); });
}

Stream &Stream::launchLinked(const detail::RuntimeHooks *Hooks,
                             const void *Function,
                             Span<const detail::Argument> Declared,
                             const KernelLaunchDimensions &Dimensions,
                             Span<const detail::Argument> Arguments) noexcept {
  return core::enqueue(*this, "launch", [&](core::StreamState &Self) -> Status {
    ACXXEL_TRY_VALUE(
        Linked, core::linkedKernel(*Hooks, Self.Where, Function, Declared));
    return core::Launcher{Self, *Linked, Dimensions}.launchChecked(Arguments);
  });
}

[[gnu::flatten]] Stream &Stream::asyncKernelLaunch(
    const Kernel &Function, const KernelLaunchDimensions &Dimensions,
    Span<void *const> Arguments, Span<const std::size_t> Sizes,
    std::size_t SharedMemoryBytes) noexcept {
  return core::withKernel(*this, "asyncKernelLaunch", Function, Dimensions,
                          [&](core::Launcher &&Call) {
                            return Call.launchRaw(Arguments, Sizes,
                                                  SharedMemoryBytes);
                          });
}

} // namespace acxxel
