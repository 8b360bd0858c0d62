// A third backend in one file: two "devices" that are the host's memory, with a
// thread for each queue and no compiler. Link it into a program, and choose it
// with getPlatform("Host") or ACXXEL_PLATFORM=Host. Checks, errors, pools,
// strided and peer copies, replay and tracing all come from the library.

#include <acxxel/backend.h>

#include <chrono>
#include <condition_variable>
#include <cstring>
#include <future>
#include <mutex>
#include <queue>
#include <thread>

namespace {

using namespace acxxel;
using backend::Created;
using backend::Location;
using Clock = std::chrono::steady_clock;

constexpr std::size_t Capacity = std::size_t{4} << 30;
constexpr std::size_t Alignment = 128;

char *addressOf(Location Place) {
  return static_cast<char *>(Place.Buffer) + Place.Offset;
}

Expected<void *> allocateAligned(std::size_t Bytes) {
  if (void *Data =
          Bytes > Capacity
              ? nullptr
              : operator new(Bytes, std::align_val_t{Alignment}, std::nothrow))
    return Data;
  return Status(StatusCode::OutOfMemory, "the host has too little memory");
}

void freeAligned(void *Data) {
  operator delete(Data, std::align_val_t{Alignment});
}

/// The time at which a queue reaches a point.
class Marker final : public backend::Marker {
public:
  using Time = std::shared_future<Clock::time_point>;

  Time get() {
    const std::lock_guard Lock(Mutex);
    return Reached;
  }
  void set(Time Later) {
    const std::lock_guard Lock(Mutex);
    Reached = std::move(Later);
  }

  Expected<bool> isDone() override {
    const Time Now = get();
    return !Now.valid() ||
           Now.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }
  Status wait() override {
    if (const Time Now = get(); Now.valid())
      Now.wait();
    return {};
  }
  Expected<double> getSecondsSince(backend::Marker &Earlier) override {
    const Time Start = static_cast<Marker &>(Earlier).get();
    return std::chrono::duration<double>(get().get() - Start.get()).count();
  }

private:
  std::mutex Mutex;
  Time Reached;
};

class Queue final : public backend::Queue {
public:
  ~Queue() override {
    static_cast<void>(push(nullptr));
    Worker.join();
  }

  Status write(Location To, const void *From, std::size_t Bytes) override {
    return push([=] { std::memcpy(addressOf(To), From, Bytes); });
  }
  Status read(void *To, Location From, std::size_t Bytes) override {
    return write({To, 0}, addressOf(From), Bytes);
  }
  Status copy(Location To, Location From, std::size_t Bytes) override {
    return write(To, addressOf(From), Bytes);
  }
  Status fill(Location To, std::size_t Bytes, const void *Pattern,
              std::size_t /*PatternBytes*/) override {
    const char Byte = *static_cast<const char *>(Pattern);
    return push([=] { std::memset(addressOf(To), Byte, Bytes); });
  }
  Status record(backend::Marker &Point) override {
    const auto Promise = std::make_shared<std::promise<Clock::time_point>>();
    static_cast<Marker &>(Point).set(Promise->get_future());
    return push([Promise] { Promise->set_value(Clock::now()); });
  }
  Status wait(backend::Marker &Point) override {
    const Marker::Time Time = static_cast<Marker &>(Point).get();
    return Time.valid() ? push([Time] { Time.wait(); }) : Status();
  }
  Status call(backend::HostCall &Call) override {
    return push([&Call] { Call.run({}); });
  }
  Status sync() override {
    Marker End;
    ACXXEL_TRY(record(End));
    return End.wait();
  }

private:
  /// An empty job ends the thread.
  Status push(std::function<void()> Job) {
    const std::lock_guard Lock(Mutex);
    Jobs.push(std::move(Job));
    Arrived.notify_one();
    return {};
  }
  std::function<void()> pop() {
    std::unique_lock Lock(Mutex);
    Arrived.wait(Lock, [this] { return !Jobs.empty(); });
    std::function<void()> Job = std::move(Jobs.front());
    Jobs.pop();
    return Job;
  }

  std::mutex Mutex;
  std::condition_variable Arrived;
  std::queue<std::function<void()>> Jobs;
  std::thread Worker{[this] {
    while (const std::function<void()> Job = pop())
      Job();
  }};
};

struct Device final : backend::Device {
  explicit Device(std::string Name) {
    Info.Name = std::move(Name);
    Info.Vendor = Info.Driver = "The Acxxel examples";
    Info.Kind = DeviceKind::CPU;
    Info.TotalMemory = Info.MaxAllocation = Capacity;
    Info.Alignment = Alignment;
    Info.ComputeUnits = 1;
    Info.SharesHostMemory = true;
  }

  Expected<void *> allocate(std::size_t Bytes) override {
    return allocateAligned(Bytes);
  }
  void release(void *Buffer) noexcept override { freeAligned(Buffer); }
  Created<backend::Queue>
  createQueue(const StreamOptions & /*Options*/) override {
    return {std::make_unique<Queue>()};
  }
  Created<backend::Marker> createMarker(bool /*Timed*/) override {
    return {std::make_unique<Marker>()};
  }
};

struct OwnedPin final : backend::Pin {
  ~OwnedPin() override { freeAligned(Data); }
};

/// [backend]
struct Backend final : backend::Backend {
  std::string getName() const override { return "Host"; }
  int getDeviceCount() const override { return 2; }
  std::string getDeviceName(int Index) const override {
    return "Host memory " + std::to_string(Index);
  }
  Created<backend::Device> openDevice(int Index) override {
    return {std::make_unique<Device>(getDeviceName(Index))};
  }
  Created<backend::Pin> allocatePinned(backend::Device & /*Opened*/,
                                       std::size_t Bytes) override {
    auto Made = std::make_unique<OwnedPin>();
    ACXXEL_TRY_VALUE(Data, allocateAligned(Bytes));
    Made->Data = Data;
    return {std::move(Made)};
  }
  Created<backend::Pin> registerHost(backend::Device & /*Opened*/, void *Data,
                                     std::size_t /*Bytes*/) override {
    auto Made = std::make_unique<backend::Pin>();
    Made->Data = Data;
    return Made;
  }
};

// NOLINTNEXTLINE(*-throwing-static-initialization,cert-err58-cpp)
const auto Added = backend::addPlatform(std::make_unique<Backend>());
/// [backend]

} // namespace
