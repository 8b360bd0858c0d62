find_package(GTest REQUIRED CONFIG)
find_package(nlohmann_json 3 REQUIRED)

# Optimising the tests would triple their compile time and save none at run time.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)

file(GLOB Sources CONFIGURE_DEPENDS support/*.cpp)
add_library(acxxel-test-support STATIC ${Sources})
target_include_directories(acxxel-test-support PUBLIC
  "${CMAKE_CURRENT_SOURCE_DIR}" "${ACXXEL_STAGED_INCLUDE_DIR}")
target_link_libraries(acxxel-test-support PUBLIC GTest::gmock)

# Makes an executable one ctest test, linked against Library.
function(acxxel_register_tests Target Library)
  target_link_libraries(${Target} PRIVATE acxxel-test-support ${Library})
  add_test(NAME ${Target} COMMAND ${Target})
  set_tests_properties(${Target} PROPERTIES TIMEOUT 600)
endfunction()

# The part of the conformance suite that a backend with no compiler passes.
set(RuntimeSources copy event lifetime memory native options pageable peer pool
  region replay selection stream)
list(TRANSFORM RuntimeSources REPLACE ".+"
  "${CMAKE_CURRENT_SOURCE_DIR}/conformance/\\0_test.cpp")
add_library(acxxel-runtime-conformance OBJECT ${RuntimeSources})
target_link_libraries(acxxel-runtime-conformance PUBLIC acxxel-test-support
  acxxel::acxxel)

foreach(Suite unit conformance internal)
  file(GLOB Sources CONFIGURE_DEPENDS ${Suite}/*.cpp)
  list(REMOVE_ITEM Sources ${RuntimeSources})
  if(NOT Sources)
    continue()
  endif()
  add_executable(acxxel-${Suite}-tests ${Sources})
  if(Suite STREQUAL internal)
    acxxel_register_tests(acxxel-${Suite}-tests acxxel-objects)
  else()
    acxxel_register_tests(acxxel-${Suite}-tests acxxel::acxxel)
  endif()
endforeach()
target_link_libraries(acxxel-conformance-tests PRIVATE
  acxxel-runtime-conformance nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

function(acxxel_register_cuda_tests Target)
  acxxel_register_tests(${Target} acxxel::acxxel)
  if(TARGET CUDA::cublas)
    target_link_libraries(${Target} PRIVATE CUDA::cublas)
    target_compile_definitions(${Target} PRIVATE ACXXEL_TEST_CUBLAS)
  endif()
endfunction()

file(GLOB Sources CONFIGURE_DEPENDS cuda/*.cu)
if(ACXXEL_BUILD_CUDA_PROGRAMS AND Sources)
  add_executable(acxxel-cuda-tests ${Sources})
  target_compile_options(acxxel-cuda-tests PRIVATE -Xcompiler=-O0)
  acxxel_register_cuda_tests(acxxel-cuda-tests)
  if(ACXXEL_CLANG_CUDA)
    acxxel_add_clang_cuda_executable(acxxel-cuda-tests-clang ${Sources})
    acxxel_register_cuda_tests(acxxel-cuda-tests-clang)
  endif()
endif()

file(GLOB Lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(List IN LISTS Lists)
  cmake_path(GET List PARENT_PATH Directory)
  add_subdirectory("${Directory}")
endforeach()
