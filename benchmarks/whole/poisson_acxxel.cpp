#include "poisson.h"

void bench::poissonAcxxel(const Machine &On, Poisson &Work, const Timer &Time) {
  auto Stream = take(On.Platform.createStream());
  const auto Solver = take(On.Platform.createProgramFromSource(On.Source));
  const auto Multiply = take(Solver.createKernel("multiply"));
  const auto Descend = take(Solver.createKernel("descend"));
  const auto Turn = take(Solver.createKernel("turn"));
  const auto Upload = [&](auto &Host) { return take(Stream.upload(Host)); };
  const int N = Work.Size;
  const acxxel::KernelLaunchDimensions Shape(Poisson::Threads, 1, 1,
                                             Work.Blocks);
  Time([&] {
    auto Rows = Upload(Work.Rows), Columns = Upload(Work.Columns);
    auto Values = Upload(Work.Values), Sums = Upload(Work.Sums);
    auto R = Upload(Work.B), P = take(Stream.mallocD<double>(N));
    auto Q = take(Stream.mallocD<double>(N));
    auto X = take(Stream.mallocD<double>(N));
    Stream.asyncCopyDToD(R, P).asyncMemsetD(X, 0);
    const auto Steps = take(Stream.record([&](acxxel::Stream &Into) {
      for (int I = 0; I < Poisson::Steps; ++I)
        Into.launch(Multiply, Shape, N, Rows, Columns, Values, P, Q, Sums,
                    I % 2)
            .launch(Descend, Shape, N, P, Q, X, R, Sums, I % 2)
            .launch(Turn, Shape, N, R, P, Sums, I % 2);
    }));
    do
      Stream.replay(Steps);
    while (Work.isPending(take(Stream.read(Sums.asSpan().first(1)))));
    check(Stream.syncCopyDToH(X, Work.X).takeStatus());
  });
}
