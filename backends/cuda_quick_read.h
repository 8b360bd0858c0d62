// Reads a few bytes from the device with the least latency.

#ifndef ACXXEL_BACKENDS_CUDA_QUICK_READ_H
#define ACXXEL_BACKENDS_CUDA_QUICK_READ_H

#include "drivers/cuda_driver.h"

#include <acxxel/backend.h>

#include <mutex>

namespace acxxel::cuda {

/// Copies into pinned memory and watches the bytes arrive, which saves the
/// driver's own staging and its wait. One for each device; it lives as long as
/// the process.
class QuickReader {
public:
  /// Reads after the stream's earlier work, and waits. False if it leaves this
  /// read to the driver. The context must be current.
  Expected<bool> tryRead(CUstream Stream, void *To, CUdeviceptr From,
                         std::size_t Bytes);

private:
  struct Mailbox;

  Mailbox *acquire();
  void release(Mailbox *Used) noexcept;

  std::mutex Mutex;
  Mailbox *Idle = nullptr;
};

} // namespace acxxel::cuda

#endif
