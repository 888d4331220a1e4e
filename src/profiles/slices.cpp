#include "profiles/slices.hpp"

#include "core/text.hpp"
#include "gpuadvise/core/format.hpp"
#include "profiles/names.hpp"
#include "profiles/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gpuadvise::profiles {
namespace {

struct Cut {
    std::string name; ///< "MIG 1g.10gb" or "1/4"
    double sm_share = 0;
    double l2_share = 0;
    double memory_share = 0; ///< also taken as the share of the memory rate, which is not published
    double usable_memory = 0; ///< 0 where it follows from the share
    Origin origin;
};

Cut even_cut(double share) {
    const bool simple = std::abs(1 / share - std::round(1 / share)) < 0.02;
    return {simple ? "1/" + format_count(std::round(1 / share))
                   : format_number(100 * share, 2) + "%",
            share,
            share,
            share,
            0,
            {Basis::assumed, "an even share of the whole card"}};
}

/// The gigabytes of "4Q" or "20C".
std::optional<double> virtual_size(std::string_view word) {
    return word.size() > 1 && (word.ends_with('q') || word.ends_with('c'))
               ? parse_number(word.substr(0, word.size() - 1))
               : std::nullopt;
}

/// Where "1g.10gb" starts in a text in lower case.
std::size_t find_mig_profile(std::string_view text) {
    const std::size_t dot = text.rfind("g.");
    const bool found = dot != std::string_view::npos && dot > 0 && is_digit(text[dot - 1]) &&
                       dot + 2 < text.size() && is_digit(text[dot + 2]) &&
                       text.find("gb", dot) != std::string_view::npos;
    return found ? dot - 1 : std::string_view::npos;
}

Cut mig_cut(const json::Value& slice, std::string_view wanted, const Profile& card) {
    std::vector<std::string_view> known;
    PartTable table("slices");
    for (PartRow row; table.next(row);) {
        if (take_until(row.line, ",") != card.id) {
            continue;
        }
        known.push_back(take_until(row.line, ","));
        const auto next = [&] { return parse_number(take_until(row.line, ",")).value_or(0); };
        if (known.back() == wanted) {
            return {"MIG " + std::string(wanted),
                    next(),
                    next(),
                    next(),
                    next() * 0x1p30,
                    {Basis::assumed, "scaled by the slice's shares in NVIDIA's MIG user guide"}};
        }
    }
    throw InputError(slice.place,
                     fmt::format("the {} has no MIG slice {}", card.name, in_quotes(wanted)),
                     known.empty() ? R"(for a share of it, write {"profile": NAME, "slice": "1/4"})"
                                   : "it has " + join_words(known, "and"));
}

Cut cut_named(const json::Value& slice, FigureSheet& sheet) {
    const std::string text = to_lower(trim(slice.string));
    if (const std::size_t start = find_mig_profile(text); start != std::string::npos) {
        std::string_view rest = std::string_view(text).substr(start);
        return mig_cut(slice, take_until(rest, "+-) "), sheet.profile); // "+me" adds video engines
    }
    if (const std::optional<double> gigabytes = virtual_size(text)) {
        const double share = *gigabytes * 0x1p30 / sheet["memory"]->value;
        if (share <= 0 || share > 1.1) {
            throw InputError(slice.place,
                             fmt::format("the {} has no part of {} GB", sheet.profile.name,
                                         format_number(*gigabytes)),
                             "name the card with its own memory size");
        }
        return even_cut(std::min(1.0, share));
    }
    return even_cut(Field{"slice", Dimension::share, nullptr}.read(slice, "gpu.slice"));
}

} // namespace

std::optional<SlicedName> slice_in_name(const json::Value& name) {
    const std::string lower = to_lower(trim(name.string));
    const std::size_t dash = lower.rfind('-');
    std::size_t start = find_mig_profile(lower);
    if (start == std::string::npos && dash != std::string::npos &&
        virtual_size(std::string_view(lower).substr(dash + 1))) {
        start = dash + 1;
    }
    if (start == std::string::npos) {
        return std::nullopt;
    }
    SlicedName parts{name, name};
    parts.slice.string = lower.substr(start);
    parts.card.string.clear();
    for (std::string_view rest = trim(name.string).substr(0, start); !rest.empty();) {
        const std::string_view word = take_until(rest, " -_(");
        if (!word.empty() && !has_word("mig grid", to_lower(word))) {
            parts.card.string += (parts.card.string.empty() ? "" : " ") + std::string(word);
        }
    }
    return parts;
}

void cut_slice(const json::Value& slice, FigureSheet& sheet) {
    if (sheet.slice || sheet.most_cards > 0) {
        throw InputError(slice.place, "the " + sheet.profile.name + " cannot be sliced",
                         "name a whole card");
    }
    const Cut cut = cut_named(slice, sheet);
    const auto scale = [&](std::string_view keys, double share) {
        while (!keys.empty()) {
            const std::string_view key = take_until(keys, " ");
            const double value = sheet[key]->value * share;
            const bool whole = key == "sm_count" || key == "cores";
            sheet[key] = Entry{whole ? std::max(1.0, std::round(value)) : value, cut.origin};
        }
    };
    scale("fp64 fp32 fp16 fp64_tensor tf32_tensor fp32_tensor fp16_tensor bf16_tensor sm_count "
          "cores power full_power",
          cut.sm_share);
    scale("l2", cut.l2_share);
    scale("memory usable_memory memory_in_use bandwidth achieved_bandwidth", cut.memory_share);
    if (cut.usable_memory > 0) {
        sheet["usable_memory"] =
            Entry{std::min(cut.usable_memory, sheet["memory"]->value),
                  {Basis::data_sheet, "nvidia-smi mig -lgip, as quoted by others"}};
    }
    sheet["price_per_hour"].reset();
    sheet["purchase_price"].reset();
    sheet.slice = true;
    sheet.calibrated = false;
    sheet.profile.name = cut.name.starts_with("MIG") ? sheet.profile.name + " " + cut.name
                                                     : cut.name + " " + sheet.profile.name;
    sheet.profile.id += "-" + id_for(cut.name);
}

} // namespace gpuadvise::profiles
