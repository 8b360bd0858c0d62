# The target acxxel-docs, which writes the reference to docs/html.

find_package(Doxygen REQUIRED)
find_file(ACXXEL_DOXYGEN_THEME doxygen-awesome.css
  PATH_SUFFIXES share/doxygen-awesome-css
  DOC "The style sheet from the package doxygen-awesome-css")
if(NOT ACXXEL_DOXYGEN_THEME)
  set(ACXXEL_DOXYGEN_THEME "")
endif()
configure_file(Doxyfile.in Doxyfile @ONLY)
add_custom_target(acxxel-docs ALL Doxygen::doxygen Doxyfile
  COMMENT "Writing ${PROJECT_BINARY_DIR}/docs/html/index.html" VERBATIM)
