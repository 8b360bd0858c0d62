# Lays the public headers out in the build tree as they are installed, so that
# names such as span.h and config.h are never on a consumer's include path.
#
# Sets ACXXEL_STAGED_INCLUDE_DIR, and ACXXEL_HEADERS: the source files of the
# <acxxel/NAME.h> headers.

set(ACXXEL_STAGED_INCLUDE_DIR "${PROJECT_BINARY_DIR}/include")
file(GLOB ACXXEL_HEADERS CONFIGURE_DEPENDS span.h status.h fixed_vector.h
  backend.h api/*.h kernels/*.h algorithms/algorithms.h)

configure_file(config.h.in "${ACXXEL_STAGED_INCLUDE_DIR}/acxxel/config.h")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/acxxel.h"
  "${ACXXEL_STAGED_INCLUDE_DIR}/acxxel.h" SYMBOLIC)
foreach(Header IN LISTS ACXXEL_HEADERS)
  cmake_path(GET Header FILENAME Name)
  file(CREATE_LINK "${Header}" "${ACXXEL_STAGED_INCLUDE_DIR}/acxxel/${Name}"
    SYMBOLIC)
endforeach()
list(APPEND ACXXEL_HEADERS "${ACXXEL_STAGED_INCLUDE_DIR}/acxxel/config.h")
