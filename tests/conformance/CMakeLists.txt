acxxel_embed_program(acxxel-conformance-tests PortableKernels
  kernels/portable.cl)
acxxel_embed_program(acxxel-conformance-tests EmbeddedAnswer kernels/answer.cl
  INCLUDE_DIRECTORIES kernels/include)
acxxel_embed_program(acxxel-conformance-tests AffineMaps kernels/affine.cl)
