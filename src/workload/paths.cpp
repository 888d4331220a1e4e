#include "workload/paths.hpp"

#include "core/text.hpp"
#include "workload/sections.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuadvise::workload {
namespace {

std::optional<std::string_view> usual_spelling(std::string_view word, Words words) {
    const auto found = std::find_if(words.begin(), words.end(),
                                    [&](std::string_view key) { return same_keyword(word, key); });
    return found == words.end() ? std::nullopt : std::optional(*found);
}

/// The keys inside the value of this key; none if it has no parts.
Words keys_inside(std::string_view key, bool top_level) {
    constexpr auto by_side =
        keys::words("fuse", "workers", "loop", "batch_size", "price_per_hour", "vectorised");
    if (usual_spelling(key, by_side) || (top_level && key == "runtime")) {
        return keys::sides;
    }
    if (key == "transfer") {
        return keys::transfer;
    }
    if (key == "io") {
        return keys::io;
    }
    if (key == "stages") {
        return keys::stage;
    }
    return key == "arrays" ? Words(keys::array) : Words();
}

void add_parts(Path& path, std::string_view rest, const Place& place) {
    const bool hardware = path.key == "cpu" || path.key == "gpu"; // profiles check their own keys
    for (bool more = true; more;) {
        const std::size_t dot = rest.find('.');
        const std::string_view part = rest.substr(0, dot);
        const Words inside =
            keys_inside(path.parts.empty() ? path.key : path.parts.back(), path.parts.empty());
        if (hardware && path.parts.empty()) {
            path.parts.push_back(keyword_form(part));
        } else if (const auto usual = hardware ? std::nullopt : usual_spelling(part, inside)) {
            path.parts.emplace_back(*usual);
        } else {
            std::string fix = did_you_mean(part, inside);
            if (fix.empty()) {
                fix = inside.empty() ? "set " + in_quotes(path.spelling()) + " as a whole"
                                     : "the keys here are " + join_words(inside, "and");
            }
            throw InputError(
                place,
                fmt::format("unknown key {} in {}", in_quotes(part), in_quotes(path.spelling())),
                fix);
        }
        more = dot != std::string_view::npos;
        rest.remove_prefix(more ? dot + 1 : 0);
    }
}

template <typename Map> std::vector<std::string_view> keys_of_map(const Map& map) {
    std::vector<std::string_view> names;
    names.reserve(map.size());
    for (const auto& entry : map) {
        names.emplace_back(entry.first);
    }
    return names;
}

using Kind = json::Value::Kind;

/// Turns a value in its short spelling into the object that it stands for: "once" into
/// {"pattern": "once"}, and 4 into {"cpu": 4, "gpu": 4}.
void open_up(json::Value& value, std::string_view key) {
    if (value.kind == Kind::object) {
        return;
    }
    json::Value object{.kind = Kind::object, .place = value.place};
    if (key == "transfer") {
        object.set("pattern", value);
    } else if (key == "arrays") {
        object.set("shape", value);
    } else if (key == "cpu" || key == "gpu") {
        object.set("profile", value);
    } else {
        object.set("cpu", value).set("gpu", value);
    }
    value = std::move(object);
}

void set_below(json::Value& value, const Path& path, const Setting& setting) {
    json::Value* target = &value;
    std::string_view key = path.key;
    for (const std::string& part : path.parts) {
        open_up(*target, key);
        target = &member_of(*target, part, setting.place);
        key = part;
    }
    *target = setting.value;
}

/// The param, array or stage that a path names. One of the short form's is added to be adjusted.
json::Value& named_entry(json::Value& section, const Path& path, const Place& place) {
    if (path.position < section.items.size()) {
        return section.items[path.position];
    }
    if (path.position < section.members.size()) {
        return section.members[path.position].value;
    }
    json::Value entry{.kind = Kind::object, .place = place};
    if (path.key != "stages") {
        section.members.push_back({path.name, place, std::move(entry)});
        return section.members.back().value;
    }
    section.kind = Kind::array;
    entry.set("name", json::string(path.name));
    return section.items.emplace_back(std::move(entry));
}

} // namespace

bool Path::changes_names() const {
    if (key == "stages") {
        return parts.empty() || parts.front() == "name" || position == std::string::npos;
    }
    const bool named = key == "params" || key == "arrays" || key == "jacobian";
    return named && (name.empty() || position == std::string::npos);
}

std::string Path::spelling() const {
    if (key == "params" && !name.empty() && !usual_spelling(name, keys::top)) {
        return name;
    }
    std::string text = name.empty() ? key : key + "." + name;
    for (const std::string& part : parts) {
        text += "." + part;
    }
    return text;
}

