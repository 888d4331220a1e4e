#pragma once

#include "core/reading.hpp"
#include "workload/keys.hpp"

/// What the workload's JSON Schema is built from.
namespace gpuadvise::workload::schema {

using Schema = json::Value;

struct Property {
    std::string_view key;
    Schema schema;
    std::string_view description;
};
using Properties = std::initializer_list<Property>;

json::Value list_of_words(Words words);
Schema with(Schema schema, std::string key, json::Value value);
Schema of_type(const char* type);
Schema one_word_of(Words words);
Schema either(const Schema& first, const Schema& second);
Schema list_of(const Schema& item);
Schema one_or_list_of(const Schema& item);
Schema map_of(const Schema& value);
Schema open_object(Properties properties);
/// `keys` are the reader's own, so that the two cannot drift apart.
Schema closed_object(Words keys, Properties properties, Words required = {});
/// A number, or a text with an expression or a unit.
Schema count_schema();
Schema count_from(double least);
Schema counts_between(double fewest, double most, double least);
Schema range_schema();
Schema by_side(const Schema& value);

// The hardware.
Schema cpu_part_schema();
Schema gpu_part_schema();

// A decision, and its prices.
Schema scenario_schema();
Schema baseline_schema();
Schema revisit_schema();
Schema decision_schema();
Schema prices_schema();
Schema price_list_schema();

} // namespace gpuadvise::workload::schema
