#include "gpuadvise/profiles/catalog.hpp"

#include "core/text.hpp"
#include "profiles/instances.hpp"
#include "profiles/loader.hpp"
#include "profiles/runtime_reader.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <unordered_map>

namespace gpuadvise::profiles {
namespace {

using Gpus = std::vector<std::shared_ptr<const Gpu>>;
template <typename Result> using Cache = std::unordered_map<std::string, Result>;
using Synonym = std::pair<std::string_view, std::string_view>;

constexpr std::array<Synonym, 8> runtime_synonyms{{{"cupy", "numpy"},
                                                   {"torch", "pytorch"},
                                                   {"cuda", "native"},
                                                   {"c", "native"},
                                                   {"c++", "native"},
                                                   {"cpp", "native"},
                                                   {"fortran", "native"},
                                                   {"openmp", "native"}}};
constexpr std::array<Synonym, 9> group_synonyms{{{"amazon", "aws"},
                                                 {"ec2", "aws"},
                                                 {"google", "gcp"},
                                                 {"google cloud", "gcp"},
                                                 {"gce", "gcp"},
                                                 {"datacentre", "datacenter"},
                                                 {"data center", "datacenter"},
                                                 {"server", "datacenter"},
                                                 {"consumer", "desktop"}}};
constexpr std::array<std::string_view, 4> gpu_vendors{"nvidia", "amd", "intel", "apple"};
constexpr std::string_view cloud_groups = "cloud aws gcp azure";

std::string usual_word(std::string_view word, std::span<const Synonym> synonyms) {
    for (const auto& [synonym, usual] : synonyms) {
        if (same_keyword(word, synonym)) {
            return std::string(usual);
        }
    }
    return keyword_form(word);
}

template <typename Plain> void append_bytes(std::string& key, Plain value) {
    const auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
    key.append(bytes.data(), bytes.size());
}

/// Equal for two specs just when they mean the same, and quicker to make than their JSON.
void append_key(std::string& key, const json::Value& spec) {
    key += static_cast<char>(spec.kind);
    key += static_cast<char>(spec.boolean);
    append_bytes(key, spec.number);
    append_bytes(key, spec.string.size() + spec.items.size() + spec.members.size());
    key += spec.string;
    if (spec.place.source && spec.string.find('.') != std::string::npos) {
        key += spec.place.source->folder; // it may be a relative path
    }
    for (const json::Value& item : spec.items) {
        append_key(key, item);
    }
    for (const json::Member& member : spec.members) {
        key += member.key;
        append_key(key, member.value);
    }
}

template <typename Result, typename Make>
const Result& cached(Cache<Result>& cache, const json::Value& spec, const Make& make) {
    std::string key;
    append_key(key, spec);
    if (const auto known = cache.find(key); known != cache.end()) {
        return known->second;
    }
    Result result = make();
    return cache.emplace(std::move(key), std::move(result)).first->second;
}

bool is_group(std::string_view word) {
    const Words categories = gpu_schema.categories;
    return word == "all" ||
           std::find(categories.begin(), categories.end(), word) != categories.end() ||
           std::find(gpu_vendors.begin(), gpu_vendors.end(), word) != gpu_vendors.end();
}

Gpus group_of(const Catalog& catalog, const Index& index, std::string_view group) {
    Gpus members;
    for (const Listing* listing : index.all()) {
        auto gpu = catalog.gpus(json::string(std::string(listing->id))).front();
        if (group == "all" || gpu->category == group || same_keyword(gpu->vendor, group)) {
            members.push_back(std::move(gpu));
        }
    }
    return members;
}

/// The user's own profiles may name other providers.
bool is_cloud(const Index& index, std::string_view word) {
    return has_word(cloud_groups, word) ||
           std::ranges::any_of(index.files(), [&](const Listing& listing) {
               const json::Value* provider =
                   listing.own != nullptr ? listing.own->find("provider") : nullptr;
               return provider != nullptr && !word.empty() && same_keyword(provider->string, word);
           });
}

Gpus instances_of(const Catalog& catalog, const Index& index, std::string_view provider) {
    Gpus members;
    for (const std::string& id : instance_ids(index)) {
        auto gpu = catalog.gpus(json::string(id)).front();
        if (provider == "cloud" ? !gpu->offer.provider.empty()
                                : same_keyword(gpu->offer.provider, provider)) {
            members.push_back(std::move(gpu));
        }
    }
    return members;
}

/// Each GPU once, however many items name it.
Gpus gpus_in_list(const Catalog& catalog, const json::Value& list) {
    if (list.items.empty()) {
        throw InputError(list.place, "'gpu' is an empty list",
                         "name a GPU, or leave 'gpu' out for a short list of common ones");
    }
    Gpus found;
    Faults faults;
    for (const json::Value& item : list.items) {
        faults.attempt([&] {
            for (const auto& gpu : catalog.gpus(item)) {
                if (std::find(found.begin(), found.end(), gpu) == found.end()) {
                    found.push_back(gpu);
                }
            }
        });
    }
    faults.throw_if_any();
    return found;
}

} // namespace

struct Catalog::State {
    explicit State(Options options) : loader(std::move(options)) {}

