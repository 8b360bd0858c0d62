// A second build of a kernel, which takes an offset with each pointer.

#ifndef ACXXEL_CORE_OFFSET_TWIN_H
#define ACXXEL_CORE_OFFSET_TWIN_H

#include "core/arguments.h"
#include "core/kernel.h"

namespace acxxel::core {

/// The kernel's twin if no view can serve one of the launch's slices. Null
/// otherwise, and if no twin can be built.
Expected<std::shared_ptr<BoundFunction>>
chooseTwin(Device &Where, BoundFunction &Kernel, const BoundArguments &Bound);

/// The same arguments for the twin: whole buffers, and then their offsets.
void bindForTwin(const backend::Signature &Kernel, const BoundArguments &Bound,
                 BoundArguments &Extended);

} // namespace acxxel::core

#endif
