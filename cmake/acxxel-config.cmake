include(CMakeFindDependencyMacro)
find_dependency(Threads)

include("${CMAKE_CURRENT_LIST_DIR}/acxxel-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/AcxxelEmbed.cmake")
