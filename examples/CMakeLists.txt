# Links an example and makes it a test. Status 77 means that it has no device.
function(acxxel_register_example Target)
  target_link_libraries(${Target} PRIVATE acxxel::acxxel)
  add_test(NAME ${Target} COMMAND ${Target})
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
  if(Source MATCHES "[.]cu$" AND ACXXEL_CLANG_CUDA)
    acxxel_add_clang_cuda_executable(${Target}-clang ${Source})
    acxxel_register_example(${Target}-clang)
  endif()
endfunction()

acxxel_add_example(portable_saxpy.cpp SaxpySource saxpy.cl)
acxxel_add_example(pipeline.cpp PipelineSource pipeline.cl)
acxxel_add_example(demo.cpp DemoSource demo.cl)
acxxel_add_example(conjugate_gradient.cpp SolverSource conjugate_gradient.cl)
acxxel_add_example(opencl_raw_launch.cpp)
if(ACXXEL_BUILD_CUDA_PROGRAMS)
  acxxel_add_example(cuda_saxpy.cu)
endif()
