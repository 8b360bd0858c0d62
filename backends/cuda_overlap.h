// Lets the device set a kernel up while the one before it is ending.
//
// Note [Overlap]. From compute capability 9.0, a launch may ask not to wait for
// the kernel before it, if its own code does. So a kernel that is compiled here
// gets that wait as its first statement, and asks only if its PTX shows that
// nothing can come before the wait. It then sees just what it would have seen.

#ifndef ACXXEL_BACKENDS_CUDA_OVERLAP_H
#define ACXXEL_BACKENDS_CUDA_OVERLAP_H

#include <acxxel/backend.h>

#include <optional>

namespace acxxel::cuda {

/// \p Source with the wait in each kernel that is written out plainly. Nothing
/// if there is none, if that could make worse code, or if the program overlaps
/// its kernels by itself.
std::optional<std::string> addWaits(std::string_view Source,
                                    const std::vector<std::string> &Flags = {});

/// Sets Signature::WaitsAtEntry for each of \p Kernels, from NVRTC's PTX.
void findWaits(std::string_view PTX, std::vector<backend::Signature> &Kernels);

} // namespace acxxel::cuda

#endif
