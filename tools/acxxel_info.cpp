// acxxel-info: what Acxxel finds on this machine.

#include <acxxel.h>
#include <acxxel/cache.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <string_view>
#include <vector>

namespace {

using namespace acxxel;
using JSON = nlohmann::ordered_json;

constexpr const char *Usage = R"(Usage: acxxel-info [OPTION...]
Lists the platforms, their devices and the program cache.

  --json         Print JSON
  --measure      Also measure each device's copies and latency
  --clear-cache  Empty the program cache, and list nothing else
  --help         Print this

The exit status is 1 if something failed, and 2 for a bad option. A platform
that is unavailable is no failure.
)";

/// The median seconds of `Work()`, after one run to warm up.
template <typename Function> double timeOf(std::size_t Runs, Function Work) {
  Work();
  std::vector<std::chrono::duration<double>> Times(Runs);
  for (auto &Time : Times) {
    const auto Start = std::chrono::steady_clock::now();
    Work();
    Time = std::chrono::steady_clock::now() - Start;
  }
  std::sort(Times.begin(), Times.end());
  return Times[Runs / 2].count();
}

double rounded(double Value) { return std::round(Value * 100) / 100; }

/// Builds the report, and remembers whether any part of it failed.
class Reporter {
public:
  explicit Reporter(bool WithMeasurements) : Measures(WithMeasurements) {}

  JSON describePlatform(const char *Name) {
    const Expected<Platform *> Found = getPlatform(Name);
    JSON Entry = {{"name", Name}, {"available", !Found.isError()}};
    if (Found.isError()) {
      Entry["reason"] = Found.getError().getMessage();
      return Entry;
    }
    Platform &Devices = *Found.getValue();
    for (int Index = 0; Index < Devices.getDeviceCount().getValue(); ++Index)
      Entry["devices"].push_back(describeDevice(Devices, Index));
    return Entry;
  }

  JSON describeCache(bool Clear) {
    const Status Cleared = Clear ? clearCache() : Status();
    const Expected<CacheInfo> Found = getCacheInfo();
    if (Cleared.isError() || Found.isError())
      return fail(Cleared.isError() ? Cleared : Found.getError());
    const CacheInfo &Cache = Found.getValue();
    if (Cache.Directory.empty())
      return {{"enabled", false}};
    return {{"enabled", true},
            {"directory", Cache.Directory},
            {"entries", Cache.Entries},
            {"size_bytes", Cache.Bytes},
            {"limit_bytes", Cache.MaxBytes}};
  }

  bool hasFailed() const { return Failed; }

private:
  JSON fail(const Status &Error) {
    Failed = true;
    return {{"error", Error.getMessage()}};
  }

  JSON describeDevice(Platform &Devices, int Index) {
    const Expected<DeviceInfo> Found = Devices.getDeviceInfo(Index);
    if (Found.isError())
      return fail(Found.getError());
    const DeviceInfo &Info = Found.getValue();
    constexpr const char *Kinds[] = {"GPU", "CPU", "other"};
    JSON Entry = {{"index", Index},
                  {"name", Info.Name},
                  {"vendor", Info.Vendor},
                  {"driver", Info.Driver},
                  {"kind", Kinds[static_cast<int>(Info.Kind)]},
                  {"total_memory_bytes", Info.TotalMemory},
                  {"free_memory_bytes", Info.FreeMemory},
                  {"max_allocation_bytes", Info.MaxAllocation},
                  {"alignment_bytes", Info.Alignment},
                  {"compute_units", Info.ComputeUnits},
                  {"max_block_size", Info.MaxBlockSize},
                  {"max_block", Info.MaxBlock},
                  {"max_grid", Info.MaxGrid},
                  {"max_shared_memory_bytes", Info.MaxSharedMemory},
                  {"fp64", Info.HasDouble},
                  {"shares_host_memory", Info.SharesHostMemory}};
    if (Measures)
      Entry["measured"] = measure(Devices, Index);
    return Entry;
  }

