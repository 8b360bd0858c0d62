# Checks that an embedded program follows a change to a nested include.

file(REMOVE_RECURSE "${Root}")
file(WRITE "${Root}/CMakeLists.txt" "cmake_minimum_required(VERSION 3.22)
project(embedding CXX)
include(\"${Module}\")
add_executable(app main.cpp)
acxxel_embed_program(app Code \"my kernels/a.cl\" INCLUDE_DIRECTORIES shared)
")
file(WRITE "${Root}/main.cpp" "")
file(WRITE "${Root}/my kernels/a.cl" "int x[1]; // ]\r\n#include <b.h>\r\n")
file(WRITE "${Root}/shared/b.h" "#include \"é c.h\"\n")
execute_process(COMMAND "${CMAKE_COMMAND}" -S "${Root}" -B "${Root}/build"
  -G "${Generator}" "-DCMAKE_CXX_COMPILER=${Compiler}" COMMAND_ERROR_IS_FATAL ANY)

foreach(Mark "@" "~")
  file(WRITE "${Root}/shared/é c.h" "${Mark}")
  execute_process(COMMAND "${CMAKE_COMMAND}" --build "${Root}/build"
    --target app_embed_Code COMMAND_ERROR_IS_FATAL ANY)
  file(READ "${Root}/build/acxxel_embedded/app/Code.h" Header)
  string(HEX "${Mark}" Hex)
  if(NOT Header MATCHES "'.x${Hex}'")
    message(FATAL_ERROR "the embedded program lacks '${Mark}':\n${Header}")
  endif()
  # The next change must have a later time than this build.
  execute_process(COMMAND "${CMAKE_COMMAND}" -E sleep 0.1)
endforeach()
