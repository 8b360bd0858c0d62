find_package(nlohmann_json 3 QUIET)
if(NOT nlohmann_json_FOUND)
  message(WARNING "acxxel-info is left out: it needs nlohmann/json "
    "(nlohmann-json3-dev on Debian and Ubuntu).")
  return()
endif()

add_executable(acxxel-info acxxel_info.cpp)
target_link_libraries(acxxel-info PRIVATE acxxel::acxxel
  nlohmann_json::nlohmann_json)
if(BUILD_SHARED_LIBS)
  file(RELATIVE_PATH LibFromBin "${CMAKE_INSTALL_FULL_BINDIR}"
    "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_target_properties(acxxel-info PROPERTIES
    INSTALL_RPATH "$ORIGIN/${LibFromBin}")
endif()
if(ACXXEL_ENABLE_INSTALL)
  install(TARGETS acxxel-info)
endif()
