# Links an example and makes it a test, run by the launcher that follows, if
# any. Status 77 means that it has no device.
function(acxxel_register_example Target)
  target_link_libraries(${Target} PRIVATE acxxel::acxxel)
  add_test(NAME ${Target} COMMAND ${ARGN} $<TARGET_FILE:${Target}>)
  set_tests_properties(${Target} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 120
    ENVIRONMENT "ACXXEL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache;POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/pocl")
endfunction()

# acxxel_add_example(Source [EmbeddedName KernelFile])
#
# scripts/gpu-check runs an example on both backends, unless its name starts
# with cuda or opencl.
function(acxxel_add_example Source)
  cmake_path(GET Source STEM Name)
  string(REPLACE "_" "-" Target "acxxel-example-${Name}")
  add_executable(${Target} ${Source})
  acxxel_register_example(${Target})
  if(ARGN)
    acxxel_embed_program(${Target} ${ARGN})
  endif()
endfunction()

acxxel_add_example(portable_saxpy.cpp SaxpySource saxpy.cl)
acxxel_add_example(pipeline.cpp PipelineSource pipeline.cl)
acxxel_add_example(demo.cpp DemoSource demo.cl)
acxxel_add_example(conjugate_gradient.cpp SolverSource conjugate_gradient.cl)
acxxel_add_example(algorithms.cpp)
acxxel_add_example(opencl_raw_launch.cpp)
if(ACXXEL_BUILD_CUDA_PROGRAMS)
  acxxel_add_example(cuda_saxpy.cu)
  if(ACXXEL_CLANG_CUDA)
    acxxel_add_clang_cuda_executable(acxxel-example-cuda-saxpy-clang cuda_saxpy.cu)
    acxxel_register_example(acxxel-example-cuda-saxpy-clang)
  endif()
  acxxel_add_example(cuda_cub.cu)
  # Where CUDA 13 keeps CUB. nvcc looks there by itself, clang-tidy does not.
  target_compile_options(acxxel-example-cuda-cub PRIVATE
    "-isystem=${ACXXEL_CUDA_TOOLKIT_ROOT}/include/cccl")
endif()

# The examples that need another library are built where it is found.
if(ACXXEL_ENABLE_CUDA)
  if(TARGET CUDA::cublas)
    acxxel_add_example(cuda_cublas.cpp)
    target_link_libraries(acxxel-example-cuda-cublas PRIVATE CUDA::cublas)
  endif()
  find_path(ACXXEL_NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  find_library(ACXXEL_NCCL_LIBRARY nccl HINTS "${CUDAToolkit_LIBRARY_DIR}")
  if(ACXXEL_NCCL_INCLUDE_DIR AND ACXXEL_NCCL_LIBRARY)
    acxxel_add_example(cuda_nccl.cpp)
    target_include_directories(acxxel-example-cuda-nccl SYSTEM PRIVATE
      "${ACXXEL_NCCL_INCLUDE_DIR}")
    target_link_libraries(acxxel-example-cuda-nccl PRIVATE
      "${ACXXEL_NCCL_LIBRARY}" CUDA::toolkit)
  endif()
endif()

if(TARGET OpenCL::OpenCL)
  acxxel_add_example(opencl_wrap.cpp)
  target_link_libraries(acxxel-example-opencl-wrap PRIVATE OpenCL::OpenCL)
  find_package(CLBlast QUIET)
  if(CLBlast_FOUND)
    acxxel_add_example(opencl_clblast.cpp)
    target_link_libraries(acxxel-example-opencl-clblast PRIVATE clblast
      OpenCL::OpenCL)
  endif()
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND)
  add_executable(acxxel-example-mpi-halo mpi_halo.cpp)
  acxxel_embed_program(acxxel-example-mpi-halo HaloSource mpi_halo.cl)
  target_link_libraries(acxxel-example-mpi-halo PRIVATE MPI::MPI_CXX)
  acxxel_register_example(acxxel-example-mpi-halo
    "${PROJECT_SOURCE_DIR}/tests/mpi/shared-cache")
  set_property(TEST acxxel-example-mpi-halo APPEND PROPERTY
    ENVIRONMENT "POCL_DEVICES=pthread pthread")
endif()
