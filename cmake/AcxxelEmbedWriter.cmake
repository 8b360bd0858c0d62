# The build step of acxxel_embed_program. Writes Header, which declares Name
# from Files and all that they include, and Header.d, which lists them.

cmake_minimum_required(VERSION 3.20)

# Sets Result to an array's initialiser: the bytes of Hex, then a zero.
function(spell_bytes Result Hex)
  string(REPEAT "." 32 Row)
  string(REGEX REPLACE "(${Row})" "\\1\n" Hex "${Hex}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "'\\\\x\\1'," Hex "${Hex}")
  set(${Result} "{\n${Hex}0}" PARENT_SCOPE)
endfunction()

# Sets Result to a string literal of Path.
function(spell_path Result Path)
  string(HEX "${Path}" Hex)
  string(REGEX REPLACE "(..)" "\\\\x\\1" Hex "${Hex}")
  set(${Result} "\"${Hex}\"" PARENT_SCOPE)
endfunction()

# Paths are kept as the run-time compile forms them: from the kernel's folder.
list(GET Files 0 Root)
cmake_path(GET Root PARENT_PATH Root)
foreach(List Files Directories)
  set(Relative "")
  foreach(Path IN LISTS ${List})
    cmake_path(RELATIVE_PATH Path BASE_DIRECTORY "${Root}")
    list(APPEND Relative "${Path}")
  endforeach()
  set(${List} ${Relative})
endforeach()

set(Gap "([ \t]|/\\*[^*]*\\*/)*")
set(Quoted "[\"<]([^\">\n]+)[\">]")
set(Seen "")
set(Arrays "")
set(Entries "")
set(Rule "")
set(Index 0)
list(LENGTH Files Count)
while(Index LESS Count)
  list(GET Files ${Index} File)
  spell_path(Path "${File}")
  cmake_path(REPLACE_FILENAME File "." OUTPUT_VARIABLE Beside)
  cmake_path(ABSOLUTE_PATH File BASE_DIRECTORY "${Root}" NORMALIZE)
  file(READ "${File}" Hex HEX)
  spell_bytes(Bytes "${Hex}")
  string(APPEND Arrays "constexpr char Text${Index}[] = ${Bytes};\n")
  string(APPEND Entries
    "    {${Path}, {Text${Index}, sizeof(Text${Index}) - 1}},\n")
  string(REGEX REPLACE "([ #])" "\\\\\\1" Escaped "${File}")
  string(REPLACE "$" "$$" Escaped "${Escaped}")
  string(APPEND Rule " ${Escaped}")

  # Conditions are not evaluated: a name that is not found is left for the
  # run-time compile, which may never reach it.
  file(READ "${File}" Text)
  string(REGEX REPLACE "\\\\\r?\n" "" Text "${Text}")
  string(APPEND Seen "${Text}\n")
  string(REGEX MATCHALL "(#${Gap}|__has_)include${Gap}\\(?${Gap}${Quoted}"
    Includes "${Text}")
  string(REGEX MATCHALL "#[ \t]*include[ \t]+[A-Za-z0-9_]+" Computed "${Seen}")
  foreach(Line IN LISTS Computed)
    string(REGEX MATCH "[A-Za-z0-9_]+$" Macro "${Line}")
    string(REGEX MATCHALL "#${Gap}define${Gap}${Macro}${Gap}${Quoted}"
      Definitions "${Seen}")
    list(APPEND Includes ${Definitions})
  endforeach()

  foreach(Line IN LISTS Includes)
    string(REGEX MATCH "${Quoted}$" Line "${Line}")
    set(Wanted "${CMAKE_MATCH_1}")
    set(Places ${Directories})
    if(Line MATCHES "^\"")
      list(PREPEND Places "${Beside}")
    endif()
    foreach(Place IN LISTS Places)
      cmake_path(APPEND Place "${Wanted}" OUTPUT_VARIABLE Found)
      cmake_path(NORMAL_PATH Found)
      cmake_path(APPEND Root "${Found}" OUTPUT_VARIABLE OnDisk)
      if(EXISTS "${OnDisk}" AND NOT IS_DIRECTORY "${OnDisk}")
        if(NOT Found IN_LIST Files)
          list(APPEND Files "${Found}")
        endif()
        break()
      endif()
    endforeach()
  endforeach()
  math(EXPR Index "${Index} + 1")
  list(LENGTH Files Count)
endwhile()

set(Search "{}")
if(Directories)
  set(Search "acxxel_embedded_${Name}::Directories")
  string(APPEND Arrays "constexpr const char *Directories[] = {\n")
  foreach(Directory IN LISTS Directories)
    spell_path(Path "${Directory}")
    string(APPEND Arrays "    ${Path},\n")
  endforeach()
  string(APPEND Arrays "};\n")
endif()

file(WRITE "${Header}" "// Written by acxxel_embed_program.
// NOLINTBEGIN
#pragma once

#include <acxxel.h>

namespace acxxel_embedded_${Name} {
${Arrays}constexpr acxxel::EmbeddedFile Files[] = {
${Entries}};
}

constexpr acxxel::EmbeddedProgram ${Name} = {
    acxxel_embedded_${Name}::Files, ${Search}};
// NOLINTEND
")
string(REGEX REPLACE "([ #])" "\\\\\\1" Escaped "${Header}")
file(WRITE "${Header}.d" "${Escaped}:${Rule}\n")
