# The README's program, given as README_DIR, in a project that is hard to please.
# Acxxel is fetched from ACXXEL_GIT_URL if that is set, and else found.
cmake_minimum_required(VERSION 3.22)
project(consumer CXX)
enable_testing()

if(ACXXEL_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(acxxel GIT_REPOSITORY "${ACXXEL_GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(acxxel)
else()
  find_package(acxxel 0.1 REQUIRED)
endif()

get_directory_property(Options COMPILE_OPTIONS)
get_target_property(Exported acxxel::acxxel INTERFACE_COMPILE_OPTIONS)
if(Options OR Exported OR CMAKE_BUILD_TYPE OR CMAKE_CXX_STANDARD
   OR TARGET acxxel-test-support OR TARGET acxxel-example-demo
   OR TARGET acxxel-info)
  message(FATAL_ERROR "Acxxel changed the settings or targets of its consumer")
endif()

add_executable(scale "${README_DIR}/main.cpp" own_headers.cpp)
acxxel_embed_program(scale Scale "${README_DIR}/scale.cl")
target_compile_options(scale PRIVATE -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(scale PRIVATE acxxel::acxxel)

# The consumer's own config.h, span.h and status.h, searched after Acxxel's
# directories here, and before them in `check`.
foreach(Name config span status)
  file(WRITE "${PROJECT_BINARY_DIR}/own/${Name}.h" "#define OWN_${Name} 1\n")
endforeach()
target_compile_options(scale PRIVATE "-idirafter${PROJECT_BINARY_DIR}/own")
