// Reads from a SPIR-V module what drivers do not check or do not tell.

#ifndef ACXXEL_BACKENDS_OPENCL_SPIRV_H
#define ACXXEL_BACKENDS_OPENCL_SPIRV_H

#include <acxxel/backend.h>

namespace acxxel::opencl {

bool isSPIRV(std::string_view Image);

/// Whether each instruction and function ends, and each function that is named
/// is there. Intel's CPU driver ends the process otherwise.
bool isWholeSPIRV(std::string_view Image);

/// Corrects the driver's account of a whole module's kernels. It may tell
/// nothing, which hides the shared memory parameters, or call each integer
/// signed, though the module does not say.
void correctFromSPIRV(std::string_view Image,
                      std::vector<backend::Signature> &Kernels);

} // namespace acxxel::opencl

#endif
