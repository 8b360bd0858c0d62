#include "requests.h"

void bench::requestsAcxxel(const Machine &On, Requests &Work,
                           const Timer &Time) {
  const auto Service = take(On.Platform.createProgramFromSource(On.Source));
  const auto Differences = take(Service.createKernel("differences"));
  acxxel::Stream Streams[Requests::Threads];
  for (acxxel::Stream &Stream : Streams)
    Stream = take(On.Platform.createStream());
  const auto Answer = [&](std::size_t Thread, Request &R) {
    acxxel::Stream &Stream = Streams[Thread];
    auto In = take(Stream.mallocD<int>(R.Size));
    auto Out = take(Stream.mallocD<int>(R.Size));
    Stream.syncCopyHToD(R.In, In);
    Stream.launch(Differences, {256, 1, 1, R.Blocks}, In, Out, R.Size);
    check(Stream.syncCopyDToH(Out, R.Out).takeStatus());
  };
  Time([&] { Work.serve(Answer); });
}
