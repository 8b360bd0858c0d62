# A profiler that is injected through NVTX sees the timeline's host ranges.
if(NOT ACXXEL_ENABLE_CUDA)
  return()
endif()

add_library(nvtx-profiler MODULE profiler.cpp)
target_include_directories(nvtx-profiler SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
add_executable(nvtx-ranges ranges.cpp)
target_link_libraries(nvtx-ranges PRIVATE acxxel::acxxel)

add_test(NAME nvtx-ranges COMMAND nvtx-ranges)
set_tests_properties(nvtx-ranges PROPERTIES
  ENVIRONMENT "NVTX_INJECTION64_PATH=$<TARGET_FILE:nvtx-profiler>"
  PASS_REGULAR_EXPRESSION "\\(my range \\(getPlatform \\)\\)")
