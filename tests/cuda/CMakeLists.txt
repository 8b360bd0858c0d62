# Acxxel beside the CUDA runtime, under each compiler of .cu files.
if(NOT ACXXEL_BUILD_CUDA_PROGRAMS)
  return()
endif()

if(TARGET CUDA::cublas)
  link_libraries(CUDA::cublas)
  add_compile_definitions(ACXXEL_TEST_CUBLAS)
endif()

file(GLOB Sources CONFIGURE_DEPENDS *.cu)
add_executable(acxxel-cuda-tests ${Sources})
target_compile_options(acxxel-cuda-tests PRIVATE -Xcompiler=-O0)
acxxel_register_tests(acxxel-cuda-tests acxxel::acxxel)
if(ACXXEL_CLANG_CUDA)
  acxxel_add_clang_cuda_executable(acxxel-cuda-tests-clang ${Sources})
  acxxel_register_tests(acxxel-cuda-tests-clang acxxel::acxxel)
endif()
