#include "hardening/workloads.h"

#include "backend.h"

#include <acxxel/cache.h>

#include <array>

namespace acxxel::test {

Workbench::Workbench(Platform &Target)
    : P(Target), IsCUDA(Target.getName() == "CUDA") {
  Files.write("affine.h", affineSource(P));
  // PTX has no includes.
  Path =
      Files.write("main", IsCUDA ? affineSource(P) : "#include \"affine.h\"");
  const Program Built = take(P.createProgramFromFile(Path));
  Binary = take(Built.getBinary());
  Affine = take(Built.createKernel("affine"));
  for (const int Index : {0, 1}) {
    const std::string Name = std::to_string(Index);
    Files.write(Name + "/k.h", "#define K " + Name);
    Rivals[Index] = Files.write(Name + "/main", "#include \"k.h\"");
  }
}

namespace workloads {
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

/// Turns the error that a call must give into a success.
Status refused(const Status &Result, StatusCode Wanted) {
  if (!Result.isError())
    return require(false);
  return Result.getCode() == Wanted ? Status() : Result;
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
  ACXXEL_TRY(Loaded.getNativeHandle().getError());
  ACXXEL_TRY(Affine.getNativeHandle().getError());
  ACXXEL_TRY_VALUE(Native, Loaded.getNativeBinary());
  ACXXEL_TRY(On.P.createProgramFromBinary(Native).getError());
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

Status spareGraphs(Workbench &On) {
  ACXXEL_START(On);
  // The second takes over from the first, and the third cannot.
  for (const int Launches : {1, 1, 2}) {
    ACXXEL_TRY_VALUE(Recorded, S.record([&](Stream &Into) {
      for (int I = 0; I < Launches; ++I)
        Into.launch(On.Affine, threadsFor(Count), X, 2, Launches, Count);
    }));
    ACXXEL_TRY(S.replay(Recorded).sync());
  }
  return holds(S, X, 34);
}

Status mailboxes(Workbench &On) {
  std::array<unsigned, 5000> Host = {};
  ACXXEL_TRY_VALUE(S, On.P.createStream());
  ACXXEL_TRY_VALUE(X, S.mallocD<unsigned>(Host.size()));
  S.asyncFillD(X, 7);
  ACXXEL_TRY(holds(S, X.asSpan().first(Count), 7));
  // Enough to earn a larger one.
  for (int Round = 0; Round < 20; ++Round) {
    Host.fill(0);
    ACXXEL_TRY(S.syncCopyDToH(X, Host).takeStatus());
    ACXXEL_TRY(allAre(Host, 7));
  }
  return On.P.trimMemory();
}

Status peers(Workbench &On) {
  ACXXEL_START(On);
  ACXXEL_TRY_VALUE(Devices, On.P.getDeviceCount());
  ACXXEL_TRY_VALUE(Far, On.P.mallocD<unsigned>(Count, Devices - 1));
  S.asyncCopyPeer(X, Far).asyncFillD(X, 0).asyncCopyPeer(Far, X);
  S.syncCopyPeer(X, Far, 1);
  Far = {};
  return holds(S, X, 1);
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
  if (On.IsCUDA) {
    const CUstream_st *Converted = S;
    ACXXEL_TRY(S.takeStatus());
    ACXXEL_TRY(require(Converted == NativeStream));
  }
  auto Managed = On.P.mallocManaged<unsigned>(Count);
  if (Managed.getError().getCode() == StatusCode::Unsupported)
    return {};
  ACXXEL_TRY(Managed.getError());
  ACXXEL_TRY(Same.asyncCopyDToD(View, Managed.getValue().device()).sync());
  return allAre(Managed.getValue().host(), 1);
}

Status queries(Workbench &On) {
  const TraceRange Named("queries");
  ACXXEL_TRY_VALUE(Same, getPlatform(On.P.getName()));
  ACXXEL_TRY(require(Same->getName() == On.P.getName()));
  ACXXEL_TRY(getDefaultPlatform().getError());
  ACXXEL_TRY(On.P.getNativeContext().getError());
  ACXXEL_TRY(On.P.getNativeDevice().getError());
  ACXXEL_TRY_VALUE(Guard, On.P.guardCapture());
  static_cast<void>(Guard);
  ACXXEL_TRY(On.P.createEvent().getError());
  ACXXEL_TRY(On.P.getMemoryStats().getError());
  ACXXEL_TRY(clearCache());
  ACXXEL_TRY_VALUE(Cache, getCacheInfo());
  return require(Cache.Entries == 0);
}

Status algorithms(Workbench &On) {
  constexpr unsigned Many = 300007; // Enough for several blocks.
  ACXXEL_TRY_VALUE(S, On.P.createStream());
  ACXXEL_TRY_VALUE(X, S.mallocD<unsigned>(Many));
  const auto First = X.asSpan().first(1);
  transform(S.asyncFillD(X, 1), X, X, "a + b", 1U);
  reduceInto(exclusiveScan(S, X, X, 2), X, First, 0, "max(a, b)");
  ACXXEL_TRY_VALUE(Most, reduce(S, First, 0U, "max(a, b)"));
  return require(Most == 2 * Many);
}

Status sources(Workbench &On) {
  ACXXEL_START(On);
  ACXXEL_TRY(S.takeStatus());
  const Expected<unsigned> Sum = transformReduce(
      S, X, 0U, {"a + b + K", KernelSource::fromFile(On.Rivals[0])},
      {"a * K", KernelSource::fromFile(On.Rivals[1])});
  return refused(Sum.getError(), StatusCode::InvalidArgument);
}

Status tuning(Workbench &On) {
  ACXXEL_START(On);
  const KernelSource Source = KernelSource::fromFile(On.Path);
  const auto Space = SearchSpace(Count).blocks({Block(64), Block(1 << 20)});
  ACXXEL_TRY_VALUE(Found, tune(S, Source, "affine", Space, X, 2, 1, Count));
  ACXXEL_TRY_VALUE(Known, tune(S, Source, "affine", Space, X, 2, 1, Count));
  ACXXEL_TRY(require(Known.Description == Found.Description));
  S.launch(Known.Function, Known.Dimensions, X, 2, 1, Count);
  return holds(S, X, 3);
}

Status works(Workbench &On, const Kernel &Affine) {
  ACXXEL_START(On);
  ACXXEL_TRY(S.takeStatus());
  ACXXEL_TRY(
      refused(S.launch(Affine, threadsFor(1), X, 1.0F, 1, 1).takeStatus(),
              StatusCode::InvalidArgument));
  return holds(S.launch(Affine, threadsFor(Count), X, 2, 1, Count), X, 3);
}

Status builds(Workbench &On) {
  const char *Text = On.IsCUDA ? AffineFunction : affineSource(On.P);
  ACXXEL_TRY_VALUE(Built, On.P.createProgramFromSource(
                              Text, ProgramOptions().define("UNUSED", 1)));
  ACXXEL_TRY_VALUE(Affine, Built.createKernel("affine"));
  On.Fresh = Affine;
  return {};
}

Status templates(Workbench &On) {
  ACXXEL_TRY_VALUE(Built, On.P.createProgramFromSource(AffineTemplate));
  // Made in the first run, in which nothing fails.
  static const std::string Name = "affine<unsigned>";
  ACXXEL_TRY_VALUE(Affine, Built.createKernel(Name));
  On.Fresh = Affine;
  return {};
}

Status refusedBuilds(Workbench &On) {
  if (On.IsCUDA) {
    const Status Loaded =
        On.P.createProgramFromSource(".version 99.0").getError();
    constexpr int UnsupportedPTXVersion = 222;
    if (Loaded.getDriverCode() != UnsupportedPTXVersion)
      return Loaded.isError() ? Loaded : require(false);
  }
  return refused(On.P.createProgramFromSource("not a program").getError(),
                 StatusCode::BuildFailed);
}

} // namespace workloads
} // namespace acxxel::test
