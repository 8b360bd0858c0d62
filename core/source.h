// Turns a program's files and options into one text for the compiler.
//
// Design note: includes are inlined here, with #line directives, so that
// encodings, odd paths and embedded files work alike on every compiler, and so
// that the text is the cache's key. Conditions are not evaluated: every branch
// is expanded, and an include that cannot be becomes an #error, which counts
// only if the compiler reaches it.

#ifndef ACXXEL_CORE_SOURCE_H
#define ACXXEL_CORE_SOURCE_H

#include "core/source_files.h"
#include "core/source_options.h"

#include <acxxel/backend.h>

namespace acxxel::core {

inline constexpr std::size_t MaxIncludeDepth = 200;

struct PreparedSource {
  backend::CompileRequest Request;
  /// Whether Request's source and flags decide the result.
  bool Cacheable = true;
  /// Whether the compiler will read some of the user's headers by itself.
  bool LeavesHeaders = false;
};

/// Expands \p Main, which must be one of \p Files.
Expected<PreparedSource> prepareSource(SourceFiles &Files,
                                       const SourceFile &Main,
                                       const BuildOptions &Options);

} // namespace acxxel::core

#endif
