#include "advice/changes.hpp"
#include "advice/survey.hpp"
#include "core/text.hpp"

#include "profiles/pairing.hpp"
#include <algorithm>

namespace gpuadvise::advice {
namespace {

using Cards = std::vector<std::shared_ptr<const profiles::Gpu>>;

/// A time or a speed-up that was stated for one card says nothing of another.
bool tied_to_its_card(const workload::Workload& workload) {
    return workload.kernel_speedup || workload.measurement ||
           std::ranges::any_of(workload.stages, [](const workload::Stage& stage) {
               return stage.kernel_speedup || stage.gpu_time;
           });
}

/// What could take a card's place: common cards, or its cloud's instances from the cheapest up.
Cards cards_beside(const Trials& trials) {
    const std::string& provider = trials.base().gpu->offer.provider;
    if (provider.empty()) {
        return trials.catalog().common_gpus();
    }
    Cards cards = trials.catalog().gpus(json::string("cloud"));
    std::erase_if(cards, [&](const auto& card) {
        return card->offer.provider != provider || card->offer.per_hour <= 0;
    });
    std::ranges::stable_sort(cards, {}, [](const auto& card) { return card->offer.per_hour; });
    return cards;
}

/// Up to two of the cards, the lesser first. Those of the present vendor come before any other,
/// since the code already runs on them.
std::vector<Recipe> ways_to_change_card(Cards cards, const profiles::Gpu& present, const char* id,
                                        std::string (*merit)(const profiles::Gpu&)) {
    const auto foreign = [&](const auto& card) { return card->vendor != present.vendor; };
    if (!std::ranges::all_of(cards, foreign)) {
        std::erase_if(cards, foreign);
    }
    cards.resize(std::min<std::size_t>(cards.size(), 2));
    std::vector<Recipe> ways;
    for (const auto& card : cards) {
        ways.push_back(
            {{id,
              (card->host ? "use an instance with " : "use a card with ") + merit(*card) +
                  (card->host ? ", such as " : ", such as the ") + card->name,
              card->host ? "It has another price." : "The estimate keeps the same CPU.",
              {setting("gpu", json::string(card->id))}}});
    }
    return ways;
}

Candidate full_rate_card(const Trials& trials) {
    const profiles::Gpu& present = *trials.base().gpu;
    Cards cards = cards_beside(trials);
    std::erase_if(cards, [&](const auto& card) {
        return card->fp64_ratio < 0.5 || card->fp64 <= present.fp64;
    });
    std::ranges::stable_sort(cards, {},
                             [](const auto& card) { return card->host ? 0 : card->fp64; });
    cards.resize(std::min<std::size_t>(cards.size(), 1));
    return {ways_to_change_card(std::move(cards), present, "fp64-card",
                                [](const profiles::Gpu&) { return std::string("full-rate FP64"); }),
            Use::alone};
}

Candidate larger_card(const Trials& trials) {
    const study::Result& base = trials.base();
    const double needed = std::max(base.vram.needed_bytes + base.vram.context_bytes,
                                   base.fits() ? 1.5 * base.gpu->memory : 0);
    const auto unsuited = [&](const auto& card) {
        return card->memory < needed || card->link.unified ||
               (!card->host && !profiles::can_pair(*base.cpu, *card)) ||
               (card->fp64 == 0 && base.uses_fp64);
    };
    Cards cards = cards_beside(trials);
    std::erase_if(cards, unsuited);
    if (cards.empty() && !base.fits()) {
        cards = trials.catalog().gpus(json::string("datacenter"));
        std::erase_if(cards, unsuited);
    }
    std::ranges::stable_sort(cards, {},
                             [](const auto& card) { return card->host ? 0 : card->memory; });
    return {ways_to_change_card(std::move(cards), *base.gpu, "larger-card",
                                [](const profiles::Gpu&) { return std::string("more memory"); }),
            Use::alone};
}

/// `gpu.link` where the file names this card alone; else this card, picked from the others.
workload::Setting link_setting(const Trials& trials, const std::string& link) {
    const auto& specs = trials.workload().gpus;
    json::Value card = json::object({{"profile", json::string(trials.base().gpu->id)}});
    for (const json::Value& spec : specs) {
        const Cards named = trials.catalog().gpus(spec);
        if (named.size() == 1 && specs.size() == 1) {
            return setting("gpu.link", json::string(link));
        }
        if (named.size() == 1 && named.front()->name == trials.base().gpu->name) {
            card =
                spec.kind == json::Value::Kind::object ? spec : json::object({{"profile", spec}});
            break;
        }
    }
    std::erase_if(card.members,
                  [](const auto& member) { return same_keyword(member.key, "link"); });
    card.set("link", json::string(link));
    return setting("gpu", std::move(card));
}

/// The card's own link where the host holds it back, else the fastest that a slot offers.
Candidate faster_link(const Trials& trials) {
    const profiles::Gpu& gpu = *trials.base().gpu;
    const profiles::Link& link = trials.base().link();
    const bool held_back = gpu.link.rated > link.rated;
    if (link.unified || !gpu.offer.provider.empty() || gpu.slice ||
        (!held_back && gpu.category == "laptop")) {
        return {};
    }
    const std::string faster = held_back ? gpu.link.id : "pcie5 x16";
    return {{{{"link",
               "connect the GPU by " + (held_back ? gpu.link.name : "PCIe 5.0 x16"),
               held_back ? "The card has that link, and this host does not."
                         : "It takes a card and a host that both have that link.",
               {link_setting(trials, faster)}}}},
            Use::alone};
}

Candidate faster_storage(const Trials& trials) {
    const auto& stages = trials.workload().stages;
    const json::Value nvme = json::string("nvme");
    std::vector<double> weights(std::min(stages.size(), trials.base().stages.size()));
    for (std::size_t index = 0; index < weights.size(); ++index) {
        if (const auto& io = stages[index].io; io && trials.catalog().storage(io->source)->rate <
                                                         trials.catalog().storage(nvme)->rate) {
            weights[index] = trials.base().stages[index].gpu.seconds;
        }
    }
    Change change{"storage", "move the data to a local NVMe drive",
                  "That helps the CPU version too."};
    for (const std::size_t index : heaviest_stages(weights, most_stages)) {
        const std::string key = "stages." + stages[index].name + ".io.source";
        if (!is_fixed(trials.workload(), key)) {
            change.set.push_back(setting(key, nvme));
        }
    }
    return change.set.empty() ? Candidate{} : Candidate{{{change}}};
}

} // namespace

void propose_for_hardware(const Trials& trials, Candidates& candidates) {
    const study::Result& base = trials.base();
    const double worthwhile = (least_gain - 1) / least_gain * base.breakdown.total();
    candidates.push_back(faster_storage(trials));
    if (base.breakdown.upload + base.breakdown.download > worthwhile) {
        candidates.push_back(faster_link(trials));
    }
    if (tied_to_its_card(trials.workload()) || is_fixed(trials.workload(), "gpu")) {
        return;
    }
    if (!base.fits() || base.batch_capped) {
        candidates.push_back(larger_card(trials));
    }
    if (base.uses_fp64 && base.gpu->fp64_ratio < 0.25 && base.breakdown.compute > worthwhile) {
        candidates.push_back(full_rate_card(trials));
    }
}

} // namespace gpuadvise::advice
