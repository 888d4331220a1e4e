#pragma once

#include "gpuadvise/core/json.hpp"

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace gpuadvise::profiles {

/// The profile files: those in the user's folders, then the built-in ones. Each is parsed once,
/// when first asked for. A file's name has no ".json": "model", "runtimes/numpy".
class ProfileFiles {
public:
    /// Throws InputError for a folder that is not there.
    explicit ProfileFiles(std::vector<std::string> folders = {});

    [[nodiscard]] const std::vector<std::string>& folders() const { return folders_; }
    /// Throws InputError if there is no such file.
    [[nodiscard]] const json::Value& file(std::string_view name) const;
    /// Likewise, but never the user's.
    [[nodiscard]] const json::Value& built_in(std::string_view name) const;
    /// The files in a subfolder, sorted: "jax", "native", ... for "runtimes".
    [[nodiscard]] std::vector<std::string> names_in(std::string_view subfolder) const;

    /// The paths of the user's files in a subfolder, or with "" in the folders themselves.
    [[nodiscard]] std::vector<std::string> own_paths(std::string_view subfolder) const;
    /// Any file on disk.
    [[nodiscard]] const json::Value& at_path(const std::string& path) const;

private:
    using Documents = std::map<std::string, json::Value, std::less<>>;

    std::vector<std::string> folders_;
    mutable Documents built_in_;
    mutable Documents on_disk_;
};

/// "b" for "a/b.json".
std::string stem_of(std::string_view path);

} // namespace gpuadvise::profiles
