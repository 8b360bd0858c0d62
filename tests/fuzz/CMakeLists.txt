# The fuzzers need clang, and a library built with -fsanitize=fuzzer-no-link.
# Without that they are only compiled, for the warnings and for clang-tidy.
foreach(Name binaries source text)
  if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
    add_executable(acxxel-fuzz-${Name} ${Name}.cpp)
    target_link_options(acxxel-fuzz-${Name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(acxxel-fuzz-${Name} OBJECT EXCLUDE_FROM_ALL ${Name}.cpp)
  endif()
  target_include_directories(acxxel-fuzz-${Name} PRIVATE ..)
  target_link_libraries(acxxel-fuzz-${Name} PRIVATE acxxel-objects)
endforeach()
