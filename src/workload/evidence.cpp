#include "workload/evidence.hpp"

#include "core/files.hpp"
#include "core/text.hpp"
#include "workload/values.hpp"

namespace gpuadvise::workload {

FileReference read_path(const json::Value& value, std::string_view key, std::string_view what) {
    const std::string_view path = trim(read_string(value, key));
    if (path.empty() || path == "-") {
        throw wrong_kind(value, key, "the path of " + std::string(what));
    }
    return {join_path(value.place.source ? value.place.source->folder : "", path), value.place};
}

Settings read_settings(const json::Value& value, std::string_view key) {
    Settings settings;
    for (const json::Member& member : read_members(value, key)) {
        settings.push_back({member.key, member.value, member.key_place});
    }
    return settings;
}

std::vector<WatchedFile> read_watched(const json::Value& value, std::string_view key) {
    std::vector<WatchedFile> files;
    if (value.kind != json::Value::Kind::object) {
        for (const json::Value& path : one_or_many(value)) {
            files.push_back({path.string, read_path(path, key, "a source file")});
        }
    }
    for (const json::Member& member : value.members) {
        json::Value path = json::string(member.key);
        path.place = member.key_place;
        files.push_back(
            {member.key, read_path(path, key, "a source file"), read_string(member.value, key)});
    }
    return files;
}

std::optional<FileReference> named_measurement(const Workload& workload) {
    const json::Value* path = workload.document ? workload.document->find("measured") : nullptr;
    if (path == nullptr || path->kind == json::Value::Kind::null) {
        return std::nullopt;
    }
    return read_path(*path, "measured", "a measurement file");
}

Settings timed_at(const Workload& workload) {
    const json::Value* sizes = workload.document ? workload.document->find("timed_at") : nullptr;
    return sizes != nullptr ? read_settings(*sizes, "timed_at") : Settings{};
}

} // namespace gpuadvise::workload
