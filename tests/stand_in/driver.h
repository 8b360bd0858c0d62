// A stand-in for NVIDIA's driver: two devices in host memory, with a thread for
// each stream. It ends the process when a caller breaks one of cuda.h's rules.
//
// ACXXEL_STAND_IN_VERSION is its version, such as 12000; it has no symbol that
// is newer.

#ifndef ACXXEL_TESTS_STAND_IN_DRIVER_H
#define ACXXEL_TESTS_STAND_IN_DRIVER_H

#include <cudaTypedefs.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace acxxel::stand_in {

constexpr std::size_t DeviceBytes = std::size_t{6} << 30;

void require(bool Holds, const char *Rule);

/// Gives a call's answer.
template <typename T, typename Value>
CUresult answer(T *Out, const Value &Given) {
  *Out = static_cast<T>(Given);
  return CUDA_SUCCESS;
}

struct Context {
  std::atomic<CUresult> Failure = CUDA_SUCCESS; ///< Lasts for the process.
  std::size_t Allocated = 0;
};

/// Holds the driver's one lock, for a call from the application.
struct Call : std::unique_lock<std::mutex> {
  Call();
};

/// The thread's context, which it must have.
Context *current();
int ordinalOf(const Context *Owner);
inline Context *contextOf(CUcontext Handle) {
  return reinterpret_cast<Context *>(Handle);
}

/// The live objects of one kind, by their handles.
template <typename Handle, typename Object> class Table {
public:
  static Handle add(std::shared_ptr<Object> Made) {
    auto *const Key = reinterpret_cast<Handle>(Made.get());
    all()[Key] = std::move(Made);
    return Key;
  }
  static const std::shared_ptr<Object> &find(Handle Key) {
    require(all().count(Key) != 0, "a handle is alive");
    return all()[Key];
  }
  /// Finds an object of the thread's context.
  static const std::shared_ptr<Object> &own(Handle Key) {
    require(find(Key)->Owner == current(), "the handle's context is current");
    return find(Key);
  }
  static CUresult destroy(Handle Key) {
    const Call Lock;
    own(Key);
    all().erase(Key);
    return CUDA_SUCCESS;
  }
  static std::map<Handle, std::shared_ptr<Object>> &all() {
    static auto *const Live = new std::map<Handle, std::shared_ptr<Object>>;
    return *Live;
  }
};

struct Stream;

/// Reached once the stream has run this many steps.
using Point = std::pair<std::shared_ptr<Stream>, std::size_t>;

struct Step {
  std::function<void()> Work = {};
  std::vector<Point> After = {};
  bool EvenAfterFailure = false;
  /// A kernel's. Work owns the arguments.
  CUDA_KERNEL_NODE_PARAMS_v2 Kernel = {};
};

struct Graph {
  Context *Owner = current();
  std::vector<Step> Steps; ///< In the order of capture.
  bool Invalid = false;
  std::vector<Point> LastLaunch;
};

struct Stream : std::enable_shared_from_this<Stream> {
  /// Runs or captures a step.
  CUresult add(Step Added);
  Point end() { return {shared_from_this(), Issued}; }

  Context *Owner = current();
  std::deque<Step> Due;
  std::size_t Issued = 0;
  std::size_t Done = 0;
  std::shared_ptr<Graph> Capture;
};
using Streams = Table<CUstream, Stream>;

/// Waits for every stream of the thread's context.
CUresult waitForDevice(Call &Lock);
CUresult waitFor(Call &Lock, const std::vector<Point> &Points);

/// Whether device memory of \p Owner, or managed memory, holds the range.
bool isDeviceMemory(CUdeviceptr Start, std::size_t Bytes, const Context *Owner);

void offer(const char *Name, int Version, void *Function);
void offerMemory();
void offerPrograms();
void offerStreams();

} // namespace acxxel::stand_in

/// Offers a function, whose type must be that of the symbol at this version.
#define ACXXEL_OFFER(Name, Version, ...)                                       \
  offer(#Name, Version,                                                        \
        reinterpret_cast<void *>(PFN_##Name##_v##Version{__VA_ARGS__}))

#endif
