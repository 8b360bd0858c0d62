# Adds a test for each macro that File asks about, which must not compile with
# that macro defined; and a control with none, which must. ARGN is the compiler.
function(acxxel_add_compile_fail_tests File)
  set(Path "${CMAKE_CURRENT_SOURCE_DIR}/${File}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${Path}")
  set(Check ${ARGN} -std=c++17 -fsyntax-only "-I${ACXXEL_STAGED_INCLUDE_DIR}"
    "${Path}")
  add_test(NAME compiles.${File} COMMAND ${Check})
  set_tests_properties(compiles.${File} PROPERTIES FIXTURES_SETUP ${File})

  set(Case "^#(ifdef |if defined.|elif defined.)([A-Z][A-Z_]*)[)]?$")
  file(STRINGS "${Path}" Names REGEX "${Case}")
  list(TRANSFORM Names REPLACE "${Case}" "\\2")
  foreach(Name IN LISTS Names)
    add_test(NAME compile_fail.${Name} COMMAND ${Check} -D${Name})
    set_tests_properties(compile_fail.${Name} PROPERTIES
      WILL_FAIL ON FIXTURES_REQUIRED ${File})
  endforeach()
endfunction()

acxxel_add_compile_fail_tests(cases.cpp "${CMAKE_CXX_COMPILER}"
  -fno-exceptions -fno-rtti -Werror=unused-result)
if(ACXXEL_BUILD_CUDA_PROGRAMS AND ACXXEL_CLANG_CUDA)
  acxxel_add_compile_fail_tests(cases.cu "${ACXXEL_CLANG_CUDA}" --cuda-host-only
    "--cuda-path=${ACXXEL_CUDA_TOOLKIT_ROOT}" -Wno-unknown-cuda-version)
endif()
