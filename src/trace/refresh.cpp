#include "trace/refresh.hpp"

#include "core/files.hpp"
#include "core/quantity.hpp"
#include "core/reading.hpp"
#include "core/text.hpp"
#include "workload/sections.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace gpuadvise::trace {
namespace {

constexpr double time_noise = 1.3;    // the factor by which one run differs from the next
constexpr double slight_share = 0.03; // of the whole time, below which a change is not worth a diff
constexpr double memory_noise = 1.05;

const json::Value& member_of(const json::Value& object, std::string_view key) {
    static const json::Value nothing;
    const json::Value* found = object.find(key);
    return found != nullptr ? *found : nothing;
}

bool is_compiled(const json::Value& document) {
    return member_of(member_of(document, "traced"), "compiled").boolean;
}

bool is_traced(const json::Value& stage, bool compiled) {
    return stage.find(compiled ? "cpu_time" : "at") != nullptr;
}

bool trace_writes(const json::Value& stage, std::string_view key, bool compiled) {
    if (compiled) {
        return has_word("name cpu_time", keyword_form(key));
    }
    // A line that the user has put on the host still has what it would hold on the GPU.
    const bool always_on_host = stage.find("holds") == nullptr;
    return has_word("name at source loops code share reads writes cpu_time python_time holds",
                    keyword_form(key)) ||
           (always_on_host && has_word("on runtime", keyword_form(key)));
}

/// Empty for a formula, and for a figure that is not there.
std::optional<double> figure(const json::Value& object, std::string_view key, Dimension dimension) {
    try {
        return read_quantity(member_of(object, key), dimension, key);
    } catch (const InputError&) {
        return std::nullopt;
    }
}

/// Takes the earlier figure if it is within a factor, or within a difference.
bool keep_figure(const json::Value& earlier, json::Value& fresh, const char* key,
                 Dimension dimension, double factor, double difference) {
    const std::optional<double> before = figure(earlier, key, dimension);
    const std::optional<double> now = figure(fresh, key, dimension);
    const bool near = before && now &&
                      (std::abs(*before - *now) <= difference ||
                       std::max(*before, *now) <= factor * std::min(*before, *now));
    if (near) {
        fresh.set(key, *earlier.find(key));
    }
    return near;
}

double runs_of(const json::Value& stage, const json::Value& params) {
    double runs = 1;
    for (const json::Value& trips : member_of(stage, "loops").items) {
        const json::Value& count = trips.string.empty() ? trips : member_of(params, trips.string);
        runs *= count.kind == json::Value::Kind::number ? count.number : 1e9;
    }
    return runs;
}

/// `slack` is the time by which all runs of a stage may differ; 0 where all times are new.
json::Value merged_stages(const json::Value& earlier, const json::Value& document, double slack) {
    const bool compiled = is_compiled(earlier);
    const std::vector<json::Value>& old_stages = member_of(earlier, "stages").items;
    const std::vector<std::string> old_names = workload::stage_names(old_stages);
    json::Value stages = member_of(document, "stages");
    std::vector<std::string> names = workload::stage_names(stages.items);
    std::ptrdiff_t after = 0;
    for (std::size_t i = 0; i < old_stages.size(); ++i) {
        const json::Value& old = old_stages[i];
        const auto same = std::find(names.begin(), names.end(), old_names[i]);
        if (same == names.end()) {
            if (!is_traced(old, compiled)) {
                names.insert(names.begin() + after, old_names[i]);
                stages.items.insert(stages.items.begin() + after++, old);
            }
            continue;
        }
        after = same - names.begin() + 1;
        json::Value& stage = stages.items[static_cast<std::size_t>(after - 1)];
        if (member_of(old, "source").string != member_of(stage, "source").string) {
            continue; // another line has moved to this number
        }
        for (const json::Member& member : old.members) {
            if (!trace_writes(old, member.key, compiled) && stage.find(member.key) == nullptr) {
                stage.set(member.key, member.value);
            }
        }
        const double each = slack / runs_of(stage, member_of(document, "params"));
        if (slack > 0 &&
            keep_figure(old, stage, "cpu_time", Dimension::seconds, time_noise, each)) {
            keep_figure(old, stage, "python_time", Dimension::seconds, time_noise, each);
        }
        keep_figure(old, stage, "holds", Dimension::bytes, memory_noise, 0);
    }
    return stages;
}

std::string stage_times(const json::Value& document) {
    std::string times;
    for (const json::Value& stage : member_of(document, "stages").items) {
        times += json::write(member_of(stage, "cpu_time"));
    }
    return times;
}

/// The names under `keys` in the stages that the trace wrote.
std::set<std::string> names_in_stages(const json::Value& document,
                                      std::initializer_list<const char*> keys) {
    std::set<std::string> names;
    for (const json::Value& stage : member_of(document, "stages").items) {
        for (const char* key : keys) {
            for (const json::Value& name : member_of(stage, key).items) {
                if (is_traced(stage, false)) {
                    names.insert(name.string);
                }
            }
        }
    }
    return names;
}

void keep_own_members(const json::Value& earlier, json::Value& document, const char* key,
                      const std::set<std::string>& traced_names) {
    if (document.find(key) == nullptr) {
        return;
    }
    json::Value object = *document.find(key);
    for (const json::Member& member : member_of(earlier, key).members) {
        const bool is_new =
            std::none_of(object.members.begin(), object.members.end(),
                         [&](const json::Member& own) { return own.key == member.key; });
        // The traced size is the user's to set, as `timed_at` says where the times hold.
        const json::Value& sizes = member_of(earlier, "timed_at");
        const json::Value* timed =
            sizes.find(sizes.find(member.key) != nullptr ? member.key : "params." + member.key);
        const bool was_set = timed != nullptr && json::write(*timed) != json::write(member.value);
        if ((is_new && !traced_names.contains(member.key)) || was_set) {
            object.set(member.key, member.value);
        }
    }
    document.set(key, std::move(object));
}

} // namespace

