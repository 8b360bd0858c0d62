/// \file
/// Frames from vectors through three filters and back, with temporaries.

#ifndef ACXXEL_BENCHMARKS_WHOLE_FRAMES_H
#define ACXXEL_BENCHMARKS_WHOLE_FRAMES_H

#include "form.h"

#include <cstdint>
#include <vector>

namespace bench {

struct Frames {
  Frames(int Columns, int Rows, std::size_t Count);
  void clear();
  void verify() const;

  int Width, Height;
  std::size_t Bytes;                               ///< Of a frame.
  unsigned GridX, GridY;                           ///< In blocks of 32 by 8.
  std::vector<std::vector<std::uint32_t>> In, Out; ///< Four bytes a pixel.
};

Form<Frames> framesAcxxel, framesPlain, framesTuned, framesOpenCL;

} // namespace bench

#endif
