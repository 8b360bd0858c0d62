// Threads that share streams, buffers and graphs on up to two devices, and
// replace them at random with work in flight, against a model on the host.
//
// ACXXEL_SOAK_SECONDS makes it a long run, in which memory and the number of
// threads must stay flat. ACXXEL_SOAK_SEED is the first round's seed.

#include "hardening/fixture.h"
#include "support/process.h"
#include "support/threads.h"

#include <array>
#include <chrono>
#include <fstream>
#include <malloc.h>
#include <mutex>
#include <random>

namespace acxxel::test {
namespace {

constexpr int Threads = 6;
constexpr int StepsPerRound = 400;
constexpr int LargestCount = 1 << 20;

/// Its uses are ordered with events, as a user's must be. Nothing waits before
/// a destruction: that part is the library's.
struct Buffer {
  std::mutex Mutex;
  int Device = 0;
  DeviceMemory<unsigned> Memory;
  Words Model;
  Event LastUse;
  int LastDevice = -1; ///< That of LastUse.
  Graph Recorded;      ///< Adds Shift to every element, unless that is 0.
  unsigned Shift = 0;
};

/// The last thread to let go of a stream destroys it.
using SharedStream = std::shared_ptr<Stream>;

struct World {
  World(Platform &Target, int DeviceCount) : P(Target), Devices(DeviceCount) {}

  Platform &P;
  const int Devices;
  std::array<Buffer, 12> Buffers;
  std::mutex Mutex; ///< For the next two.
  std::array<std::array<SharedStream, 3>, 2> Streams;
  std::array<Kernel, 2> Kernels;
  std::atomic<long> CallbacksDue = 0;
};

class Actor {
public:
  Actor(World &Shared, unsigned Seed) : All(Shared), P(All.P), Random(Seed) {}

  void step() {
    Buffer &Target = All.Buffers[below(All.Buffers.size())];
    const std::lock_guard Lock(Target.Mutex);
    if (Target.Memory.empty() || below(10) == 0)
      return replace(Target);
    const SharedStream Queue = stream(Target.Device);
    EXPECT_OK(Queue->waitOnEvent(Target.LastUse));
    const unsigned Choice = below(20);
    if (Choice < 6)
      write(*Queue, Target);
    else if (Choice < 10)
      check(*Queue, Target);
    else if (Choice < 13)
      copyInto(*Queue, Target);
    else if (Choice < 18)
      replay(*Queue, Target);
    else
      disturb(*Queue, Target.Device);
    noteUse(*Queue, Target);
  }

private:
  unsigned word() { return static_cast<unsigned>(Random()); }
  template <typename T> unsigned below(T Limit) {
    return word() % static_cast<unsigned>(Limit);
  }

  SharedStream stream(int Device, bool Renew = false) {
    SharedStream Fresh;
    const std::lock_guard Lock(All.Mutex);
    SharedStream &Slot = All.Streams[static_cast<unsigned>(Device)][below(3)];
    if (!Slot || Renew) {
      const StreamOptions Options = {Priority::Normal, below(2) == 0};
      Fresh = std::make_shared<Stream>(take(P.createStream(Options, Device)));
      Slot.swap(Fresh);
    }
    return Slot;
  }

  Kernel kernel(int Device, bool Renew = false) {
    const std::lock_guard Lock(All.Mutex);
    Kernel &Slot = All.Kernels[static_cast<unsigned>(Device)];
    if (Renew)
      Slot = buildAffine(P, Device);
    return Slot;
  }

  void noteUse(Stream &Queue, Buffer &Used) {
    const int Device = Queue.getDeviceIndex();
    if (std::exchange(Used.LastDevice, Device) != Device || below(4) == 0)
      Used.LastUse =
          take(P.createEvent(below(2) ? Timing::On : Timing::Off, Device));
    Queue.enqueueEvent(Used.LastUse);
  }

  /// Few sizes, so that blocks are often reused.
  void replace(Buffer &Target) {
    constexpr std::array Sizes = {1, 250, 256, 3000};
    const int Count =
        below(200) == 0 ? LargestCount : Sizes[below(Sizes.size())];
    if (below(2))
      Target.Recorded = Graph();
    Target.Memory = {};
    Target.Shift = 0;
    Target.Device = static_cast<int>(below(All.Devices));
    Target.Memory =
        take(below(2) ? P.mallocD<unsigned>(Count, Target.Device)
                      : stream(Target.Device)->mallocD<unsigned>(Count));
    Target.Model.assign(static_cast<std::size_t>(Count), word());
    const SharedStream Queue = stream(Target.Device);
    noteUse(Queue->asyncFillD(Target.Memory, Target.Model[0]), Target);
  }

