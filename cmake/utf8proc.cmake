# Defines gpuadvise_utf8proc and utf8proc_objects. Where it can, utf8proc becomes part of our own
# archive, so that a program that links our library needs nothing more installed.
add_library(gpuadvise_utf8proc INTERFACE)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h)
find_library(UTF8PROC_LIBRARY utf8proc)
set(utf8proc_objects "")
set(utf8proc_is_shared OFF)

if(NOT UTF8PROC_INCLUDE_DIR OR NOT UTF8PROC_LIBRARY OR FETCHCONTENT_SOURCE_DIR_UTF8PROC)
  gpuadvise_fetch(utf8proc JuliaStrings/utf8proc v2.10.0 UTF8PROC_INSTALL=OFF)
  target_link_libraries(gpuadvise_utf8proc INTERFACE utf8proc)
  set(utf8proc_objects $<TARGET_OBJECTS:utf8proc>)
  return()
endif()

target_include_directories(gpuadvise_utf8proc SYSTEM INTERFACE ${UTF8PROC_INCLUDE_DIR})
cmake_path(REPLACE_FILENAME UTF8PROC_LIBRARY libutf8proc.a OUTPUT_VARIABLE archive)
if(GPUADVISE_STATIC AND EXISTS ${archive})
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${PROJECT_BINARY_DIR}/utf8proc PATTERNS *.o)
  file(GLOB utf8proc_objects ${PROJECT_BINARY_DIR}/utf8proc/*.o)
else()
  target_link_libraries(gpuadvise_utf8proc INTERFACE ${UTF8PROC_LIBRARY})
  set(utf8proc_is_shared ON)
endif()
