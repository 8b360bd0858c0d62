file(GLOB Sources CONFIGURE_DEPENDS *.cpp)
add_executable(acxxel-hardening-tests ${Sources})
acxxel_register_tests(acxxel-hardening-tests acxxel-objects)
# See host_allocation.cpp.
target_link_options(acxxel-hardening-tests PRIVATE -static-libstdc++
  LINKER:--wrap=_Znwm LINKER:--exclude-libs=libstdc++.a)

add_test(NAME hardening.traced COMMAND acxxel-hardening-tests
  --gtest_filter=Faults.InCopies/*:Faults.InLaunches/*:Faults.InGraphs/*)
set_tests_properties(hardening.traced PROPERTIES
  TIMEOUT 600 ENVIRONMENT ACXXEL_TRACE=/dev/null)

add_library(acxxel-test-plugin MODULE plugin/plugin.cpp)
target_link_libraries(acxxel-test-plugin PRIVATE acxxel::acxxel)
set_target_properties(acxxel-test-plugin PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_dependencies(acxxel-hardening-tests acxxel-test-plugin)
