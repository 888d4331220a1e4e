#pragma once

#include "gpuadvise/core/json.hpp"
#include "gpuadvise/report/render.hpp"

#include "core/files.hpp"
#include <stdexcept>
#include <string>
#include <string_view>

/// All output goes through here, so that no failed write goes unnoticed.
namespace gpuadvise::cli {

/// A write failed, as on a full disk. It ends the command with exit status 2.
class OutputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// To standard output, as it is. Once the reader of a pipe has left, output is dropped and the
/// command keeps its own status, so `gpuadvise check | head` still fails when it should.
void print(std::string_view text);
void print(const report::Document& document, report::Format format);
void print_json(const json::Value& value);

/// A line on standard error, with its control characters made harmless.
void print_message(std::string_view text);

/// Creates or replaces a file atomically, keeping its permissions and following a symbolic link.
/// "-" is standard output.
void write_file(const std::string& path, std::string_view bytes);

/// The same for a command's own output, which is sealed and replaces only what `rule` allows.
void write_output(const std::string& path, std::string text, const Overwrite& rule);

/// Standard output's width, and whether it takes colour.
report::Terminal terminal();

} // namespace gpuadvise::cli
