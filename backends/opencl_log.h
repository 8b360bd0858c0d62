// Makes an OpenCL build log name the user's own files and lines.

#ifndef ACXXEL_BACKENDS_OPENCL_LOG_H
#define ACXXEL_BACKENDS_OPENCL_LOG_H

#include <string>
#include <string_view>

namespace acxxel::opencl {

/// NVIDIA's compiler ignores `#line`, and writes `<kernel>:N` for line N of the
/// whole \p Source. This applies the directives to such places in \p Log.
std::string applyLineDirectives(std::string_view Log, std::string_view Source);

} // namespace acxxel::opencl

#endif
