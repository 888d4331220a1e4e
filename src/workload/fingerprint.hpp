#pragma once

#include <string>
#include <string_view>

/// Telling whether a program's source has changed in a way that could change what it does.
namespace gpuadvise::workload {

/// Sixteen hexadecimal digits. Line ends and blank lines never count. Nor do comments, docstrings
/// and the spacing inside a statement, where `path` ends as a Python, C, C++, CUDA or Fortran file
/// does. Workload files store the result, so it must stay the same from release to release.
std::string fingerprint(std::string_view path, std::string_view bytes);

/// The same for the file at `path`. Throws InputError.
std::string fingerprint_of_file(const std::string& path);

} // namespace gpuadvise::workload
