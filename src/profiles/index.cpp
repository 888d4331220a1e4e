#include "profiles/index.hpp"

#include "core/text.hpp"
#include "profiles/embedded.hpp"
#include "profiles/lookup.hpp"

#include <algorithm>

namespace gpuadvise::profiles {
namespace {

bool holds_key(const Listing& listing, std::string_view key) {
    const auto same = [](char a, char b) { return to_lower(a) == b; };
    return listing.id.find(key) != std::string_view::npos ||
           std::search(listing.aliases.begin(), listing.aliases.end(), key.begin(), key.end(),
                       same) != listing.aliases.end();
}

bool describes_machine(const json::Value& document) {
    return document.find("cpu") != nullptr || document.find("gpu") != nullptr;
}

} // namespace

const json::Value* part_in(const json::Value& document, const Schema& schema) {
    return describes_machine(document) ? document.find(schema.key) : &document;
}

Index::Index(const ProfileFiles& library, const Schema& schema)
    : library_(&library), schema_(&schema) {
    const std::string prefix = std::string(schema.folder) + "/";
    for (const EmbeddedFile& file : embedded_files()) {
        if (file.path.starts_with(prefix)) {
            std::string_view aliases = file.names;
            const std::string_view name = take_until(aliases, "\n");
            files_.push_back({file.path.substr(prefix.size()), name, aliases, {}, file.path});
        }
    }
    const auto built_in_count = static_cast<std::ptrdiff_t>(files_.size());
    for (const std::string& path : library.own_paths(schema.folder)) {
        if (const json::Value* part = part_in(library.at_path(path), schema)) {
            add_own(path, *part);
        }
    }
    if (!schema.categories.empty()) {
        for (const std::string& path : library.own_paths("")) {
            if (fits(library.at_path(path))) {
                add_own(path, *part_in(library.at_path(path), schema));
            }
        }
    }
    std::rotate(files_.begin(), files_.begin() + built_in_count, files_.end());
}

bool Index::fits(const json::Value& document) const {
    const Schema& schema = *schema_;
    if (document.find("stages") != nullptr || document.find("jacobian") != nullptr) {
        return false; // a workload
    }
    if (describes_machine(document)) {
        const json::Value* part = document.find(schema.key);
        return part != nullptr && part->kind == json::Value::Kind::object;
    }
    const Schema& other = &schema == &cpu_schema ? gpu_schema : cpu_schema;
    for (const json::Member& member : document.members) {
        const std::string key = keyword_form(member.key);
        if (schema.position_of(key).has_value() != other.position_of(key).has_value()) {
            return schema.position_of(key).has_value();
        }
    }
    if (const json::Value* base = document.find("profile")) {
        return Faults().attempt([&] { static_cast<void>(find_part(*this, *base)); });
    }
    return &schema == &cpu_schema && document.find("cores") != nullptr;
}

void Index::add_own(const std::string& path, const json::Value& object) {
    const std::string& id = own_texts_.emplace_back(stem_of(path));
    const json::Value* name = object.find("name");
    std::string& others = own_texts_.emplace_back();
    if (const json::Value* aliases = object.find("aliases")) {
        for (const json::Value& alias : one_or_many(*aliases)) {
            others += alias.string + '\n';
        }
    }
    files_.push_back({id, name != nullptr ? name->string : id, others, {}, {}, &object});
}

void Index::add_rows(Listings& found, Reach reach, const NameWords& keys) const {
    const std::string folder(schema_->folder);
    PartTable table(reach == Reach::common   ? folder
                    : reach == Reach::parts  ? "more-" + folder
                    : schema_ == &cpu_schema ? "instances"
                    : schema_ == &gpu_schema ? "gpu-instances"
                                             : "");
    for (PartRow row; table.next(row);) {
        std::string_view cells = row.line;
        const Listing listing{.id = take_until(cells, ","),
                              .name = take_until(cells, ","),
                              .aliases = take_until(cells, ","),
                              .vendor = take_until(cells, ","),
                              .row = row,
                              .reach = reach};
        if (keys.empty() || std::ranges::any_of(keys, [&](const std::string& key) {
                return holds_key(listing, key);
            })) {
            found.push_back(&rows_.try_emplace(row.line.data(), listing).first->second);
        }
    }
}

Listings Index::all(Reach reach, const Listings& skipped, const NameWords& keys) const {
    Listings found;
    for (const Listing& listing : files_) {
        found.push_back(&listing);
    }
    for (const Reach table : {Reach::common, Reach::parts, Reach::instances}) {
        if (table <= reach) {
            add_rows(found, table, keys);
        }
    }
    Listings visible;
    std::vector<std::string_view> own_ids;
    for (const Listing* listing : found) {
        if (std::ranges::find(skipped, listing) == skipped.end() &&
            std::ranges::find(own_ids, listing->id) == own_ids.end()) {
            visible.push_back(listing);
            if (listing->own != nullptr) {
                own_ids.push_back(listing->id);
            }
        }
    }
    if (reach == Reach::instances && skipped.empty() && keys.empty() && by_id_.empty()) {
        for (const Listing* listing : visible) {
            by_id_.emplace(listing->id, listing);
        }
    }
    return visible;
}

const Listing* Index::listed_with_id(std::string_view id) const {
    const auto found = by_id_.find(id);
    return found != by_id_.end() ? found->second : nullptr;
}

bool Index::has_id(std::string_view id) const {
    return std::ranges::any_of(files_, [&](const Listing& listing) { return listing.id == id; });
}

const json::Value& Index::object_of(const Listing& listing) const {
    if (listing.row.line.empty()) {
        return listing.own != nullptr ? *listing.own : library_->built_in(listing.built_in);
    }
    const auto [known, added] = row_objects_.try_emplace(listing.row.line.data());
    if (added) {
        known->second = listing.row.object();
    }
    return known->second;
}

} // namespace gpuadvise::profiles
