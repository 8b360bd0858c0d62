find_package(benchmark REQUIRED)
add_link_options($<$<CONFIG:Release>:-s>)
include_directories("${CMAKE_CURRENT_SOURCE_DIR}" "${CMAKE_CURRENT_BINARY_DIR}")
# So that bin/ runs on another machine, and the peers find NVRTC.
set(CMAKE_BUILD_RPATH "$ORIGIN" ${CUDAToolkit_LIBRARY_DIR})

add_library(acxxel-bench-drivers STATIC driver.cpp)
target_link_libraries(acxxel-bench-drivers PUBLIC
  acxxel::acxxel Threads::Threads ${CMAKE_DL_LIBS})

add_executable(acxxel-bench-child startup_child.cpp)
target_link_libraries(acxxel-bench-child PRIVATE acxxel-bench-drivers)

add_executable(acxxel-bench main.cpp harness.cpp table.cpp rig.cpp calls.cpp
  copies.cpp replay.cpp matmul.cpp startup.cpp operations.cpp whole/rows.cpp
  algorithms.cpp)
target_link_libraries(acxxel-bench PRIVATE
  acxxel-bench-drivers benchmark::benchmark)
add_dependencies(acxxel-bench acxxel-bench-child)
acxxel_embed_program(acxxel-bench PortableMatmul matmul_portable.cl)
acxxel_embed_program(acxxel-bench PlainMatmul matmul_plain.cuh)

set(Forms acxxel.cpp)
if(ACXXEL_ENABLE_CUDA)
  target_sources(acxxel-bench-drivers PRIVATE driver_cuda.cpp)
  target_include_directories(acxxel-bench-drivers SYSTEM PRIVATE
    ${CUDAToolkit_INCLUDE_DIRS})
endif()
if(ACXXEL_BUILD_CUDA_PROGRAMS)
  target_sources(acxxel-bench PRIVATE cuda_allocation.cu cuda_operations.cu
    cuda_replay.cu algorithms_cub.cu)
  target_compile_definitions(acxxel-bench PRIVATE ACXXEL_BENCH_NVCC)
  # Where CUDA 13 keeps CUB. nvcc looks there by itself, clang-tidy does not.
  set_source_files_properties(cuda_allocation.cu algorithms_cub.cu PROPERTIES
    COMPILE_OPTIONS "-isystem=${ACXXEL_CUDA_TOOLKIT_ROOT}/include/cccl")
  list(APPEND Forms plain.cu tuned.cu)
endif()
if(ACXXEL_ENABLE_OPENCL)
  find_package(OpenCL REQUIRED)
  target_sources(acxxel-bench-drivers PRIVATE driver_opencl.cpp)
  target_link_libraries(acxxel-bench-drivers PUBLIC OpenCL::OpenCL)
  list(APPEND Forms opencl.cpp)

  set(Boost_USE_STATIC_LIBS ON)
  find_package(Boost CONFIG QUIET COMPONENTS filesystem)
  if(Boost_FOUND)
    target_sources(acxxel-bench-child PRIVATE startup_boost.cpp)
    target_sources(acxxel-bench PRIVATE algorithms_boost.cpp)
    target_link_libraries(acxxel-bench PRIVATE Boost::headers)
    target_link_libraries(acxxel-bench-child PRIVATE Boost::filesystem)
    target_compile_definitions(acxxel-bench-drivers INTERFACE ACXXEL_BENCH_BOOST)
  else()
    message(STATUS "No Boost.Filesystem: the Boost.Compute row is left out")
  endif()
endif()

# The whole programs, and each form's lines, less blanks, comments and includes.
set(LineCounts "")
foreach(Program Frames Poisson Requests)
  string(TOLOWER ${Program} Name)
  acxxel_embed_program(acxxel-bench ${Program}Source whole/${Name}.cl)
  target_sources(acxxel-bench PRIVATE whole/${Name}.cpp)
  foreach(Form IN LISTS Forms)
    set(File whole/${Name}_${Form})
    target_sources(acxxel-bench PRIVATE ${File})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${File})
    file(READ ${File} Text)
    string(REGEX MATCHALL "\n(void|  +[^ /]|}\n)" Lines "${Text}")
    list(LENGTH Lines Count)
    cmake_path(GET File STEM Stem)
    string(APPEND LineCounts "{\"${Stem}\", ${Count}}, ")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT LineCounts.h CONTENT "#include <map>
#include <string>
const std::map<std::string, int> LineCounts = {${LineCounts}};
")

get_target_property(Kind benchmark::benchmark TYPE)
if(Kind STREQUAL SHARED_LIBRARY)
  add_custom_command(TARGET acxxel-bench POST_BUILD
    COMMAND "${CMAKE_COMMAND}" -E copy "$<TARGET_FILE:benchmark::benchmark>"
      "$<TARGET_FILE_DIR:acxxel-bench>/$<TARGET_SONAME_FILE_NAME:benchmark::benchmark>"
    VERBATIM)
endif()
