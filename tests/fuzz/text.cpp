// Signatures from PTX and from mangled names, type names, values from the
// environment, build logs, and names in a trace. An input is
// `PTX or source~probe~word or log`.

#include "backends/type_names.h"
#include "core/platform.h"
#include "core/program_cache.h"
#include "core/trace_file.h"
#include "core/types.h"
#include "fuzz/fuzz.h"

#ifdef ACXXEL_ENABLE_CUDA
#include "backends/cuda_overlap.h"
#include "backends/cuda_signature.h"
#endif

#ifdef ACXXEL_ENABLE_OPENCL
#include "backends/opencl_log.h"
#include "backends/opencl_offsets.h"
#endif

#include <cstdio>
#include <cstdlib>

namespace acxxel::test {
namespace {

struct TwoDevices final : backend::Backend {
  std::string getName() const override { return "Two"; }
  int getDeviceCount() const override { return 2; }
  std::string getDeviceName(int Index) const override {
    return Index == 0 ? "First" : "Second";
  }
  backend::Created<backend::Device> openDevice(int) override { return No; }
  backend::Created<backend::Pin> allocatePinned(backend::Device &,
                                                std::size_t) override {
    return No;
  }
  backend::Created<backend::Pin> registerHost(backend::Device &, void *,
                                              std::size_t) override {
    return No;
  }

  Status No = backend::unsupported("work");
};

/// In a buffer of its own: setenv would keep every value for ever.
void set(char (&Entry)[256], const char *Name, const std::string &Value) {
  static_cast<void>(
      std::snprintf(Entry, sizeof(Entry), "%s=%s", Name, Value.c_str()));
  putenv(Entry); // NOLINT(concurrency-mt-unsafe)
}

void readEnvironment(const std::string &Value) {
  static char Device[256];
  static char Limit[256];
  set(Device, "ACXXEL_DEVICE", Value);
  set(Limit, "ACXXEL_CACHE_MIB", Value);
  setWarningHandler([](const std::string &) {});
  const Expected<int> Chosen = core::chosenDevice(TwoDevices());
  require(Chosen.isError() || Chosen.getValue() / 2 == 0,
          "the chosen device exists");
  require(core::DiskCache().isEnabled(), "a bad limit leaves the cache on");
}

void readSignatures([[maybe_unused]] std::string_view PTX,
                    [[maybe_unused]] const std::string &Probe) {
#ifdef ACXXEL_ENABLE_CUDA
  static_cast<void>(cuda::isPTX(PTX));
  if (const auto Waiting = cuda::addWaits(PTX))
    require(Waiting->size() > PTX.size(), "waits are only ever added");
  std::vector<backend::Signature> Kernels = cuda::readPTXKernels(PTX);
  cuda::findWaits(PTX, Kernels);
  for (backend::Signature &Kernel : Kernels) {
    cuda::readProbe(Probe, Kernel);
    for (const backend::Parameter &Declared : Kernel.Parameters)
      require(!core::isInteger(Declared.Type) || Declared.Type.Size - 1 < 8,
              "an integer has 1 to 8 bytes");
  }
#endif
}

} // namespace

void fuzz(std::string_view Input) {
  const std::string_view PTX = takePart(Input);
  readSignatures(PTX, std::string(takePart(Input)));
  readEnvironment(std::string(Input));
#ifdef ACXXEL_ENABLE_OPENCL
  const std::string Log = opencl::applyLineDirectives(Input, PTX);
  require(Log == Input || PTX.find("#line") != std::string_view::npos,
          "only a directive changes a log");
  const backend::Parameter Pointer = {
      backend::Parameter::Pointer, false, {}, 8, "int*"};
  require(opencl::addOffsets(PTX, {"f", "f", true, {Pointer, {}}}, nullptr) ==
                  PTX ||
              PTX.find('f') != std::string_view::npos,
          "only the kernel gets offsets");
#endif
  if (const auto Type = backends::findBuiltinType(Input, 4))
    require(Type->Lanes >= 1 && Type->Lanes <= 4, "lanes are in range");
  const std::string Quoted = core::trace::quoteJSON(Input);
  require(std::all_of(Quoted.begin(), Quoted.end(),
                      [](char Mark) { return Mark >= ' ' && Mark < 127; }) &&
              Quoted.find('"', 1) == Quoted.size() - 1,
          "a name stays one JSON string");
}

} // namespace acxxel::test
