#pragma once

#include "gpuadvise/core/json.hpp"
#include "profiles/schema.hpp"

#include <string>
#include <string_view>

namespace gpuadvise::probe {

/// Writes figures into a hardware object as people do: rounded, and with a unit.
class FigureWriter {
public:
    FigureWriter(json::Value& object, const profiles::Schema& schema)
        : object_(&object), schema_(&schema) {}

    /// A figure of 0 is one that was not found, and is left out.
    void set(std::string_view key, double value) const;
    /// The same for a figure that was not measured; `source` says where it is from.
    void assume(std::string_view key, double value, const std::string& source) const;

private:
    [[nodiscard]] json::Value quantity(std::string_view key, double value) const;

    json::Value* object_;
    const profiles::Schema* schema_;
};

/// An object whose figures are measured by `source`.
json::Value measured_object(const std::string& source);

/// {"value": ..., "basis": "assumed", "source": ...}
json::Value assumed_figure(json::Value value, const std::string& source);

void remove_member(json::Value& object, std::string_view key);

} // namespace gpuadvise::probe
