// An OpenCL kernel, ready to launch.

#ifndef ACXXEL_BACKENDS_OPENCL_FUNCTION_H
#define ACXXEL_BACKENDS_OPENCL_FUNCTION_H

#include "drivers/opencl_driver.h"
#include "spin_lock.h"

#include <acxxel/backend.h>

#include <cstdint>
#include <vector>

namespace acxxel::opencl {

class Function final : public backend::Function {
public:
  /// Makes a `cl_kernel` of its own from a built program.
  static backend::Created<backend::Function>
  create(cl_program Program, cl_device_id Device,
         const backend::Signature &Kernel);

  ~Function() override;

  Status launch(cl_command_queue Queue, const backend::Launch &Shape);

  /// Call before releasing a buffer: a new one may get the same handle.
  static void forgetBuffers() noexcept;

private:
  /// What the kernel holds for one parameter, so that it is set only when it
  /// changes.
  struct Slot {
    bool Shared = false;
    bool MayBeBuffer = true;
    std::size_t Size = 0;    ///< 0 if the value is not remembered.
    std::uint64_t Value = 0; ///< Its first bytes.

    bool holds(const void *Given, std::size_t Bytes) const noexcept;
  };

  [[gnu::cold]] void forgetArguments(bool NextTimeToo) noexcept;
  [[gnu::noinline]] Status setArgument(cl_uint Index, const void *Value,
                                       std::size_t Size);

  SpinLock Mutex; ///< Arguments are shared state until the enqueue.
  std::vector<Slot> Slots;
  std::uint64_t SeenReleases = 0;
};

} // namespace acxxel::opencl

#endif
