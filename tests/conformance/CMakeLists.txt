# The part of the suite that a backend with no compiler passes.
set(RuntimeSources copy event lifetime memory native options pageable peer pool
  region replay selection stream)
list(TRANSFORM RuntimeSources APPEND _test.cpp)
add_library(acxxel-runtime-conformance OBJECT ${RuntimeSources})
target_link_libraries(acxxel-runtime-conformance PUBLIC acxxel-test-support
  acxxel::acxxel)

file(GLOB Sources RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM Sources ${RuntimeSources})
add_executable(acxxel-conformance-tests ${Sources})
acxxel_register_tests(acxxel-conformance-tests acxxel-runtime-conformance
  nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
acxxel_embed_program(acxxel-conformance-tests PortableKernels
  kernels/portable.cl)
acxxel_embed_program(acxxel-conformance-tests EmbeddedAnswer kernels/answer.cl
  INCLUDE_DIRECTORIES kernels/include)
acxxel_embed_program(acxxel-conformance-tests AffineMaps kernels/affine.cl)
