#include "hardening/faulty_backend.h"

#include "core/platform.h"

#include <map>

namespace acxxel::test {
namespace {

using backend::Created;
using backend::Location;

Status inject() {
  if (BeforeOperations)
    BeforeOperations();
  return Operations.failsNow()
             ? Status(InjectedCode, "injected", InjectedDriverCode)
             : Status();
}

/// Fails a call instead of making it.
#define ACXXEL_FAIL_OR(Call)                                                   \
  ACXXEL_TRY(inject());                                                        \
  return Call

template <typename Result> Result failAfter(Result Waited) {
  ACXXEL_FAIL_OR(Waited);
}

Expected<bool> failOnceDone(Expected<bool> Done) {
  return Done.isError() || !Done.getValue() ? Done : failAfter(Done);
}

/// One of LiveHandles.
struct Counted {
  Counted() noexcept { LiveHandles += Weight; }
  Counted(const Counted &) = delete;
  Counted &operator=(const Counted &) = delete;
  ~Counted() { uncount(); }
  void uncount() noexcept { LiveHandles -= std::exchange(Weight, 0); }

  int Weight = CountsHandles ? 1 : 0;
};

template <typename Kind> struct Wrapper : Kind, Counted {
  using Interface = Kind;
  explicit Wrapper(std::unique_ptr<Kind> Inner) : Real(std::move(Inner)) {}
  std::unique_ptr<Kind> Real;
};

template <typename Kind> Kind &real(Kind &Wrapped) {
  return *static_cast<Wrapper<Kind> &>(Wrapped).Real;
}

template <typename Outer, typename Kind = typename Outer::Interface>
Created<Kind> wrap(Created<Kind> Inner) {
  ACXXEL_TRY(Inner.getError());
  return std::unique_ptr<Kind>(std::make_unique<Outer>(Inner.takeValue()));
}

struct Pin final : Wrapper<backend::Pin> {
  explicit Pin(std::unique_ptr<Interface> Inner) : Wrapper(std::move(Inner)) {
    Data = Real->Data;
  }
};

struct Special final : Wrapper<backend::SpecialBuffer> {
  explicit Special(std::unique_ptr<Interface> Inner)
      : Wrapper(std::move(Inner)) {
    Buffer = Real->Buffer;
    Host = Real->Host;
  }
};

struct Function final : Wrapper<backend::Function> {
  explicit Function(std::unique_ptr<Interface> Inner)
      : Wrapper(std::move(Inner)) {
    Info = Real->Info;
    Native = Real->Native;
    std::copy_n(Real->RequiredBlock, 3, RequiredBlock);
  }
};

struct Module final : Wrapper<backend::Module> {
  explicit Module(std::unique_ptr<Interface> Inner)
      : Wrapper(std::move(Inner)) {
    Kernels = Real->Kernels;
    ListsKernels = Real->ListsKernels;
    Native = Real->Native;
  }
  Created<backend::Function>
  createFunction(const backend::Signature &Kernel) override {
    ACXXEL_FAIL_OR(wrap<Function>(Real->createFunction(Kernel)));
  }
  Expected<std::string> getImage() override {
    ACXXEL_FAIL_OR(Real->getImage());
  }
};

struct Compiler final : backend::Compiler {
  std::string getIdentity() override { return Real->getIdentity(); }
  std::string addOffsets(std::string_view Source,
                         const backend::Signature &Kernel,
                         const backend::Function &Built) const override {
    return Real->addOffsets(Source, Kernel, Built);
  }
  Created<backend::Module>
  compile(const backend::CompileRequest &Request) override {
    ACXXEL_FAIL_OR(wrap<Module>(Real->compile(Request)));
  }
  Created<backend::Module>
  load(std::string_view Image,
       const std::vector<backend::Signature> *Kernels) override {
    ACXXEL_FAIL_OR(wrap<Module>(Real->load(Image, Kernels)));
  }
  std::vector<std::string> getSystemIncludeDirectories() override {
    return Real->getSystemIncludeDirectories();
  }
  bool hasTemplates() const override { return Real->hasTemplates(); }
  bool isAssembly(std::string_view Source) const override {
    return Real->isAssembly(Source);
  }

