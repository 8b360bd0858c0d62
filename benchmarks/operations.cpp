// The public operations that the other groups leave out, small and large,
// beside the driver's.

#include "suites.h"

#include <vector>

namespace bench {

namespace {

/// Registers a row whose sides, each given a Fixture, are timed until their
/// work is done.
template <typename Fixture, typename OurCall, typename PeerCall>
void addOperation(Rig &On, const std::string &Name, std::ptrdiff_t Bytes,
                  OurCall Ours, PeerCall Peer) {
  const std::string Size = Bytes > 0 ? "/" + sizeName(Bytes) : "";
  On.add("op/" + Name + Size, "driver", Parity, [=, &On](Row &Result) {
    Fixture With(On, Bytes);
    const int Count = Bytes < MiB ? Fixture::Calls : 2;
    Result.compare(finishedBatch(
                       Count, [&] { Ours(With); }, On.syncOurs()),
                   finishedBatch(Count, [&] { Peer(With); }, On.syncPeer()));
  });
}

struct Nothing {
  static constexpr int Calls = 20;
  Nothing(Rig &, std::ptrdiff_t) {}
};

struct HostMemory {
  static constexpr int Calls = 10;
  HostMemory(Rig &, std::ptrdiff_t Bytes)
      : Data(static_cast<std::size_t>(Bytes), 1) {}
  std::vector<char> Data;
};

struct Buffers {
  static constexpr int Calls = 100;
  Buffers(Rig &On, std::ptrdiff_t Bytes)
      : From(take(On.Platform.mallocD<int>(Bytes / 4))),
        To(take(On.Platform.mallocD<int>(Bytes / 4))),
        RawFrom(On.Raw->allocate(Bytes)), RawTo(On.Raw->allocate(Bytes)) {
    check(On.Stream.asyncMemsetD(From, 1).sync());
    On.Raw->fillBytes(RawFrom.get(), Bytes);
    On.Raw->sync();
  }
  acxxel::DeviceMemory<int> From, To;
  Driver::Resource RawFrom, RawTo;
};

struct BuffersAndPinned : Buffers {
  BuffersAndPinned(Rig &On, std::ptrdiff_t Bytes)
      : Buffers(On, Bytes),
        Host(take(On.Platform.newAsyncHostMem<int>(Bytes / 4))) {}
  acxxel::OwnedAsyncHostMemory<int> Host;
};

/// A buffer on each of the first two devices.
struct FarBuffers {
  static constexpr int Calls = 20;
  FarBuffers(Rig &On, std::ptrdiff_t Bytes)
      : From(take(On.Platform.mallocD<char>(Bytes, 1))),
        To(take(On.Platform.mallocD<char>(Bytes))) {}
  acxxel::DeviceMemory<char> From, To;
};

/// Events that their streams have passed.
struct Events {
  static constexpr int Calls = 200;
  Events(Rig &On, std::ptrdiff_t)
      : Plain(take(On.Platform.createEvent(acxxel::Timing::Off))),
        First(take(On.Platform.createEvent())),
        Second(take(On.Platform.createEvent())) {
    check(On.Stream.enqueueEvent(Plain).enqueueEvent(First).sync());
    On.Raw->record();
    On.Raw->sync();
  }
  acxxel::Event Plain, First, Second;
};

struct Compiled : TinyKernel {
  static constexpr int Calls = 5;
  Compiled(Rig &On, std::ptrdiff_t)
      : TinyKernel(On), Binary(take(Program.getBinary())),
        RawBinary(take(Program.getNativeBinary())) {}
  std::string Binary, RawBinary;
};

void addAllocations(Rig &On, std::ptrdiff_t Bytes) {
  // OpenCL allocates on first use, so each allocation is used once.
  const auto RawAllocate = [&On, Bytes](Nothing &) {
    On.Raw->fillWords(On.Raw->allocate(Bytes).get(), 4);
  };
  const auto Use = [&On](acxxel::DeviceMemory<int> Memory) {
    On.Stream.asyncFillD(Memory.asSpan().first(1), 1);
  };
  addOperation<Nothing>(
      On, "platform-mallocD", Bytes,
      [=, &On](Nothing &) { Use(take(On.Platform.mallocD<int>(Bytes / 4))); },
      RawAllocate);
  addOperation<Nothing>(
      On, "stream-mallocD", Bytes,
      [=, &On](Nothing &) { Use(take(On.Stream.mallocD<int>(Bytes / 4))); },
      RawAllocate);
  addOperation<Nothing>(
      On, "newAsyncHostMem", Bytes,
      [=, &On](Nothing &) { take(On.Platform.newAsyncHostMem<char>(Bytes)); },
      [=, &On](Nothing &) { On.Raw->allocatePinned(Bytes); });
  addOperation<HostMemory>(
      On, "registerHostMem", Bytes,
      [&On](HostMemory &M) { take(On.Platform.registerHostMem(M.Data)); },
      [=, &On](HostMemory &M) { On.Raw->registerHost(M.Data.data(), Bytes); });
  addOperation<HostMemory>(
      On, "upload", Bytes,
      [&On](HostMemory &M) { take(On.Stream.upload(M.Data)); },
      [=, &On](HostMemory &M) {
        On.Raw->write(On.Raw->allocate(Bytes).get(), M.Data.data(), Bytes,
                      /*Wait=*/true);
      });
  addOperation<Nothing>(
      On, "trimMemory", Bytes,
      [=, &On](Nothing &) {
        Use(take(On.Platform.mallocD<int>(Bytes / 4)));
        check(On.Platform.trimMemory());
      },
      [=, &On](Nothing &None) {
        RawAllocate(None);
        On.Raw->sync();
      });
  // We free it on another thread, so the time includes waiting for that.
  if (!On.Platform.mallocManaged<char>(1).isError())
    addOperation<Nothing>(
        On, "mallocManaged", Bytes,
        [=, &On](Nothing &) {
          take(On.Platform.mallocManaged<char>(Bytes));
          check(On.Platform.trimMemory());
        },
        [=, &On](Nothing &) { On.Raw->allocateManaged(Bytes); });
}

void addDeviceCopies(Rig &On, std::ptrdiff_t Bytes) {
  const auto RawCopy = [=, &On](Buffers &B) {
    On.Raw->copy(B.RawTo.get(), B.RawFrom.get(), Bytes);
  };
  addOperation<Buffers>(
      On, "asyncCopyDToD", Bytes,
      [&On](Buffers &B) { On.Stream.asyncCopyDToD(B.From, B.To); }, RawCopy);
  addOperation<Buffers>(
      On, "syncCopyDToD", Bytes,
      [&On](Buffers &B) { On.Stream.syncCopyDToD(B.From, B.To); },
      [=, &On](Buffers &B) {
        RawCopy(B);
        On.Raw->sync();
      });
  addOperation<Buffers>(
      On, "asyncMemsetD", Bytes,
      [&On](Buffers &B) { On.Stream.asyncMemsetD(B.To, 1); },
      [=, &On](Buffers &B) { On.Raw->fillBytes(B.RawTo.get(), Bytes); });
  addOperation<Buffers>(
      On, "asyncFillD", Bytes,
      [&On](Buffers &B) { On.Stream.asyncFillD(B.To, 1); },
      [=, &On](Buffers &B) { On.Raw->fillWords(B.RawTo.get(), Bytes); });

  const std::ptrdiff_t Row = Bytes < MiB ? 64 : 4096; // Of ints.
  const std::ptrdiff_t Rows = Bytes / 4 / Row;
  const auto Halves =
      acxxel::Region(Row / 2, Rows).sourcePitch(Row).destinationPitch(Row);
  addOperation<Buffers>(
      On, "strided-DToD", Bytes,
      [=, &On](Buffers &B) { On.Stream.asyncCopyDToD(B.From, B.To, Halves); },
      [=, &On](Buffers &B) {
        On.Raw->copyHalfRows(B.RawTo.get(), B.RawFrom.get(), false, 4 * Row,
                             Rows);
      });
  addOperation<BuffersAndPinned>(
      On, "strided-HToD", Bytes,
      [=, &On](BuffersAndPinned &B) {
        On.Stream.asyncCopyHToD(B.Host, B.To, Halves);
      },
      [=, &On](BuffersAndPinned &B) {
        On.Raw->copyHalfRows(B.RawTo.get(), B.Host.data(), true, 4 * Row, Rows);
      });

  // A driver copies only between its own devices.
  if (const auto Far = On.Platform.getDeviceInfo(1);
      !Far.isError() && Far.getValue().Driver == On.Info.Driver)
    addOperation<FarBuffers>(
        On, "asyncCopyPeer", Bytes,
        [&On](FarBuffers &B) { On.Stream.asyncCopyPeer(B.From, B.To); },
        [=, &On](FarBuffers &B) {
          On.Raw->copy(B.To.handle(), B.From.handle(), Bytes);
        });
}

void addStreamsAndEvents(Rig &On) {
  addOperation<Nothing>(
      On, "createStream", 0,
      [&On](Nothing &) { take(On.Platform.createStream()); },
      [&On](Nothing &) { On.Raw->createStream(); });
  // An OpenCL event is made by recording it.
  addOperation<Nothing>(
      On, "createEvent", 0,
      [&On](Nothing &) {
        On.Stream.enqueueEvent(
            take(On.Platform.createEvent(acxxel::Timing::Off)));
      },
      [&On](Nothing &) { On.Raw->recordNewEvent(); });
  addOperation<Events>(
      On, "sync-idle", 0, [&On](Events &) { check(On.Stream.sync()); },
      [&On](Events &) { On.Raw->sync(); });
  addOperation<Nothing>(
      On, "addCallback", 0,
      [&On](Nothing &) {
        On.Stream.addCallback([](acxxel::Stream &, const acxxel::Status &) {});
      },
      [&On](Nothing &) { On.Raw->callback(); });
  addOperation<Events>(
      On, "event-isDone", 0,
      [](Events &E) { require(E.First.isDone(), "the event is pending"); },
      [&On](Events &) { require(On.Raw->isDone(), "the event is pending"); });
  addOperation<Events>(
      On, "event-sync", 0, [](Events &E) { check(E.First.sync()); },
      [&On](Events &) { On.Raw->syncEvent(); });
  addOperation<Events>(
      On, "waitOnEvent", 0,
      [&On](Events &E) { check(On.Stream.waitOnEvent(E.Plain)); },
      [&On](Events &) { On.Raw->waitOnEvent(); });
  addOperation<Events>(
      On, "getSecondsSince", 0,
      [&On](Events &E) {
        On.Stream.enqueueEvent(E.First).enqueueEvent(E.Second);
        take(E.Second.getSecondsSince(E.First));
      },
      [&On](Events &) { On.Raw->timeInterval(); });
}

void addKernels(Rig &On) {
  addOperation<Compiled>(
      On, "createProgramFromBinary", 0,
      [&On](Compiled &C) {
        take(take(On.Platform.createProgramFromBinary(C.Binary))
                 .createKernel("advance"));
      },
      [&On](Compiled &C) {
        On.Raw->findKernel(On.Raw->loadProgram(C.RawBinary));
      });
  addOperation<Compiled>(
      On, "createKernel", 0,
      [](Compiled &C) { take(C.Program.createKernel("advance")); },
      [&On](Compiled &C) { On.Raw->findKernel(C.RawProgram); });
  addOperation<Compiled>(
      On, "launch-sync", 0,
      [&On](Compiled &C) {
        check(On.Stream.launch(C.Advance, 1, C.Counter, 1).sync());
      },
      [&On](Compiled &) {
        On.Raw->launch();
        On.Raw->sync();
      });
}

} // namespace

void addOperations(Rig &On) {
  for (const std::ptrdiff_t Bytes : {4 * KiB, 64 * MiB}) {
    addAllocations(On, Bytes);
    addDeviceCopies(On, Bytes);
  }
  addStreamsAndEvents(On);
  addKernels(On);
}

} // namespace bench
