find_package(benchmark REQUIRED)

add_executable(acxxel-bench main.cpp harness.cpp table.cpp rig.cpp calls.cpp
  copies.cpp replay.cpp operations.cpp)
target_link_libraries(acxxel-bench PRIVATE
  acxxel::acxxel benchmark::benchmark Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(acxxel-bench PRIVATE $<$<CONFIG:Release>:-s>)

if(ACXXEL_ENABLE_CUDA)
  target_sources(acxxel-bench PRIVATE driver_cuda.cpp)
  target_include_directories(acxxel-bench SYSTEM PRIVATE
    ${CUDAToolkit_INCLUDE_DIRS})
endif()
if(ACXXEL_BUILD_CUDA_PROGRAMS)
  target_sources(acxxel-bench PRIVATE cuda_allocation.cu cuda_replay.cu)
  target_compile_definitions(acxxel-bench PRIVATE ACXXEL_BENCH_NVCC)
endif()
if(ACXXEL_ENABLE_OPENCL)
  find_package(OpenCL REQUIRED)
  target_sources(acxxel-bench PRIVATE driver_opencl.cpp)
  target_link_libraries(acxxel-bench PRIVATE OpenCL::OpenCL)
endif()

# With Google Benchmark beside the program, bin/ runs on another machine.
get_target_property(Kind benchmark::benchmark TYPE)
if(Kind STREQUAL SHARED_LIBRARY)
  set_target_properties(acxxel-bench PROPERTIES BUILD_RPATH "$ORIGIN")
  add_custom_command(TARGET acxxel-bench POST_BUILD
    COMMAND "${CMAKE_COMMAND}" -E copy "$<TARGET_FILE:benchmark::benchmark>"
      "$<TARGET_FILE_DIR:acxxel-bench>/$<TARGET_SONAME_FILE_NAME:benchmark::benchmark>"
    VERBATIM)
endif()
