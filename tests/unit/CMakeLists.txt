file(GLOB Sources CONFIGURE_DEPENDS *.cpp)
add_executable(acxxel-unit-tests ${Sources})
acxxel_register_tests(acxxel-unit-tests acxxel::acxxel)
