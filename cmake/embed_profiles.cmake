# Builds every JSON and CSV file under profiles/ into the library, with an index of names so that a run
# parses only the files that it needs. Included, it adds the rule; the rule runs it as a script.

if(NOT CMAKE_SCRIPT_MODE_FILE)
  file(GLOB_RECURSE profile_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/profiles/*.json
       ${PROJECT_SOURCE_DIR}/profiles/*.csv)
  set(embedded_profiles ${PROJECT_BINARY_DIR}/generated/embedded_profiles.cpp)
  # The list changes only when a file comes or goes, which no file's own time would show.
  set(profile_list ${PROJECT_BINARY_DIR}/generated/profile_files.txt)
  file(CONFIGURE OUTPUT ${profile_list} CONTENT "${profile_files}" @ONLY)
  add_custom_command(OUTPUT ${embedded_profiles}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/profiles -DOUTPUT=${embedded_profiles}
            -P ${CMAKE_CURRENT_LIST_FILE}
    DEPENDS ${profile_files} ${profile_list} ${CMAKE_CURRENT_LIST_FILE}
    COMMENT "Embedding the profiles"
    VERBATIM)
  return()
endif()

cmake_minimum_required(VERSION 3.22)
file(GLOB_RECURSE paths RELATIVE ${FOLDER} ${FOLDER}/*.json ${FOLDER}/*.csv)
list(SORT paths)

set(index "")
set(texts "")
foreach(path IN LISTS paths)
  file(READ ${FOLDER}/${path} text)
  string(REGEX REPLACE "[.]json$" "" stem ${path})
  set(names "")
  if(path MATCHES "^(cpus|gpus|links|storage)/")
    string(JSON names GET "${text}" name)
    string(JSON count ERROR_VARIABLE no_aliases LENGTH "${text}" aliases)
    if(NOT no_aliases AND count GREATER 0)
      math(EXPR last "${count} - 1")
      foreach(position RANGE ${last})
        string(JSON alias GET "${text}" aliases ${position})
        string(APPEND names "\n${alias}")
      endforeach()
    endif()
  endif()
  string(APPEND index "    {\"${stem}\"sv, R\"names(${names})names\"sv},\n")
  string(APPEND texts "    R\"profile(${text})profile\"sv,\n")
endforeach()

# The texts stand apart from the index, so that a look-up touches few pages of the program.
file(WRITE ${OUTPUT} "// Generated from profiles/ by cmake/embed_profiles.cmake.
#include \"profiles/embedded.hpp\"

#pragma GCC diagnostic ignored \"-Woverlength-strings\"

namespace gpuadvise::profiles {
namespace {
using std::string_view_literals::operator\"\"sv;
constexpr EmbeddedFile file_index[] = {\n${index}};
constexpr std::string_view file_texts[] = {\n${texts}};
} // namespace

std::span<const EmbeddedFile> embedded_files() {
    return file_index;
}

std::string_view text_of(const EmbeddedFile& file) {
    return file_texts[&file - file_index];
}
} // namespace gpuadvise::profiles
")
