#include "core/text.hpp"
#include "workload/code.hpp"
#include "workload/sections.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

namespace gpuadvise::workload {
namespace {

void read_work(const ObjectReader& object, Stage& stage, const Scope& params, Reading& reading) {
    object.read("code", [&](const json::Value& value, const std::string& key) {
        stage.code_file.clear();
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
        Count bytes =
            stage.io && !io.has("bytes")
                ? stage.io->bytes
                : reading.count(io.require("bytes"), io.path_of("bytes"), Dimension::bytes);
        json::Value source =
            stage.io && !io.has("source")
                ? stage.io->source
                : name_or_rate(io.require("source"), io.path_of("source"), params, reading);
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
        stage.loops.clear();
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
    const std::initializer_list<std::pair<std::string_view, bool>> counts{
        {"flops", stage.flops.has_value()},
        {"bytes", stage.bytes.has_value()},
        {"parallelism", stage.parallelism.has_value()},
        {"kernels", stage.kernels.has_value()},
        {"reads", !stage.reads.empty()},
        {"writes", !stage.writes.empty()}};
    for (const auto& [key, stated] : counts) {
        const bool flow = !stage.at.empty() && (key == "reads" || key == "writes");
        // A setting may bring the code to a stage that has the count already.
        const json::Value* value = object.find(object.has(key) || !stated ? key : "code");
        if (value != nullptr && !flow) {
            faults.add(value->place, in_quotes(object.path_of(key)) + " cannot stand beside 'code'",
                       "it follows from the code; remove one of the two, or write two stages");
        }
    }
}

} // namespace

void read_stage(const json::Value& value, Stage& stage, const Scope& params, Reading& reading) {
    reading.faults.attempt([&] {
        if (const json::Value* file = value.find("file")) {
            throw InputError(file->place, "'file' belongs inside 'code'",
                             R"(write "code": {"file": "fit.py", "function": "step"})");
        }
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
}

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

std::vector<Stage> read_stages(const json::Value& value, const Scope& params, Reading& reading) {
    if (value.kind != json::Value::Kind::array || value.items.empty()) {
        throw wrong_kind(value, "stages", "a list of at least one stage, [{...}]");
    }
    check_how_many(value.items.size(), "stages", value.place);
    std::vector<std::string> names = stage_names(value.items);
    std::vector<Stage> stages;
    stages.reserve(names.size());
    for (std::size_t i = 0; i < names.size(); ++i) {
        stages.push_back({.name = std::move(names[i]), .place = value.items[i].place});
        read_stage(value.items[i], stages.back(), params, reading);
    }
    add_entries(stages);
    return stages;
}

} // namespace gpuadvise::workload
