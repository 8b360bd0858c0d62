// Rewrites an OpenCL C kernel so that its pointers may start anywhere.

#ifndef ACXXEL_BACKENDS_OPENCL_OFFSETS_H
#define ACXXEL_BACKENDS_OPENCL_OFFSETS_H

#include <acxxel/backend.h>

namespace acxxel::opencl {

/// See Compiler::addOffsets. It edits the kernel itself. If macros hide that
/// and the kernel is \p Callable, it renames it and adds one that calls it.
std::string addOffsets(std::string_view Source,
                       const backend::Signature &Kernel,
                       const backend::Function *Callable = nullptr);

} // namespace acxxel::opencl

#endif
