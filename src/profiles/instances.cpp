#include "profiles/instances.hpp"

#include "core/text.hpp"

#include <algorithm>

namespace gpuadvise::profiles {
namespace {

/// "c5.4xlarge" for "AWS EC2 c5.4xlarge", and "standard_d16s_v5" for "D16s v5".
std::string instance_key(std::string_view text) {
    std::string key;
    for (const std::string& word : split_words(text)) {
        if (!has_word("aws amazon ec2 ml gcp gce google azure standard instance vm", word)) {
            key += word + ' ';
        }
    }
    return key;
}

} // namespace

const Listing* instance_named(const Index& index, std::string_view text, const Listings& skipped) {
    const std::string key = instance_key(text);
    for (const Listing* listing :
         index.all(Reach::instances, skipped, {key.substr(0, key.find(' '))})) {
        if (listing->reach == Reach::instances && instance_key(listing->id) == key) {
            return listing;
        }
    }
    return nullptr;
}

std::vector<std::string> instance_ids(const Index& index) {
    std::vector<std::string> ids;
    for (const Listing* listing : index.all(Reach::instances)) {
        if (listing->reach == Reach::instances || listing->own != nullptr) {
            ids.emplace_back(listing->id);
        }
    }
    return ids;
}

std::vector<std::shared_ptr<const Cpu>> cpu_instances(const Catalog& catalog,
                                                      const std::vector<std::string>& providers) {
    const auto with_gpu = catalog.gpus(json::string("cloud"));
    std::vector<std::shared_ptr<const Cpu>> found;
    for (const std::string& id : instance_ids(Index(catalog.library(), cpu_schema))) {
        if (std::ranges::any_of(with_gpu, [&](const auto& gpu) { return gpu->id == id; })) {
            continue;
        }
        auto cpu = catalog.cpu(json::string(id));
        if (std::ranges::any_of(providers, [&](const std::string& provider) {
                return same_keyword(provider, cpu->offer.provider);
            })) {
            found.push_back(std::move(cpu));
        }
    }
    return found;
}

} // namespace gpuadvise::profiles
