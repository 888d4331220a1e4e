#include "workload/schema_parts.hpp"

#include <algorithm>
#include <stdexcept>

namespace gpuadvise::workload::schema {

json::Value list_of_words(Words words) {
    json::Value list = json::array();
    for (const std::string_view word : words) {
        list.items.push_back(json::string(std::string(word)));
    }
    return list;
}

Schema with(Schema schema, std::string key, json::Value value) {
    schema.set(std::move(key), std::move(value));
    return schema;
}

Schema of_type(const char* type) {
    return with({}, "type", json::string(type));
}

Schema one_word_of(Words words) {
    return with({}, "enum", list_of_words(words));
}

Schema either(const Schema& first, const Schema& second) {
    return with({}, "anyOf", json::array({first, second}));
}

Schema list_of(const Schema& item) {
    return with(of_type("array"), "items", item);
}

Schema one_or_list_of(const Schema& item) {
    return either(item, list_of(item));
}

Schema map_of(const Schema& value) {
    return with(of_type("object"), "additionalProperties", value);
}

Schema open_object(Properties properties) {
    json::Value described = json::object();
    for (const Property& property : properties) {
        described.set(
            std::string(property.key),
            with(property.schema, "description", json::string(std::string(property.description))));
    }
    return with(of_type("object"), "properties", std::move(described));
}

Schema closed_object(Words keys, Properties properties, Words required) {
    if (!std::equal(
            keys.begin(), keys.end(), properties.begin(), properties.end(),
            [](std::string_view key, const Property& property) { return key == property.key; })) {
        throw std::logic_error("the schema does not describe the keys that the reader takes");
    }
    Schema schema = with(open_object(properties), "additionalProperties", json::boolean(false));
    return required.empty() ? schema : with(std::move(schema), "required", list_of_words(required));
}

Schema count_schema() {
    return with({}, "type", list_of_words(keys::words("number", "string")));
}

Schema count_from(double least) {
    return with(count_schema(), "minimum", json::number(least));
}

Schema counts_between(double fewest, double most, double least) {
    return with(with(list_of(count_from(least)), "minItems", json::number(fewest)), "maxItems",
                json::number(most));
}

Schema range_schema() {
    return either(count_from(0), counts_between(2, 2, 0));
}

Schema by_side(const Schema& value) {
    return either(value,
                  closed_object(keys::sides, {{"cpu", value, "In the CPU version of the job."},
                                              {"gpu", value, "In the GPU version of the job."}}));
}

} // namespace gpuadvise::workload::schema
