#pragma once

#include <span>
#include <string_view>

/// The files of profiles/, which cmake/embed_profiles.cmake builds into the library.
namespace gpuadvise::profiles {

struct EmbeddedFile {
    std::string_view path;  ///< without ".json": "links/pcie4", "parts/gpus.csv"
    std::string_view names; ///< of a piece of hardware: its name and then its aliases, one a line
};

std::span<const EmbeddedFile> embedded_files();
/// `file` is one of embedded_files(), not a copy.
std::string_view text_of(const EmbeddedFile& file);

} // namespace gpuadvise::profiles
