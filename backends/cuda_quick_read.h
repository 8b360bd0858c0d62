// Reads a few bytes from the device with the least latency.

#ifndef ACXXEL_BACKENDS_CUDA_QUICK_READ_H
#define ACXXEL_BACKENDS_CUDA_QUICK_READ_H

#include "drivers/cuda_driver.h"

#include <acxxel/backend.h>

#include <atomic>
#include <mutex>
#include <vector>

namespace acxxel::cuda {

/// A tiny kernel stores the bytes into pinned memory, where the host is already
/// looking for them. That saves the hand-over to the copy engine and the
/// driver's own wait. One for each device; it lives as long as the process.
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
  CUfunction Kernel = nullptr;
  bool Broken = false;
  Mailbox *Idle = nullptr;
};

} // namespace acxxel::cuda

#endif
