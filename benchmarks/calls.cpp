// What an enqueue costs the host, beside the driver's call.

#include "suites.h"

namespace bench {

namespace {

constexpr int Calls = 200; // Too few to fill a queue.

template <typename OurCall, typename PeerCall>
void compareEnqueues(Row &Result, Rig &On, OurCall Ours, PeerCall Peer,
                     bool Timed = false) {
  auto Stream = On.peerStream(Timed);
  const auto Sync = [&] { check(Stream.sync()); };
  Result.Budget = 0.4;
  Result.compare(
      batch(Calls, [&] { Ours(Stream); }, Sync), batch(Calls, Peer, Sync));
}

} // namespace

void addCalls(Rig &On) {
  On.add("call/raw-launch", "driver", Within100ns, [&On](Row &Result) {
    TinyKernel Tiny(On);
    On.Raw->setArguments(Tiny.Counter.handle(), 1);
    int *Counter = Tiny.Counter;
    int Amount = 1;
    void *Arguments[] = {&Counter, &Amount};
    const std::size_t Sizes[] = {sizeof(Counter), sizeof(Amount)};
    compareEnqueues(
        Result, On,
        [&](acxxel::Stream &Stream) {
          Stream.asyncKernelLaunch(Tiny.Advance, 1, Arguments, Sizes);
        },
        [&] { On.Raw->launch(); });
  });
  On.add("call/checked-launch", "driver", Within100ns, [&On](Row &Result) {
    TinyKernel Tiny(On);
    On.Raw->setArguments(Tiny.Counter.handle(), 1);
    compareEnqueues(
        Result, On,
        [&](acxxel::Stream &Stream) {
          Stream.launch(Tiny.Advance, 1, Tiny.Counter, 1);
        },
        [&] { On.Raw->launch(); });
  });
  for (const bool Up : {true, false})
    On.add(Up ? "call/async-copy-up" : "call/async-copy-down", "driver",
           Within100ns, [&On, Up](Row &Result) {
             constexpr std::ptrdiff_t Bytes = 4;
             auto Host = take(On.Platform.newAsyncHostMem<char>(Bytes));
             auto Device = take(On.Platform.mallocD<char>(Bytes));
             void *RawHost = Host.data();
             void *RawDevice = Device.handle();
             if (Up)
               compareEnqueues(
                   Result, On,
                   [&](acxxel::Stream &Stream) {
                     Stream.asyncCopyHToD(Host, Device);
                   },
                   [&] { On.Raw->write(RawDevice, RawHost, Bytes, false); });
             else
               compareEnqueues(
                   Result, On,
                   [&](acxxel::Stream &Stream) {
                     Stream.asyncCopyDToH(Device, Host);
                   },
                   [&] { On.Raw->read(RawHost, RawDevice, Bytes, false); });
           });
  On.add("call/event-record", "driver", Within100ns, [&On](Row &Result) {
    const acxxel::Event Point = take(On.Platform.createEvent());
    compareEnqueues(
        Result, On, [&](acxxel::Stream &Stream) { Stream.enqueueEvent(Point); },
        [&] { On.Raw->recordTimed(); }, /*Timed=*/true);
  });
}

} // namespace bench
