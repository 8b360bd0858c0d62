# The example backend, against the tests that need no compiler.
add_executable(acxxel-host-backend-tests only_host.cpp
  "${PROJECT_SOURCE_DIR}/examples/host_backend.cpp")
acxxel_register_tests(acxxel-host-backend-tests acxxel-runtime-conformance)
