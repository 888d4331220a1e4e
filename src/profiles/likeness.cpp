#include "profiles/likeness.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <array>

namespace gpuadvise::profiles {
namespace {

constexpr std::string_view variant_words = "ti super xt xtx gre v2 v3 v4 v5 v6 laptop";
/// A part that lacks one of these is another part, wherever the word stands.
constexpr std::string_view telling_words =
    "pro max ultra plus extreme sff nvl le ai mig vgpu slice xeon ryzen epyc threadripper titan "
    "vega jetson orin xavier thor nano arc iris uhd hd pentium celeron atom athlon opteron phi "
    "snapdragon micro small medium large xlarge metal not or vs";
/// What tools and shops add to a name.
constexpr std::string_view filler_words =
    "graphics with w design series corporation inc card vram ram memory unified chip socket "
    "sockets dual quad six eight twelve sixteen founders fe oc lhr lite hash rate zluda pthread "
    "pcie x8 x16 oam quadro rtx gtx gt radeon desktop workstation server igpu sse2 xnack sramecc "
    "amdgcn amdhsa macbook mac imac inch and tr 0 2x 3x vf each cuda native ampere google "
    "microsoft";
constexpr std::array<std::string_view, 8> filler_starts{"gfx", "znver", "gddr", "hbm",
                                                        "ddr", "lpddr", "sxm",  "sm"};

bool is_filler(std::string_view word) {
    return has_word(filler_words, word) ||
           std::ranges::any_of(filler_starts, [&](std::string_view start) {
               return word == start || (word.starts_with(start) && is_digit(word[start.size()]));
           });
}

bool is_form(std::string_view word) {
    return word == "pcie" || word == "nvl" || word.starts_with("sxm");
}

/// "sxm" stands for any of its generations.
bool spells(std::string_view asked, std::string_view word) {
    return asked == word || (asked == "sxm" && word.starts_with(asked));
}

NameWords left_out_of(const NameWords& asked, const NameWords& name) {
    NameWords missing = name;
    std::erase_if(missing, [&](const std::string& word) {
        return word == "graphics" || std::ranges::any_of(asked, [&](const std::string& one) {
                   return spells(one, word);
               });
    });
    return missing;
}

/// Beside a model number, another number or a lone letter is part of the model. In a remark it is
/// a driver's version or the like.
bool tells_apart(std::string_view word, bool beside_model, bool part_has_form) {
    if (has_word(variant_words, word) || has_word(telling_words, word)) {
        return true;
    }
    if (is_filler(word)) {
        return is_form(word) && part_has_form;
    }
    return beside_model && (word.size() <= 2 || std::ranges::any_of(word, is_digit) ||
                            has_word("ada blackwell", word));
}

} // namespace

bool is_model_word(std::string_view word) {
    const bool series =
        word.size() == 1 || (word.size() == 2 && has_word("i e v w x", word.substr(0, 1)));
    return !series && std::ranges::any_of(word, is_digit) && !is_filler(word);
}

NameWords Likeness::unexplained() const {
    NameWords words = ignored;
    std::erase_if(words, is_filler);
    return words;
}

bool Likeness::misses_variant() const {
    return std::ranges::any_of(
        missing, [](const std::string& word) { return has_word(variant_words, word); });
}

std::optional<Likeness> likeness_of(const PartName& asked, const std::vector<PartName>& spellings) {
    NameWords known;
    for (const PartName& spelling : spellings) {
        known.insert(known.end(), spelling.words.begin(), spelling.words.end());
    }
    const auto is_known = [&](const std::string& word) {
        return std::ranges::any_of(known,
                                   [&](const std::string& one) { return spells(word, one); });
    };
    const auto is_its_model = [&](const std::string& word) {
        return is_model_word(word) && is_known(word);
    };
    if (std::ranges::none_of(asked.words, is_known)) {
        return std::nullopt;
    }
    Likeness found{left_out_of(asked.words, spellings.front().words)};
    for (const PartName& alias : spellings) {
        if (!alias.words.empty() && left_out_of(asked.words, alias.words).empty()) {
            found.missing.clear();
        }
    }
    found.has_model = std::ranges::any_of(asked.words, is_its_model) &&
                      std::ranges::none_of(found.missing, is_model_word);
    const bool has_form = std::ranges::any_of(known, is_form);
    for (const NameWords& phrase : asked.phrases) {
        const bool beside_model = std::ranges::any_of(phrase, is_known);
        for (const std::string& word : phrase) {
            if (is_known(word)) {
                continue;
            }
            // Without the model number, only a name that has nothing else is safe.
            const bool whole = found.has_model || found.missing.empty();
            if (tells_apart(word, beside_model, has_form) || (!whole && word != "graphics")) {
                return std::nullopt;
            }
            found.ignored.push_back(word);
        }
    }
    return found;
}

} // namespace gpuadvise::profiles
