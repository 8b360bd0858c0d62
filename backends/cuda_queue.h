// CUDA streams and events.

#ifndef ACXXEL_BACKENDS_CUDA_QUEUE_H
#define ACXXEL_BACKENDS_CUDA_QUEUE_H

#include "drivers/cuda_driver.h"

#include <acxxel/backend.h>

namespace acxxel::cuda {

class QuickReader;

class Marker final : public backend::Marker {
public:
  static backend::Created<backend::Marker> create(CUcontext Context,
                                                  bool Timed);

  explicit Marker(CUcontext Owner) noexcept : Context(Owner) {}
  ~Marker() override;

  Expected<bool> isDone() override;
  Status wait() override;
  Expected<double> getSecondsSince(backend::Marker &Earlier) override;

  static CUevent of(backend::Marker &Point) noexcept {
    return static_cast<Marker &>(Point).Event;
  }

private:
  CUcontext Context;
  CUevent Event = nullptr;
};

backend::Created<backend::Queue> createQueue(CUcontext Context,
                                             QuickReader &Reader);

inline CUdeviceptr addressOf(backend::Location Place) noexcept {
  return reinterpret_cast<CUdeviceptr>(Place.Buffer) + Place.Offset;
}

} // namespace acxxel::cuda

#endif
