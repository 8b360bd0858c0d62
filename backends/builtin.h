// The backends that come with the library. Open each at most once.

#ifndef ACXXEL_BACKENDS_BUILTIN_H
#define ACXXEL_BACKENDS_BUILTIN_H

#include <acxxel/backend.h>

namespace acxxel {

namespace cuda {
backend::Created<backend::Backend> open();
} // namespace cuda

namespace opencl {
backend::Created<backend::Backend> open();
/// The devices of the application's own `cl_context`.
backend::Created<backend::Backend> wrap(void *Context);
} // namespace opencl

} // namespace acxxel

#endif
