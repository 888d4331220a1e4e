#include "profiles/lookup.hpp"

#include "core/text.hpp"
#include "profiles/instances.hpp"
#include "profiles/likeness.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gpuadvise::profiles {
namespace {

constexpr std::size_t most_candidates = 8;
constexpr std::size_t most_suggestions = 3;

/// The characters that the words share with the start of the listing's, less a little for each
/// word that the listing has beyond them.
double nearness(const NameWords& words, const Listing& listing) {
    const NameWords theirs = split_words(listing.id);
    double score = 0;
    for (const std::string& word : words) {
        std::ptrdiff_t best = 0;
        for (const std::string& other : theirs) {
            const auto end = std::mismatch(word.begin(), word.end(), other.begin(), other.end());
            best = std::max(best, end.first - word.begin());
        }
        score += static_cast<double>(best);
    }
    return score - 0.01 * static_cast<double>(theirs.size()) -
           (listing.reach == Reach::common ? 0 : 0.1);
}

Listings nearest(const NameWords& words, const Listings& listings) {
    std::vector<std::pair<double, const Listing*>> ranked;
    for (const Listing* listing : listings) {
        if (const double score = nearness(words, *listing); score > 1) {
            ranked.emplace_back(score, listing);
        }
    }
    std::stable_sort(ranked.begin(), ranked.end(),
                     [](const auto& a, const auto& b) { return a.first > b.first; });
    Listings best;
    for (std::size_t i = 0; i < std::min(ranked.size(), most_suggestions); ++i) {
        best.push_back(ranked[i].second);
    }
    return best;
}

std::string list_names(const Listings& listings, bool by_id) {
    std::vector<std::string> names;
    for (const Listing* listing : listings) {
        if (names.size() == most_candidates) {
            names.push_back(std::to_string(listings.size() - most_candidates) + " more");
            break;
        }
        names.push_back(in_quotes(by_id ? listing->id : listing->name));
    }
    return join_words(std::vector<std::string_view>(names.begin(), names.end()));
}

std::string advice_for_unknown(const Schema& schema, const NameWords& words, const Listings& all) {
    if (schema.categories.empty()) {
        return "use " + list_names(all, true) +
               (&schema == &link_schema ? " (as in 'pcie4 x8')" : "") +
               ", or a rate such as \"500 MB/s\"";
    }
    const Listings near = nearest(words, all);
    return (near.empty() ? "" : "did you mean " + list_names(near, false) + "? ") +
           "`gpuadvise profiles " + std::string(schema.key) +
           " WORDS` searches them all, and an object with figures describes a new one";
}

struct Candidate {
    const Listing* listing;
    Likeness likeness;
};
using Candidates = std::vector<Candidate>;

/// Keeps those for which `test` holds, unless there are none.
template <typename Test> bool prefer(Candidates& candidates, const Test& test) {
    const bool any = std::ranges::any_of(candidates, test);
    std::erase_if(candidates, [&](const Candidate& one) { return any && !test(one); });
    return any;
}

/// Keeps those that explain most of the name, and then drops any that leaves out all that another
/// does, and more: "1050" is the GTX 1050 and not the Ti.
void keep_closest(Candidates& candidates) {
    std::size_t fewest = SIZE_MAX;
    for (const Candidate& one : candidates) {
        fewest = std::min(fewest, one.likeness.ignored.size());
    }
    prefer(candidates, [&](const Candidate& one) { return one.likeness.ignored.size() == fewest; });
    const Candidates all = candidates;
    std::erase_if(candidates, [&](const Candidate& one) {
        const NameWords& missing = one.likeness.missing;
        return std::ranges::any_of(all, [&](const Candidate& other) {
            const NameWords& less = other.likeness.missing;
            return (other.likeness.has_model || less.empty()) && less.size() < missing.size() &&
                   std::ranges::includes(missing, less);
        });
    });
}

Listings listings_of(const Candidates& candidates) {
    Listings listings;
    for (const Candidate& one : candidates) {
        listings.push_back(one.listing);
    }
    return listings;
}

/// One name against one index.
class Search {
public:
    Search(const Index& index, std::string_view text, Listings skipped)
        : index_(&index), text_(text), of_gpu_(&index.schema() == &gpu_schema),
          asked_(text, of_gpu_), skipped_(std::move(skipped)) {}

    [[nodiscard]] Listings exact() const {
        const Listings common = possible(Reach::common);
        Listings found = exact_among(common);
        const bool settled = !found.empty() && (asked_.cores.empty() || found[0]->own != nullptr);
        return settled ? found : exact_among(possible(Reach::parts));
    }

