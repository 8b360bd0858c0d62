// CUDA streams and events.

#ifndef ACXXEL_BACKENDS_CUDA_QUEUE_H
#define ACXXEL_BACKENDS_CUDA_QUEUE_H

#include "drivers/cuda_driver.h"

#include <acxxel/backend.h>

namespace acxxel::cuda {

class Marker final : public backend::Marker {
public:
  static backend::Created<backend::Marker> create(CUcontext Context,
                                                  bool Timed);

  /// Borrows \p Lent, unless that is null.
  Marker(CUcontext Owner, CUevent Lent) noexcept
      : Context(Owner), Event(Lent), Borrowed(Lent != nullptr) {}
  ~Marker() override;

  Expected<bool> isDone() override;
  Status wait() override;
  Expected<double> getSecondsSince(backend::Marker &Earlier) override;

  Expected<void *> getNative() override { return {Event}; }

  static CUevent of(backend::Marker &Point) noexcept {
    return static_cast<Marker &>(Point).Event;
  }

private:
  CUcontext Context;
  CUevent Event;
  bool Borrowed;
};

backend::Created<backend::Queue> createQueue(CUcontext Context,
                                             const StreamOptions &Options);

backend::Created<backend::Queue> wrapQueue(CUcontext Context, CUstream Stream);

inline CUdeviceptr addressOf(backend::Location Place) noexcept {
  return reinterpret_cast<CUdeviceptr>(Place.Buffer) + Place.Offset;
}

} // namespace acxxel::cuda

#endif
