// Ranges for Nsight, through NVTX.

#ifndef ACXXEL_DRIVERS_CUDA_NVTX_H
#define ACXXEL_DRIVERS_CUDA_NVTX_H

namespace acxxel::drivers {

/// Whether a tool has asked for NVTX ranges.
bool isNVTXWanted() noexcept;
void pushNVTXRange(const char *Name) noexcept;
void popNVTXRange() noexcept;

} // namespace acxxel::drivers

#endif
