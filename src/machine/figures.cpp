#include "machine/figures.hpp"

#include <fmt/format.h>

#include <cmath>

namespace gpuadvise::probe {
namespace {

struct WrittenUnit {
    double size;
    const char* name;
};

WrittenUnit unit_for(Dimension dimension, double value) {
    switch (dimension) {
    case Dimension::bytes:
        return value >= 0x1p30   ? WrittenUnit{0x1p30, "GiB"}
               : value >= 0x1p20 ? WrittenUnit{0x1p20, "MiB"}
                                 : WrittenUnit{0x1p10, "KiB"};
    case Dimension::seconds:
        return value >= 1e-3   ? WrittenUnit{1e-3, "ms"}
               : value >= 1e-6 ? WrittenUnit{1e-6, "us"}
                               : WrittenUnit{1e-9, "ns"};
    case Dimension::flop_rate:
        return {1e12, "TFLOP/s"};
    case Dimension::frequency:
        return {1e9, "GHz"};
    case Dimension::power:
        return {1, "W"};
    case Dimension::byte_rate:
    case Dimension::link_rate:
        return {1e9, "GB/s"};
    default:
        return {1, nullptr};
    }
}

} // namespace

json::Value FigureWriter::quantity(std::string_view key, double value) const {
    const WrittenUnit unit =
        unit_for(schema_->fields[schema_->position_of(key).value()].dimension, value);
    if (unit.name == nullptr) {
        return json::number(std::round(value * 100) / 100);
    }
    return json::string(fmt::format("{:.4g} {}", value / unit.size, unit.name));
}

void FigureWriter::set(std::string_view key, double value) const {
    if (value > 0) {
        object_->set(std::string(key), quantity(key, value));
    }
}

void FigureWriter::assume(std::string_view key, double value, const std::string& source) const {
    if (value > 0) {
        object_->set(std::string(key), assumed_figure(quantity(key, value), source));
    }
}

json::Value measured_object(const std::string& source) {
    return json::object({{"basis", json::string("measured")}, {"source", json::string(source)}});
}

json::Value assumed_figure(json::Value value, const std::string& source) {
    return json::object({{"value", std::move(value)},
                         {"basis", json::string("assumed")},
                         {"source", json::string(source)}});
}

void remove_member(json::Value& object, std::string_view key) {
    std::erase_if(object.members, [&](const json::Member& member) { return member.key == key; });
}

} // namespace gpuadvise::probe
