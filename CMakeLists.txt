cmake_minimum_required(VERSION 3.22)
project(acxxel VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "A host-side runtime for CUDA and OpenCL devices")

include(GNUInstallDirs)
include(cmake/AcxxelOptions.cmake)
include(cmake/AcxxelHeaders.cmake)
include(cmake/AcxxelEmbed.cmake)
find_package(Threads REQUIRED)

# A target of its own, so that tests of the private parts can link them even
# when the library is shared and hides them.
add_library(acxxel-objects OBJECT)
target_include_directories(acxxel-objects PUBLIC
  "${PROJECT_SOURCE_DIR}" "${ACXXEL_STAGED_INCLUDE_DIR}")
target_compile_features(acxxel-objects PUBLIC cxx_std_17)
target_link_libraries(acxxel-objects PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(acxxel-objects PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  POSITION_INDEPENDENT_CODE ON)

set(Patterns acxxel.cpp core/*.cpp algorithms/*.cpp)
if(ACXXEL_ENABLE_CUDA)
  list(APPEND Patterns cuda_acxxel.cpp backends/cuda_*.cpp drivers/cuda_*.cpp
    drivers/nvrtc*.cpp)
  target_include_directories(acxxel-objects SYSTEM PUBLIC
    ${CUDAToolkit_INCLUDE_DIRS})
  cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH ACXXEL_CUDA_TOOLKIT_ROOT)
  target_compile_definitions(acxxel-objects PUBLIC
    ACXXEL_CUDA_TOOLKIT_ROOT="${ACXXEL_CUDA_TOOLKIT_ROOT}")
endif()
if(ACXXEL_ENABLE_OPENCL)
  list(APPEND Patterns opencl_acxxel.cpp backends/opencl_*.cpp
    drivers/opencl_*.cpp)
  target_include_directories(acxxel-objects SYSTEM PUBLIC
    "${ACXXEL_OPENCL_INCLUDE_DIR}")
endif()
file(GLOB Sources CONFIGURE_DEPENDS ${Patterns})
target_sources(acxxel-objects PRIVATE ${Sources})
acxxel_embed_program(acxxel-objects PortableHeaders kernels/kernel.h)
acxxel_embed_program(acxxel-objects Skeletons
  algorithms/skeletons/specialization.cl)

add_library(acxxel $<TARGET_OBJECTS:acxxel-objects>)
add_library(acxxel::acxxel ALIAS acxxel)
target_include_directories(acxxel INTERFACE
  "$<BUILD_INTERFACE:${ACXXEL_STAGED_INCLUDE_DIR}>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_compile_features(acxxel INTERFACE cxx_std_17)
target_link_libraries(acxxel PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(acxxel PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(NOT PROJECT_IS_TOP_LEVEL)
  # As when installed, the headers are spared the consumer's own warnings.
  target_include_directories(acxxel SYSTEM INTERFACE
    "$<BUILD_INTERFACE:${ACXXEL_STAGED_INCLUDE_DIR}>")
endif()
if(BUILD_SHARED_LIBS)
  # nodelete: worker threads and driver callbacks outlive a dlclose.
  target_link_options(acxxel PRIVATE LINKER:-z,nodelete
    "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map")
endif()

if(ACXXEL_ENABLE_TOOLS)
  add_subdirectory(tools)
endif()
if(ACXXEL_ENABLE_INSTALL)
  include(cmake/AcxxelInstall.cmake)
endif()
if(ACXXEL_ENABLE_DOXYGEN)
  include(cmake/AcxxelDocs.cmake)
endif()

if(ACXXEL_ENABLE_UNIT_TESTS OR ACXXEL_ENABLE_EXAMPLES OR ACXXEL_ENABLE_BENCHMARKS)
  include(cmake/AcxxelCUDAPrograms.cmake)
  if(ACXXEL_ENABLE_OPENCL)
    # For the programs that call OpenCL themselves.
    find_package(OpenCL QUIET)
  endif()
  enable_testing()
endif()
if(ACXXEL_ENABLE_UNIT_TESTS)
  add_subdirectory(tests)
endif()
if(ACXXEL_ENABLE_EXAMPLES)
  add_subdirectory(examples)
endif()
if(ACXXEL_ENABLE_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
