// What a Kernel is: the meeting point of programs and launches.

#ifndef ACXXEL_CORE_KERNEL_H
#define ACXXEL_CORE_KERNEL_H

#include "core/object.h"

#include <acxxel/backend.h>

#include <memory>
#include <mutex>

namespace acxxel::core {

class Device;
struct PreparedSource;

/// A function with what it needs to run.
struct BoundFunction {
  std::shared_ptr<backend::Module> Module; ///< Null for a linked kernel.
  backend::Signature Signature;
  std::unique_ptr<backend::Function> Function;
  std::shared_ptr<const PreparedSource> Source; ///< Null if it has none.

  /// See core/offset_twin.h.
  struct {
    std::mutex Mutex;
    bool Tried = false;
    std::shared_ptr<BoundFunction> Function;
  } Twin;
};

class KernelState final : public Object {
public:
  static constexpr const char *Noun = "kernel";

  KernelState(Device &Where, std::shared_ptr<BoundFunction> Code) noexcept
      : Owner(Where), Bound(std::move(Code)) {}
  ~KernelState() override;

  Device &Owner;
  std::shared_ptr<BoundFunction> Bound;
};

} // namespace acxxel::core

#endif
