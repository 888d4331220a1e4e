#include "cli/output.hpp"

#include "core/files.hpp"
#include "gpuadvise/report/escape.hpp"
#include "render/layout.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace gpuadvise::cli {
namespace {

/// Returns errno, or 0 when everything was written.
int write_whole(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
        if (written >= 0) {
            bytes.remove_prefix(static_cast<std::size_t>(written));
        } else if (errno == EAGAIN) {
            // Some CI runners hand over a pipe that does not block.
            pollfd wanted{descriptor, POLLOUT, 0};
            ::poll(&wanted, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

std::string_view environment_value(const char* name) {
    const char* value = std::getenv(name); // NOLINT(concurrency-mt-unsafe): nothing sets any
    return value != nullptr ? value : "";
}

} // namespace

void print(std::string_view text) {
    const int failure = write_whole(STDOUT_FILENO, text);
    if (failure != 0 && failure != EPIPE) {
        throw OutputError("cannot write to standard output: " +
                          std::generic_category().message(failure));
    }
}

void print(const report::Document& document, report::Format format) {
    print(report::render(document, format, terminal()));
}

void print_json(const json::Value& value) {
    print(report::with_final_line_feed(json::write(value, 2)));
}

void print_message(std::string_view text) {
    // If this fails too, only the exit status is left to say so.
    write_whole(STDERR_FILENO, report::with_final_line_feed(report::printable_lines(text)));
}

void write_file(const std::string& path, std::string_view bytes) {
    if (path == "-") {
        print(bytes);
    } else {
        replace_file(path, bytes);
    }
}

void write_output(const std::string& path, std::string text, const Overwrite& rule) {
    if (path == "-") {
        print(sealed(std::move(text)));
    } else {
        write_own_file(path, std::move(text), rule);
    }
}

report::Terminal terminal() {
    constexpr std::size_t narrowest = 40;
    report::Terminal screen;
    if (::isatty(STDOUT_FILENO) == 0) {
        return screen;
    }
    screen.colour = environment_value("NO_COLOR").empty() && environment_value("TERM") != "dumb";
    winsize size{};
    // NOLINTNEXTLINE(*-vararg): POSIX has no other way to ask
    if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
        screen.width = std::clamp<std::size_t>(size.ws_col, narrowest, screen.width);
    }
    return screen;
}

} // namespace gpuadvise::cli
