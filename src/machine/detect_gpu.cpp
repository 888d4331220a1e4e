#include "machine/detect_gpu.hpp"

#include "gpuadvise/core/format.hpp"
#include "gpuadvise/probe/detect.hpp"
#include "gpuadvise/profiles/catalog.hpp"
#include "machine/figures.hpp"
#include "machine/limits.hpp"
#include "profiles/lookup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace gpuadvise::probe {
namespace {

/// Less memory than this in use is the driver's own book-keeping.
constexpr double least_memory_in_use = 0x1p20;

/// Tables and drivers disagree a little on some chips, and on others the tables are silent.
bool is_same_chip(const Card& card, const profiles::Gpu& gpu) {
    constexpr double disagreement = 0.15;
    return card.sm_count == 0 ||
           std::ranges::find(gpu.defaulted, "sm_count") != gpu.defaulted.end() ||
           std::abs(gpu.sm_count / card.sm_count - 1) < disagreement;
}

/// One name may cover cards with other memory sizes, or even other chips.
std::shared_ptr<const profiles::Gpu> profile_for(const Card& card,
                                                 const profiles::Catalog& catalog) {
    const profiles::Index index(catalog.library(), profiles::gpu_schema);
    std::shared_ptr<const profiles::Gpu> best;
    profiles::Listings named = profiles::exact_parts(index, card.name);
    const profiles::Listings sized =
        profiles::exact_parts(index, fmt::format("{} {:.0f}GB", card.name, card.memory / 0x1p30));
    named.insert(named.end(), sized.begin(), sized.end());
    for (const profiles::Listing* listing : named) {
        const auto gpu = catalog.gpus(json::string(std::string(listing->id))).front();
        if (is_same_chip(card, *gpu) &&
            (!best || std::abs(gpu->memory - card.memory) < std::abs(best->memory - card.memory))) {
            best = gpu;
        }
    }
    return best;
}

void write_unknown_gpu(json::Value& object, const Card& card,
                       const profiles::ProfileFiles& library) {
    object.set("name", json::string(card.name)).set("vendor", json::string("NVIDIA"));
    if (card.name.find("GeForce") == std::string::npos) {
        object.set("category", json::string(card.fp32_to_fp64 == 2 ? "datacenter" : "workstation"));
    }
    double cores = 0;
    for (const json::Value& row : library.built_in("defaults/architectures").find("gpus")->items) {
        if (card.capability >= row.find("from")->number) {
            object.set("architecture", *row.find("architecture"));
            cores = card.sm_count * row.find("cores_per_sm")->number;
        }
    }
    const double fp32 = 2 * cores * card.clock;
    const FigureWriter figures(object, profiles::gpu_schema);
    figures.set("fp32", fp32);
    figures.set("fp64", card.fp32_to_fp64 > 0 ? fp32 / card.fp32_to_fp64 : 0);
    figures.set("sm_count", card.sm_count);
    figures.set("cores", cores);
    figures.set("clock", card.clock);
    figures.set("bandwidth", card.bandwidth);
    figures.set("l2", card.l2);
}

/// Empty unless it is a PCIe link that has a profile.
std::string slot_of(const Card& card, const profiles::ProfileFiles& library) {
    const std::string generation = fmt::format("pcie{}", card.link_generation);
    const std::vector<std::string> known = library.names_in("links");
    const bool usable = std::find(known.begin(), known.end(), generation) != known.end() &&
                        std::has_single_bit(card.link_lanes) && card.link_lanes <= 16;
    return usable ? fmt::format("{} x{}", generation, card.link_lanes) : "";
}

double memory_in_use(const Card& card, const json::Value& object) {
    // The driver counts the page cache as used, though the system gives it up on demand.
    if (const double available = read_limits().free_memory;
        card.integrated && std::isfinite(available)) {
        return card.memory - available;
    }
    if (card.free_memory > 0) {
        return card.memory - card.free_memory;
    }
    const double own = profiles::Catalog().gpus(object).front()->context_memory;
    return card.memory - Context(card).free_memory() - own;
}

} // namespace

json::Value describe_card(const Card& card) {
    json::Value object = measured_object("detected on this machine");
    const profiles::Catalog catalog;
    const auto known = profile_for(card, catalog);
    if (known) {
        object.set("profile", json::string(known->id));
        FigureWriter(object, profiles::gpu_schema)
            .set("sm_count", known->sm_count != card.sm_count ? card.sm_count : 0);
    } else {
        write_unknown_gpu(object, card, catalog.library());
    }
    FigureWriter(object, profiles::gpu_schema).set("memory", card.memory);
    const std::string slot = slot_of(card, catalog.library());
    if (card.integrated) {
        object.set("link", json::string("unified"));
    } else if (!slot.empty() && (!known || known->link.id.starts_with("pcie"))) {
        object.set("link", json::string(slot));
    }
    return object;
}

json::Value detect_gpu() {
    try {
        const Card card;
        json::Value object = describe_card(card);
        // Rounding must not leave more in use than there is.
        const double in_use = std::clamp(memory_in_use(card, object), 0.0, 0.999 * card.memory);
        if (in_use >= least_memory_in_use) {
            FigureWriter(object, profiles::gpu_schema).set("memory_in_use", in_use);
        }
        const json::Value* link = object.find("link");
        object.set("detected",
                   json::string(fmt::format(
                       "{}, {} free of {}{}", card.name, format_bytes(card.memory - in_use),
                       format_bytes(card.memory), link != nullptr ? ", " + link->string : "")));
        return object;
    } catch (const GpuError& error) {
        throw InputError({}, std::string("no local GPU was found: ") + error.what(),
                         "name a card instead; `gpuadvise profiles gpu` lists them");
    }
}

} // namespace gpuadvise::probe
