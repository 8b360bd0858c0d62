find_package(GTest REQUIRED CONFIG)
find_package(nlohmann_json 3 REQUIRED)

# Optimising the tests would triple their compile time and save none at run time.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)

file(GLOB Sources CONFIGURE_DEPENDS support/*.cpp)
add_library(acxxel-test-support STATIC ${Sources})
target_include_directories(acxxel-test-support PUBLIC
  "${CMAKE_CURRENT_SOURCE_DIR}" "${ACXXEL_STAGED_INCLUDE_DIR}")
target_link_libraries(acxxel-test-support PUBLIC GTest::gmock)

# Makes an executable one ctest test, linked against the libraries that follow.
function(acxxel_register_tests Target)
  target_link_libraries(${Target} PRIVATE acxxel-test-support ${ARGN})
  add_test(NAME ${Target} COMMAND ${Target})
  set_tests_properties(${Target} PROPERTIES TIMEOUT 600)
endfunction()

file(GLOB Lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(List IN LISTS Lists)
  cmake_path(GET List PARENT_PATH Directory)
  add_subdirectory("${Directory}")
endforeach()
