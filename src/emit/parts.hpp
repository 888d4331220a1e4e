#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

/// The files in parts/ are built into the library, and a script takes only what it needs of them:
///
/// - an import, a definition or a constant, if the script names it, however indirectly;
/// - a class's member, if the script says `.name` anywhere;
/// - a line that ends in the comment `only: A, B`, and the block that it opens, if the script has
///   feature A or B.
///
/// Imports of one part by another are dropped, as all end up in one file.
namespace gpuadvise::probe {

using Features = std::set<std::string, std::less<>>;

struct PartFile {
    std::string_view name;
    std::string_view text;
};

/// In the order that a script defines them. Written by cmake/bench_parts.cmake.
std::vector<PartFile> part_files();

/// One file, without the blocks of other features.
std::string part_text(std::string_view name, const Features& features);

struct Helpers {
    std::string imports; ///< of the standard library
    std::string definitions;
};

/// What `code` needs of the Python parts. What it defines itself is not taken.
Helpers helpers_for(std::string_view code, const Features& features);

/// Every name that the Python parts import or define at their top level.
std::set<std::string, std::less<>> part_names();

} // namespace gpuadvise::probe