    /// Throws InputError.
    NamedPart find(const Place& place) {
        Candidates candidates;
        for (const Listing* listing : exact()) {
            candidates.push_back({listing, {}});
        }
        if (const Listing* whole =
                candidates.empty() ? instance_named(*index_, text_, skipped_) : nullptr) {
            return {whole, asked_};
        }
        const bool is_exact = !candidates.empty();
        if (!is_exact) {
            candidates = alike();
        }
        if (candidates.empty()) {
            candidates = alike_without_suffix();
        }
        keep_stated_cores(candidates);
        keep_stated_memory(candidates);
        keep_closest(candidates);
        keep_usual_size(candidates);
        if (index_->schema().categories.empty()) { // no tool prints a link or a kind of storage
            std::erase_if(candidates, [&](const Candidate& one) {
                return asked_.count > 1 || !one.likeness.ignored.empty();
            });
        }
        NamedPart part = choose(std::move(candidates), is_exact, place);
        warn_of_other_sizes(part);
        return part;
    }

private:
    [[nodiscard]] Listings possible(Reach reach) const {
        NameWords keys = asked_.words;
        if (std::ranges::any_of(keys, is_model_word)) {
            std::erase_if(keys, [](const std::string& word) { return !is_model_word(word); });
        }
        keys.emplace_back(text_);
        return index_->all(reach, skipped_, keys);
    }

    /// Its name, and then its aliases and its id.
    [[nodiscard]] std::vector<PartName> spellings_of(const Listing& listing) const {
        std::vector<PartName> spellings{{listing.name, of_gpu_}};
        for (std::string_view rest = listing.aliases; !rest.empty();) {
            spellings.emplace_back(take_until(rest, ";\n"), of_gpu_);
        }
        if (listing.row.line.empty()) {
            spellings.emplace_back(listing.id, of_gpu_);
        }
        return spellings;
    }

    /// "Apple M4" is not the Tesla M4.
    [[nodiscard]] bool is_of_vendor(const Listing& listing) const {
        return asked_.vendors.empty() || listing.vendor.empty() ||
               std::ranges::find(asked_.vendors, to_lower(listing.vendor)) != asked_.vendors.end();
    }

    [[nodiscard]] Listings exact_among(Listings listings) const {
        const auto has_id = [&](std::string_view id) {
            return std::ranges::find(listings, id, &Listing::id);
        };
        if (const auto named = has_id(text_); named != listings.end()) {
            return {*named};
        }
        std::erase_if(listings, [&](const Listing* listing) {
            return asked_.words.empty() || !is_of_vendor(*listing) ||
                   std::ranges::none_of(spellings_of(*listing), [&](const PartName& spelling) {
                       return spelling.words == asked_.words &&
                              spelling.gigabytes == asked_.gigabytes;
                   });
        });
        if (!listings.empty() && listings.front()->own != nullptr) {
            std::erase_if(listings, [](const Listing* listing) { return listing->own == nullptr; });
        } else if (const auto named = has_id(id_for(text_)); named != listings.end()) {
            return {*named};
        }
        return listings;
    }

    [[nodiscard]] Candidates alike() const {
        Candidates candidates;
        for (const Listing* listing : possible(Reach::parts)) {
            if (std::optional<Likeness> likeness = likeness_of(asked_, spellings_of(*listing));
                likeness && is_of_vendor(*listing)) {
                candidates.push_back({listing, std::move(*likeness)});
            }
        }
        return candidates;
    }

    /// A P is the same EPYC for one socket, and an F the same Core without graphics.
    Candidates alike_without_suffix() {
        const PartName whole = asked_;
        const auto drop_suffixes = [](NameWords& words) {
            for (std::string& word : words) {
                if (word.size() > 4 && is_digit(word[3]) &&
                    (word.ends_with('p') || word.ends_with('f'))) {
                    word.pop_back();
                }
            }
        };
        drop_suffixes(asked_.words);
        std::ranges::for_each(asked_.phrases, drop_suffixes);
        Candidates candidates = asked_.words == whole.words ? Candidates() : alike();
        asked_ = whole;
        inexact_ = true;
        return candidates;
    }

    [[nodiscard]] double figure_of(const Listing& listing, std::string_view key) const {
        const json::Value* figure = index_->object_of(listing).find(key);
        if (figure == nullptr) {
            return 0;
        }
        const Schema& schema = index_->schema();
        const json::Value* value = figure->find("value");
        return schema.fields[schema.position_of(key).value()].read(
            value != nullptr ? *value : *figure, std::string(key));
    }

    /// An Apple chip's name covers several counts of cores, and means the largest.
    void keep_stated_cores(Candidates& candidates) {
        const auto has_cores = [&](const Candidate& one) {
            const double cores = figure_of(*one.listing, of_gpu_ ? "sm_count" : "cores");
            return !one.likeness.misses_variant() && one.likeness.missing.empty() &&
                   std::ranges::find(asked_.cores, cores) != asked_.cores.end();
        };
        if (asked_.cores.empty() || !prefer(candidates, has_cores)) {
            inexact_ = inexact_ || !asked_.cores.empty();
            prefer(candidates, [&](const Candidate& one) {
                return PartName(one.listing->name, of_gpu_).cores.empty();
            });
        }
    }