  std::pair<DeviceMemorySpan<unsigned>, Span<unsigned>> part(Buffer &Whole) {
    const unsigned Offset = below(2) ? 0 : below(Whole.Memory.size());
    const unsigned Count = 1 + below(Whole.Memory.size() - Offset);
    return {Whole.Memory.asSpan().subspan(Offset, Count),
            Span<unsigned>(Whole.Model).subspan(Offset, Count)};
  }

  void write(Stream &Queue, Buffer &Target) {
    const auto [Memory, Model] = part(Target);
    const unsigned Choice = below(8);
    const unsigned Value = word();
    if (Choice < 3) {
      for (unsigned &Each : Model)
        Each = Each * 3 + Value;
      Queue.launch(kernel(Target.Device), threadsFor(Model.size()), Memory, 3,
                   Value, static_cast<int>(Model.size()));
    } else if (Choice < 4) {
      std::fill(Model.begin(), Model.end(), Value);
      Queue.asyncFillD(Memory, Value);
    } else {
      std::iota(Model.begin(), Model.end(), Value);
      upload(Queue, Model, Memory);
    }
  }

  void upload(Stream &Queue, Span<unsigned> From,
              DeviceMemorySpan<unsigned> To) {
    if (below(3) == 0) {
      Queue.syncCopyHToD(From, To);
    } else if (below(8) == 0) {
      Queue.asyncCopyHToD(take(P.registerHostMem(From)), To);
    } else {
      const auto Pinned = take(P.newAsyncHostMem<unsigned>(From.size()));
      std::copy(From.begin(), From.end(), Pinned.begin());
      Queue.asyncCopyHToD(Pinned, To);
    }
  }

  void check(Stream &Queue, Buffer &Target) {
    const auto [Memory, Model] = part(Target);
    if (below(4) == 0) {
      EXPECT_EQ(take(Queue.read(Memory.first(1))), Model[0]);
    } else if (below(3) == 0) {
      Words Got(static_cast<std::size_t>(Model.size()));
      EXPECT_OK(Queue.syncCopyDToH(Memory, Got).takeStatus());
      EXPECT_TRUE(Got == toVector(Model));
    } else {
      auto Pinned = take(P.newAsyncHostMem<unsigned>(Model.size()));
      ++All.CallbacksDue;
      Queue.asyncCopyDToH(Memory, Pinned);
      Queue.addCallback(
          [&Due = All.CallbacksDue, Got = std::move(Pinned),
           Wanted = toVector(Model)](Stream &, const Status &SoFar) mutable {
            EXPECT_OK(SoFar);
            EXPECT_TRUE(toVector(Got) == Wanted);
            if (Wanted[0] % 2 == 0)
              Got = {};
            --Due;
          });
    }
  }

  void copyInto(Stream &Queue, Buffer &Target) {
    Buffer &Source = All.Buffers[below(All.Buffers.size())];
    if (&Source == &Target)
      return;
    const std::unique_lock Lock(Source.Mutex, std::try_to_lock);
    if (!Lock || Source.Memory.empty())
      return;
    const auto Count = std::min(Source.Memory.size(), Target.Memory.size());
    std::copy_n(Source.Model.begin(), Count, Target.Model.begin());
    EXPECT_OK(Queue.waitOnEvent(Source.LastUse));
    noteUse(Queue.asyncCopyPeer(Source.Memory, Target.Memory, Count), Source);
  }

  void replay(Stream &Queue, Buffer &Target) {
    if (Target.Shift == 0 || below(4) == 0)
      record(Target);
    for (unsigned &Each : Target.Model)
      Each += Target.Shift;
    ++All.CallbacksDue;
    Queue.replay(Target.Recorded);
  }

  /// Forks onto a second stream, through a temporary.
  void record(Buffer &Target) {
    const bool Fresh = Target.Shift == 0;
    Target.Shift = word() | 1;
    const Kernel Affine = kernel(Target.Device);
    const auto Count = static_cast<int>(Target.Memory.size());
    const auto Work = [&](Stream &Origin) {
      Stream Side = take(P.createStream(Target.Device));
      const Event Fork = take(P.createEvent(Target.Device));
      auto Spare = take(Origin.mallocD<unsigned>(Count));
      Origin.asyncCopyDToD(Target.Memory, Spare).enqueueEvent(Fork);
      Origin.addCallback(
          [&Due = All.CallbacksDue](Stream &, const Status &) { --Due; });
      EXPECT_OK(Side.waitOnEvent(Fork));
      Side.launch(Affine, threadsFor(Count), Spare, 1, Target.Shift, Count);
      Side.asyncCopyDToD(Spare, Target.Memory);
    };
    const SharedStream Origin = stream(Target.Device);
    if (Fresh)
      Target.Recorded = take(Origin->record(Work));
    else
      EXPECT_OK(Origin->update(Target.Recorded, Work));
  }

