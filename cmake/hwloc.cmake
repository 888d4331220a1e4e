# Defines gpuadvise_hwloc. hwloc has no CMake package, and builds with its own configure script.
add_library(gpuadvise_hwloc INTERFACE)
find_path(HWLOC_INCLUDE_DIR hwloc.h)
find_library(HWLOC_LIBRARY hwloc)

set(hwloc_is_recent "")
if(HWLOC_INCLUDE_DIR) # 2.1 or later
  file(STRINGS ${HWLOC_INCLUDE_DIR}/hwloc.h hwloc_is_recent
       REGEX "^#define HWLOC_API_VERSION 0x000(20[1-9a-f]|2[1-9a-f]|[3-9])")
endif()

if(hwloc_is_recent AND HWLOC_LIBRARY AND NOT FETCHCONTENT_SOURCE_DIR_HWLOC)
  set(hwloc_include ${HWLOC_INCLUDE_DIR})
  set(hwloc_libraries ${HWLOC_LIBRARY})
  if(GPUADVISE_STATIC)
    # The archive loads no plugins, and lets the tarball run where hwloc is not installed. What
    # else it needs differs between systems, so it is used only if a trial program links.
    include(CheckCSourceCompiles)
    find_library(HWLOC_ARCHIVE libhwloc.a)
    find_library(UDEV_LIBRARY NAMES udev libudev.so.1)
    if(HWLOC_ARCHIVE AND UDEV_LIBRARY)
      set(CMAKE_REQUIRED_INCLUDES ${HWLOC_INCLUDE_DIR})
      set(CMAKE_REQUIRED_LIBRARIES ${HWLOC_ARCHIVE} ${UDEV_LIBRARY} m)
      check_c_source_compiles("#include <hwloc.h>
        int main(void) { hwloc_topology_t topology; return hwloc_topology_init(&topology); }"
        HWLOC_ARCHIVE_LINKS)
      if(HWLOC_ARCHIVE_LINKS)
        set(hwloc_libraries ${CMAKE_REQUIRED_LIBRARIES})
      endif()
      unset(CMAKE_REQUIRED_INCLUDES)
      unset(CMAKE_REQUIRED_LIBRARIES)
    endif()
  endif()
else()
  message(STATUS "hwloc is not installed: using its release 2.11.2")
  set(keep_times "") # or make would want to run autoconf again
  if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.24)
    set(keep_times DOWNLOAD_EXTRACT_TIMESTAMP ON)
  endif()
  FetchContent_Declare(hwloc ${keep_times}
    URL https://download.open-mpi.org/release/hwloc/v2.11/hwloc-2.11.2.tar.gz
    URL_HASH SHA256=866ac8ef07b350a6a2ba0c6826c37d78e8994dcbcd443bdd2b436350de19d540)
  FetchContent_MakeAvailable(hwloc)
  find_program(MAKE_PROGRAM NAMES gmake make REQUIRED)
  set(hwloc_include ${hwloc_BINARY_DIR}/installed/include)
  set(hwloc_libraries ${hwloc_BINARY_DIR}/installed/lib/libhwloc.a)
  include(ExternalProject)
  ExternalProject_Add(hwloc_build
    SOURCE_DIR ${hwloc_SOURCE_DIR}
    INSTALL_DIR ${hwloc_BINARY_DIR}/installed
    CONFIGURE_COMMAND <SOURCE_DIR>/configure CC=${CMAKE_C_COMPILER} --prefix=<INSTALL_DIR>
      --libdir=<INSTALL_DIR>/lib --enable-static --disable-shared --with-pic --disable-io
      --disable-cairo --disable-libxml2 --disable-libudev
    BUILD_COMMAND ${MAKE_PROGRAM} -C hwloc
    INSTALL_COMMAND ${MAKE_PROGRAM} -C hwloc install COMMAND ${MAKE_PROGRAM} -C include install
    BUILD_BYPRODUCTS ${hwloc_libraries}
    LOG_CONFIGURE ON LOG_BUILD ON LOG_INSTALL ON LOG_OUTPUT_ON_FAILURE ON)
  add_dependencies(gpuadvise_hwloc hwloc_build)
  # Programs that link our installed library need it too.
  install(FILES ${hwloc_libraries} DESTINATION ${CMAKE_INSTALL_LIBDIR}/gpuadvise)
endif()

target_include_directories(gpuadvise_hwloc SYSTEM INTERFACE ${hwloc_include})
target_link_libraries(gpuadvise_hwloc INTERFACE ${hwloc_libraries})
