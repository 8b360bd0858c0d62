#include "backends/opencl_copy.h"

#include <algorithm>
#include <array>
#include <cstring>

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

/// NVIDIA's driver counts patterns from the buffer's start in 31 bits: past
/// that it faults, or silently fills too little.
Status fillInPieces(cl_command_queue Queue, Location To, std::size_t Bytes,
                    const void *Pattern, std::size_t PatternBytes) {
  constexpr std::size_t Window = std::size_t{1} << 30;
  while (Bytes > 0) {
    const std::size_t Inside = To.Offset % Window;
    const std::size_t Piece = std::min(Bytes, Window - Inside);
    drivers::Owned<cl_mem> View;
    if (To.Offset >= Window) {
      ACXXEL_TRY_VALUE(Made, createSubBuffer({To.Buffer, To.Offset - Inside},
                                             Inside + Piece));
      View = std::move(Made);
    }
    const cl_int Result =
        CL.EnqueueFillBuffer(Queue, View ? View.get() : bufferOf(To), Pattern,
                             PatternBytes, Inside, Piece, 0, nullptr, nullptr);
    if (View)
      drivers::releaseWhenSafe(View.release());
    ACXXEL_TRY(checkCL(Result, "clEnqueueFillBuffer"));
    To.Offset += Piece;
    Bytes -= Piece;
  }
  return {};
}

} // namespace

Expected<drivers::Owned<cl_mem>> createSubBuffer(Location Start,
                                                 std::size_t Bytes) {
  using drivers::query;
  cl_mem Whole = bufferOf(Start);
  cl_buffer_region Part = {Start.Offset, Bytes};
  // Sub-buffers do not nest, and the application may have lent one.
  const auto Get = CL.GetMemObjectInfo;
  if (auto *Parent =
          query<cl_mem>(Get, Whole, cl_uint{CL_MEM_ASSOCIATED_MEMOBJECT})) {
    Part.origin += query<std::size_t>(Get, Whole, cl_uint{CL_MEM_OFFSET});
    Whole = Parent;
  }
  cl_int Result = CL_SUCCESS;
  drivers::Owned<cl_mem> Made(CL.CreateSubBuffer(
      Whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &Part, &Result));
  ACXXEL_TRY(checkCL(Result, "clCreateSubBuffer"));
  return Made;
}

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
    return checkCL(Result, From.Host ? "clEnqueueWriteBufferRect"
                           : To.Host ? "clEnqueueReadBufferRect"
                                     : "clEnqueueCopyBufferRect");
  const std::size_t Count = Depth > 1 ? Depth : Height;
  const std::size_t Cut =
      Count - std::max(std::size_t{1},
                       Result == CL_INVALID_VALUE ? Count / 64 : Count / 2);
  ACXXEL_TRY(enqueueRegion(Queue, partOf(Copy, 0, Cut)));
  return enqueueRegion(Queue, partOf(Copy, Cut, Count - Cut));
}

Status enqueueFill(cl_command_queue Queue, Location To, std::size_t Bytes,
                   const void *Pattern, std::size_t PatternBytes) {
  constexpr std::size_t WorthWidening = std::size_t{1} << 20;
  if (Bytes < WorthWidening || PatternBytes == WidestPattern)
    return fillInPieces(Queue, To, Bytes, Pattern, PatternBytes);

  // A driver stores one pattern at a time: bytes are seven times slower.
  char Wide[WidestPattern];
  for (std::size_t At = 0; At < WidestPattern; At += PatternBytes)
    std::memcpy(Wide + At, Pattern, PatternBytes);
  const std::size_t Head = -To.Offset % WidestPattern;
  const std::size_t Body = (Bytes - Head) / WidestPattern * WidestPattern;
  ACXXEL_TRY(fillInPieces(Queue, To, Head, Pattern, PatternBytes));
  ACXXEL_TRY(fillInPieces(Queue, {To.Buffer, To.Offset + Head}, Body, Wide,
                          WidestPattern));
  return fillInPieces(Queue, {To.Buffer, To.Offset + Head + Body},
                      Bytes - Head - Body, Pattern, PatternBytes);
}

} // namespace acxxel::opencl
