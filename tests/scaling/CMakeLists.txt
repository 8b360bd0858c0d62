# A tool, since its figures are times.
add_executable(acxxel-scaling scaling.cpp)
target_link_libraries(acxxel-scaling PRIVATE acxxel-objects)
