#include "frames.h"

void bench::framesAcxxel(const Machine &On, Frames &Work, const Timer &Time) {
  auto Stream = take(On.Platform.createStream());
  const auto Filters = take(On.Platform.createProgramFromSource(On.Source));
  const auto Blur = take(Filters.createKernel("blur"));
  const auto Blend = take(Filters.createKernel("blend"));
  const int W = Work.Width, H = Work.Height, Pixels = W * H;
  const auto Shape = acxxel::KernelLaunchDimensions::cover(W, H);
  Time([&] {
    for (std::size_t F = 0; F < Work.In.size(); ++F) {
      auto In = take(On.Platform.mallocD<std::uint32_t>(Pixels));
      auto A = take(On.Platform.mallocD<std::uint32_t>(Pixels));
      auto B = take(On.Platform.mallocD<std::uint32_t>(Pixels));
      Stream.syncCopyHToD(Work.In[F], In);
      Stream.launch(Blur, Shape, In, A, W, H, 1, 0);
      Stream.launch(Blur, Shape, A, B, W, H, 0, 1);
      Stream.launch(Blend, Shape, In, B, A, W, H);
      check(Stream.syncCopyDToH(A, Work.Out[F]).takeStatus());
    }
  });
}
