// CLBlast on a Stream and DeviceMemory.

#include "example.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <clblast.h>

#include <array>
#include <string>

int main() {
  using Vector = std::array<float, 4>;
  acxxel::Platform &OpenCL = use(acxxel::getOpenCLPlatform());
  acxxel::Stream Stream = take(OpenCL.createStream());
  const auto X = take(Stream.upload(Vector{1, 2, 3, 4}));
  auto Y = take(Stream.upload(Vector{10, 20, 30, 40}));

  /// [clblast]
  // A slice goes in as its allocation's buffer and an offset.
  const auto Tail = Y.asSpan().subspan(1);
  auto *Queue = take(Stream.getNativeHandle<cl_command_queue>());
  const clblast::StatusCode Result =
      clblast::Axpy(3, 2.0F, static_cast<cl_mem>(X.handle()), 0, 1,
                    static_cast<cl_mem>(Tail.baseHandle()),
                    static_cast<std::size_t>(Tail.offset()), 1, &Queue);
  if (Result != clblast::StatusCode::kSuccess)
    Stream.reportError(acxxel::Status(
        "CLBlast gave " + std::to_string(static_cast<int>(Result))));
  /// [clblast]

  Vector Host{};
  check(Stream.syncCopyDToH(Y, Host).takeStatus());
  return verdict(Host == Vector{10, 22, 34, 46});
}
