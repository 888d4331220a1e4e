# Each dependency comes from the system where it is installed, else from a pinned upstream tag.
# -DFETCHCONTENT_SOURCE_DIR_<NAME>=DIR uses sources that are already on disk.
include(FetchContent)

# Builds a CMake project as part of this one. Further arguments are its OPTION=VALUE settings.
# It is added EXCLUDE_FROM_ALL, which also keeps its files out of our install.
function(gpuadvise_fetch name repository tag)
  message(STATUS "${name} is not installed: using ${repository} at ${tag}")
  set(shallow OFF) # a commit can only be found in a full clone
  if(tag MATCHES "[.]")
    set(shallow ON)
  endif()
  # SOURCE_SUBDIR names no folder, so that FetchContent downloads and does no more.
  FetchContent_Declare(${name} GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag}
                       GIT_SHALLOW ${shallow} GIT_SUBMODULES "" SOURCE_SUBDIR download-only)
  FetchContent_MakeAvailable(${name})
  foreach(setting IN LISTS ARGN)
    string(REPLACE "=" ";" setting ${setting})
    set(${setting})
  endforeach()
  set(BUILD_SHARED_LIBS OFF)
  set(BUILD_TESTING OFF)
  set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
  set(as_system "")
  if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.25)
    set(as_system SYSTEM)
  endif()
  add_subdirectory(${${name}_SOURCE_DIR} ${${name}_BINARY_DIR} EXCLUDE_FROM_ALL ${as_system})
endfunction()

find_package(Threads REQUIRED)

# The C++ libraries that Linux systems have compiled need libstdc++. Their headers still serve.
set(only_headers OFF)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_CXX_FLAGS MATCHES "-stdlib=libc[+][+]")
  set(only_headers ON)
endif()

find_package(CLI11 2.1 QUIET)
if(NOT CLI11_FOUND)
  gpuadvise_fetch(cli11 CLIUtils/CLI11 v2.5.0)
endif()

find_package(nlohmann_json 3.11 QUIET)
if(NOT nlohmann_json_FOUND)
  gpuadvise_fetch(nlohmann_json nlohmann/json v3.11.3)
endif()

find_package(fmt 9 QUIET)
if(NOT fmt_FOUND)
  gpuadvise_fetch(fmt fmtlib/fmt 11.2.0 FMT_INSTALL=OFF)
endif()
set(fmt_sources "")
if(fmt_FOUND AND NOT GPUADVISE_STATIC AND NOT only_headers)
  set(gpuadvise_fmt fmt::fmt)
elseif(fmt_VERSION MATCHES "^9[.]")
  add_library(gpuadvise_fmt9 INTERFACE)
  target_include_directories(gpuadvise_fmt9 SYSTEM INTERFACE
    $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
  set(gpuadvise_fmt gpuadvise_fmt9)
  set(fmt_sources ${CMAKE_CURRENT_LIST_DIR}/fmt9.cpp)
else()
  set(gpuadvise_fmt fmt::fmt-header-only)
endif()

find_package(Iconv REQUIRED)

find_package(FastFloat QUIET)
if(NOT FastFloat_FOUND)
  gpuadvise_fetch(fast_float fastfloat/fast_float v8.0.2 FASTFLOAT_INSTALL=OFF)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/utf8proc.cmake)

# Debian's libhwy.so 1.0 times the clock as it loads, which adds 5 ms to every start of a program
# that links it. The headers cost nothing.
add_library(gpuadvise_highway INTERFACE)
find_package(hwy 1.0 QUIET)
if(hwy_FOUND)
  target_link_libraries(gpuadvise_highway INTERFACE hwy::hwy)
else()
  gpuadvise_fetch(highway google/highway 1.2.0 HWY_ENABLE_CONTRIB=OFF HWY_ENABLE_EXAMPLES=OFF
                  HWY_ENABLE_INSTALL=OFF HWY_ENABLE_TESTS=OFF)
  target_link_libraries(gpuadvise_highway INTERFACE hwy)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/hwloc.cmake)
