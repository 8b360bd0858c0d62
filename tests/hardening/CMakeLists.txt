file(GLOB Sources CONFIGURE_DEPENDS *.cpp)
add_executable(acxxel-hardening-tests ${Sources})
acxxel_register_tests(acxxel-hardening-tests acxxel-objects)
# See host_allocation.cpp.
target_link_options(acxxel-hardening-tests PRIVATE -static-libstdc++
  LINKER:--wrap=_Znwm LINKER:--exclude-libs=libstdc++.a)
