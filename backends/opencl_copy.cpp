#include "backends/opencl_copy.h"

#include <algorithm>
#include <array>

namespace acxxel::opencl {

using backend::Location;
using backend::RegionCopy;
using drivers::checkCL;
using drivers::CL;

namespace {

cl_mem bufferOf(Location Place) noexcept {
  return static_cast<cl_mem>(Place.Buffer);
}

cl_int enqueueRect(cl_command_queue Queue, const RegionCopy &Copy) {
  // Drivers check the bounds row by row, so the offset is split up.
  const auto OriginOf = [&](const RegionCopy::Side &Side) {
    const std::size_t Offset = Side.Memory.Offset;
    const std::size_t Slice = Copy.Depth > 1 ? Offset / Side.SlicePitch : 0;
    return std::array{Offset % Side.RowPitch,
                      (Offset - Slice * Side.SlicePitch) / Side.RowPitch,
                      Slice};
  };
  const auto &[To, From, Width, Height, Depth] = Copy;
  const std::array Size = {Width, Height, Depth};
  const std::array Written = OriginOf(To);
  const std::array Read = OriginOf(From);
  if (From.Host)
    return CL.EnqueueWriteBufferRect(
        Queue, bufferOf(To.Memory), CL_FALSE, Written.data(), Read.data(),
        Size.data(), To.RowPitch, To.SlicePitch, From.RowPitch, From.SlicePitch,
        From.Host, 0, nullptr, nullptr);
  if (To.Host)
    return CL.EnqueueReadBufferRect(
        Queue, bufferOf(From.Memory), CL_FALSE, Read.data(), Written.data(),
        Size.data(), From.RowPitch, From.SlicePitch, To.RowPitch, To.SlicePitch,
        To.Host, 0, nullptr, nullptr);
  return CL.EnqueueCopyBufferRect(
      Queue, bufferOf(From.Memory), bufferOf(To.Memory), Read.data(),
      Written.data(), Size.data(), From.RowPitch, From.SlicePitch, To.RowPitch,
      To.SlicePitch, 0, nullptr, nullptr);
}

/// \p Count slices from \p First on; or rows, if there is one slice.
RegionCopy partOf(RegionCopy Copy, std::size_t First,
                  std::size_t Count) noexcept {
  const bool Slices = Copy.Depth > 1;
  (Slices ? Copy.Depth : Copy.Height) = Count;
  for (RegionCopy::Side *Side : {&Copy.To, &Copy.From}) {
    const std::size_t Skipped =
        First * (Slices ? Side->SlicePitch : Side->RowPitch);
    if (Side->Host)
      Side->Host = static_cast<char *>(Side->Host) + Skipped;
    else
      Side->Memory.Offset += Skipped;
    if (Copy.Depth == 1)
      Side->SlicePitch = Copy.Height * Side->RowPitch;
  }
  return Copy;
}

} // namespace

Status enqueueWrite(cl_command_queue Queue, Location To, const void *From,
                    std::size_t Bytes) {
  return checkCL(CL.EnqueueWriteBuffer(Queue, bufferOf(To), CL_FALSE, To.Offset,
                                       Bytes, From, 0, nullptr, nullptr),
                 "clEnqueueWriteBuffer");
}

Status enqueueRead(cl_command_queue Queue, void *To, Location From,
                   std::size_t Bytes, bool Wait) {
  return checkCL(CL.EnqueueReadBuffer(Queue, bufferOf(From),
                                      Wait ? CL_TRUE : CL_FALSE, From.Offset,
                                      Bytes, To, 0, nullptr, nullptr),
                 "clEnqueueReadBuffer");
}

Status enqueueCopy(cl_command_queue Queue, Location To, Location From,
                   std::size_t Bytes) {
  return checkCL(CL.EnqueueCopyBuffer(Queue, bufferOf(From), bufferOf(To),
                                      From.Offset, To.Offset, Bytes, 0, nullptr,
                                      nullptr),
                 "clEnqueueCopyBuffer");
}

Status enqueueRegion(cl_command_queue Queue, const RegionCopy &Copy) {
  const auto &[To, From, Width, Height, Depth] = Copy;
  if (Height * Depth == 1)
    return From.Host ? enqueueWrite(Queue, To.Memory, From.Host, Width)
           : To.Host ? enqueueRead(Queue, To.Host, From.Memory, Width, false)
                     : enqueueCopy(Queue, To.Memory, From.Memory, Width);
  // Drivers refuse some valid regions: NVIDIA's if the padding of the last row
  // or slice lies past the buffer, PoCL if the two sides' rows interleave.
  const cl_int Result = enqueueRect(Queue, Copy);
  if (Result != CL_INVALID_VALUE && Result != CL_MEM_COPY_OVERLAP)
    return checkCL(Result, "clEnqueueCopyBufferRect");
  const std::size_t Count = Depth > 1 ? Depth : Height;
  const std::size_t Cut =
      Count - std::max(std::size_t{1},
                       Result == CL_INVALID_VALUE ? Count / 64 : Count / 2);
  ACXXEL_TRY(enqueueRegion(Queue, partOf(Copy, 0, Cut)));
  return enqueueRegion(Queue, partOf(Copy, Cut, Count - Cut));
}

Status enqueueFill(cl_command_queue Queue, Location To, std::size_t Bytes,
                   const void *Pattern, std::size_t PatternBytes) {
  // NVIDIA's driver silently cuts the size to 32 bits.
  constexpr std::size_t Most = std::size_t{1} << 30;
  for (std::size_t Done = 0; Done < Bytes; Done += Most)
    ACXXEL_TRY(checkCL(CL.EnqueueFillBuffer(Queue, bufferOf(To), Pattern,
                                            PatternBytes, To.Offset + Done,
                                            std::min(Most, Bytes - Done), 0,
                                            nullptr, nullptr),
                       "clEnqueueFillBuffer"));
  return {};
}

} // namespace acxxel::opencl
