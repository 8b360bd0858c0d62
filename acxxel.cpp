// Finds and selects platforms: the only file that names the backends.

#include "backends/builtin.h"
#include "core/entry.h"
#include "core/platform.h"
#include "drivers/cuda_nvtx.h"

#include <strings.h>

#include <map>
#include <mutex>

namespace acxxel {

namespace {

/// A built-in backend, opened when it is first asked for.
class BuiltIn {
public:
  using Opener = backend::Created<backend::Backend> (*)();

  constexpr BuiltIn(const char *Title, const char *Switch, Opener Function)
      : Name(Title), Option(Switch), Open(Function) {}

  Expected<Platform *> get() {
    if (Platform *Ready = Opened)
      return Ready;
    const std::lock_guard Lock(Mutex);
    if (Opened)
      return Opened.load();
    if (Failure)
      return *Failure;
    if (!Open)
      return core::failure(
          StatusCode::Unavailable, "this build of Acxxel has no ", Name,
          " backend; install its headers and build with -D", Option, "=ON");
    Expected<Platform *> Added = open();
    const StatusCode Code = Added.getError().getCode();
    if (Code == StatusCode::Ok)
      Opened = Added.getValue();
    else if (Code == StatusCode::Unavailable || Code == StatusCode::NotFound)
      Failure = new Status(Added.getError());
    return Added;
  }

  const char *const Name;

private:
  Expected<Platform *> open() const {
    ACXXEL_TRY_VALUE(Backend, Open());
    ACXXEL_TRY_VALUE(First, core::chosenDevice(*Backend));
    return core::addPlatform(std::move(Backend), First);
  }

  const char *Option;
  Opener Open;
  std::mutex Mutex;
  std::atomic<Platform *> Opened = nullptr;
  const Status *Failure = nullptr; ///< Never destroyed, like the platform.
};

#ifdef ACXXEL_ENABLE_CUDA
constexpr BuiltIn::Opener OpenCUDA = cuda::open;
#else
constexpr BuiltIn::Opener OpenCUDA = nullptr;
#endif
#ifdef ACXXEL_ENABLE_OPENCL
constexpr BuiltIn::Opener OpenOpenCL = opencl::open;
#else
constexpr BuiltIn::Opener OpenOpenCL = nullptr;
#endif

BuiltIn CUDA("CUDA", "ACXXEL_ENABLE_CUDA", OpenCUDA);
BuiltIn OpenCL("OpenCL", "ACXXEL_ENABLE_OPENCL", OpenOpenCL);

Expected<Platform *> findPlatform(const std::string &Name) {
  const auto Matches = [&](const std::string &Other) {
    return Name.size() == Other.size() &&
           strcasecmp(Name.c_str(), Other.c_str()) == 0;
  };
  for (BuiltIn *Each : {&CUDA, &OpenCL})
    if (Matches(Each->Name))
      return Each->get();
  std::string Known = "CUDA, OpenCL";
  for (core::PlatformState *Added : core::allPlatforms()) {
    if (Matches(Added->Name))
      return &Added->Public;
    if (Added->Name != CUDA.Name && Added->Name != OpenCL.Name)
      Known += ", " + Added->Name;
  }
  return core::failure(StatusCode::NotFound, "there is no platform '", Name,
                       "'; there are ", Known);
}

} // namespace

Expected<Platform *> getCUDAPlatform() noexcept {
  return core::guarded("getCUDAPlatform", [] { return CUDA.get(); });
}

Expected<Platform *> getOpenCLPlatform() noexcept {
  return core::guarded("getOpenCLPlatform", [] { return OpenCL.get(); });
}

Expected<Platform *> getPlatform(const std::string &Name) noexcept {
  return core::guarded("getPlatform", [&] { return findPlatform(Name); });
}

Expected<Platform *> getDefaultPlatform() noexcept {
  return core::guarded("getDefaultPlatform", []() -> Expected<Platform *> {
    if (const char *Name = core::environment("ACXXEL_PLATFORM"); *Name) {
      Expected<Platform *> Named = findPlatform(Name);
      if (Named.isError())
        return core::prefixed("ACXXEL_PLATFORM", Named.getError());
      return Named;
    }
    Expected<Platform *> First = CUDA.get();
    // An index that CUDA lacks must not pick OpenCL's, which may be the CPU.
    if (!First.isError() ||
        (First.getError().getCode() == StatusCode::NotFound &&
         core::isDeviceChosenByIndex()))
      return First;
    Expected<Platform *> Second = OpenCL.get();
    if (!Second.isError())
      return Second;
    return core::failure(StatusCode::Unavailable, "no device was found. CUDA: ",
                         First.getError().getMessage(),
                         ". OpenCL: ", Second.getError().getMessage());
  });
}

Expected<Platform *>
wrapOpenCLContext([[maybe_unused]] void *Context) noexcept {
  return core::guarded("wrapOpenCLContext", [&]() -> Expected<Platform *> {
#ifdef ACXXEL_ENABLE_OPENCL
    struct Wrapped {
      std::mutex Mutex;
      std::map<void *, Platform *> ByContext;
    };
    auto &All = core::immortal<Wrapped>();
    const std::lock_guard Lock(All.Mutex);
    Platform *&Known = All.ByContext[Context];
    if (Known)
      return Known;
    ACXXEL_TRY_VALUE(Backend, opencl::wrap(Context));
    ACXXEL_TRY_VALUE(Added, core::addPlatform(std::move(Backend), 0));
    return Known = Added;
#else
    return OpenCL.get();
#endif
  });
}

core::trace::Annotator core::trace::findAnnotator() noexcept {
#ifdef ACXXEL_ENABLE_CUDA
  if (drivers::isNVTXWanted())
    return {drivers::pushNVTXRange, drivers::popNVTXRange};
#endif
  return {};
}

} // namespace acxxel
