# The compilers for this project's own .cu programs. The library needs neither.
# Sets ACXXEL_BUILD_CUDA_PROGRAMS if they can be built.

set(ACXXEL_BUILD_CUDA_PROGRAMS OFF)
if(NOT ACXXEL_ENABLE_CUDA)
  return()
endif()

# Machine code for one architecture, and PTX that any later GPU can load.
set(ACXXEL_CUDA_ARCHITECTURE 75 CACHE STRING
  "The oldest GPU that the tests and examples run on")
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES ${ACXXEL_CUDA_ARCHITECTURE})
endif()

# nvcc refuses host compilers newer than it knows; the backend works without it.
include(CheckLanguage)
if(NOT DEFINED ENV{CUDACXX})
  set(ENV{CUDACXX} "${CUDAToolkit_NVCC_EXECUTABLE}")
endif()
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  message(WARNING "nvcc does not work here, so the .cu programs are left out.")
  return()
endif()
set(ACXXEL_BUILD_CUDA_PROGRAMS ON)
set(CMAKE_CUDA_STANDARD 17)
enable_language(CUDA)

find_program(ACXXEL_CLANG_CUDA clang++-22
  DOC "A clang that compiles the .cu programs a second time")
if(NOT ACXXEL_CLANG_CUDA)
  message(STATUS "No clang++-22: only nvcc will build the .cu programs")
endif()

# add_executable for .cu files that clang compiles, with the target's include
# directories and definitions. CMake itself drives only one CUDA compiler.
function(acxxel_add_clang_cuda_executable Target)
  add_executable(${Target})
  set_target_properties(${Target} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(${Target} PRIVATE CUDA::cudart_static)
  set(Includes "$<TARGET_PROPERTY:${Target},INCLUDE_DIRECTORIES>")
  list(JOIN CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES "|" Implicit)
  string(REPLACE "+" "[+]" Implicit "${Implicit}")
  set(Includes "$<FILTER:${Includes},EXCLUDE,^(${Implicit})?$>")
  set(Defines "$<TARGET_PROPERTY:${Target},COMPILE_DEFINITIONS>")
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE Toolkit)
  foreach(Source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH Source)
    cmake_path(GET Source STEM Stem)
    set(Object "${CMAKE_CURRENT_BINARY_DIR}/${Target}-${Stem}.o")
    add_custom_command(OUTPUT "${Object}"
      COMMAND "${ACXXEL_CLANG_CUDA}" -std=c++17 -O1 -fPIC ${ACXXEL_WARNINGS}
        -Wno-sign-conversion "--cuda-path=${ACXXEL_CUDA_TOOLKIT_ROOT}"
        --cuda-gpu-arch=sm_${ACXXEL_CUDA_ARCHITECTURE} --cuda-include-ptx=all
        -Wno-unknown-cuda-version --no-offload-new-driver ${Toolkit}
        "-I$<JOIN:${Includes},;-I>"
        "$<$<BOOL:${Defines}>:-D$<JOIN:${Defines},;-D>>"
        -MD -MF "${Object}.d" -c "${Source}" -o "${Object}"
      DEPENDS "${Source}"
      DEPFILE "${Object}.d"
      COMMENT "Building ${Stem}.cu with clang"
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${Target} PRIVATE "${Object}")
  endforeach()
endfunction()
