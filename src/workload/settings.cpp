#include "core/text.hpp"
#include "gpuadvise/workload/read.hpp"
#include "workload/change.hpp"
#include "workload/evidence.hpp"
#include "workload/sections.hpp"

#include <algorithm>
#include <utility>

namespace gpuadvise::workload {
namespace {

bool states_a_time(const Workload& workload) {
    return workload.cpu_time ||
           std::any_of(workload.stages.begin(), workload.stages.end(),
                       [](const Stage& stage) { return stage.cpu_time || stage.gpu_time; });
}

/// The settings that say what was timed, as opposed to those that ask what if.
Settings settings_as_timed(const Workload& timed, const Settings& settings,
                           const std::vector<Path>& paths) {
    bool has_cpu = timed.cpu.has_value();
    bool has_gpu = !timed.gpus.empty();
    Settings kept;
    for (std::size_t i = 0; i < settings.size(); ++i) {
        const Path& path = paths[i];
        const std::string& last = path.parts.empty() ? path.key : path.parts.back();
        // New or renamed stages bring their times with them.
        bool keep = last == "cpu_time" || last == "gpu_time" || last == "stages" ||
                    (path.key == "stages" && last == "name");
        if (path.parts.empty() && (path.key == "cpu" || path.key == "gpu")) {
            keep = !std::exchange(path.key == "cpu" ? has_cpu : has_gpu, true);
        }
        if (keep) {
            kept.push_back(settings[i]);
        } else if (path.key == "timed_at") {
            const Settings sizes = read_settings(settings[i].value, path.key);
            kept.insert(kept.end(), sizes.begin(), sizes.end());
        }
    }
    return kept;
}

std::shared_ptr<const Workload> as_timed_after(const Workload& workload, const Settings& settings,
                                               const std::vector<Path>& paths, Keep keep) {
    const Workload& timed = workload.as_timed ? *workload.as_timed : workload;
    const Settings kept = settings_as_timed(timed, settings, paths);
    const bool states_sizes =
        std::ranges::any_of(paths, [](const Path& path) { return path.key == "timed_at"; });
    if (!workload.as_timed && !states_sizes && kept.size() == settings.size()) {
        return nullptr;
    }
    if (kept.empty()) {
        return workload.as_timed ? workload.as_timed : std::make_shared<const Workload>(workload);
    }
    try {
        std::vector<Path> unused;
        Workload moved = changed_by(timed, kept, keep, unused);
        moved.as_timed = nullptr;
        return std::make_shared<const Workload>(std::move(moved));
    } catch (const InputError&) {
        if (states_sizes) {
            throw;
        }
        return nullptr; // the times make sense only with the other settings, so they hold there
    }
}

Workload with_settings(const Workload& workload, const Settings& settings, Keep keep) {
    if (settings.empty()) {
        return workload;
    }
    std::vector<Path> paths;
    Workload changed = changed_by(workload, settings, keep, paths);
    changed.as_timed =
        states_a_time(changed) ? as_timed_after(workload, settings, paths, keep) : nullptr;
    return changed;
}

/// A stage's name may hold '=', so in its path the sign is the first one that follows a key.
std::size_t find_equals_sign(std::string_view argument) {
    const std::size_t first = argument.find('=');
    if (!same_keyword(argument.substr(0, argument.find('.')), "stages")) {
        return first;
    }
    for (std::size_t at = first; at != std::string_view::npos; at = argument.find('=', at + 1)) {
        const std::string_view key = argument.substr(0, at);
        const std::string last = keyword_form(key.substr(key.rfind('.') + 1));
        for (const Words words : {Words(keys::stage), Words(keys::io), Words(keys::sides)}) {
            if (std::find(words.begin(), words.end(), last) != words.end()) {
                return at;
            }
        }
    }
    return first;
}

json::Value parse_json_value(const std::shared_ptr<const Source>& source, std::size_t start) {
    const auto in_argument = [&](Place& place) {
        place = {source, place.offset + start, place.length};
    };
    try {
        json::Value value = json::parse(make_source(source->name, source->text.substr(start)));
        for_each_place(value, in_argument);
        return value;
    } catch (const InputError& error) {
        Diagnostic fault = error.diagnostics().front();
        in_argument(fault.place);
        throw InputError({std::move(fault)});
    }
}

} // namespace

Setting parse_setting(std::string_view argument) {
    const auto source = make_source("--set", std::string(argument));
    const std::string_view text = source->text;
    const std::size_t sign = find_equals_sign(text);
    const std::string_view key = trim(text.substr(0, sign));
    const std::string_view value =
        sign == std::string_view::npos ? "" : trim(text.substr(sign + 1));
    if (key.empty() || value.empty()) {
        throw InputError({source, 0, text.size()}, "a setting must be KEY=VALUE",
                         "for example: --set iterations=100");
    }
    Setting setting{std::string(key), {}, {source, 0, sign}};
    const auto start = static_cast<std::size_t>(value.data() - text.data());
    if (value.find_first_of("[{\"") == 0 || value == "true" || value == "false" ||
        value == "null") {
        setting.value = parse_json_value(source, start);
        return setting;
    }
    // Not as JSON, which would take the "// 2" of "8 // 2" for a comment.
    const std::optional<double> number = parse_number(value);
    setting.value = number ? json::number(*number) : json::string(std::string(value));
    setting.value.place = {source, start, value.size()};
    return setting;
}

Workload with_settings(const Workload& workload, const Settings& settings) {
    return with_settings(workload, settings, Keep::document);
}

Workload for_trial(const Workload& workload, const Settings& settings) {
    return with_settings(workload, settings, Keep::all_but_stages);
}

} // namespace gpuadvise::workload
