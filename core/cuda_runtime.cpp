#include "core/cuda_runtime.h"

#include "core/arguments.h"
#include "core/memory.h"
#include "core/platform.h"
#include "core/thread_slot.h"

namespace acxxel {

namespace core {

namespace {

struct LastConverted {
  // The runtime forgets a thread's error when the thread ends.
  ~LastConverted() { collectLaunchError(); }

  std::shared_ptr<StreamState> Stream;
  const detail::RuntimeHooks *Hooks = nullptr;
};
using Converted = ThreadSlot<LastConverted>;

Status runtimeError(const detail::RuntimeHooks &Hooks, int Error,
                    StatusCode Code, const char *What) {
  if (Error == 0)
    return {};
  return {Code, concat(What, ": ", Hooks.ErrorName(Error)), Error};
}

Status takeLaunchError(const detail::RuntimeHooks &Hooks) noexcept {
  Status Error = attempt([&] {
    return runtimeError(Hooks, Hooks.TakeLaunchError(), StatusCode::DriverError,
                        "the CUDA runtime refused a <<<>>> launch");
  });
  if (Error.isError())
    noteError(Error);
  return Error;
}

Status requireRuntime(const Device &Where, const char *What) {
  if (Where.Driver.Can.CUDARuntime)
    return {};
  return failure(StatusCode::Unsupported, What,
                 " needs the CUDA platform, not ", Where.Platform.Name);
}

Expected<const std::shared_ptr<BoundFunction> *>
loadLinked(const detail::RuntimeHooks &Hooks, Device &Where,
           const void *Address, Span<const detail::Argument> Declared) {
  ACXXEL_TRY(requireRuntime(Where, "a __global__ function"));
  // Else another plugin's kernel could come to have this address.
  keepLoaded(Address);
  const std::lock_guard Lock(Where.Linked.Mutex);
  std::shared_ptr<BoundFunction> &Known = Where.Linked.Kernels[Address];
  if (Known)
    return &Known;

  collectLaunchError();
  auto Made = std::make_shared<BoundFunction>();
  void *Native = nullptr;
  ACXXEL_TRY(Where.Driver.whileCurrent([&] {
    return runtimeError(Hooks, Hooks.FindFunction(Address, &Native),
                        StatusCode::NotFound,
                        "the function is no kernel for this device");
  }));
  ACXXEL_TRY_VALUE(Function, Where.Driver.wrapFunction(Native));
  Made->Signature = declaredSignature(Function->Info.Name, Declared);
  Made->Function = std::move(Function);
  Known = std::move(Made);
  return &Known;
}

} // namespace

void collectLaunchError() noexcept {
  const LastConverted *Last = Converted::find();
  if (!Last || !Last->Hooks || !mayCallDriver())
    return;
  // Failing the stream collects again, and a broken device's error never ends.
  thread_local bool Collecting = false;
  if (std::exchange(Collecting, true))
    return;
  if (const Status Error = takeLaunchError(*Last->Hooks); Error.isError())
    Last->Stream->fail(Error);
  Collecting = false;
}

void useOnConvertedStream(Block &Used) {
  const LastConverted *Last = Converted::find();
  if (!Last || !Last->Stream || Last->Stream == Used.Home)
    return;
  StreamState &Stream = *Last->Stream;
  Used.Roamed.store(true, std::memory_order_relaxed);
  if (&Stream.Where != Used.Where || Stream.recording() || !mayCallDriver())
    return;
  const StreamState::Turn Turn(Stream);
  if (Stream.isClosed())
    return;
  if (const Status Ordered = use(Used, Stream); Ordered.isError())
    Stream.fail(report("ordering memory of another stream", Ordered));
}

Expected<const std::shared_ptr<BoundFunction> *>
linkedKernel(const detail::RuntimeHooks &Hooks, Device &Where,
             const void *Address, Span<const detail::Argument> Declared) {
  // So that threads which launch do not meet at the device's mutex.
  struct Answer {
    const Device *Where;
    const void *Address;
    const std::shared_ptr<BoundFunction> *Kernel;
  };
  thread_local Answer Recent[64] = {};
  Answer &Known = Recent[slotOf(Address)];
  if (Known.Where != &Where || Known.Address != Address) {
    ACXXEL_TRY_VALUE(Kernel, loadLinked(Hooks, Where, Address, Declared));
    Known = {&Where, Address, Kernel};
  }
  return Known.Kernel;
}

Expected<Block *> linkedSymbol(const detail::RuntimeHooks &Hooks, Device &Where,
                               const void *Symbol) {
  keepLoaded(Symbol);
  const std::lock_guard Lock(Where.Linked.Mutex);
  auto &Symbols = Where.Linked.Symbols;
  if (const auto Known = Symbols.find(Symbol); Known != Symbols.end())
    return Known->second.get();

  collectLaunchError();
  BlockPtr Made = newBlock(Where.Platform, &Where);
  ACXXEL_TRY(Where.Driver.whileCurrent([&] {
    return runtimeError(Hooks,
                        Hooks.FindSymbol(Symbol, &Made->Handle, &Made->Size),
                        StatusCode::InvalidArgument,
                        "the address is not that of a device symbol");
  }));
  Made->handOut(Made->Size);
  indexBlock(*Made);
  return Symbols.emplace(Symbol, std::move(Made)).first->second.get();
}

} // namespace core

CUstream_st *
Stream::exposeToCUDA(const detail::RuntimeHooks *Hooks) const noexcept {
  CUstream_st *Native = nullptr;
  const auto Expose = [&](core::StreamState &Self) -> Status {
    ACXXEL_TRY(core::requireRuntime(Self.Where, "a CUDA stream"));
    const core::StreamState::Turn Turn(Self);
    ACXXEL_TRY_VALUE(Handle, Self.queue().getNative());
    Native = static_cast<CUstream_st *>(Handle);
    Self.Exposed.store(true, std::memory_order_relaxed);

    core::collectLaunchError();
    // An error from before the thread's first conversion is no stream's.
    const core::LastConverted *Before = core::Converted::find();
    if (Hooks && (!Before || Before->Hooks != Hooks))
      static_cast<void>(core::takeLaunchError(*Hooks));
    core::LastConverted &Last = core::Converted::get();
    if (Last.Stream.get() != &Self)
      Last.Stream = Self.shared_from_this();
    if (Hooks)
      Last.Hooks = Hooks;
    return Self.Where.Driver.makeCurrent();
  };
  static_cast<void>(core::onStream(*this, "converting a stream", Expose));
  if (!core::streamOf(*this))
    detail::fatal("a stream that was moved from was converted for CUDA");
  return Native;
}

Status Platform::findSymbol(const detail::RuntimeHooks *Hooks,
                            const void *Symbol, int Device,
                            detail::MemoryRange &Whole) noexcept {
  return core::guarded("getSymbolMemory", [&]() -> Status {
    ACXXEL_TRY_VALUE(Where, State->device(Device));
    ACXXEL_TRY(core::requireRuntime(*Where, "a device symbol"));
    if (!Hooks)
      return core::failure(StatusCode::Unsupported,
                           "call this from a file that nvcc or clang compiles "
                           "as CUDA");
    ACXXEL_TRY_VALUE(Known, core::linkedSymbol(*Hooks, *Where, Symbol));
    Whole = {Known, Known->Generation, 0,
             static_cast<std::ptrdiff_t>(Known->Size)};
    return {};
  });
}

} // namespace acxxel
