# The project's own kernels, at sizes that a simulator gets through. `.ci/run
# oclgrind` runs it.
add_executable(acxxel-oclgrind-kernels kernels.cpp
  ../conformance/portable_test.cpp)
target_link_libraries(acxxel-oclgrind-kernels PRIVATE acxxel-test-support
  acxxel::acxxel)
acxxel_embed_program(acxxel-oclgrind-kernels PortableKernels
  ../conformance/kernels/portable.cl)
