#include "requests.h"

#include "harness.h"

#include <algorithm>
#include <numeric>

namespace bench {

Requests::Requests(std::size_t Count) : All(Count) {
  unsigned Noise = 1;
  const auto Next = [&] { return (Noise = Noise * 1664525 + 1013904223) >> 8; };
  for (Request &Each : All) {
    // From 512 bytes up, about as many in each octave.
    const std::size_t Most = (MostBytes / sizeof(int)) >> Next() % 9;
    const std::size_t Size = Most - Next() % (Most / 2);
    Each = {static_cast<int>(Size),
            Size * sizeof(int),
            static_cast<unsigned>(Size + 255) / 256,
            std::vector<int>(Size),
            {}};
    for (int &Value : Each.In)
      Value = static_cast<int>(Next());
  }
}

void Requests::clear() {
  for (Request &Each : All)
    Each.Out.assign(Each.In.size(), 0);
}

void Requests::verify() const {
  for (const Request &Each : All) {
    std::vector<int> Right(Each.In.size());
    std::adjacent_difference(Each.In.begin(), Each.In.end(), Right.begin());
    require(Each.Out == Right, "a request got a wrong answer");
  }
}

void Requests::serve(
    const std::function<void(std::size_t, Request &)> &Answer) {
  // PoCL up to 5.0 can abort if a grid widens while other streams use it.
  if (!std::exchange(Served, true))
    Answer(0, *std::max_element(All.begin(), All.end(),
                                [](const Request &A, const Request &B) {
                                  return A.Size < B.Size;
                                }));
  secondsOnThreads(
      Threads, [](std::size_t) {},
      [&](std::size_t Thread) {
        for (std::size_t I = Thread; I < All.size(); I += Threads)
          Answer(Thread, All[I]);
      });
}

} // namespace bench
