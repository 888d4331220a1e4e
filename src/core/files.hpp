#pragma once

#include <cstddef>
#include <string>
#include <string_view>

/// Reading and writing whole files. Each failure is an InputError with the path and the cause.
namespace gpuadvise {

constexpr std::size_t file_size_limit = std::size_t{16} << 20U;

/// Throws if `size` is above the limit.
void check_file_size(std::string_view name, std::size_t size);

/// The bytes of a file, not decoded; "-" is standard input. Refuses more than file_size_limit.
std::string read_bytes(const std::string& path);

/// Writes a file, new or not, so that a failure such as a full disk leaves the old one whole. It
/// keeps the file's mode and writes through symbolic links. Devices and pipes are written in place.
void replace_file(const std::string& path, std::string_view bytes);

/// Sixteen hexadecimal digits that change when the bytes do. It guards against accidents only.
std::string digest_of(std::string_view bytes);

/// Output that a later run may replace holds this once, in a comment or a string.
inline constexpr std::string_view blank_seal = "gpuadvise-seal:0000000000000000";
/// `text` with the digest of all of it in its blank_seal. Without one it stays as it is.
std::string sealed(std::string text);
/// Whether `text` is as `sealed` left it, but for its line ends.
bool seal_is_intact(std::string_view text);

/// What a command may replace, beside an empty file and one whose seal is intact.
struct Overwrite {
    /// Text that every file of this kind holds, so that one command spares another's output.
    std::string_view kind;
    /// Text that marks a file of this kind from release 0.1.0, which had no seals; may be empty.
    std::string_view released;
    bool force = false; ///< anything
};

/// Throws unless `path` is free, is a device or a pipe, or holds what `rule` allows. A command
/// that takes long calls this first; write_own_file calls it again.
void check_replaceable(const std::string& path, const Overwrite& rule);
/// Seals `text` and writes it with replace_file, unless that would lose somebody's work. A file
/// that already holds this text is left alone.
void write_own_file(const std::string& path, std::string text, const Overwrite& rule);

/// "a/b" for "a/b/c.json", and "" for "c.json".
std::string folder_of(std::string_view path);
/// A path that a file in `folder` names, ready to open. Windows' backslashes become slashes.
std::string join_path(std::string_view folder, std::string_view path);

} // namespace gpuadvise
