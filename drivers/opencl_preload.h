// NVIDIA's driver opens its compiler at the first build, even of a binary,
// which is nine tenths of a cache hit.

#ifndef ACXXEL_DRIVERS_OPENCL_PRELOAD_H
#define ACXXEL_DRIVERS_OPENCL_PRELOAD_H

#include <dlfcn.h>

#include <chrono>
#include <future>
#include <thread>

namespace acxxel::drivers {

/// Runs \p Slow, while another thread opens that compiler.
template <typename Body> void withNVIDIACompilerOpening(Body Slow) {
  std::packaged_task<void()> Open(
      [] { dlopen("libnvidia-nvvm.so.4", RTLD_LAZY); });
  const std::future<void> Opened = Open.get_future();
  std::thread(std::move(Open)).detach();
  Slow();
  // An exit meanwhile can crash. But a plugin's start-up calls us with the
  // loader's lock held, so the wait has a limit.
  Opened.wait_for(std::chrono::milliseconds(250));
}

} // namespace acxxel::drivers

#endif
