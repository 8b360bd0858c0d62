// Finds and selects platforms: the only file that names the backends.

#include "backends/builtin.h"
#include "core/entry.h"
#include "core/platform.h"
#include "drivers/cuda_nvtx.h"

#include <strings.h>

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
    backend::Created<backend::Backend> Backend = Open();
    if (Backend.isError()) {
      if (Backend.getError().getCode() == StatusCode::Unavailable)
        Failure = new Status(Backend.getError());
      return Backend.getError();
    }
    ACXXEL_TRY_VALUE(Added, backend::addPlatform(Backend.takeValue()));
    return Opened = Added;
  }

  const char *const Name;

private:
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
    if (!First.isError())
      return First;
    Expected<Platform *> Second = OpenCL.get();
    if (!Second.isError())
      return Second;
    return core::failure(StatusCode::Unavailable, "no device was found. CUDA: ",
                         First.getError().getMessage(),
                         ". OpenCL: ", Second.getError().getMessage());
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