  JSON measure(Platform &Devices, int Index) {
    constexpr std::ptrdiff_t Bytes = 32 << 20;
    auto Made = Devices.createStream(Index);
    auto First = Devices.mallocD<char>(Bytes, Index);
    auto Second = Devices.mallocD<char>(Bytes, Index);
    auto Locked = Devices.newAsyncHostMem<char>(Bytes);
    for (const Status &Error : {Made.getError(), First.getError(),
                                Second.getError(), Locked.getError()})
      if (Error.isError())
        return fail(Error);

    Stream &Work = Made.getValue();
    const auto Memory = First.getValue().asSpan();
    auto &Pinned = Locked.getValue();
    std::fill(Pinned.begin(), Pinned.end(), 1);
    std::vector<char> Pageable(Bytes, 1);
    const auto Rate = [](auto Copy) {
      return rounded(Bytes / timeOf(5, Copy) / 1e9);
    };
    const JSON Figures = {
        {"pinned_upload_GB/s",
         Rate([&] { Work.syncCopyHToD(Pinned, Memory); })},
        {"pinned_download_GB/s",
         Rate([&] { Work.syncCopyDToH(Memory, Pinned); })},
        {"pageable_upload_GB/s",
         Rate([&] { Work.syncCopyHToD(Pageable, Memory); })},
        {"pageable_download_GB/s",
         Rate([&] { Work.syncCopyDToH(Memory, Pageable); })},
        {"device_copy_GB/s",
         Rate([&] { Work.syncCopyDToD(Memory, Second.getValue()); })},
        {"read_latency_us", rounded(1e6 * timeOf(201, [&] {
                                      Work.syncCopyDToH(Memory, Pageable, 4);
                                    }))}};
    const Status Result = Work.sync();
    return Result.isError() ? fail(Result) : Figures;
  }

  bool Measures;
  bool Failed = false;
};

void printSize(double Size) {
  const char *Unit = "bytes";
  for (const char *Larger : {"KiB", "MiB", "GiB"})
    if (Size >= 1024) {
      Size /= 1024;
      Unit = Larger;
    }
  std::cout << std::setprecision(4) << Size << ' ' << Unit;
}

/// Prints the report for people: one line a fact, indented by its depth.
// NOLINTNEXTLINE(misc-no-recursion)
void print(const JSON &Facts, std::size_t Indent) {
  for (const auto &[Key, Value] : Facts.items()) {
    const std::string Margin(Indent, ' ');
    if (Value.is_object()) {
      std::cout << Margin << Key << '\n';
      print(Value, Indent + 2);
      continue;
    }
    if (Value.is_array() && Value.front().is_object()) {
      for (JSON Each : Value) {
        std::cout << Margin;
        if (Each.contains("index"))
          std::cout << "device " << Each["index"] << ": ";
        std::cout << Each.value("name", "unknown") << '\n';
        Each.erase("index");
        Each.erase("name");
        print(Each, Indent + 2);
      }
      continue;
    }
    const std::size_t Unit = Key.rfind("_bytes");
    std::string Label = Margin + Key.substr(0, Unit);
    std::replace(Label.begin(), Label.end(), '_', ' ');
    std::cout << std::left << std::setw(30) << Label;
    if (Unit != std::string::npos)
      printSize(Value.get<double>());
    else if (Value.is_boolean())
      std::cout << (Value.get<bool>() ? "yes" : "no");
    else
      std::cout << (Value.is_string() ? Value.get<std::string>()
                                      : Value.dump());
    std::cout << '\n';
  }
}

} // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): only running out of memory throws.
int main(int Count, char **Arguments) {
  bool AsJSON = false;
  bool Measure = false;
  bool Clear = false;
  for (const std::string_view Option :
       Span<char *>(Arguments + 1, Arguments + Count)) {
    if (Option == "--json") {
      AsJSON = true;
    } else if (Option == "--measure") {
      Measure = true;
    } else if (Option == "--clear-cache") {
      Clear = true;
    } else if (Option == "--help") {
      std::cout << Usage;
      return 0;
    } else {
      std::cerr << "acxxel-info: unknown option '" << Option << "'\n" << Usage;
      return 2;
    }
  }

  Reporter Maker(Measure);
  JSON Report = {{"version", ACXXEL_VERSION}};
  if (!Clear) {
    const Expected<Platform *> Default = getDefaultPlatform();
    if (Default.isError())
      Report["no_default_platform"] = Default.getError().getMessage();
    else
      Report["default_platform"] = Default.getValue()->getName();
    for (const char *Name : {"CUDA", "OpenCL"})
      Report["platforms"].push_back(Maker.describePlatform(Name));
  }
  Report["cache"] = Maker.describeCache(Clear);

  if (AsJSON)
    std::cout << Report.dump(2, ' ', false, JSON::error_handler_t::replace)
              << '\n';
  else
    print(Report, 0);
  return Maker.hasFailed() || !std::cout.flush() ? 1 : 0;
}
