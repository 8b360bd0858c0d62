file(GLOB Sources CONFIGURE_DEPENDS *.cpp)
add_executable(acxxel-internal-tests ${Sources})
acxxel_register_tests(acxxel-internal-tests acxxel-objects)
acxxel_embed_program(acxxel-internal-tests PortableKernels
  ../conformance/kernels/portable.cl)
