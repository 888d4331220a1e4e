#include "profiles/sheet.hpp"

#include "core/money.hpp"
#include "core/text.hpp"
#include "profiles/names.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace gpuadvise::profiles {
namespace {

constexpr std::array<std::string_view, 8> common_keys{
    "$schema", "version", "profile", "name", "description", "aliases", "basis", "source"};
constexpr std::array<std::string_view, 3> figure_keys{"value", "basis", "source"};
constexpr std::array<std::string_view, 5> basis_words{"data-sheet", "measured", "fitted", "assumed",
                                                      "stated"};

std::vector<std::string_view> keys_of(const Schema& schema) {
    std::vector<std::string_view> keys(common_keys.begin(), common_keys.end());
    keys.insert(keys.end(), schema.other_keys.begin(), schema.other_keys.end());
    for (const Field& field : schema.fields) {
        keys.push_back(field.key);
    }
    return keys;
}

void read_text(const ObjectReader& object, std::string_view key, std::string& text) {
    object.read(key, [&](const json::Value& value, const std::string& path) {
        text = read_string(value, path);
    });
}

void read_switch(const ObjectReader& object, std::string_view key, bool& flag) {
    object.read(key, [&](const json::Value& value, const std::string& path) {
        flag = read_flag(value, path);
    });
}

Origin read_origin(const ObjectReader& object, Origin origin) {
    object.read("basis", [&](const json::Value& value, const std::string& path) {
        origin.basis = same_keyword(value.string, name_of(Basis::data_sheet))
                           ? Basis::data_sheet
                           : read_enum<Basis>(value, path, basis_words);
    });
    read_text(object, "source", origin.source);
    return origin;
}

/// A figure is its value, or {"value": ..., "basis": ..., "source": ...}, which changes `origin`.
const json::Value& unwrap(const json::Value& figure, const std::string& path, Origin& origin,
                          Faults& faults) {
    if (figure.kind != json::Value::Kind::object) {
        return figure;
    }
    const ObjectReader object(figure, path, figure_keys, faults);
    origin = read_origin(object, origin);
    return object.require("value");
}

void read_identity(const ObjectReader& object, FigureSheet& sheet) {
    if (object.has("name")) {
        read_text(object, "name", sheet.profile.name);
        sheet.profile.id = id_for(sheet.profile.name);
        sheet.profile.aliases.clear();
    }
    object.read("aliases", [&](const json::Value& value, const std::string& path) {
        for (const json::Value& alias : one_or_many(value)) {
            sheet.profile.aliases.push_back(read_string(alias, path));
        }
    });
    if (!sheet.schema->categories.empty()) {
        object.read("category", [&](const json::Value& value, const std::string& path) {
            const Words categories = sheet.schema->categories;
            sheet.category = categories[read_keyword(value, path, categories)];
        });
    }
    read_text(object, "description", sheet.profile.description);
    read_text(object, "vendor", sheet.vendor);
    read_text(object, "architecture", sheet.architecture);
    read_text(object, "detected", sheet.detected);
    read_switch(object, "calibrated", sheet.calibrated);
    read_switch(object, "unified", sheet.unified);
}

/// Another price is not that of the old one's region and date.
void read_offer(const ObjectReader& object, Offer& offer) {
    if (object.has("price_per_hour")) {
        offer = {.provider = offer.provider};
    }
    read_text(object, "currency", offer.currency);
    read_text(object, "provider", offer.provider);
    read_text(object, "region", offer.region);
    read_text(object, "date", offer.date);
}

json::Value price_in(const json::Value& value, Offer& offer) {
    Money money = split_currency(value);
    if (!same_currency(money.currency, offer.currency)) {
        throw InputError(value.place, "this part has prices in two currencies", "give them in one");
    }
    offer.currency = offer.currency.empty() ? money.currency : offer.currency;
    return std::move(money.amount);
}

/// Adds to `layer` the figures of `base` that follow from those in it.
void carry_along(const FigureSheet& base, std::vector<std::optional<Entry>>& layer) {
    const Schema& schema = *base.schema;
    for (const Carry& carry : schema.carries) {
        const std::size_t from = schema.position_of(carry.from).value();
        const std::size_t to = schema.position_of(carry.to).value();
        if (!layer[from] || layer[to]) {
            continue;
        }
        const std::optional<Entry>& before = base.entries[from];
        if (carry.equal) {
            layer[to] = layer[from];
        } else if (before && before->value > 0 && base.entries[to] &&
                   before->value != layer[from]->value) {
            const double value = base.entries[to]->value * layer[from]->value / before->value;
            layer[to] = Entry{schema.fields[to].is(Field::whole) ? std::floor(value) : value,
                              {Basis::assumed, "scaled with " + std::string(carry.from)},
                              layer[from]->place};
        }
    }
}

/// Drops what `object` makes stale: the other way of saying the same thing.
void drop_replaced(const ObjectReader& object, FigureSheet& sheet, Faults& faults) {
    if (sheet.schema == &cpu_schema && (object.has("threads") || object.has("cores"))) {
        sheet["vcpus"].reset();
    }
    if (sheet.schema == &cpu_schema && !sheet.offer.provider.empty() && object.has("vcpus")) {
        sheet["price_per_hour"].reset(); // it is another instance
    }
    if (sheet.schema == &cpu_schema && object.has("threads")) {
        sheet["threads_per_core"].reset();
        if (object.has("threads_per_core")) {
            faults.add(object.require("threads").place,
                       in_quotes(object.path_of("threads")) + " stands beside 'threads_per_core'",
                       "give one of them");
        }
    }
    if (sheet.schema == &gpu_schema && object.has("fp64")) {
        sheet["fp64_ratio"].reset();
    }
    if (sheet.schema == &gpu_schema && object.has("memory")) {
        sheet["usable_memory"].reset();
    }
}

} // namespace

