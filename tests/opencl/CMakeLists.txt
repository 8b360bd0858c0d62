# Acxxel beside code that calls OpenCL itself.
if(TARGET OpenCL::OpenCL)
  add_executable(acxxel-opencl-tests interop_test.cpp)
  acxxel_register_tests(acxxel-opencl-tests "acxxel::acxxel;OpenCL::OpenCL")
endif()
