# acxxel_embed_program(Target Name File
#                      [INCLUDE_DIRECTORIES Directory...] [FILES Header...])
#
# Builds a kernel file and its includes into Target, whose sources then say
# `#include "Name.h"` and `createProgramFromSource(Name)`. Includes are found
# beside the file that names them, then in INCLUDE_DIRECTORIES. FILES adds
# headers that only a define given at run time names.

cmake_policy(PUSH)
cmake_policy(VERSION 3.20...3.25)

function(acxxel_embed_program Target Name File)
  cmake_parse_arguments(PARSE_ARGV 3 Given "" "" "INCLUDE_DIRECTORIES;FILES")
  if(Given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR
      "acxxel_embed_program: unknown arguments: ${Given_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT Name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR
      "acxxel_embed_program: the name '${Name}' is not a C++ identifier")
  endif()

  set(Files "")
  foreach(Path IN LISTS File Given_FILES)
    cmake_path(ABSOLUTE_PATH Path NORMALIZE)
    list(APPEND Files "${Path}")
  endforeach()
  set(Directories "")
  foreach(Path IN LISTS Given_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH Path NORMALIZE)
    list(APPEND Directories "${Path}")
  endforeach()

  set(Folder "${CMAKE_CURRENT_BINARY_DIR}/acxxel_embedded/${Target}")
  set(Header "${Folder}/${Name}.h")
  set(Writer "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/AcxxelEmbedWriter.cmake")
  add_custom_command(
    OUTPUT "${Header}"
    COMMAND "${CMAKE_COMMAND}" "-DName=${Name}" "-DFiles=${Files}"
            "-DDirectories=${Directories}" "-DHeader=${Header}" -P "${Writer}"
    DEPENDS ${Files} "${Writer}"
    DEPFILE "${Header}.d"
    COMMENT "Embedding ${File}"
    VERBATIM)
  # A target of its own, because Target may belong to another directory.
  add_custom_target(${Target}_embed_${Name} DEPENDS "${Header}")
  add_dependencies(${Target} ${Target}_embed_${Name})
  target_include_directories(${Target} PRIVATE "${Folder}")
endfunction()

cmake_policy(POP)
