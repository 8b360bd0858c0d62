#include "requests.h"

void bench::requestsAcxxel(const Machine &On, Requests &Work,
                           const Timer &Time) {
  const auto Service = take(On.Platform.createProgramFromSource(On.Source));
  const auto Differences = take(Service.createKernel("differences"));
  const auto Answer = [&](std::size_t, Request &R) {
    thread_local auto Stream = take(On.Platform.createStream());
    auto In = take(Stream.upload(R.In));
    auto Out = take(Stream.mallocD<int>(R.Size));
    Stream.launch(Differences, {256, 1, 1, R.Blocks}, In, Out, R.Size);
    check(Stream.syncCopyDToH(Out, R.Out).takeStatus());
  };
  Time([&] { Work.serve(Answer); });
}