  backend::Compiler *Real = nullptr;
};

struct Marker final : Wrapper<backend::Marker> {
  using Wrapper::Wrapper;
  Expected<bool> isDone() override { return failOnceDone(Real->isDone()); }
  Status wait() override { return failAfter(Real->wait()); }
  Expected<double> getSecondsSince(Interface &Earlier) override {
    ACXXEL_FAIL_OR(Real->getSecondsSince(real(Earlier)));
  }
  Expected<void *> getNative() override { ACXXEL_FAIL_OR(Real->getNative()); }
};

struct NativeGraph final : Wrapper<backend::NativeGraph> {
  explicit NativeGraph(std::unique_ptr<Interface> Inner)
      : Wrapper(std::move(Inner)) {
    Nodes = Real->Nodes;
  }
  void forEachAddress(const std::function<void(void *)> &Visit) override {
    Real->forEachAddress(Visit);
  }
  Status instantiate(Interface *Earlier) override {
    ACXXEL_FAIL_OR(Real->instantiate(Earlier ? &real(*Earlier) : nullptr));
  }
};

struct Queue final : Wrapper<backend::Queue> {
  using Wrapper::Wrapper;
  Status write(Location To, const void *From, std::size_t Bytes) override {
    ACXXEL_FAIL_OR(Real->write(To, From, Bytes));
  }
  Status read(void *To, Location From, std::size_t Bytes) override {
    ACXXEL_FAIL_OR(Real->read(To, From, Bytes));
  }
  Status readNow(void *To, Location From, std::size_t Bytes) override {
    ACXXEL_FAIL_OR(Real->readNow(To, From, Bytes));
  }
  Status copy(Location To, Location From, std::size_t Bytes) override {
    ACXXEL_FAIL_OR(Real->copy(To, From, Bytes));
  }
  Status copyRegion(const backend::RegionCopy &Copy) override {
    ACXXEL_FAIL_OR(Real->copyRegion(Copy));
  }
  Status copyPeer(backend::Device &Target, Location To, backend::Device &Source,
                  Location From, std::size_t Bytes) override {
    ACXXEL_FAIL_OR(Real->copyPeer(real(Target), To, real(Source), From, Bytes));
  }
  Status fill(Location To, std::size_t Bytes, const void *Pattern,
              std::size_t PatternBytes) override {
    ACXXEL_FAIL_OR(Real->fill(To, Bytes, Pattern, PatternBytes));
  }
  Status launch(backend::Function &Kernel,
                const backend::Launch &Shape) override {
    ACXXEL_FAIL_OR(Real->launch(real(Kernel), Shape));
  }
  Status record(backend::Marker &Point) override {
    ACXXEL_FAIL_OR(Real->record(real(Point)));
  }
  Status wait(backend::Marker &Point) override {
    ACXXEL_FAIL_OR(Real->wait(real(Point)));
  }
  Status call(backend::HostCall &Call) override {
    ACXXEL_FAIL_OR(Real->call(Call));
  }
  Status sync() override { return failAfter(Real->sync()); }
  Expected<bool> isDone() override { return failOnceDone(Real->isDone()); }
  Expected<void *> getNative() override { ACXXEL_FAIL_OR(Real->getNative()); }
  bool isCapturing() override { return Real->isCapturing(); }
  Status beginCapture() override { ACXXEL_FAIL_OR(Real->beginCapture()); }
  Created<backend::NativeGraph> endCapture() override {
    Created<backend::NativeGraph> Ended = Real->endCapture();
    ACXXEL_FAIL_OR(wrap<NativeGraph>(std::move(Ended)));
  }
  Status replay(backend::NativeGraph &Work) override {
    ACXXEL_FAIL_OR(Real->replay(real(Work)));
  }
};

class Device final : public Wrapper<backend::Device> {
public:
  explicit Device(std::unique_ptr<Interface> Inner)
      : Wrapper(std::move(Inner)) {
    Info = Real->Info;
    Info.SharesHostMemory = false;
    Can = Real->Can;
    Native = Real->Native;
    NativeContext = Real->NativeContext;
    Programs.Real = Real->getCompiler();
    uncount(); // Devices are never closed.
  }

