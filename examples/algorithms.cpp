// Reduce, transform and scan with no kernel file: turns weights into a
// cumulative distribution, and finds its median.

#include "example.h"

#include <acxxel/algorithms.h>

int main() {
  constexpr int Count = 1 << 20;
  acxxel::Platform &Platform = use(acxxel::getDefaultPlatform());
  acxxel::Stream Stream = take(Platform.createStream());
  auto Weights = take(Platform.mallocD<float>(Count));
  Stream.asyncFillD(Weights, 3.0F);

  const float Total = take(acxxel::reduce(Stream, Weights, 0.0F));
  acxxel::transform(Stream, Weights, Weights, "a / b", Total);
  acxxel::inclusiveScan(Stream, Weights, Weights);
  // A call that returns a value also reports the errors of those before it.
  const int Median = take(
      acxxel::transformReduce(Stream, Weights, 0, "a + b", "a <= b", 0.5F));

  std::printf("The median is at %d of %d.\n", Median, Count);
  return verdict(std::abs(Median - Count / 2) <= 1);
}
