#include "profiles/settle.hpp"

#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gpuadvise::profiles {
namespace {

bool was_given(const std::optional<Entry>& entry) {
    return entry &&
           (entry->origin.basis == Basis::stated || entry->origin.basis == Basis::measured);
}

/// Efficiency cores run one thread each.
void count_threads(FigureSheet& sheet) {
    const Entry& cores = *sheet["cores"];
    const Entry& efficient = *sheet["efficiency_cores"];
    if (efficient.value >= cores.value) {
        throw InputError(efficient.place, "'efficiency_cores' must be fewer than 'cores'",
                         "count them in 'cores' too");
    }
    if (const std::optional<Entry> each = sheet["threads_per_core"]) {
        sheet["threads"] = each;
        sheet["threads"]->value = (cores.value - efficient.value) * each->value + efficient.value;
        std::erase(sheet.profile.defaulted, "threads");
    }
    if (const Entry& threads = *sheet["threads"]; threads.value < cores.value) {
        throw InputError(threads.place, "'threads' of a CPU must be at least its 'cores'",
                         "to run on fewer threads, set the workload's own 'threads'");
    }
}

/// Chips have fp64 units for a power of two of their fp32 units, or Kepler's for a third.
double nominal_ratio(double ratio) {
    if (std::abs(3 * ratio - 1) < 0.1) {
        return 1.0 / 3;
    }
    return ratio > 0 ? std::exp2(std::round(std::log2(ratio))) : 0;
}

/// Makes fp64 and its nominal ratio to fp32 agree where one was not given.
void settle_fp64(FigureSheet& sheet) {
    std::optional<Entry>& ratio = sheet["fp64_ratio"];
    Entry& fp64 = *sheet["fp64"];
    const double fp32 = sheet["fp32"]->value;
    if (!ratio) {
        ratio = Entry{nominal_ratio(fp64.value / fp32),
                      {fp64.origin.basis, "the nominal ratio nearest to fp64 against fp32"}};
    } else if (std::erase(sheet.profile.defaulted, "fp64") > 0 || fp64.value == 0) {
        fp64 = Entry{ratio->value * fp32, ratio->origin};
    }
}

/// A virtual machine has its share of the caches and the power. It gets more than its share of the
/// memory rate, as its neighbours seldom use theirs: 8 of some 54 cores got a quarter of it on the
/// hosts of measurements/reference.
void take_virtual_share(FigureSheet& sheet) {
    const Entry vcpus = *sheet["vcpus"];
    const double whole = sheet["cores"]->value;
    const double each = sheet["threads_per_core"] ? sheet["threads_per_core"]->value
                                                  : std::round(sheet["threads"]->value / whole);
    const double all = std::ceil(vcpus.value / each);
    // A table may know only as many cores as some virtual machine showed.
    constexpr double unseen_cores = 1.3;
    double sockets = std::ceil(all / whole / unseen_cores);
    while (std::fmod(all, sockets) != 0 && sockets > 1) {
        --sockets;
    }
    const double share = std::min(1.0, all / sockets / whole);
    const Origin origin{Basis::assumed, "the share of the processor that its vCPUs have"};
    sheet["sockets"] = Entry{sockets, origin};
    sheet["cores"] = Entry{all / sockets, vcpus.origin};
    sheet["threads"] = Entry{std::floor(vcpus.value / sockets), vcpus.origin};
    sheet["threads_per_core"].reset();
    const auto scale = [&](const char* key, double factor) {
        if (!was_given(sheet[key])) {
            sheet[key] = Entry{sheet[key]->value * factor, origin};
        }
    };
    scale("efficiency_cores", 0);
    scale("power", share);
    scale("thread_wake", std::cbrt(share * share));
    const double reach = sheet["core_l3"]->value / std::max(1.0, sheet["l3_usable"]->value);
    scale("l3_usable", std::max(share, reach / 4));
    scale("core_l3",
          std::min(1.0, sheet["l3_usable"]->value / std::max(1.0, sheet["core_l3"]->value)));
    const double rate = std::max(std::cbrt(share * share), sheet["core_bandwidth"]->value /
                                                               sheet["achieved_bandwidth"]->value);
    scale("achieved_bandwidth", was_given(sheet["bandwidth"]) ? 1 : rate);
    scale("bandwidth", rate);
}

/// "RTX 3090 24GB" names the RTX 3090, and "RTX 3090 48GB" must not pass for it. Memory that is
/// the host's comes in many sizes.
void apply_named_memory(const NamedPart& part, const json::Value& name, FigureSheet& sheet) {
    const double asked = *part.asked.gigabytes;
    const Listing& listing = *part.listing;
    std::optional<Entry>& memory = sheet["memory"];
    const bool is_hosts = sheet.schema == &cpu_schema || sheet.category == "integrated";
    const bool in_own_name =
        PartName(listing.name, true).gigabytes == asked ||
        listing.aliases.find(fmt::format("{}GB", asked)) != std::string_view::npos;
    if (in_own_name) {
        return;
    }
    if (is_hosts && asked >= 1) {
        memory = Entry{asked * 0x1p30, {Basis::stated, "its name"}, name.place};
    } else if (memory && !is_same_memory(memory->value, asked)) {
        throw InputError(
            name.place, fmt::format("the {} has {:.0f} GB", listing.name, memory->value / 0x1p30),
            fmt::format(R"(for another size write {{"profile": "{}", "memory": "{} GiB"}})",
                        listing.id, asked));
    }
}

} // namespace

void apply_name(const NamedPart& part, const json::Value& name, FigureSheet& sheet) {
    sheet.cautions.insert(sheet.cautions.end(), part.cautions.begin(), part.cautions.end());
    if (part.listing->own != nullptr && name.string == part.listing->id) {
        return; // a file's name states nothing
    }
    if (part.asked.gigabytes) {
        apply_named_memory(part, name, sheet);
    }
    if (part.asked.count > 1 && sheet.schema == &cpu_schema) {
        sheet["sockets"] = Entry{part.asked.count, {Basis::stated, "its name"}, name.place};
    } else if (part.asked.count > 1 && PartName(part.listing->name, true).count == 1) {
        sheet["count"] = Entry{part.asked.count, {Basis::stated, "its name"}, name.place};
    }
}

void take_given_figures(FigureSheet& sheet) {
    if (was_given(sheet["memory"]) && !sheet["usable_memory"] && sheet.category != "integrated") {
        sheet["usable_memory"] =
            Entry{sheet["memory"]->value, {Basis::assumed, "all of the memory that was given"}};
    }
    if ((was_given(sheet["fp32"]) || was_given(sheet["fp64"]) || was_given(sheet["clock"])) &&
        !sheet["load_clock"]) {
        sheet["load_clock"] = sheet["clock"];
    }
    // Without a rated power, nothing says that it falls short.
    if (!sheet["power"] && !sheet["full_power"]) {
        sheet["full_power"] = Entry{0, {Basis::assumed, "its rated power is not known"}};
    }
}

void settle_cpu(FigureSheet& sheet) {
    if (sheet["vcpus"]) {
        take_virtual_share(sheet);
    }
    count_threads(sheet);
}

void settle_gpu(FigureSheet& sheet) {
    settle_fp64(sheet);
    for (const char* key : {"memory_in_use", "usable_memory"}) {
        if (const Entry& part = *sheet[key]; part.value > sheet["memory"]->value) {
            throw InputError(part.place,
                             fmt::format("'gpu.{}' is more than the GPU's 'memory'", key),
                             "give the part of this GPU's memory that is meant");
        }
    }
}

} // namespace gpuadvise::profiles
