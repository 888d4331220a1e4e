#include "decision/sources.hpp"

#include "core/files.hpp"
#include "core/phrases.hpp"
#include "core/text.hpp"
#include "decision/loading.hpp"
#include "gpuadvise/workload/trace.hpp"
#include "workload/evidence.hpp"
#include "workload/fingerprint.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace gpuadvise::advice {
namespace {

/// "has changed", or "" for a file that is as it was.
std::string change_in(const std::string& path, const std::string& fingerprint) {
    if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
        return "is gone";
    }
    if (fingerprint.empty()) {
        return "has no fingerprint yet";
    }
    return workload::fingerprint_of_file(path) == fingerprint ? "" : "has changed";
}

} // namespace

std::vector<CheckFinding> source_findings(const workload::Workload& workload) {
    const Source* own = workload.document ? workload.document->place.source.get() : nullptr;
    const std::string name = own != nullptr ? own->name : "FILE";
    std::vector<CheckFinding> findings;
    double count = 0;
    const auto check = [&](const workload::FileReference& file, const std::string& fingerprint,
                           const std::string& rest) {
        ++count;
        const std::string change =
            blaming(file.place, [&] { return change_in(file.path, fingerprint); });
        if (!change.empty()) {
            const std::string path =
                std::filesystem::path(file.path).lexically_normal().generic_string();
            findings.push_back({CheckFinding::Subject::source, Severity::failure, "source " + path,
                                fmt::format("{} {}, so {} is stale. {}", path, change, name, rest),
                                file.place});
        }
    };
    for (std::size_t at = 0; workload.traced && at < workload.traced->sources.size(); ++at) {
        const workload::Trace::File& file = workload.traced->sources[at];
        check({join_path(own != nullptr ? own->folder : "", file.path), file.place},
              file.fingerprint, "To refresh it: `gpuadvise trace --refresh " + name + "`");
    }
    for (const workload::WatchedFile& watched : workload.decision.watched) {
        check(watched.file, watched.fingerprint,
              "See that it still describes that code, then: `gpuadvise check --accept " + name +
                  "`");
    }
    if (findings.empty() && count > 0) {
        findings.push_back({CheckFinding::Subject::source, Severity::pass, "sources",
                            fmt::format("the code behind {} has not changed ({})", name,
                                        phrases::counted(count, "file"))});
    }
    return findings;
}

std::string with_watched_accepted(const std::string& path, std::string bytes) {
    const auto source = make_source(path, bytes, folder_of(path));
    const json::Value document = json::parse(source);
    const json::Value* watch = document.find("watch");
    if (watch == nullptr) {
        return bytes;
    }
    if (!bytes.ends_with(source->text)) {
        throw InputError(watch->place, "fingerprints can only be written into a UTF-8 file",
                         "save it as UTF-8");
    }
    // Each value is replaced where it stands, from the last, so that comments and layout stay.
    const std::size_t mark = bytes.size() - source->text.size();
    const std::vector<workload::WatchedFile> files = workload::read_watched(*watch, "watch");
    const bool listed = watch->kind != json::Value::Kind::object;
    const bool bare = watch->kind == json::Value::Kind::string;
    if (listed) {
        bytes.replace(mark + watch->place.offset + watch->place.length - (bare ? 0 : 1),
                      bare ? 0 : 1, "}");
    }
    for (std::size_t at = files.size(); at-- > 0;) {
        const workload::FileReference& file = files[at].file;
        const std::string value =
            '"' + blaming(file.place, [&] { return workload::fingerprint_of_file(file.path); }) +
            '"';
        if (listed) {
            bytes.insert(mark + file.place.offset + file.place.length, ": " + value);
        } else {
            const Place& old = watch->members[at].value.place;
            bytes.replace(mark + old.offset, old.length, value);
        }
    }
    return listed ? bytes.replace(mark + watch->place.offset, bare ? 0 : 1, "{") : bytes;
}

} // namespace gpuadvise::advice
