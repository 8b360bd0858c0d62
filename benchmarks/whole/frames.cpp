#include "frames.h"

#include <algorithm>

namespace bench {

namespace {

std::uint32_t average(std::uint32_t A, std::uint32_t B) {
  std::uint32_t Mean = 0;
  for (int Shift = 0; Shift < 32; Shift += 8)
    Mean |= ((A >> Shift & 255) + (B >> Shift & 255)) / 2 << Shift;
  return Mean;
}

} // namespace

Frames::Frames(int Columns, int Rows, std::size_t Count)
    : Width(Columns), Height(Rows),
      Bytes(static_cast<std::size_t>(Width * Height) * sizeof(std::uint32_t)),
      GridX(static_cast<unsigned>(Width + 31) / 32),
      GridY(static_cast<unsigned>(Height + 7) / 8), In(Count), Out(Count) {
  std::uint32_t Noise = 1;
  for (auto &Frame : In) {
    Frame.resize(Bytes / sizeof(std::uint32_t));
    for (std::uint32_t &Pixel : Frame)
      Pixel = Noise += 2654435761U;
  }
}

void Frames::clear() {
  for (auto &Frame : Out)
    Frame.assign(In[0].size(), 0);
}

void Frames::verify() const {
  for (std::size_t F = 0; F < In.size(); ++F) {
    const auto At = [&](int X, int Y) {
      const int Index =
          std::clamp(Y, 0, Height - 1) * Width + std::clamp(X, 0, Width - 1);
      return In[F][static_cast<std::size_t>(Index)];
    };
    const auto Across = [&](int X, int Y) {
      return average(average(At(X - 1, Y), At(X + 1, Y)), At(X, Y));
    };
    // Several pixels of every page.
    for (int I = Width * Height - 1; I >= 0; I -= 251) {
      const int X = I % Width;
      const int Y = I / Width;
      const std::uint32_t Blurred =
          average(average(Across(X, Y - 1), Across(X, Y + 1)), Across(X, Y));
      require(Out[F][static_cast<std::size_t>(I)] == average(At(X, Y), Blurred),
              "a frame has a wrong pixel");
    }
  }
}

} // namespace bench
