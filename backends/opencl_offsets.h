// Rewrites an OpenCL C kernel so that its pointers may start anywhere.

#ifndef ACXXEL_BACKENDS_OPENCL_OFFSETS_H
#define ACXXEL_BACKENDS_OPENCL_OFFSETS_H

#include <acxxel/backend.h>

namespace acxxel::opencl {

/// See Compiler::addOffsets. It edits the kernel itself: a wrapper that called
/// it would share its `__local` variables among all groups on PoCL. Lines keep
/// their numbers.
std::string addOffsets(std::string_view Source,
                       const backend::Signature &Kernel);

} // namespace acxxel::opencl

#endif
