// Reduce and scan against CUB and Boost.Compute, and against the bandwidth of a
// copy. Each side's time runs from the call until the host has the result.

#include "algorithms.h"
#include "suites.h"

#include <acxxel/algorithms.h>

#include <cmath>

namespace bench {

namespace {

struct Size {
  const char *Name;
  std::ptrdiff_t Count;
};
constexpr Size Sizes[] = {{"2^16", 1 << 16}, {"100003", 100003},
                          {"2^22", 1 << 22}, {"3000017", 3000017},
                          {"2^28", 1 << 28}, {"200000033", 200000033}};

template <typename T> struct Arrays {
  Arrays(Rig &On, std::ptrdiff_t Count)
      : In(take(On.Platform.mallocD<T>(Count))),
        Out(take(On.Platform.mallocD<T>(Count))) {
    check(On.Stream.asyncFillD(In, 1).asyncFillD(Out, 0).sync());
  }
  T last(Rig &On) const { return take(On.Stream.read(Out.asSpan().last(1))); }

  acxxel::DeviceMemory<T> In;
  acxxel::DeviceMemory<T> Out;
};

/// The first call is not timed: it pays for the change from the other side's
/// context, which on a GPU takes longer than the work.
template <typename Work> Sample inTurn(const Work &Run) {
  return [Run, Timed = batch(4, Run)] {
    Run();
    return Timed();
  };
}

template <typename T> void requireSum(T Sum, std::ptrdiff_t Count) {
  const double Error =
      static_cast<double>(Sum) / static_cast<double>(Count) - 1;
  require(std::abs(Error) <= (std::is_integral_v<T> ? 0 : 1e-5),
          "the sum is wrong");
}

/// A peer's sum of floats may stall at 2^24, and on a CPU Boost.Compute rounds
/// the count to a float. Neither changes the time that it takes.
template <typename T> void requirePeerSum(T Sum, std::ptrdiff_t Count) {
  const auto Error = static_cast<std::ptrdiff_t>(Sum) - Count;
  require(!std::is_integral_v<T> || std::abs(Error) <= Count >> 23,
          "the peer's sum is wrong");
}

/// What makes the peer's side for a count; empty if no peer was built.
template <typename T>
std::function<Sums<T>(std::ptrdiff_t)> peerOn([[maybe_unused]] const Rig &On) {
#ifdef ACXXEL_BENCH_NVCC
  if (On.isCUDA())
    return sumsWithCUB<T>;
#endif
#ifdef ACXXEL_BENCH_BOOST
  if (!On.isCUDA())
    return [&On](std::ptrdiff_t Count) {
      return sumsWithBoost<T>(On.Info.Name, Count);
    };
#endif
  return {};
}

template <typename T> Sample reducing(Rig &On, const Arrays<T> &Data) {
  return inTurn([&] {
    requireSum(take(acxxel::reduce(On.Stream, Data.In, T{0})), Data.In.size());
  });
}

template <typename T> Sample copying(Rig &On, Arrays<T> &Data) {
  return inTurn(
      [&] { check(On.Stream.asyncCopyDToD(Data.In, Data.Out).sync()); });
}

template <typename T>
void addSums(Rig &On, const std::string &Suffix, std::ptrdiff_t Count) {
  const bool OnCPU = On.Info.Kind == acxxel::DeviceKind::CPU;
  const bool Large = Count > 1 << 22;
  const char *Peer = On.isCUDA() ? "CUB" : "Boost.Compute";
  const Target Goal = times(On.isCUDA() ? 0.9 : OnCPU ? 1 : 2);
  const std::ptrdiff_t Bytes = Count * std::ptrdiff_t{sizeof(T)};

  const bool ByBandwidth = Large && !OnCPU && !On.isCUDA();
  if (ByBandwidth)
    On.add("algorithms/reduce" + Suffix, "half-a-copy", times(0.9),
           [=, &On](Row &Result) {
             Arrays<T> Data(On, Count);
             Result.Bytes = Bytes;
             Result.compare(reducing(On, Data),
                            [Copy = copying(On, Data)] { return Copy() / 2; });
           });
  const auto MakePeer = peerOn<T>(On);
  if (!MakePeer)
    return;
  On.add("algorithms/reduce" + Suffix, Peer, ByBandwidth ? Target() : Goal,
         [=, &On](Row &Result) {
           const Arrays<T> Data(On, Count);
           const Sums<T> Theirs = MakePeer(Count);
           requirePeerSum(Theirs.Reduce(), Count);
           Result.Bytes = Bytes;
           Result.compare(reducing(On, Data), inTurn(Theirs.Reduce));
         });
  On.add("algorithms/scan" + Suffix, Peer, Goal, [=, &On](Row &Result) {
    Arrays<T> Data(On, Count);
    const Sums<T> Theirs = MakePeer(Count);
    const auto Scan = [&] {
      check(acxxel::inclusiveScan(On.Stream, Data.In, Data.Out).sync());
    };
    Result.Bytes = 2 * Bytes;
    Result.compare(inTurn(Scan), inTurn(Theirs.Scan));
    requireSum(Data.last(On), Count);
    requirePeerSum(Theirs.LastScanned(), Count);
  });
}

void addTransform(Rig &On, const Size &Each) {
  On.add(std::string("algorithms/transform/float/") + Each.Name, "copy",
         times(0.9), [&On, Count = Each.Count](Row &Result) {
           Arrays<float> Data(On, Count);
           const auto Scale = [&] {
             check(
                 acxxel::transform(On.Stream, Data.In, Data.Out, "a * b", 3.0F)
                     .sync());
           };
           Scale();
           require(Data.last(On) == 3, "the product is wrong");
           Result.Bytes = 2 * Data.In.byte_size();
           Result.compare(inTurn(Scale), copying(On, Data));
         });
}

} // namespace

void addAlgorithms(Rig &On) {
  for (const Size &Each : Sizes) {
    addSums<int>(On, std::string("/int/") + Each.Name, Each.Count);
    addSums<float>(On, std::string("/float/") + Each.Name, Each.Count);
    addTransform(On, Each);
  }
}

} // namespace bench
