#include "profiles/browse.hpp"

#include "core/text.hpp"
#include "profiles/likeness.hpp"
#include "profiles/loader.hpp"
#include "profiles/lookup.hpp"
#include "profiles/names.hpp"
#include "profiles/runtime.hpp"

#include <algorithm>
#include <array>

namespace gpuadvise::profiles {
namespace {

struct ProfileKind {
    std::string_view word;
    std::string_view folder;
    const Schema* schema;
};

constexpr std::array<ProfileKind, 5> profile_kinds{{{"gpu", "gpus", &gpu_schema},
                                                    {"cpu", "cpus", &cpu_schema},
                                                    {"link", "links", &link_schema},
                                                    {"storage", "storage", &storage_schema},
                                                    {"runtime", "runtimes", nullptr}}};

struct Query {
    std::vector<ProfileKind> kinds;
    std::string text;
    bool everything = false;
};

Query query_of(const std::vector<std::string>& words) {
    Query query;
    for (const std::string& word : words) {
        const auto* const kind =
            std::find_if(profile_kinds.begin(), profile_kinds.end(), [&](const ProfileKind& one) {
                return same_keyword(word, one.word) || same_keyword(word, one.folder);
            });
        if (kind != profile_kinds.end() && query.kinds.empty()) {
            query.kinds.push_back(*kind);
        } else if (same_keyword(word, "all")) {
            query.everything = true;
        } else {
            query.text += (query.text.empty() ? "" : " ") + word;
        }
    }
    if (query.kinds.empty()) {
        query.kinds.assign(profile_kinds.begin(), profile_kinds.end());
    }
    return query;
}

/// Whether a row's text lets it have every word, which spares loading most rows.
bool may_have_words(const Listing& listing, const NameWords& words) {
    const std::string line = to_lower(listing.row.line);
    return line.empty() || std::ranges::all_of(words, [&](const std::string& word) {
               return line.find(word) != std::string::npos;
           });
}

std::vector<std::string> ids_of(const Catalog& catalog, const ProfileKind& kind, Reach reach,
                                const NameWords& words = {}) {
    if (kind.schema == nullptr) {
        return catalog.library().names_in(kind.folder);
    }
    std::vector<std::string> ids;
    const Index index(catalog.library(), *kind.schema);
    for (const Listing* listing : index.all(reach)) {
        if (may_have_words(*listing, words)) {
            ids.emplace_back(listing->id);
        }
    }
    return ids;
}

Card load_card(const Catalog& catalog, const ProfileKind& kind, const std::string& name) {
    const json::Value spec = json::string(name);
    if (kind.schema == &gpu_schema) {
        return card_of(catalog.gpus(json::object({{"profile", spec}})).front());
    }
    if (kind.schema == &cpu_schema) {
        return card_of(catalog.cpu(spec));
    }
    if (kind.schema == &link_schema) {
        return {kind.word, catalog.link(spec), kind.schema};
    }
    if (kind.schema == &storage_schema) {
        return {kind.word, catalog.storage(spec), kind.schema};
    }
    return {kind.word, catalog.runtime(name)};
}

/// "local" or a file: the parts that it has, of the kinds asked for.
Cards cards_of_machine(const Catalog& catalog, const Query& query) {
    if (query.kinds.size() == 1) {
        return {load_card(catalog, query.kinds[0], query.text)};
    }
    Cards cards;
    for (const ProfileKind& kind : {profile_kinds[1], profile_kinds[0]}) {
        const auto load = [&] { cards.push_back(load_card(catalog, kind, query.text)); };
        const ProfileFiles& library = catalog.library();
        if (!names_file(query.text) && kind.schema == &gpu_schema) {
            Faults().attempt(load); // a machine need not have one
        } else if (!names_file(query.text) ||
                   Index(library, *kind.schema).fits(library.at_path(query.text))) {
            load();
        }
    }
    if (cards.empty()) {
        throw InputError({}, in_quotes(query.text) + " describes no CPU or GPU",
                         "say which kind it is, as in `gpuadvise profiles gpu FILE`");
    }
    return cards;
}

/// Every word that a profile answers to, each after a space.
std::string search_text(const Card& card) {
    std::string text = " " + card.profile->id + " " + card.profile->name + " " + card.vendor + " " +
                       card.category + " " + card.architecture;
    for (const std::string& alias : card.profile->aliases) {
        text += " " + alias;
    }
    std::string words;
    for (const std::string& word : split_words(text)) {
        words += " " + word;
    }
    return words;
}

bool has_every_word(const Card& card, const NameWords& words) {
    const std::string text = search_text(card);
    return std::all_of(words.begin(), words.end(), [&](const std::string& word) {
        return text.find(" " + word) != std::string::npos;
    });
}

/// The card that the text names as a workload would.
std::optional<Card> card_named(const Catalog& catalog, const ProfileKind& kind,
                               const std::string& text) {
    std::optional<Card> card;
    if (kind.schema != nullptr && !kind.schema->categories.empty()) {
        const Index index(catalog.library(), *kind.schema);
        // Words without a model number are a search, whatever else they may be.
        if (!exact_parts(index, text).empty() ||
            std::ranges::any_of(PartName(text, kind.schema == &gpu_schema).words, is_model_word)) {
            Faults().attempt([&] { card = load_card(catalog, kind, text); });
        }
    } else if (kind.schema == nullptr || !is_quantity(json::string(text))) {
        Faults().attempt([&] { card = load_card(catalog, kind, text); });
    }
    return card;
}

[[noreturn]] void refuse_query(const Catalog& catalog, const Query& query) {
    if (query.kinds.size() == 1) {
        load_card(catalog, query.kinds[0], query.text); // its error suggests the nearest names
    }
    throw InputError({}, "no profile has the words " + in_quotes(query.text),
                     "use fewer words; `gpuadvise profiles all` lists them all");
}

template <typename Processor>
Card processor_card(const std::shared_ptr<const Processor>& part, const Schema& schema) {
    return {schema.key,         part,          &schema, part->vendor, part->category,
            part->architecture, part->detected};
}

} // namespace

std::optional<double> Card::value_of(std::string_view key) const {
    const auto position = schema != nullptr ? schema->position_of(key) : std::nullopt;
    if (!position || schema->fields[*position].member == nullptr) {
        return std::nullopt;
    }
    return schema->fields[*position].member(const_cast<Profile&>(*profile)); // only read
}

Card card_of(const std::shared_ptr<const Cpu>& cpu) {
    return processor_card(cpu, cpu_schema);
}

Card card_of(const std::shared_ptr<const Gpu>& gpu) {
    return processor_card(gpu, gpu_schema);
}

Selection select_profiles(const Catalog& catalog, const std::vector<std::string>& words) {
    const Query query = query_of(words);
    if (names_file(query.text) || same_keyword(query.text, "local")) {
        return {cards_of_machine(catalog, query), {}};
    }
    Selection found;
    const NameWords wanted = split_words(query.text);
    for (const ProfileKind& kind : query.kinds) {
        const std::optional<Card> named =
            wanted.empty() ? std::nullopt : card_named(catalog, kind, query.text);
        if (named) {
            found.named.push_back(*named);
        }
        const Reach reach = query.everything || !wanted.empty() ? Reach::instances : Reach::common;
        for (const std::string& id : ids_of(catalog, kind, reach, wanted)) {
            Card card = load_card(catalog, kind, id);
            if (has_every_word(card, wanted) &&
                !(named && named->profile->id == card.profile->id)) {
                found.others.push_back(std::move(card));
            }
        }
    }
    if (found.named.empty() && found.others.empty()) {
        refuse_query(catalog, query);
    }
    if (found.named.empty() && found.others.size() == 1) {
        std::swap(found.named, found.others);
    }
    return found;
}

std::vector<std::string> select_ids(const Catalog& catalog, const std::vector<std::string>& words) {
    std::vector<std::string> ids;
    if (const Query query = query_of(words); query.text.empty()) {
        for (const ProfileKind& kind : query.kinds) {
            const std::vector<std::string> more = ids_of(catalog, kind, Reach::instances);
            ids.insert(ids.end(), more.begin(), more.end());
        }
        return ids;
    }
    const Selection found = select_profiles(catalog, words);
    for (const Cards* cards : {&found.named, &found.others}) {
        for (const Card& card : *cards) {
            ids.push_back(card.profile->id);
        }
    }
    return ids;
}

} // namespace gpuadvise::profiles
