#include "core/text.hpp"
#include "workload/code.hpp"
#include "workload/sections.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

namespace gpuadvise::workload {
namespace {

bool same_place(const Place& a, const Place& b) {
    return a.source == b.source && a.offset == b.offset;
}

// It recurses as deep as the values, which the nesting limit bounds.
bool identical(const json::Value& a, const json::Value& b) {
    const auto same_member = [](const json::Member& x, const json::Member& y) {
        return x.key == y.key && identical(x.value, y.value);
    };
    return a.kind == b.kind && a.boolean == b.boolean && a.number == b.number &&
           a.string == b.string && same_place(a.place, b.place) &&
           std::equal(a.items.begin(), a.items.end(), b.items.begin(), b.items.end(), identical) &&
           std::equal(a.members.begin(), a.members.end(), b.members.begin(), b.members.end(),
                      same_member);
}

void read_work(const ObjectReader& object, Stage& stage, const Scope& params, Reading& reading) {
    object.read("code", [&](const json::Value& value, const std::string& key) {
        read_code(value, key, stage, reading);
    });
    object.read("trips", [&](const json::Value& value, const std::string& key) {
        stage.trips = read_stated(value, key, Dimension::count, stage, reading);
    });
    object.read("share", [&](const json::Value& value, const std::string& key) {
        stage.shares = read_stated(value, key, Dimension::share, stage, reading);
    });
    object.read("flops", reading.count_into(stage.flops, Dimension::flops));
    object.read("bytes", reading.count_into(stage.bytes, Dimension::bytes));
    object.read("parallelism", reading.count_into(stage.parallelism));
    object.read("kernels", reading.count_into(stage.kernels));
    object.read("reads", into(stage.reads, read_names));
    object.read("writes", into(stage.writes, read_names));
    object.read("cpu_time", reading.range_into(stage.cpu_time, Dimension::seconds));
    object.read("gpu_time", reading.range_into(stage.gpu_time, Dimension::seconds));
    object.read("kernel_speedup", reading.range_into(stage.kernel_speedup, Dimension::ratio));
    object.read("io", [&](const json::Value& value, const std::string& key) {
        const ObjectReader io(value, key, keys::io, reading.faults);
        Count bytes = reading.count(io.require("bytes"), io.path_of("bytes"), Dimension::bytes);
        json::Value source =
            name_or_rate(io.require("source"), io.path_of("source"), params, reading);
        stage.io = Io{std::move(bytes), std::move(source)};
    });
}

void read_schedule(const ObjectReader& object, Stage& stage, Reading& reading) {
    object.read("on", [&](const json::Value& value, const std::string& key) {
        stage.on_host = same_keyword(value.string, "cpu") ||
                        (!same_keyword(value.string, "device") &&
                         keys::places.at(read_keyword(value, key, keys::places)) == "host");
    });
    object.read("runtime", into(stage.runtime, read_runtime));
    if (!stage.on_host) {
        stage.runtime.reset();
    }
    object.read("repeat", reading.count_into(stage.repeat));
    object.read("each", enum_into(stage.each, keys::eaches));
    object.read("vectorised", reading.sides_into(stage.vectorised, read_flag));
    object.read("skip", into(stage.skip, read_flag));
    object.read("loops", [&](const json::Value& value, const std::string& key) {
        constexpr std::size_t deepest = 8; // each level doubles the plan
        if (value.items.size() > deepest) {
            throw InputError(
                value.place,
                fmt::format("{} has more than the limit of {} loops", in_quotes(key), deepest),
                "multiply the outer ones into one");
        }
        for (const json::Value& trips : one_or_many(value)) {
            stage.loops.push_back(reading.count(trips, key));
        }
    });
    object.read("at", into(stage.at, read_label));
    object.read("source", into(stage.source, read_label));
    object.read("python_time", reading.count_into(stage.python_time, Dimension::seconds));
    object.read("holds", reading.count_into(stage.holds, Dimension::bytes));
}

void check_one_description(const ObjectReader& object, const Stage& stage, Faults& faults) {
    if (stage.code.empty()) {
        return;
    }
    for (const std::string_view key :
         {"flops", "bytes", "parallelism", "kernels", "reads", "writes"}) {
        const bool flow = !stage.at.empty() && (key == "reads" || key == "writes");
        if (const json::Value* value = object.find(key); value != nullptr && !flow) {
            faults.add(value->place, in_quotes(object.path_of(key)) + " cannot stand beside 'code'",
                       "it follows from the code; remove one of the two, or write two stages");
        }
    }
}

Stage read_stage(const json::Value& value, std::string name, const Scope& params,
                 Reading& reading) {
    Stage stage{.name = std::move(name), .place = value.place};
    reading.faults.attempt([&] {
        const std::size_t faults_before = reading.faults.count();
        const ObjectReader object(value, path_for_errors("stages", stage.name), keys::stage,
                                  reading.faults);
        object.read("name", read_label);
        object.read("description", read_string);
        read_work(object, stage, params, reading);
        read_schedule(object, stage, reading);
        check_one_description(object, stage, reading.faults);
        const bool has_work = !stage.code.empty() || stage.flops || stage.bytes || stage.io ||
                              stage.cpu_time || stage.gpu_time;
        if (!has_work && reading.faults.count() == faults_before && !reading.over_limit()) {
            throw InputError(value.place, "the stage " + in_quotes(stage.name) + " has no work",
                             "give it 'code', 'flops', 'bytes', 'io', 'cpu_time' or 'gpu_time'");
        }
    });
    return stage;
}

std::span<const json::Value> stages_written_in(const Workload* workload) {
    const bool usable = workload != nullptr && workload->document && !workload->short_form;
    const json::Value* stages = usable ? workload->document->find("stages") : nullptr;
    if (stages == nullptr || one_or_many(*stages).size() != workload->stages.size()) {
        return {};
    }
    return one_or_many(*stages);
}

} // namespace

std::vector<std::string> stage_names(std::span<const json::Value> stages) {
    std::vector<std::string> names;
    names.reserve(stages.size());
    std::unordered_map<std::string, std::size_t> uses(stages.size());
    for (const json::Value& stage : stages) {
        std::string name;
        if (const json::Value* given = stage.find("name")) {
            name = given->kind == json::Value::Kind::number ? json::write(*given)
                                                            : std::string(trim(given->string));
        }
        if (name.empty()) {
            name = fmt::format("stage {}", names.size() + 1);
        }
        for (std::size_t use = ++uses[name]; use > 1; use = ++uses[name]) {
            name = fmt::format("{} ({})", name, use);
        }
        names.push_back(std::move(name));
    }
    return names;
}

std::vector<Stage> read_stages(const json::Value& value, const Scope& params,
                               const Workload* previous, Reading& reading) {
    if (value.kind != json::Value::Kind::array || value.items.empty()) {
        throw wrong_kind(value, "stages", "a list of at least one stage, [{...}]");
    }
    check_how_many(value.items.size(), "stages", value.place);
    const std::span<const json::Value> before = stages_written_in(previous);
    std::vector<std::string> names = stage_names(value.items);
    std::vector<Stage> stages;
    stages.reserve(names.size());
    for (std::size_t i = 0; i < names.size(); ++i) {
        // The rate of `io` may have been worked out from params that have changed since.
        if (i < before.size() && !previous->stages[i].io && previous->stages[i].name == names[i] &&
            identical(before[i], value.items[i])) {
            stages.push_back(previous->stages[i]);
        } else {
            stages.push_back(read_stage(value.items[i], std::move(names[i]), params, reading));
        }
    }
    add_entries(stages);
    return stages;
}

} // namespace gpuadvise::workload