std::string digest_of_stages(const json::Value& document) {
    const bool compiled = is_compiled(document);
    std::set<std::string> parts; // in any order, as a formatter may sort keys
    for (const json::Value& stage : member_of(document, "stages").items) {
        for (const json::Member& member : stage.members) {
            if (is_traced(stage, compiled) && trace_writes(stage, member.key, compiled)) {
                parts.insert(member_of(stage, "name").string + member.key +
                             json::write(member.value));
            }
        }
    }
    std::string text;
    for (const std::string& part : parts) {
        text += part;
    }
    return digest_of(text);
}

void keep_from(const json::Value& earlier, json::Value& document) {
    const json::Value& old_traced = member_of(earlier, "traced");
    json::Value traced = *document.find("traced");
    const json::Value measured = member_of(traced, "cpu_time");
    const json::Value& old_cpu = member_of(old_traced, "machine");
    const json::Value cpu = member_of(traced, "machine");
    const auto identity = [](json::Value machine) {
        return json::write(machine.set("scalar_speed", {}).set("memory", {}));
    };
    const bool same_machine = old_cpu.kind == cpu.kind && identity(old_cpu) == identity(cpu);
    const bool steady = same_machine && keep_figure(old_traced, traced, "cpu_time",
                                                    Dimension::seconds, time_noise, 0);
    keep_figure(old_traced, traced, "start_up", Dimension::seconds, 2, 0.1);
    keep_figure(old_traced, traced, "accounted", Dimension::share, 1, 0.031);
    const double slack =
        steady ? slight_share * figure(traced, "cpu_time", Dimension::seconds).value_or(0) : 0;
    if (steady) {
        traced.set("machine", old_cpu);
    }

    document.set("stages", merged_stages(earlier, document, slack));
    if (stage_times(document) != stage_times(earlier)) {
        traced.set("cpu_time", measured);
    }
    document.set("traced", std::move(traced));
    keep_own_members(earlier, document, "params", names_in_stages(earlier, {"loops"}));
    keep_own_members(earlier, document, "arrays", names_in_stages(earlier, {"reads", "writes"}));
    if (document.find("timed_at") == nullptr &&
        member_of(old_traced, "size").kind == json::Value::Kind::object) {
        document.set("timed_at", json::object());
    }
    const bool same_command = json::write(member_of(old_traced, "command")) ==
                              json::write(member_of(*document.find("traced"), "command"));
    if (same_command && earlier.find("name") != nullptr) {
        document.set("name", *earlier.find("name"));
    }
    if (member_of(earlier, "runtime").kind == json::Value::Kind::object) {
        document.set("runtime", *earlier.find("runtime"));
    }
}

} // namespace gpuadvise::trace
