// Random work on several streams, against a model on the host.

#include "support/kernel_test.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <random>
#include <thread>

namespace acxxel::test {
namespace {

using Words = std::vector<unsigned>;

/// The program orders the uses of each live buffer with events, as a user must.
/// It never waits before a free: that part is the library's.
// NOLINTNEXTLINE(bugprone-random-generator-seed): run() seeds it.
class Model : public KernelTest {
protected:
  void run(unsigned Seed) {
    SCOPED_TRACE(testing::Message() << "seed " << Seed);
    Random.seed(Seed);
    Affine = kernel("affine");
    for (Stream &Each : Streams)
      Each = newStream();
    for (Buffer &Each : Buffers) {
      Each.LastUse = newEvent();
      replace(Each, Streams[0]);
    }
    for (int Step = 0; Step < 600; ++Step)
      step(Step);
    for (Buffer &Each : Buffers) {
      ASSERT_OK(S.waitOnEvent(Each.LastUse));
      ASSERT_TRUE(download(Each.Device) == Each.Host);
    }
    for (Stream &Each : Streams)
      ASSERT_OK(Each);
    for (const Snapshot &Each : std::exchange(Snapshots, {}))
      ASSERT_TRUE(toVector(Each.Got) == Each.Wanted) << "step " << Each.Step;
  }

private:
  struct Buffer {
    DeviceMemory<unsigned> Device;
    Words Host;
    Event LastUse;
  };
  struct Snapshot {
    OwnedAsyncHostMemory<unsigned> Got;
    Words Wanted;
    int Step;
  };

  unsigned word() { return static_cast<unsigned>(Random()); }
  int below(std::ptrdiff_t Limit) { return static_cast<int>(word() % Limit); }
  template <typename Range> auto &pick(Range &Choices) {
    return Choices[word() % Choices.size()];
  }

  /// Frees a buffer and allocates another, of one of a few sizes so that blocks
  /// are often reused.
  void replace(Buffer &Target, Stream &Queue) {
    constexpr std::array Sizes = {1, 250, 256, 3000};
    const int Count = pick(Sizes);
    Target.Device = {};
    Target.Device = below(2) ? allocate<unsigned>(Count)
                             : take(pick(Streams).mallocD<unsigned>(Count));
    Target.Host.assign(static_cast<std::size_t>(Count), word());
    Queue.asyncFillD(Target.Device, Target.Host[0])
        .enqueueEvent(Target.LastUse);
  }

  void disturb(Stream &Queue) {
    const int Choice = below(10);
    if (Choice == 0) {
      EXPECT_OK(P->trimMemory());
    } else if (Choice < 3) {
      EXPECT_OK(Queue.takeStatus());
      Queue = newStream();
    } else {
      Queue.addCallback([](Stream &, const Status &) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      });
    }
  }

  void step(int Step) {
    Stream &Queue = pick(Streams);
    Buffer &Target = pick(Buffers);
    const int Choice = below(20);
    if (Choice < 5)
      return replace(Target, Queue);
    if (Choice < 7)
      return disturb(Queue);

    const int Offset = below(2) ? 0 : below(Target.Device.size());
    const int Count = 1 + below(Target.Device.size() - Offset);
    const auto Device = Target.Device.asSpan().subspan(Offset, Count);
    const auto Host = Span<unsigned>(Target.Host).subspan(Offset, Count);
    EXPECT_OK(Queue.waitOnEvent(Target.LastUse));
    if (Choice < 9) {
      std::fill(Host.begin(), Host.end(), word());
      Queue.asyncFillD(Device, Host[0]);
    } else if (Choice < 11) {
      std::iota(Host.begin(), Host.end(), word());
      if (below(4))
        Queue.asyncCopyHToD(pinned(toVector(Host)), Device);
      else
        Queue.syncCopyHToD(Host, Device);
    } else if (Choice < 14) {
      const unsigned Shift = word();
      for (unsigned &Value : Host)
        Value = (Value * 3) + Shift;
      Queue.launch(Affine, threads(Count), Device, 3, Shift, Count);
    } else if (Choice < 16) {
      if (Buffer &Source = pick(Buffers); &Source != &Target) {
        const std::ptrdiff_t Shared =
            std::min(Host.size(), Source.Device.size());
        std::copy_n(Source.Host.begin(), Shared, Host.begin());
        EXPECT_OK(Queue.waitOnEvent(Source.LastUse));
        Queue.asyncCopyDToD(Source.Device, Device, Shared)
            .enqueueEvent(Source.LastUse);
      }
    } else if (Choice < 19) {
      Snapshots.push_back(
          {take(P->newAsyncHostMem<unsigned>(Count)), toVector(Host), Step});
      Queue.asyncCopyDToH(Device, Snapshots.back().Got);
    } else {
      EXPECT_EQ(take(Queue.read(Device.first(1))), Host[0]) << "step " << Step;
    }
    Queue.enqueueEvent(Target.LastUse);
  }

  std::mt19937 Random;
  Kernel Affine;
  std::array<Stream, 3> Streams;
  std::array<Buffer, 6> Buffers;
  std::vector<Snapshot> Snapshots;
};
ACXXEL_ON_EACH_PLATFORM(Model);

TEST_P(Model, RandomWorkGivesTheModelsResult) {
  for (const unsigned Seed : {1U, 2U, 3U, 4U})
    ASSERT_NO_FATAL_FAILURE(run(Seed));
}

} // namespace
} // namespace acxxel::test