  void disturb(Stream &Queue, int Device) {
    const unsigned Choice = below(32);
    if (Choice == 0) {
      kernel(Device, true);
    } else if (Choice < 3) {
      // Another thread's recording refuses it.
      const StatusCode Code = P.trimMemory(Device).getCode();
      EXPECT_TRUE(Code == StatusCode::Ok || Code == StatusCode::InvalidState);
    } else if (Choice < 16) {
      stream(Device, true);
    } else if (Choice < 24) {
      static_cast<void>(Queue.isDone());
    } else {
      EXPECT_OK(Queue.sync());
    }
  }

  World &All;
  Platform &P;
  std::mt19937 Random;
};

unsigned long setting(const char *Name, unsigned long Default) {
  const char *Value = std::getenv(Name);
  return Value ? std::stoul(Value) : Default;
}

/// A number from /proc/self/status.
long processFigure(const std::string &Label) {
  std::ifstream Figures("/proc/self/status");
  for (std::string Word; Figures >> Word && Word != Label;)
    ;
  long Figure = 0;
  Figures >> Figure;
  return Figure;
}

/// Compares the lowest sample of the second quarter with that of the last: a
/// leak raises the floor, and a busy moment does not.
void expectFlat(const char *Name, const std::vector<long> &Samples,
                long Slack) {
  const auto Quarter = static_cast<std::ptrdiff_t>(Samples.size() / 4);
  const long Early = *std::min_element(Samples.begin() + Quarter,
                                       Samples.begin() + 2 * Quarter);
  const long Late = *std::min_element(Samples.end() - Quarter, Samples.end());
  std::cout << Name << ": " << Early << ", then " << Late << '\n';
  EXPECT_LE(Late, Early + Slack) << Name;
}

class Soak : public FaultyTest {
protected:
  /// PoCL up to 5.0 can fail an assertion if a kernel is launched on a wider
  /// grid than ever before while another queue runs it. So the widest comes
  /// first, and on a slice too, for which there is a second kernel.
  void launchWidest(const Kernel &Affine, int Device) {
    auto Memory = allocate<unsigned>(2, Device);
    Stream Queue = newStream(Device);
    for (const int Offset : {0, 1})
      EXPECT_OK(Queue.launch(Affine, threadsFor(LargestCount),
                             Memory.asSpan().subspan(Offset), 1, 0, 0));
  }

  static void runRound(World &All, unsigned Seed) {
    onThreads(Threads, [&](int Index) {
      SCOPED_TRACE(testing::Message() << "ACXXEL_SOAK_SEED=" << Seed);
      Actor Own(All, Seed * Threads + static_cast<unsigned>(Index));
      for (int Step = 0; Step < StepsPerRound && !HasFailure(); ++Step)
        Own.step();
    });
    for (Buffer &Each : All.Buffers)
      EXPECT_OK(Each.LastUse.sync());
    // No event follows the last work on a buffer that was replaced.
    EXPECT_TRUE(eventually([&] { return All.CallbacksDue == 0; }));
  }
};
ACXXEL_ON_EACH_PLATFORM(Soak);

TEST_P(Soak, ManyThreadsGiveTheModelsResult) {
  // Else each of malloc's arenas comes to keep megabytes that it cannot trim.
  mallopt(M_TRIM_THRESHOLD, 128 * 1024); // NOLINT(concurrency-mt-unsafe)
  WarningLog Log;
  World All(*P, std::min(deviceCount(), 2));
  for (int Device = 0; Device < All.Devices; ++Device) {
    Kernel &Affine = All.Kernels[static_cast<unsigned>(Device)];
    Affine = buildAffine(*P, Device);
    launchWidest(Affine, Device);
  }
  const std::chrono::seconds Length(setting("ACXXEL_SOAK_SECONDS", 0));
  const auto End = std::chrono::steady_clock::now() + Length;
  auto Seed = static_cast<unsigned>(setting("ACXXEL_SOAK_SEED", 1));
  std::vector<long> Resident;
  std::vector<long> Heap;
  std::vector<long> Running;
  while (!HasFailure() &&
         (Resident.size() < 4 || std::chrono::steady_clock::now() < End)) {
    runRound(All, Seed++);
    // What the pools and malloc keep for reuse is not growth.
    for (int Device = 0; Device < All.Devices; ++Device)
      EXPECT_OK(P->trimMemory(Device));
    malloc_trim(0);
    Heap.push_back(static_cast<long>(mallinfo2().uordblks / 1024));
    Resident.push_back(processFigure("VmRSS:"));
    Running.push_back(processFigure("Threads:"));
  }
  EXPECT_EQ(Log.take(), std::vector<std::string>());
  if (Length.count() == 0 || HasFailure())
    return;

  std::cout << Resident.size() * Threads * StepsPerRound << " steps\n";
  expectFlat("resident KiB", Resident, 64 * 1024L);
  expectFlat("heap KiB", Heap, 16 * 1024L);
  expectFlat("threads", Running, 2L * Threads);
}

} // namespace
} // namespace acxxel::test
