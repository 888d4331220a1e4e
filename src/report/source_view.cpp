#include "core/files.hpp"
#include "core/quantity.hpp"
#include "gpuadvise/core/format.hpp"
#include "gpuadvise/workload/trace.hpp"
#include "report/lines.hpp"
#include "workload/fingerprint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <sstream>

namespace gpuadvise::report {
namespace {

constexpr std::size_t lines_of_context = 4;

using Annotations = std::map<std::size_t, SourceLine>;

/// The lines of the file that was traced; none if it is gone or has changed.
std::vector<std::string> traced_text(const workload::Trace& trace, const std::string& name,
                                     const Annotations& annotations) {
    for (const workload::Trace::File& file : trace.sources) {
        const std::string path =
            join_path(file.place.source ? file.place.source->folder : "", file.path);
        std::error_code ignored;
        if (!("/" + file.path).ends_with("/" + name) ||
            !std::filesystem::is_regular_file(path, ignored)) {
            continue;
        }
        std::vector<std::string> lines;
        try {
            if (workload::fingerprint_of_file(path) == file.fingerprint) {
                std::istringstream text(read_source(path)->text);
                for (std::string line; std::getline(text, line);) {
                    lines.push_back(line.substr(0, line.find('\r')));
                }
            }
        } catch (const InputError&) {
            continue; // the stages hold enough of it
        }
        // Comments do not count in a fingerprint, but they move the lines.
        const bool in_place =
            std::all_of(annotations.begin(), annotations.end(), [&](const auto& entry) {
                const auto& [number, line] = entry;
                return number <= lines.size() &&
                       lines[number - 1].find(line.source.substr(
                           0, line.source.find_first_of(" (\"'"))) != std::string::npos;
            });
        if (in_place) {
            return lines;
        }
    }
    return {};
}

std::string listing_row(std::string_view cpu, std::string_view gpu, std::string_view copies,
                        std::string_view waits, std::string_view number, std::string_view text) {
    return fmt::format("{:>8} {:>8} {:>8} {:>8} {:>6} │ {}\n", cpu, gpu, copies, waits, number,
                       text);
}

std::string annotated_row(const SourceLine& line, std::size_t number, const std::string& text) {
    const bool stays = line.host_seconds > line.gpu_seconds / 2;
    return listing_row(
        format_seconds(line.cpu_seconds, 2), stays ? "host" : format_seconds(line.gpu_seconds, 2),
        line.copy_bytes > 0 ? format_bytes(line.copy_bytes, 2) : "",
        line.waits > 0 ? format_number(line.waits, 2) : "", std::to_string(number), text);
}

std::string listing_of(const Annotations& annotations, const std::vector<std::string>& text) {
    std::string listing = listing_row("CPU", "GPU", "copies", "waits", "line", "");
    std::size_t shown = 0;
    const auto show_up_to = [&](std::size_t last) {
        for (; shown < std::min(last, text.size()); ++shown) {
            listing += listing_row("", "", "", "", std::to_string(shown + 1), text[shown]);
        }
    };
    for (const auto& [number, line] : annotations) {
        if (!text.empty() && number > shown + 3 * lines_of_context) {
            show_up_to(shown == 0 ? 0 : shown + lines_of_context);
            listing += listing_row("", "", "", "", "...", "");
            shown = number - 1 - lines_of_context;
        }
        show_up_to(number - 1);
        listing += annotated_row(line, number, text.empty() ? line.source : text[number - 1]);
        shown = number;
    }
    show_up_to(shown + lines_of_context);
    return listing;
}

} // namespace

Document source_section(const Findings& findings) {
    std::map<std::string, Annotations> files;
    for (SourceLine& line : source_lines(findings.workload, findings.answer.results.front())) {
        const std::size_t colon = line.at.rfind(':');
        const double number =
            colon == std::string::npos ? 0 : parse_number(line.at.substr(colon + 1)).value_or(0);
        if (number >= 1 && number < 1e9) {
            const std::string file = line.at.substr(0, colon);
            files[file][static_cast<std::size_t>(number)] = std::move(line);
        }
    }
    Document section;
    for (const auto& [name, annotations] : files) {
        section.add(Heading{"Source of " + name});
        section.add(Preformatted{
            listing_of(annotations, traced_text(*findings.workload.traced, name, annotations)),
            ""});
    }
    return section;
}

} // namespace gpuadvise::report
