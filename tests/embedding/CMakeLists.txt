add_test(NAME acxxel-embedding-rebuilds
  COMMAND "${CMAKE_COMMAND}" "-DModule=${PROJECT_SOURCE_DIR}/cmake/AcxxelEmbed.cmake"
          "-DGenerator=${CMAKE_GENERATOR}" "-DCompiler=${CMAKE_CXX_COMPILER}"
          "-DRoot=${CMAKE_CURRENT_BINARY_DIR}/a project"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/rebuilds.cmake")
