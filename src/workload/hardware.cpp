#include "core/text.hpp"
#include "workload/sections.hpp"

#include <algorithm>

namespace gpuadvise::workload {
namespace {

struct HardwareFigure {
    std::string_view key;
    Dimension dimension;
};

/// Profiles know no params, so expressions in these figures are worked out before they get there.
constexpr std::array<HardwareFigure, 18> hardware_figures{{
    {"count", Dimension::count},
    {"sockets", Dimension::count},
    {"cores", Dimension::count},
    {"threads_per_core", Dimension::count},
    {"fp64_flops_per_cycle", Dimension::count},
    {"sm_count", Dimension::count},
    {"clock", Dimension::frequency},
    {"bandwidth", Dimension::byte_rate},
    {"fp64", Dimension::flop_rate},
    {"fp32", Dimension::flop_rate},
    {"fp16", Dimension::flop_rate},
    {"l2", Dimension::bytes},
    {"l3", Dimension::bytes},
    {"memory", Dimension::bytes},
    {"memory_in_use", Dimension::bytes},
    {"usable_memory", Dimension::bytes},
    {"vcpus", Dimension::count},
    {"context_memory", Dimension::bytes},
}};

json::Value worked_out(const json::Value& value, const std::string& key, Dimension dimension,
                       const Scope& params, Reading& reading) {
    const Count count = reading.count(value, key, dimension);
    if (count.expression.empty() || !can_evaluate(count, params)) {
        return value;
    }
    json::Value number = json::number(count.value(params));
    number.place = value.place;
    return number;
}

json::Value read_part(const json::Value& value, const std::string& key, const Scope& params,
                      Reading& reading) {
    json::Value part = value;
    if (value.kind == json::Value::Kind::number) {
        part = json::string(read_label(value, key));
        part.place = value.place;
    }
    if (part.kind != json::Value::Kind::object && trim(part.string).empty()) {
        throw wrong_kind(value, key, "a profile's name, a path or an object");
    }
    for (json::Member& member : part.members) {
        if (member.value.kind != json::Value::Kind::string) {
            continue;
        }
        const std::string name = keyword_form(member.key);
        const std::string path = std::string(key).append(".").append(name);
        const auto* figure = std::find_if(hardware_figures.begin(), hardware_figures.end(),
                                          [&](const HardwareFigure& f) { return f.key == name; });
        reading.faults.attempt([&] {
            if (figure != hardware_figures.end()) {
                member.value = worked_out(member.value, path, figure->dimension, params, reading);
            } else if (name == "link") {
                member.value = name_or_rate(member.value, path, params, reading);
            }
        });
    }
    return part;
}

} // namespace

json::Value name_or_rate(const json::Value& value, const std::string& key, const Scope& params,
                         Reading& reading) {
    const std::string_view text = trim(value.string);
    if (text.empty() && value.kind != json::Value::Kind::number) {
        throw wrong_kind(value, key, "a name or a rate");
    }
    const bool rate = is_quantity(value) || text.starts_with('(') ||
                      params.contains(text.substr(0, name_length(text)));
    return rate ? worked_out(value, key, Dimension::link_rate, params, reading) : value;
}

void read_hardware(const ObjectReader& file, Workload& workload, Reading& reading) {
    file.read("cpu", [&](const json::Value& value, const std::string& key) {
        workload.cpu = read_part(value, key, workload.params, reading);
    });
    file.read("gpu", [&](const json::Value& value, const std::string& key) {
        if (one_or_many(value).empty()) {
            throw wrong_kind(value, key, "at least one GPU");
        }
        workload.gpus.clear();
        for (const json::Value& gpu : one_or_many(value)) {
            workload.gpus.push_back(read_part(gpu, key, workload.params, reading));
        }
    });
}

} // namespace gpuadvise::workload
