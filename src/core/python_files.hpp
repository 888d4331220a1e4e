#pragma once

#include <string_view>
#include <vector>

namespace gpuadvise {

struct PythonFile {
    std::string_view path; ///< below python/, with forward slashes
    std::string_view text;
};

/// The Python package, by path. Written by cmake/embed_python.cmake.
std::vector<PythonFile> python_files();

} // namespace gpuadvise
