#include "drivers/cuda_nvtx.h"

#include <nvtx3/nvToolsExt.h>

#include <cstdlib>

namespace acxxel::drivers {

bool isNVTXWanted() noexcept {
  return secure_getenv("NVTX_INJECTION64_PATH") != nullptr;
}

void pushNVTXRange(const char *Name) noexcept { nvtxRangePushA(Name); }

void popNVTXRange() noexcept { nvtxRangePop(); }

} // namespace acxxel::drivers