    /// Where no card has the memory, the closest stays, and the loader says what it has.
    void keep_stated_memory(Candidates& candidates) const {
        if (!of_gpu_ || !asked_.gigabytes) {
            return;
        }
        Candidates closest = candidates;
        keep_closest(closest);
        const auto names_as_well = [&](const Candidate& one) {
            NameWords missing = one.likeness.missing;
            std::erase(missing, "laptop");
            return std::ranges::any_of(closest, [&](const Candidate& best) {
                return best.likeness.missing == missing || best.listing == one.listing;
            });
        };
        prefer(candidates, [&](const Candidate& one) {
            return names_as_well(one) && one.listing->vendor != "Apple" &&
                   is_same_memory(figure_of(*one.listing, "memory"), *asked_.gigabytes);
        });
        prefer(candidates, [&](const Candidate& one) {
            return names_as_well(one) &&
                   PartName(one.listing->name, true).gigabytes == asked_.gigabytes;
        });
    }

    /// Among sizes of one card, the one that is named without a size.
    void keep_usual_size(Candidates& candidates) const {
        const auto name_of = [&](const Candidate& one) {
            return PartName(one.listing->name, of_gpu_);
        };
        if (std::ranges::all_of(candidates, [&](const Candidate& one) {
                return name_of(one).words == name_of(candidates.front()).words;
            })) {
            prefer(candidates, [&](const Candidate& one) { return !name_of(one).gigabytes; });
        }
    }

    /// Of several that fit equally, the only common part is meant, and the reader is told.
    [[nodiscard]] NamedPart choose(Candidates candidates, bool is_exact, const Place& place) const {
        const std::string noun(index_->schema().noun);
        if (candidates.empty()) {
            throw InputError(place, "there is no " + noun + " named " + in_quotes(text_),
                             advice_for_unknown(index_->schema(), asked_.words,
                                                index_->all(Reach::instances, skipped_)));
        }
        Listings all = listings_of(candidates);
        const bool rivals = candidates.size() > 1;
        prefer(candidates,
               [](const Candidate& one) { return one.listing->reach == Reach::common; });
        if (candidates.size() > 1 || (rivals && !candidates[0].likeness.ignored.empty())) {
            throw InputError(place, in_quotes(text_) + " fits more than one " + noun,
                             "name one: " + list_names(all, all[0]->name == all[1]->name));
        }
        const auto& [listing, likeness] = candidates.front();
        NamedPart part{listing, asked_};
        const std::string taken =
            in_quotes(text_) + " was taken to be the " + std::string(listing->name);
        std::erase(all, listing);
        if (rivals && !is_exact) {
            part.cautions.push_back(taken + ". It also fits " + list_names(all, false) + ".");
        } else if (likeness.misses_variant()) {
            part.cautions.push_back(taken + ", the only profile with those words. If yours is "
                                            "another part, give its figures.");
        } else if (listing->own == nullptr &&
                   std::ranges::find(asked_.words, "neoverse") != asked_.words.end()) {
            part.cautions.push_back(taken +
                                    ", though other makers' processors have those cores too.");
        } else if (inexact_ || !likeness.unexplained().empty()) {
            part.cautions.push_back(taken + ", though not all of those words name it.");
        }
        return part;
    }

    /// nvidia-smi prints one name for cards of two sizes.
    void warn_of_other_sizes(NamedPart& part) const {
        const Listing& chosen = *part.listing;
        if (!of_gpu_ || asked_.gigabytes || !part.cautions.empty() || !chosen.id.ends_with("gb") ||
            chosen.row.line.find(",datacenter,") != std::string_view::npos) {
            return;
        }
        const NameWords words = PartName(chosen.name, of_gpu_).words;
        Listings others = possible(Reach::parts);
        std::erase_if(others, [&](const Listing* other) {
            return other == &chosen || PartName(other->name, of_gpu_).words != words;
        });
        if (!others.empty()) {
            part.cautions.push_back(fmt::format("{} was taken to be the {}. It also fits {}.",
                                                in_quotes(text_), chosen.name,
                                                list_names(others, false)));
        }
    }

    const Index* index_;
    std::string_view text_;
    bool of_gpu_;
    PartName asked_;
    Listings skipped_;
    bool inexact_ = false; ///< something in the name fits no part
};

} // namespace

bool is_same_memory(double bytes, double gigabytes) {
    constexpr double rounding = 0.1;
    return std::abs(bytes / 0x1p30 / gigabytes - 1) <= rounding;
}

Listings exact_parts(const Index& index, std::string_view name) {
    return Search(index, name, {}).exact();
}

NamedPart find_part(const Index& index, const json::Value& name, const Listings& skipped) {
    if (const Listing* listed = index.listed_with_id(name.string);
        listed != nullptr &&
        (listed->reach == Reach::instances ||
         (!skipped.empty() && skipped.back()->reach == Reach::instances)) &&
        std::ranges::find(skipped, listed) == skipped.end()) {
        return {listed, {"", false}};
    }
    return Search(index, name.string, skipped).find(name.place);
}

} // namespace gpuadvise::profiles
