# What `cmake --install` and CPack deliver. No file holds the prefix, so an
# installed tree can be moved.

include(CMakePackageConfigHelpers)
set(PackageDir "${CMAKE_INSTALL_LIBDIR}/cmake/acxxel")

install(TARGETS acxxel EXPORT acxxel-targets)
install(FILES acxxel.h TYPE INCLUDE)
install(FILES ${ACXXEL_HEADERS} DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/acxxel")
install(FILES LICENSE.TXT README.md CHANGELOG.md TYPE DOC)

install(EXPORT acxxel-targets NAMESPACE acxxel:: DESTINATION "${PackageDir}")
write_basic_package_version_file(acxxel-config-version.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES cmake/acxxel-config.cmake cmake/AcxxelEmbed.cmake
  cmake/AcxxelEmbedWriter.cmake
  "${PROJECT_BINARY_DIR}/acxxel-config-version.cmake" DESTINATION "${PackageDir}")

file(RELATIVE_PATH IncludeFromLib "${CMAKE_INSTALL_FULL_LIBDIR}"
  "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
set(StaticLibs "")
if(NOT BUILD_SHARED_LIBS)
  set(StaticLibs "-lpthread -ldl")
endif()
configure_file(cmake/acxxel.pc.in acxxel.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/acxxel.pc"
  DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Acxxel project" CACHE STRING
    "The maintainer that a package names")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ocl-icd-libopencl1, pocl-opencl-icd | opencl-icd")
  include(CPack)
endif()
