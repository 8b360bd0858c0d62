// Saved programs, cache entries, and the lengths of the drivers' binaries.

#include "backends/binary_lengths.h"
#include "backends/opencl_spirv.h"
#include "core/program_cache.h"
#include "core/program_format.h"
#include "core/source_summary.h"
#include "fuzz/fuzz.h"
#include "support/files.h"

namespace acxxel::test {

using namespace core;

/// The checksum would stop every mutation, so the input is also sealed here.
static void readSaved(std::string_view Input) {
  if (const auto Parts = unseal(Input); !Parts.isError() && isSealed(Input))
    require(seal(Parts.getValue().Label, Parts.getValue().Payload) == Input,
            "what unseals was sealed so");
  const std::string Sealed = seal("label", Input);
  require(unseal(Sealed).getValue().Payload == Input, "a payload comes back");
  require(unseal(Sealed.substr(0, Input.size())).isError(),
          "a truncated entry is refused");
  if (const auto Modules = readModules(Input); !Modules.isError())
    require(writeModules(Modules.getValue()) == Input,
            "what reads was written so");
}

/// Puts the input in the place of a cached summary of headers.
static void readSummary(std::string_view Input) {
  SourceFiles Files(nullptr, {}, {});
  const SourceFile *Header = &Files.open(SourceFile::Disk, "absent.h");
  static const std::filesystem::path Entry = [&] {
    summariseHeaders(Files, {Header});
    const char *Cache = std::getenv("ACXXEL_CACHE_DIR");
    require(Cache != nullptr, "ACXXEL_CACHE_DIR is a new directory");
    return std::filesystem::directory_iterator(Cache)->path();
  }();
  static const std::string Key(unseal(readFile(Entry)).getValue().Label);
  std::ofstream(Entry, std::ios::binary) << seal(Key, Input);
  require(DiskCache().find(Key) == Input, "an entry is found");
  require(summariseHeaders(Files, {Header}).ToolkitMacros.size() <=
              Input.size(),
          "a summary is no longer than its entry");
}

void fuzz(std::string_view Input) {
  readSaved(Input);
  for (const auto IsWhole : {backends::isWholeELF64, backends::isWholeFatbin,
                             backends::isWholePoCLBinary})
    require(!IsWhole(Input) || Input.size() >= 16, "a binary holds its header");
#ifdef ACXXEL_ENABLE_OPENCL
  require(!opencl::isWholeSPIRV(Input) || Input.size() % 4 == 0,
          "SPIR-V is made of words");
  std::vector<backend::Signature> Kernels = {{"f", "f", true, {{}, {}}}};
  opencl::correctFromSPIRV(Input, Kernels);
#endif
  if (!Input.empty() && Input[0] >= '0' && Input[0] <= '9')
    readSummary(Input);
}

} // namespace acxxel::test
