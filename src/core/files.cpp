#include "core/files.hpp"

#include "core/text.hpp"
#include "gpuadvise/core/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <fcntl.h>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>
#include <utility>

namespace gpuadvise {
namespace {

constexpr mode_t new_file_mode = 0666; // less the umask

class Descriptor {
public:
    Descriptor(const std::string& path, int flags, mode_t mode = new_file_mode)
        : number_(::open(path.c_str(), flags | O_CLOEXEC, mode)) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor(Descriptor&&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    Descriptor& operator=(Descriptor&&) = delete;
    ~Descriptor() { close(); }

    [[nodiscard]] bool is_open() const { return number_ >= 0; }
    [[nodiscard]] int number() const { return number_; }
    /// Network file systems report a full disk only here.
    bool close() { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

private:
    int number_;
};

InputError file_error(std::string_view action, const std::string& path, int code) {
    std::string cause = to_lower(std::generic_category().message(code));
    std::string fix;
    if (code == ENOSPC || code == EDQUOT) {
        cause = "the disk is full (" + cause + ")";
        fix = "free some space, or write somewhere else";
    } else if (code == EISDIR) {
        cause = "it is a directory";
        fix = "name a file inside it";
    } else if (code == ENOENT) {
        fix = "check the path";
    }
    return {{}, fmt::format("cannot {} '{}': {}", action, printable(path), cause), fix};
}

std::string read_descriptor(int descriptor, const std::string& name) {
    std::string bytes;
    std::array<char, 16384> buffer{};
    while (true) {
        const ssize_t got = ::read(descriptor, buffer.data(), buffer.size());
        if (got == 0) {
            return bytes;
        }
        if (got > 0) {
            check_file_size(name, bytes.size() + static_cast<std::size_t>(got));
            bytes.append(buffer.data(), static_cast<std::size_t>(got));
        } else if (errno != EINTR) {
            throw file_error("read", name, errno);
        }
    }
}

/// Returns 0, or the number of the error.
int write_and_close(Descriptor& file, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = ::write(file.number(), bytes.data(), bytes.size());
        if (written >= 0) {
            bytes.remove_prefix(static_cast<std::size_t>(written));
        } else if (errno != EINTR) {
            return errno;
        }
    }
    // Pipes and terminals cannot be synchronised, which is no fault.
    if (::fsync(file.number()) != 0 && errno != EINVAL && errno != EROFS && errno != ENOTSUP) {
        return errno;
    }
    return file.close() ? 0 : errno;
}

/// The file that a chain of symbolic links ends in, which need not exist yet.
std::string link_target(const std::string& path) {
    constexpr int longest_chain = 40;
    std::string target = path;
    std::array<char, 4096> buffer{};
    for (int i = 0; i < longest_chain; ++i) {
        const ssize_t length = ::readlink(target.c_str(), buffer.data(), buffer.size());
        if (length <= 0) {
            return target;
        }
        const std::string next(buffer.data(), static_cast<std::size_t>(length));
        target.erase(next.front() == '/' ? 0 : target.rfind('/') + 1);
        target += next;
    }
    throw file_error("write", path, ELOOP);
}

/// Writes beside the target and renames. Returns 0, or the number of the error.
int write_then_rename(const std::string& target, std::string_view bytes, const struct stat* old) {
    for (int attempt = 0;; ++attempt) {
        const std::string temporary = fmt::format(
            "{}.gpuadvise-{}-{}", target.substr(0, target.rfind('/') + 1), ::getpid(), attempt);
        Descriptor file(temporary, O_WRONLY | O_CREAT | O_EXCL,
                        old != nullptr ? S_IRUSR | S_IWUSR : new_file_mode);
        if (!file.is_open()) {
            if (errno == EEXIST) {
                continue;
            }
            return errno;
        }
        if (old != nullptr) {
            // Only root may give a file away, and some file systems have no modes: both may fail.
            [[maybe_unused]] const int owned = ::fchown(file.number(), old->st_uid, old->st_gid);
            ::fchmod(file.number(), old->st_mode & 07777U);
        }
        int code = write_and_close(file, bytes);
        if (code == 0 && std::rename(temporary.c_str(), target.c_str()) != 0) {
            code = errno;
        }
        if (code != 0) {
            ::unlink(temporary.c_str());
        }
        return code;
    }
}

constexpr std::size_t digest_length = 16;
constexpr std::string_view seal_label = blank_seal.substr(0, blank_seal.size() - digest_length);

/// Git on Windows may change the line ends, which is no edit.
std::string with_plain_line_ends(std::string_view text) {
    std::string plain(text);
    std::erase(plain, '\r');
    return plain;
}

/// What a regular file holds, which for one above the size limit is nothing that we wrote.
std::string present_content(const std::string& path) {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
        return {};
    }
    if (static_cast<std::size_t>(status.st_size) > file_size_limit) {
        return "?";
    }
    return with_plain_line_ends(read_bytes(path == "-" ? "./-" : path));
}

} // namespace

void check_file_size(std::string_view name, std::size_t size) {
    if (size > file_size_limit) {
        throw InputError({}, fmt::format("'{}' is larger than the limit of {} MiB for a file",
                                         printable(name), file_size_limit >> 20U));
    }
}

std::string read_bytes(const std::string& path) {
    if (path == "-") {
        return read_descriptor(STDIN_FILENO, "<stdin>");
    }
    const Descriptor file(path, O_RDONLY);
    if (!file.is_open()) {
        throw file_error("read", path, errno);
    }
    return read_descriptor(file.number(), path);
}

void replace_file(const std::string& path, std::string_view bytes) {
    struct stat old {};
    const bool exists = ::stat(path.c_str(), &old) == 0;
    int code = 0;
    if (exists && !S_ISREG(old.st_mode)) {
        Descriptor device(path, O_WRONLY);
        code = device.is_open() ? write_and_close(device, bytes) : errno;
    } else if (exists && ::access(path.c_str(), W_OK) != 0) {
        code = errno; // a rename would get round the file's protection
    } else {
        code = write_then_rename(link_target(path), bytes, exists ? &old : nullptr);
    }
    if (code != 0) {
        throw file_error("write", path, code);
    }
}

std::string digest_of(std::string_view bytes) {
    std::uint64_t hash = 0xcbf29ce484222325U; // FNV-1a
    for (const char byte : bytes) {
        hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3U;
    }
    return fmt::format("{:016x}", hash);
}

std::string sealed(std::string text) {
    if (const std::size_t at = text.find(blank_seal); at != std::string::npos) {
        text.replace(at + seal_label.size(), digest_length, digest_of(with_plain_line_ends(text)));
    }
    return text;
}

bool seal_is_intact(std::string_view text) {
    const std::size_t at = text.find(seal_label);
    return at != std::string_view::npos &&
           sealed(std::string(text).replace(at, blank_seal.size(), blank_seal)) == text;
}

void check_replaceable(const std::string& path, const Overwrite& rule) {
    const std::string old = rule.force ? "" : present_content(path);
    const auto holds = [&](std::string_view text) { return old.find(text) != std::string::npos; };
    const bool ours = holds(seal_label) && holds(rule.kind);
    const bool released = !holds(seal_label) && !rule.released.empty() && holds(rule.released);
    if (trim(old).empty() || released || (ours && seal_is_intact(old))) {
        return;
    }
    throw InputError({},
                     fmt::format("'{}' {}, so it is not replaced", printable(path),
                                 ours ? "was edited after gpuadvise wrote it"
                                      : "exists already and is not this command's own output"),
                     "name another file, or replace it with --force");
}

void write_own_file(const std::string& path, std::string text, const Overwrite& rule) {
    text = sealed(std::move(text));
    if (rule.force || present_content(path) != with_plain_line_ends(text)) {
        check_replaceable(path, rule);
        replace_file(path, text);
    }
}

std::string folder_of(std::string_view path) {
    const std::size_t slash = path.rfind('/');
    if (slash == std::string_view::npos) {
        return {};
    }
    return std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

std::string join_path(std::string_view folder, std::string_view path) {
    std::string joined(path);
    std::replace(joined.begin(), joined.end(), '\\', '/');
    if (folder.empty() || joined.starts_with('/')) {
        return joined;
    }
    return std::string(folder) + (folder.ends_with('/') ? "" : "/") + joined;
}

} // namespace gpuadvise
