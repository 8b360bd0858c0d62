// Acxxel inside a program that has its own OpenCL context, queue and buffer.

#include "example.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>

int main() {
  // What the program had before. A failure here shows as a refused handle.
  using Image = std::array<int, 9>;
  Image Pixels = {};
  auto *Device =
      take(use(acxxel::getOpenCLPlatform()).getNativeDevice<cl_device_id>());
  cl_context Context =
      clCreateContext(nullptr, 1, &Device, nullptr, nullptr, nullptr);
  cl_command_queue Queue = clCreateCommandQueue(Context, Device, 0, nullptr);
  cl_mem Buffer = clCreateBuffer(Context, CL_MEM_COPY_HOST_PTR, sizeof(Pixels),
                                 Pixels.data(), nullptr);

  /// [wrap]
  acxxel::Platform &Platform = *take(acxxel::wrapOpenCLContext(Context));
  acxxel::Stream Stream = take(Platform.wrapStream(Queue));
  auto Memory = take(Platform.wrapDeviceMemory<int>(Buffer, 9));
  /// [wrap]

  /// [region]
  // A tile of 2 by 2 goes to column 1 and row 1 of an image that is 3 wide.
  const int Tile[] = {1, 2, 3, 4};
  Stream.syncCopyHToD(Tile, Memory.asSpan().subspan(1 * 3 + 1),
                      acxxel::Region(2, 2).destinationPitch(3));
  /// [region]
  check(Stream.takeStatus());

  clEnqueueReadBuffer(Queue, Buffer, CL_TRUE, 0, sizeof(Pixels), Pixels.data(),
                      0, nullptr, nullptr);
  clReleaseMemObject(Buffer);
  clReleaseCommandQueue(Queue);
  clReleaseContext(Context);
  return verdict(Pixels == Image{0, 0, 0, 0, 1, 2, 0, 3, 4});
}
