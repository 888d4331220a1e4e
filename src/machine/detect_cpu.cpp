#include "gpuadvise/core/format.hpp"
#include "gpuadvise/probe/detect.hpp"
#include "machine/figures.hpp"
#include "machine/host.hpp"
#include "profiles/lookup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace gpuadvise::probe {
namespace {

/// The all-core clock against the boost clock, as is usual on a desktop.
constexpr double all_core_share = 0.8;

std::string summary_of(const LocalHost& host, bool has_profile) {
    std::string text =
        fmt::format("{}, {} {}, {} {}, {}", host.name.empty() ? "unnamed CPU" : host.name,
                    host.cores, host.cores == 1 ? "core" : "cores", host.threads,
                    host.threads == 1 ? "thread" : "threads", format_bytes(host.memory));
    if (host.has_quota) {
        text += ", within a container's limit";
    }
    if (!has_profile && host.boost_clock == 0 && host.nominal_clock == 0) {
        text += " (its clock could not be read: name the CPU with --cpu, or run calibrate)";
    }
    return host.is_virtual ? text + ", virtual" : text;
}

void write_cores(json::Value& object, const LocalHost& host) {
    const FigureWriter figures(object, profiles::cpu_schema);
    figures.set("cores", host.cores / host.sockets);
    object.set("efficiency_cores", json::number(std::floor(host.efficiency_cores / host.sockets)));
    figures.set("threads", std::floor(host.threads / host.sockets));
    figures.set("l3", host.l3);
}

/// The row of defaults/architectures.json for this family and model, or null.
const json::Value* architecture_of(const LocalHost& host, const json::Value& table) {
    const auto is_ours = [&](const json::Value& model) {
        return model.string == host.model || format_count(model.number) == host.model;
    };
    for (const json::Value& row : table.find("cpus")->items) {
        if (row.find("family")->string == host.family &&
            std::ranges::any_of(row.find("models")->items, is_ours)) {
            return &row;
        }
    }
    return nullptr;
}

void write_architecture(json::Value& object, const LocalHost& host, const json::Value& table) {
    const json::Value* row = architecture_of(host, table);
    if (row == nullptr) {
        return;
    }
    for (const json::Member& member : row->members) {
        if (profiles::cpu_schema.position_of(member.key)) {
            object.set(member.key, assumed_figure(member.value, table.find("source")->string));
        } else if (member.key != "family" && member.key != "models") {
            object.set(member.key, member.value);
        }
    }
}

/// Linux gives no name for an Arm processor, so lscpu prints that of its cores.
LocalHost with_name(LocalHost host, const profiles::ProfileFiles& library) {
    if (host.name.empty()) {
        const json::Value* row = architecture_of(host, library.built_in("defaults/architectures"));
        host.name = row != nullptr ? row->find("architecture")->string : "";
    }
    return host;
}

/// A part without a profile, from what the machine tells.
void write_unknown_cpu(json::Value& object, const LocalHost& host,
                       const profiles::ProfileFiles& library) {
    object.set("name", json::string(host.name.empty() ? "this machine's CPU" : host.name));
    write_architecture(object, host, library.built_in("defaults/architectures"));
    write_cores(object, host);
    const FigureWriter figures(object, profiles::cpu_schema);
    figures.set("l1", host.l1);
    figures.set("l2", host.l2);
    figures.set("vector_bytes", host.vector_bytes);
    if (host.boost_clock > 0) {
        figures.assume("clock", all_core_share * host.boost_clock,
                       "80% of the detected boost clock");
        figures.assume("single_core_clock", host.boost_clock, "the detected boost clock");
    } else {
        figures.assume("clock", host.nominal_clock, "the clock that the system reports");
    }
}

} // namespace

json::Value describe_host(const LocalHost& found) {
    json::Value object = measured_object("detected on this machine");
    const profiles::ProfileFiles library;
    const LocalHost host = with_name(found, library);
    const profiles::Index index(library, profiles::cpu_schema);
    const profiles::Listings matches = profiles::exact_parts(index, host.name);
    if (matches.size() == 1) {
        object.set("profile", json::string(std::string(matches[0]->id)));
        // Of a whole chip the profile knows more: a hypervisor hides which cores are which.
        const json::Value* threads = index.object_of(*matches[0]).find("threads");
        if (threads == nullptr || threads->string != format_count(host.threads / host.sockets)) {
            write_cores(object, host);
        }
    } else {
        write_unknown_cpu(object, host, library);
    }
    const FigureWriter figures(object, profiles::cpu_schema);
    figures.set("sockets", host.sockets);
    figures.set("memory", host.memory);
    object.set("detected", json::string(summary_of(host, matches.size() == 1)));
    return object;
}

json::Value detect_cpu() {
    return describe_host(find_host());
}

} // namespace gpuadvise::probe