const PathFinder::Positions& PathFinder::names_in(std::string_view section) {
    const auto [entry, added] = names_.try_emplace(std::string(section));
    Positions& names = entry->second;
    if (!added) {
        return names;
    }
    if (const json::Value* value = document_->find(section)) {
        std::size_t position = 0;
        for (std::string& name : stage_names(value->items)) {
            names.emplace(std::move(name), position++);
        }
        for (const json::Member& member : value->members) {
            names.emplace(trim(member.key), position++);
        }
    }
    if (section != "params" && document_->find("jacobian") != nullptr) {
        for (const std::string_view name : section == "stages" ? Words(keys::short_form_stages)
                                                               : Words(keys::short_form_arrays)) {
            names.emplace(name, std::string::npos);
        }
    }
    return names;
}

std::size_t PathFinder::position_of(std::string_view section, std::string_view name) {
    const Positions& names = names_in(section);
    const auto found = names.find(name);
    return found != names.end() ? found->second : std::string::npos;
}

std::optional<std::string_view> PathFinder::find_name(Path& path, std::string_view rest,
                                                      const Place& place) {
    const Positions& names = names_in(path.key);
    // A name may hold dots. No path has more than two keys after it.
    std::size_t end = rest.size();
    for (int keys_after = 0; keys_after <= 2 && end != std::string_view::npos; ++keys_after) {
        if (const auto found = names.find(trim(rest.substr(0, end))); found != names.end()) {
            path.name = found->first;
            path.position = found->second;
            return keys_after == 0 ? std::nullopt : std::optional(rest.substr(end + 1));
        }
        end = rest.substr(0, end).rfind('.');
    }
    const std::string_view name = rest.substr(0, rest.find('.'));
    const std::vector<std::string_view> known = keys_of_map(names);
    std::string fix = did_you_mean(name, known);
    if (constexpr std::size_t few = 12; fix.empty() && !known.empty() && known.size() <= few) {
        fix = "it has " + join_words(known, "and");
    }
    throw InputError(place,
                     fmt::format("the workload has no {} named {}",
                                 path.key.substr(0, path.key.size() - 1), in_quotes(name)),
                     fix);
}

Path PathFinder::find(std::string_view key, const Place& place) {
    key = trim(key);
    const std::size_t dot = key.find('.');
    const std::string_view head = key.substr(0, dot);
    Path path;
    std::optional<std::string_view> rest;
    if (const auto usual = usual_spelling(head, keys::top)) {
        path.key = *usual;
        rest = dot == std::string_view::npos ? rest : key.substr(dot + 1);
    } else if (names_in("params").contains(head)) {
        path.key = "params";
        rest = key;
    } else {
        std::vector<std::string_view> known = keys_of_map(names_in("params"));
        known.insert(known.end(), keys::top.begin(), keys::top.end());
        const std::string nearest = did_you_mean(head, known);
        throw InputError(place, "unknown key " + in_quotes(head),
                         nearest.empty() ? "give a top-level key, a param, or a path such as "
                                           "transfer.pinned or stages.NAME.on"
                                         : nearest);
    }
    if (rest && (path.key == "params" || path.key == "arrays" || path.key == "stages")) {
        rest = find_name(path, *rest, place);
    }
    if (rest) {
        add_parts(path, *rest, place);
    }
    return path;
}

json::Value& member_of(json::Value& object, const std::string& key, const Place& place) {
    for (json::Member& member : object.members) {
        if (same_keyword(member.key, key)) {
            return member.value;
        }
    }
    object.members.push_back({key, place, {.kind = Kind::object, .place = place}});
    return object.members.back().value;
}

void set_at(json::Value& document, const Path& path, const Setting& setting) {
    const bool hardware = path.key == "cpu" || path.key == "gpu";
    if (hardware && !path.parts.empty() && document.find(path.key) == nullptr &&
        path.parts.front() != "profile") {
        throw InputError(setting.place,
                         "cannot set " + in_quotes(path.spelling()) + ": the workload names no " +
                             path.key,
                         "set '" + path.key + "' first");
    }
    json::Value& value = member_of(document, path.key, setting.place);
    if (!path.name.empty()) {
        json::Value& entry = named_entry(value, path, setting.place);
        set_below(entry, path, setting);
        if (path.key == "stages" && path.parts.empty() && entry.kind == Kind::object &&
            entry.find("name") == nullptr) {
            entry.set("name", json::string(path.name));
        }
    } else if (path.key == "params" && setting.value.kind == Kind::object) {
        for (const json::Member& param : setting.value.members) { // the others keep their values
            value.set(param.key, param.value);
        }
    } else if (hardware && !path.parts.empty() && value.kind == Kind::array) {
        for (json::Value& part : value.items) {
            set_below(part, path, setting);
        }
    } else {
        set_below(value, path, setting);
    }
}

// It recurses as deep as the value, which the nesting limit bounds.
void for_each_place(json::Value& value, const std::function<void(Place&)>& action) {
    action(value.place);
    for (json::Value& item : value.items) {
        for_each_place(item, action);
    }
    for (json::Member& member : value.members) {
        action(member.key_place);
        for_each_place(member.value, action);
    }
}

} // namespace gpuadvise::workload