    /// Every spelling of one part's name gives the same object, unless it says more.
    std::shared_ptr<const Gpu> gpu(const json::Value& spec) {
        auto part = std::make_shared<const Gpu>(loader.gpu(spec));
        if (spec.kind != json::Value::Kind::string || same_keyword(spec.string, "local") ||
            names_file(spec.string)) {
            return part;
        }
        std::string key = part->id;
        append_bytes(key, part->count);
        append_bytes(key, part->memory);
        append_bytes(key, part->cautions.size());
        return gpus_by_id.try_emplace(key, part).first->second;
    }

    Loader loader;
    Cache<std::shared_ptr<const Cpu>> cpus;
    Cache<Gpus> gpus;
    Cache<std::string> ids;
    Cache<std::shared_ptr<const Gpu>> gpus_by_id;
    Cache<std::shared_ptr<const Link>> links;
    Cache<std::shared_ptr<const Storage>> storage;
    Cache<std::shared_ptr<const Runtime>> runtimes;
};

Catalog::Catalog() : Catalog(Options{}) {}

Catalog::Catalog(Options options) : state_(std::make_shared<State>(std::move(options))) {}

const ProfileFiles& Catalog::library() const {
    return state_->loader.library();
}

std::shared_ptr<const Cpu> Catalog::cpu(const json::Value& spec) const {
    return cached(state_->cpus, spec,
                  [&] { return std::make_shared<const Cpu>(state_->loader.cpu(spec)); });
}

std::vector<std::shared_ptr<const Cpu>> Catalog::all_cpus() const {
    std::vector<std::shared_ptr<const Cpu>> all;
    for (const Listing* listing : state_->loader.index(cpu_schema).all()) {
        all.push_back(cpu(json::string(std::string(listing->id))));
    }
    return all;
}

Gpus Catalog::gpus(const json::Value& spec) const {
    return cached(state_->gpus, spec, [&]() -> Gpus {
        if (spec.kind == json::Value::Kind::array) {
            return gpus_in_list(*this, spec);
        }
        const Index& index = state_->loader.index(gpu_schema);
        const std::string word = usual_word(spec.string, group_synonyms);
        if (is_group(word) && !index.has_id(spec.string)) {
            return group_of(*this, index, word);
        }
        if (is_cloud(index, word) && !index.has_id(spec.string)) {
            static_cast<void>(instance_ids(state_->loader.index(cpu_schema))); // for their hosts
            return instances_of(*this, index, word);
        }
        return {state_->gpu(spec)};
    });
}

const std::string& Catalog::id_named(const json::Value& name) const {
    return cached(state_->ids, name, [&] {
        if (const Listing* instance =
                instance_named(state_->loader.index(cpu_schema), name.string)) {
            return std::string(instance->id);
        }
        std::shared_ptr<const Gpu> card;
        std::string id;
        if (!Faults().attempt([&] { card = state_->gpu(name); }) &&
            !Faults().attempt([&] { id = cpu(name)->id; })) {
            throw InputError(name.place,
                             "there is no instance, GPU or CPU named " + in_quotes(name.string),
                             "`gpuadvise profiles WORDS` searches them all");
        }
        if (card && card->count > 1 && card->card.empty()) {
            throw InputError(name.place, in_quotes(name.string) + " names several cards",
                             "give the price of one");
        }
        return card ? card->id : id;
    });
}

Gpus Catalog::common_gpus() const {
    const json::Value& file = library().file("defaults/common-gpus");
    const json::Value* list = file.find("gpus");
    if (list == nullptr) {
        throw InputError(file.place, "the list of common GPUs lacks 'gpus'");
    }
    return gpus(*list);
}

std::shared_ptr<const Link> Catalog::link(const json::Value& spec) const {
    return cached(state_->links, spec,
                  [&] { return std::make_shared<const Link>(state_->loader.link(spec)); });
}

std::shared_ptr<const Storage> Catalog::storage(const json::Value& spec) const {
    return cached(state_->storage, spec,
                  [&] { return std::make_shared<const Storage>(state_->loader.storage(spec)); });
}

std::shared_ptr<const Runtime> Catalog::runtime(std::string_view name, const Place& place) const {
    if (const auto usual = state_->runtimes.find(std::string(name));
        usual != state_->runtimes.end() && usual->second) {
        return usual->second;
    }
    std::shared_ptr<const Runtime>& known = state_->runtimes[usual_word(name, runtime_synonyms)];
    if (known) {
        return known;
    }
    const std::vector<std::string> names = library().names_in("runtimes");
    for (const std::string& file : names) {
        if (same_keyword(file, usual_word(name, runtime_synonyms))) {
            known = read_runtime(library().file("runtimes/" + file), library());
            return known;
        }
    }
    const std::vector<std::string_view> words(names.begin(), names.end());
    const std::string near = did_you_mean(name, words);
    throw InputError(place, "there is no runtime named " + in_quotes(name),
                     (near.empty() ? "" : near + " ") + "'runtime' may be " + join_words(words));
}

} // namespace gpuadvise::profiles
