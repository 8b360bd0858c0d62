# The build's options, and the settings that only this project's targets get.

find_package(CUDAToolkit 12 QUIET)
find_path(ACXXEL_OPENCL_INCLUDE_DIR CL/cl.h HINTS ${CUDAToolkit_INCLUDE_DIRS}
  DOC "The directory that holds CL/cl.h")
set(OpenCLFound OFF)
if(ACXXEL_OPENCL_INCLUDE_DIR)
  set(OpenCLFound ON)
endif()

option(ACXXEL_ENABLE_CUDA "Build the CUDA backend" ${CUDAToolkit_FOUND})
option(ACXXEL_ENABLE_OPENCL "Build the OpenCL backend" ${OpenCLFound})
option(ACXXEL_ENABLE_UNIT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(ACXXEL_ENABLE_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(ACXXEL_ENABLE_TOOLS "Build acxxel-info" ${PROJECT_IS_TOP_LEVEL})
option(ACXXEL_ENABLE_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(ACXXEL_ENABLE_BENCHMARKS "Build the benchmarks" OFF)
option(ACXXEL_ENABLE_DOXYGEN "Build the API reference" OFF)
option(ACXXEL_WARNINGS_AS_ERRORS "Fail on a compiler warning" OFF)

if(ACXXEL_ENABLE_CUDA AND NOT CUDAToolkit_FOUND)
  message(FATAL_ERROR "ACXXEL_ENABLE_CUDA needs the CUDA toolkit, 12.0 or "
    "later: put nvcc on PATH, or set CUDAToolkit_ROOT.")
endif()
if(ACXXEL_ENABLE_OPENCL AND NOT OpenCLFound)
  message(FATAL_ERROR "ACXXEL_ENABLE_OPENCL needs CL/cl.h: install "
    "opencl-c-headers, or set ACXXEL_OPENCL_INCLUDE_DIR.")
endif()
message(STATUS
  "Acxxel backends: CUDA ${ACXXEL_ENABLE_CUDA}, OpenCL ${ACXXEL_ENABLE_OPENCL}")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  # The programs in bin/ still run after the build directory has been moved.
  set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
  set(CMAKE_CXX_STANDARD 17 CACHE STRING "The C++ standard")
  set(CMAKE_CXX_EXTENSIONS OFF)
endif()

set(ACXXEL_WARNINGS -Wall -Wextra -Wpedantic -Wshadow -Wconversion
  -Wold-style-cast -Wcast-qual -Wnon-virtual-dtor -Woverloaded-virtual
  -Wimplicit-fallthrough -Wformat=2)
if(ACXXEL_WARNINGS_AS_ERRORS)
  list(APPEND ACXXEL_WARNINGS -Werror)
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--Werror=all-warnings>")
endif()
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:${ACXXEL_WARNINGS}>"
  "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=-Wall;-Xcompiler=-Wextra>")
