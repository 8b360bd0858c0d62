acxxel_embed_program(acxxel-internal-tests PortableKernels
  ../conformance/kernels/portable.cl)
