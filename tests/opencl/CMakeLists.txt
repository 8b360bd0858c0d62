# Acxxel beside code that calls OpenCL itself.
if(TARGET OpenCL::OpenCL)
  add_executable(acxxel-opencl-tests interop_test.cpp)
  acxxel_register_tests(acxxel-opencl-tests acxxel::acxxel OpenCL::OpenCL)
endif()

# The backend against the specification, by watching its calls to the driver.
if(ACXXEL_ENABLE_OPENCL)
  add_executable(acxxel-opencl-driver-tests driver_test.cpp)
  acxxel_register_tests(acxxel-opencl-driver-tests acxxel-objects)
endif()
