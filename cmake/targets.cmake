# The settings that all of this project's targets share.

# Makes each folder one translation unit. Highway's foreach_target.h includes the file that names
# it again for every instruction set, so such a file stays on its own.
function(gpuadvise_unify target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    if(EXISTS ${source})
      file(STRINGS ${source} includes_itself REGEX "^#include <hwy/foreach_target.h>")
      if(NOT includes_itself)
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(GET folder FILENAME group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
      endif()
    endif()
  endforeach()
endfunction()

# gpuadvise_optimise(TARGET LEVEL FOLDER...): a release optimises the units of these folders less.
function(gpuadvise_optimise target level)
  foreach(folder IN LISTS ARGN)
    set_source_files_properties(
      ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_${folder}_cxx.cxx
      PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:${level}>)
  endforeach()
endfunction()

# The standard library is parsed once, unless a compiler cache is in use: it would then reuse nothing.
function(gpuadvise_precompile target)
  if(GPUADVISE_UNITY AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    target_precompile_headers(${target} PRIVATE <algorithm> <array> <cmath> <functional> <map>
      <memory> <numeric> <optional> <set> <span> <string> <variant> <vector> <fmt/core.h>)
  endif()
endfunction()

function(gpuadvise_configure target)
  # Fused multiply-adds round differently, so without contraction every machine gives one answer.
  target_compile_options(${target} PRIVATE -ffp-contract=off -ftree-vectorize
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-missing-field-initializers)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # g++ takes the files of a unit for headers, and version 12 misreads "a" + string (bug 105651).
    target_compile_options(${target} PRIVATE -Wno-subobject-linkage -Wno-restrict)
  endif()
  if(fmt_VERSION VERSION_GREATER_EQUAL 12)
    # Keeps fmt::format in <fmt/core.h>, which in Debian's fmt is much the lighter header.
    target_compile_definitions(${target} PRIVATE FMT_DEPRECATED_HEAVY_CORE)
  endif()
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:${gpuadvise_fmt}>)
  if(GPUADVISE_UNITY)
    gpuadvise_unify(${target})
  endif()
endfunction()

# An executable that links the library. Further arguments are those of add_executable.
function(gpuadvise_add_program target)
  add_executable(${target} ${ARGN})
  gpuadvise_configure(${target})
  target_link_libraries(${target} PRIVATE gpuadvise::gpuadvise)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    target_link_options(${target} PRIVATE LINKER:--as-needed)
    if(GPUADVISE_STATIC)
      target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
    endif()
  endif()
endfunction()