  Expected<void *> allocate(std::size_t Bytes) override {
    if (LiveBytes + Bytes > Capacity)
      return Status(StatusCode::OutOfMemory, "the device is full");
    ACXXEL_FAIL_OR(count(Real->allocate(Bytes), Bytes));
  }
  Expected<void *> createView(Location Start, std::size_t Bytes) override {
    ACXXEL_FAIL_OR(count(Real->createView(Start, Bytes), 0));
  }
  void release(void *Buffer) noexcept override {
    const std::lock_guard Lock(Mutex);
    LiveBytes -= Sizes.at(Buffer); // Terminates on a second release.
    Sizes.erase(Buffer);
    Real->release(Buffer);
    --LiveHandles;
  }
  Created<backend::SpecialBuffer> allocateManaged(std::size_t Bytes) override {
    ACXXEL_FAIL_OR(wrap<Special>(Real->allocateManaged(Bytes)));
  }
  Created<backend::SpecialBuffer> wrapBuffer(void *Handle,
                                             std::size_t Bytes) override {
    ACXXEL_FAIL_OR(wrap<Special>(Real->wrapBuffer(Handle, Bytes)));
  }
  Created<backend::Queue> createQueue(const StreamOptions &Options) override {
    ACXXEL_FAIL_OR(wrap<Queue>(Real->createQueue(Options)));
  }
  Created<backend::Queue> wrapQueue(void *Handle) override {
    ACXXEL_FAIL_OR(wrap<Queue>(Real->wrapQueue(Handle)));
  }
  Created<backend::Marker> createMarker(bool Timed) override {
    ACXXEL_FAIL_OR(wrap<Marker>(Real->createMarker(Timed)));
  }
  Created<backend::Marker> wrapMarker(void *Handle) override {
    ACXXEL_FAIL_OR(wrap<Marker>(Real->wrapMarker(Handle)));
  }
  Status recordFence(backend::Marker &Point) override {
    ACXXEL_FAIL_OR(Real->recordFence(real(Point)));
  }
  Expected<std::size_t> getFreeMemory() override {
    ACXXEL_FAIL_OR(Real->getFreeMemory());
  }
  Status makeCurrent() override { ACXXEL_FAIL_OR(Real->makeCurrent()); }
  Status whileCurrent(const std::function<Status()> &Work) override {
    ACXXEL_FAIL_OR(Real->whileCurrent(Work));
  }
  Created<backend::Function> wrapFunction(void *Handle) override {
    ACXXEL_FAIL_OR(wrap<Function>(Real->wrapFunction(Handle)));
  }
  backend::Compiler *getCompiler() override { return &Programs; }

private:
  Expected<void *> count(Expected<void *> Made, std::size_t Bytes) {
    ACXXEL_TRY(Made.getError());
    const std::lock_guard Lock(Mutex);
    try {
      Sizes.emplace(Made.getValue(), Bytes);
    } catch (...) {
      Real->release(Made.getValue());
      throw;
    }
    ++LiveHandles;
    LiveBytes += Bytes;
    return Made;
  }

  Compiler Programs;
  std::mutex Mutex;
  std::map<void *, std::size_t> Sizes;
};

struct Backend final : backend::Backend {
  explicit Backend(backend::Backend &Inner) : Real(Inner) {}
  std::string getName() const override { return Real.getName(); }
  int getDeviceCount() const override { return Real.getDeviceCount(); }
  Created<backend::Device> openDevice(int Index) override {
    ACXXEL_FAIL_OR(wrap<Device>(Real.openDevice(Index)));
  }
  Created<backend::Pin> allocatePinned(backend::Device &Opened,
                                       std::size_t Bytes) override {
    ACXXEL_FAIL_OR(wrap<Pin>(Real.allocatePinned(real(Opened), Bytes)));
  }
  Created<backend::Pin> registerHost(backend::Device &Opened, void *Data,
                                     std::size_t Bytes) override {
    ACXXEL_FAIL_OR(wrap<Pin>(Real.registerHost(real(Opened), Data, Bytes)));
  }
  bool isPinned(backend::Device &Opened, const void *Data) override {
    return Real.isPinned(real(Opened), Data);
  }

  backend::Backend &Real;
};

} // namespace

Platform &faultyTwinOf(Platform &Real) {
  static std::map<Platform *, Platform *> Twins;
  Platform *&Known = Twins[&Real];
  if (!Known)
    Known = &newFaultyTwinOf(Real);
  return *Known;
}

Platform &newFaultyTwinOf(Platform &Real) {
  backend::Backend &Inner = *detail::Access::state(Real)->Driver;
  return *core::addPlatform(std::make_unique<Backend>(Inner), 0).takeValue();
}

} // namespace acxxel::test
