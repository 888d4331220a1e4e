# Builds every file of the Python package into the library.
set(python_root ${PROJECT_SOURCE_DIR}/python)
file(GLOB_RECURSE python_files CONFIGURE_DEPENDS RELATIVE ${python_root}
     ${python_root}/*.py ${python_root}/*.cuh)
set(python_entries "")
foreach(name IN LISTS python_files)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${python_root}/${name})
  file(READ ${python_root}/${name} text)
  string(APPEND python_entries "    {\"${name}\", R\"python(${text})python\"},\n")
endforeach()

set(embedded_python ${PROJECT_BINARY_DIR}/generated/python_files.cpp)
file(CONFIGURE OUTPUT ${embedded_python} @ONLY CONTENT
"// Generated from python/ by cmake/embed_python.cmake.
#include \"core/python_files.hpp\"

std::vector<gpuadvise::PythonFile> gpuadvise::python_files() {
  return {\n@python_entries@  };
}
")
