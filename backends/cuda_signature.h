// Reads CUDA kernels' signatures from PTX and from mangled names.

#ifndef ACXXEL_BACKENDS_CUDA_SIGNATURE_H
#define ACXXEL_BACKENDS_CUDA_SIGNATURE_H

#include <acxxel/backend.h>

namespace acxxel::cuda {

/// Whether \p Text starts as PTX must.
bool isPTX(std::string_view Text);

/// The kernels that PTX defines, as far as their names and sizes tell.
std::vector<backend::Signature> readPTXKernels(std::string_view PTX);

/// Gives a kernel whose Symbol and sizes are known its Name and, if the symbol
/// is mangled, its types. A name may stand for an enum or a typedef as well as
/// for a struct, so such types stay unknown.
void readMangledName(backend::Signature &Kernel);

/// Whether a probe would tell more about the kernel's types.
bool needsProbe(const backend::Signature &Kernel);

/// Source to append to a program, for probeExpression.
extern const char *const ProbeSource;

/// A name expression whose lowered name spells out a kernel's parameters.
std::string probeExpression(const std::string &KernelName);

/// Takes the kernel's types from the lowered name of its probeExpression.
void readProbe(const std::string &LoweredName, backend::Signature &Kernel);

} // namespace acxxel::cuda

#endif
