# A libcuda.so.1 in host memory, so that the CUDA backend runs without a GPU.
if(NOT ACXXEL_ENABLE_CUDA OR CUDAToolkit_VERSION VERSION_LESS 12.5)
  return()
endif()

add_library(acxxel-stand-in SHARED devices.cpp memory.cpp programs.cpp
  streams.cpp)
target_include_directories(acxxel-stand-in SYSTEM PRIVATE
  ${CUDAToolkit_INCLUDE_DIRS})
target_include_directories(acxxel-stand-in PRIVATE ..)
target_link_libraries(acxxel-stand-in PRIVATE Threads::Threads)
# Not in bin/, where the programs would find it instead of a real driver.
set_target_properties(acxxel-stand-in PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(acxxel-stand-in-conformance only_cuda.cpp)
target_link_libraries(acxxel-stand-in-conformance PRIVATE
  acxxel-runtime-conformance)
add_dependencies(acxxel-stand-in-conformance acxxel-stand-in)
set_target_properties(acxxel-stand-in-conformance PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

function(acxxel_test_on_stand_in Name Program Version)
  add_test(NAME ${Name} COMMAND ${Program} --gtest_filter=*/CUDA)
  set_tests_properties(${Name} PROPERTIES
    TIMEOUT 600
    FAIL_REGULAR_EXPRESSION "CUDA is absent"
    ENVIRONMENT ACXXEL_STAND_IN_VERSION=${Version}
    ENVIRONMENT_MODIFICATION
      "LD_LIBRARY_PATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

acxxel_test_on_stand_in(stand-in.conformance acxxel-stand-in-conformance 12050)
acxxel_test_on_stand_in(stand-in.old.conformance acxxel-stand-in-conformance 12000)
# `.ci/run asan` runs these on the newest version.
acxxel_test_on_stand_in(stand-in.old.hardening acxxel-hardening-tests 12000)
