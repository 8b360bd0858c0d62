// Kernel launches: raw, checked, and of linked `__global__` functions.

#include "core/cuda_runtime.h"
#include "core/geometry.h"
#include "core/recording.h"
#include "core/slices.h"
#include "core/stream.h"

namespace acxxel {

namespace core {
namespace {

/// A kernel's own block limit is only a hint until the driver refuses: some
/// drivers report less than they can run.
Status explainRefusal(const Status &Refusal, const backend::Function &Kernel,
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

Status run(StreamState &Stream, const std::shared_ptr<BoundFunction> &Kernel,
           const KernelLaunchDimensions &Dimensions, BoundArguments &Bound) {
  backend::Function &Function = *Kernel->Function;
  backend::Launch Shape = {{},           {},          Bound.SharedBytes,
                           Bound.Values, Bound.Sizes, Bound.ForeignBuffers};
  ACXXEL_TRY_VALUE(HasThreads, shapeLaunch(Dimensions, Function,
                                           Stream.Where.Driver.Info, Shape));
  if (!HasThreads)
    return {};

  SliceHandles Slices(Stream);
  ACXXEL_TRY(Slices.prepare(Bound));
  const trace::DeviceScope Timed(Stream, Kernel->Signature.Name.c_str(), 0);
  Recording *Open = Stream.recording();
  if (const Status Result = Open ? Open->addLaunch(Kernel, Shape, Stream)
                                 : Stream.queue().launch(Function, Shape);
      Result.isError())
    return explainRefusal(Result, Function, Shape);
  return Slices.copyBack();
}

/// `Bind(Signature, BoundArguments &)` checks the arguments.
template <typename Binder>
Status launch(StreamState &Stream, const std::shared_ptr<BoundFunction> &Kernel,
              const KernelLaunchDimensions &Dimensions, Binder Bind) {
  BoundArguments Bound;
  Status Result = Bind(Kernel->Signature, Bound);
  if (!Result.isError())
    Result = run(Stream, Kernel, Dimensions, Bound);
  return Result.isError()
             ? prefixed("kernel '" + Kernel->Signature.Name + "'", Result)
             : Result;
}

template <typename Binder>
Status launch(StreamState &Stream, const Kernel &Public,
              const KernelLaunchDimensions &Dimensions, Binder Bind) {
  const auto *State = stateOf<KernelState>(Public);
  if (!State)
    return movedFrom("kernel");
  ACXXEL_TRY(Stream.Where.requireSame(State->Owner, "the kernel"));
  return launch(Stream, State->Bound, Dimensions, Bind);
}

auto checked(Device &Where, Span<const detail::Argument> Arguments) {
  return [&Where, Arguments](const backend::Signature &Declared,
                             BoundArguments &Bound) {
    return bindChecked(Declared, Where, Arguments, Bound);
  };
}

} // namespace
} // namespace core

Stream &Stream::launchChecked(const Kernel &Function,
                              const KernelLaunchDimensions &Dimensions,
                              Span<const detail::Argument> Arguments) noexcept {
  return core::enqueue(*this, "launch", [&](core::StreamState &Self) {
    return core::launch(Self, Function, Dimensions,
                        core::checked(Self.Where, Arguments));
  });
}

Stream &Stream::launchLinked(const detail::RuntimeHooks *Hooks,
                             const void *Function,
                             Span<const detail::Argument> Declared,
                             const KernelLaunchDimensions &Dimensions,
                             Span<const detail::Argument> Arguments) noexcept {
  return core::enqueue(*this, "launch", [&](core::StreamState &Self) -> Status {
    ACXXEL_TRY_VALUE(
        Linked, core::linkedKernel(*Hooks, Self.Where, Function, Declared));
    return core::launch(Self, Linked, Dimensions,
                        core::checked(Self.Where, Arguments));
  });
}

Stream &Stream::asyncKernelLaunch(const Kernel &Function,
                                  const KernelLaunchDimensions &Dimensions,
                                  Span<void *const> Arguments,
                                  Span<const std::size_t> Sizes,
                                  std::size_t SharedMemoryBytes) noexcept {
  return core::enqueue(
      *this, "asyncKernelLaunch", [&](core::StreamState &Self) {
        return core::launch(Self, Function, Dimensions,
                            [&](const backend::Signature &Declared,
                                core::BoundArguments &Bound) {
                              return core::bindRaw(Declared, Self.Where,
                                                   Arguments, Sizes,
                                                   SharedMemoryBytes, Bound);
                            });
      });
}

} // namespace acxxel
