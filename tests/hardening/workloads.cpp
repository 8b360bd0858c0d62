#include "hardening/workloads.h"

#include "backend.h"

#include <acxxel/algorithms.h>

#include <array>

namespace acxxel::test::workloads {
namespace {

constexpr int Count = 512;
using Row = std::array<unsigned, Count>;

Status require(bool Holds) { return Holds ? Status() : Status("wrong"); }

template <typename Range> Status allAre(const Range &Values, unsigned Wanted) {
  return require(std::all_of(Values.begin(), Values.end(),
                             [=](unsigned Each) { return Each == Wanted; }));
}

Status holds(Stream &S, DeviceMemorySpan<unsigned> Memory, unsigned Wanted) {
  Row Host = {};
  const auto Part = Span<unsigned>(Host).first(Memory.size());
  ACXXEL_TRY(S.syncCopyDToH(Memory, Part).takeStatus());
  return allAre(Part, Wanted);
}

/// Most workloads start with a stream S, and memory X that it sets to 1.
#define ACXXEL_START(On)                                                       \
  ACXXEL_TRY_VALUE(S, (On).P.createStream());                                  \
  ACXXEL_TRY_VALUE(X, S.mallocD<unsigned>(Count));                             \
  S.asyncFillD(X, 1)

} // namespace

Status copies(Workbench &On) {
  ACXXEL_START(On);
  ACXXEL_TRY_VALUE(Y, On.P.mallocD<unsigned>(Count));
  ACXXEL_TRY_VALUE(Host, On.P.newAsyncHostMem<unsigned>(Count));
  S.asyncCopyDToH(X, Host).asyncMemsetD(X, 0).asyncCopyHToD(Host, Y);
  S.asyncCopyDToD(Y, X, Region(2, 4).destinationPitch(3)).syncCopyDToD(X, Y);
  ACXXEL_TRY_VALUE(Gap, S.read(Y.asSpan().subspan(2, 1)));
  ACXXEL_TRY(require(Gap == 0));
  ACXXEL_TRY(holds(S, Y.asSpan().subspan(9, 2), 1));

  using Odd = std::array<char, 3>;
  const Odd Twice[2] = {};
  ACXXEL_TRY_VALUE(Triples, S.upload(Twice));
  ACXXEL_TRY_VALUE(
      Last, S.asyncFillD(Triples, {1, 2, 3}).read(Triples.asSpan().last(1)));
  return require(Last == Odd{1, 2, 3});
}

Status registrations(Workbench &On) {
  Row Host = {};
  ACXXEL_START(On);
  {
    ACXXEL_TRY_VALUE(Middle,
                     On.P.registerHostMem(Span<unsigned>(Host).subspan(9, 9)));
    ACXXEL_TRY_VALUE(Whole, On.P.registerHostMem(Host));
    S.asyncCopyHToD(Middle, X, 0).asyncCopyDToH(X, Whole);
  }
  ACXXEL_TRY(S.takeStatus());
  return allAre(Host, 1);
}

Status staging(Workbench &On) {
  const auto Size = static_cast<std::ptrdiff_t>(On.Large.size());
  ACXXEL_TRY_VALUE(S, On.P.createStream());
  ACXXEL_TRY_VALUE(X, On.P.mallocD<unsigned>(Size));
  const unsigned Mark = On.Large[0] + 1;
  ACXXEL_TRY(S.asyncFillD(X, Mark).syncCopyDToH(X, On.Large).takeStatus());
  S.asyncFillD(X, 0).syncCopyHToD(On.Large, X);
  for (std::ptrdiff_t At = 0; At < Size; At += Size / 2 - Count)
    ACXXEL_TRY(holds(S, X.asSpan().subspan(At, Count), Mark));
  return {};
}

Status pools(Workbench &On) {
  ACXXEL_START(On);
  ACXXEL_TRY_VALUE(Other, On.P.createStream());
  for (unsigned Round = 0; Round < 4; ++Round) {
    ACXXEL_TRY_VALUE(Y, Round < 2 ? S.mallocD<unsigned>(Count)
                                  : On.P.mallocD<unsigned>(Count));
    ACXXEL_TRY(holds(Other.asyncFillD(Y, Round), Y, Round));
    Y = {};
    ACXXEL_TRY_VALUE(Brief, S.mallocD<unsigned>(Count));
    S.asyncFillD(Brief, 9);
  }
  ACXXEL_TRY(On.P.trimMemory());
  ACXXEL_TRY(On.P.getDeviceInfo().getError());
  return holds(S, X, 1);
}

Status events(Workbench &On) {
  ACXXEL_START(On);
  ACXXEL_TRY_VALUE(Other, On.P.createStream({Priority::High, true}));
  ACXXEL_TRY_VALUE(Start, On.P.createEvent());
  ACXXEL_TRY_VALUE(End, On.P.createEvent());
  S.enqueueEvent(Start).asyncFillD(X, 2).enqueueEvent(End);
  ACXXEL_TRY(S.takeStatus());
  ACXXEL_TRY(Other.waitOnEvent(End));
  ACXXEL_TRY(holds(Other, X, 2));
  ACXXEL_TRY(End.getSecondsSince(Start).getError());
  ACXXEL_TRY(require(End.isDone()));
  static_cast<void>(S.isDone());
  return S.sync();
}

Status callbacks(Workbench &On) {
  static Row Host; // A callback may outlast an early return.
  ACXXEL_START(On);
  ACXXEL_TRY_VALUE(Pinned, On.P.registerHostMem(Host));
  ACXXEL_TRY_VALUE(Point, On.P.createEvent());
  ACXXEL_TRY_VALUE(Other, On.P.createStream());
  bool Ran = false;
  S.asyncCopyDToH(X, Pinned).enqueueEvent(Point);
  S.addCallback([&](Stream &, const Status &) {
    Pinned = {};
    Point = Event();
    Other = Stream();
  });
  S.addCallback(
      [&Ran, Kept = std::move(X)](Stream &, const Status &) { Ran = true; });
  ACXXEL_TRY(S.sync());
  ACXXEL_TRY(require(Ran));
  return allAre(Host, 1);
}

Status launches(Workbench &On) {
  ACXXEL_START(On);
  S.launch(On.Affine, KernelLaunchDimensions::cover(Count), X, 2, 1, Count);
  S.launch(On.Affine, threadsFor(1), X.asSpan().subspan(1, 1), 2, 0, 1);
  S.launch(On.Affine, threadsFor(1), X.asSpan().last(256), 3, 0, 1);
  unsigned *Pointer = X;
  int One = 1;
  void *const Values[] = {static_cast<void *>(&Pointer), &One, &One, &One};
  const std::size_t Sizes[] = {sizeof(Pointer), 4, 4, 4};
  S.asyncKernelLaunch(On.Affine, threadsFor(1), Values, Sizes);
  ACXXEL_TRY(holds(S, X.asSpan().first(1), 4));
  ACXXEL_TRY(holds(S, X.asSpan().subspan(1, 1), 6));
  return holds(S, X.asSpan().subspan(256, 1), 9);
}

Status programs(Workbench &On) {
  ACXXEL_TRY_VALUE(Built, On.P.createProgramFromFile(On.Path));
  ACXXEL_TRY_VALUE(Saved, Built.getBinary());
  ACXXEL_TRY(require(!Saved.empty()));
  ACXXEL_TRY_VALUE(Loaded, On.P.createProgramFromBinary(On.Binary));
  ACXXEL_TRY_VALUE(Affine, Loaded.createKernel("affine"));
  ACXXEL_TRY_VALUE(Info, Affine.getInfo());
  return require(Info.Name == "affine");
}

Status graphs(Workbench &On) {
  static std::atomic<int> Calls;
  ACXXEL_START(On);
  ACXXEL_TRY_VALUE(Side, On.P.createStream());
  ACXXEL_TRY_VALUE(Point, On.P.createEvent(Timing::Off));
  ACXXEL_TRY_VALUE(Host, On.P.newAsyncHostMem<unsigned>(Count));
  unsigned Shift = 1;
  const auto Work = [&](Stream &Origin) {
    auto Spare = Origin.mallocD<unsigned>(Count);
    if (Origin.reportError(Spare.getError()).takeStatus().isError())
      return;
    Origin.launch(On.Affine, threadsFor(Count), X, 1, Shift, Count);
    Origin.asyncCopyDToD(X, Spare.getValue()).enqueueEvent(Point);
    Origin.addCallback([](Stream &, const Status &) { ++Calls; });
    if (!Side.waitOnEvent(Point).isError())
      Side.asyncCopyDToH(Spare.getValue(), Host);
    static_cast<void>(On.P.mallocD<unsigned>(1)); // Freed, but never used.
  };
  ACXXEL_TRY_VALUE(Recorded, S.record(Work));
  ACXXEL_TRY(S.replay(Recorded).takeStatus());
  ACXXEL_TRY(Side.replay(Recorded).sync());
  const int Before = Calls;
  Shift = 10;
  ACXXEL_TRY(S.update(Recorded, Work));
  S.replay(Recorded);
  Recorded = Graph();
  ACXXEL_TRY(S.sync());
  ACXXEL_TRY(require(Calls > Before));
  return allAre(Host, 13);
}

Status peers(Workbench &On) {
  ACXXEL_START(On);
  ACXXEL_TRY_VALUE(Devices, On.P.getDeviceCount());
  ACXXEL_TRY_VALUE(Far, On.P.mallocD<unsigned>(Count, Devices - 1));
  S.asyncCopyPeer(X, Far).asyncFillD(X, 0).asyncCopyPeer(Far, X);
  Far = {};
  return holds(S, X, 1);
}

Status algorithms(Workbench &On) {
  ACXXEL_START(On);
  inclusiveScan(transform(S, X, X, "a + b", 1U), X, X, "a + b");
  ACXXEL_TRY_VALUE(Sum, reduce(S, X, 0U));
  return require(Sum == Count * (Count + 1));
}

Status handles(Workbench &On) {
  ACXXEL_START(On);
  ACXXEL_TRY_VALUE(Point, On.P.createEvent());
  ACXXEL_TRY(S.enqueueEvent(Point).sync());
  ACXXEL_TRY_VALUE(NativePoint, Point.getNativeHandle());
  ACXXEL_TRY_VALUE(NativeStream, S.getNativeHandle());
  ACXXEL_TRY_VALUE(SamePoint, On.P.wrapEvent(NativePoint));
  ACXXEL_TRY_VALUE(Same, On.P.wrapStream(NativeStream));
  ACXXEL_TRY_VALUE(View, On.P.wrapDeviceMemory<unsigned>(X.handle(), Count));
  ACXXEL_TRY(Same.waitOnEvent(SamePoint));
  ACXXEL_TRY(holds(Same, View, 1));
  auto Managed = On.P.mallocManaged<unsigned>(Count);
  if (Managed.getError().getCode() == StatusCode::Unsupported)
    return {};
  ACXXEL_TRY(Managed.getError());
  ACXXEL_TRY(Same.asyncCopyDToD(View, Managed.getValue().device()).sync());
  return allAre(Managed.getValue().host(), 1);
}

} // namespace acxxel::test::workloads
