cmake_minimum_required(VERSION 3.22)
project(gpuadvise VERSION 0.1.0 DESCRIPTION "Says whether a GPU will pay" LANGUAGES C CXX)

include(GNUInstallDirs)
include(cmake/options.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

# The library: every folder of src/ but cli/.
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
list(REMOVE_ITEM library_sources ${cli_sources})
configure_file(cmake/version.hpp.in include/gpuadvise/version.hpp)
include(cmake/embed_profiles.cmake)
include(cmake/embed_python.cmake)

add_library(gpuadvise_library STATIC ${library_sources} ${embedded_profiles}
  ${embedded_python} ${fmt_sources} ${utf8proc_objects})
add_library(gpuadvise::gpuadvise ALIAS gpuadvise_library)
set_target_properties(gpuadvise_library PROPERTIES OUTPUT_NAME gpuadvise EXPORT_NAME gpuadvise)
target_compile_features(gpuadvise_library PUBLIC cxx_std_20)
target_include_directories(gpuadvise_library PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
target_link_libraries(gpuadvise_library PRIVATE
  $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
  $<BUILD_INTERFACE:FastFloat::fast_float>
  $<BUILD_INTERFACE:gpuadvise_utf8proc>
  $<BUILD_INTERFACE:gpuadvise_highway>
  $<BUILD_INTERFACE:gpuadvise_hwloc>
  Iconv::Iconv Threads::Threads ${CMAKE_DL_LIBS})
gpuadvise_configure(gpuadvise_library)
gpuadvise_precompile(gpuadvise_library)
# Most of a first build is optimisation, so only what each start or trial runs gets all of it.
gpuadvise_optimise(gpuadvise_library -O1 advice ops profiles sweep syntax workload)
gpuadvise_optimise(gpuadvise_library -Og decision emit machine render report trace)
# What calibration times must run at full speed in every kind of build.
set_source_files_properties(src/machine/kernels.cpp PROPERTIES
  COMPILE_OPTIONS "-O2;-fno-sanitize=all" SKIP_PRECOMPILE_HEADERS ON)

# The program.
gpuadvise_add_program(gpuadvise ${cli_sources})
target_link_libraries(gpuadvise PRIVATE CLI11::CLI11)
gpuadvise_optimise(gpuadvise -O1 cli)

if(SKBUILD)
  set_target_properties(gpuadvise PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS gpuadvise DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
elseif(PROJECT_IS_TOP_LEVEL)
  include(cmake/extras.cmake)
  include(cmake/install.cmake)
  if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
  endif()
endif()