void FigureSheet::overlay(const json::Value& object, const std::string& path, Origin origin) {
    Faults faults;
    const ObjectReader reader(object, path, keys_of(*schema), faults);
    origin = read_origin(reader, std::move(origin));
    read_identity(reader, *this);
    read_offer(reader, offer);
    host = reader.has("host") ? reader.find("host") : host;
    reader.read("link", [&](const json::Value& value, const std::string& key) {
        link_origin = origin;
        link = value.find("value") != nullptr ? &unwrap(value, key, link_origin, faults) : &value;
    });

    std::vector<std::optional<Entry>> layer(entries.size());
    for (const json::Member& member : object.members) {
        const auto position = schema->position_of(keyword_form(member.key));
        if (!position) {
            continue;
        }
        faults.attempt([&] {
            const Field& field = schema->fields[*position];
            const std::string key = reader.path_of(field.key);
            Origin own = origin;
            const json::Value& value = unwrap(member.value, key, own, faults);
            const bool is_price = field.key.find("price") != std::string_view::npos;
            const double number =
                is_price ? field.read(price_in(value, offer), key) : field.read(value, key);
            layer[*position] = Entry{number, std::move(own), value.place};
        });
    }
    carry_along(*this, layer);
    drop_replaced(reader, *this, faults);
    faults.throw_if_any();
    for (std::size_t i = 0; i < layer.size(); ++i) {
        if (layer[i]) {
            entries[i] = std::move(layer[i]);
        }
    }
}

void FigureSheet::finish(Profile& part) {
    part = std::move(profile);
    if (part.name.empty()) {
        part.name = "custom " + std::string(schema->noun);
    }
    if (part.id.empty()) {
        part.id = "custom-" + std::string(schema->key);
    }
    part.figures.reserve(entries.size() + 1);
    for (std::size_t i = 0; i < entries.size(); ++i) {
        const Field& field = schema->fields[i];
        if (field.member != nullptr) {
            Entry& entry = entries[i].value();
            field.member(part) = entry.value;
            part.figures.push_back({std::string(field.key), field.format(entry.value),
                                    entry.origin.basis, std::move(entry.origin.source)});
        }
    }
}

} // namespace gpuadvise::profiles
