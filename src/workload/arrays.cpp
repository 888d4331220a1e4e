#include "core/limits.hpp"
#include "core/text.hpp"
#include "workload/sections.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuadvise::workload {
namespace {

bool uses_batch(const Count& count) {
    if (count.expression.empty()) {
        return false;
    }
    const auto nodes = count.expression.nodes();
    return std::any_of(nodes.begin(), nodes.end(), [](const expr::Node& node) {
        return node.kind == expr::NodeKind::name && node.text == "batch";
    });
}

std::vector<Count> read_shape(const json::Value& value, const std::string& key, Reading& reading) {
    const auto dimensions = one_or_many(value);
    if (dimensions.size() > dimension_limit) {
        throw InputError(value.place,
                         fmt::format("{} has {} dimensions, more than the limit of {}",
                                     in_quotes(key), dimensions.size(), dimension_limit),
                         "give the array's shape, not its values");
    }
    std::vector<Count> shape(dimensions.size());
    for (std::size_t i = 0; i < shape.size(); ++i) {
        reading.faults.attempt(
            [&] { shape[i] = reading.count(dimensions[i], fmt::format("{}[{}]", key, i)); });
    }
    return shape;
}

DType read_dtype(const json::Value& value, const std::string& key, DType precision) {
    if (const auto type = dtype_named(value.string)) {
        return *type;
    }
    read_keyword(value, key, keys::dtypes); // only "complex" is left to pass
    return precision == DType::fp64 ? DType::complex128 : DType::complex64;
}

void read_array_object(const ObjectReader& object, Array& array, DType precision,
                       Reading& reading) {
    object.read("dtype", [&](const json::Value& value, const std::string& key) {
        array.dtype = read_dtype(value, key, precision);
    });
    object.read("nonzeros", reading.count_into(array.nonzeros));
    object.read("pattern", enum_into(array.pattern, keys::sparsities));
    object.read("fill", enum_into(array.fill, keys::fills));
    if (const json::Value* pattern = object.find("pattern");
        pattern != nullptr && !object.has("nonzeros") && !array.nonzeros) {
        reading.faults.add(pattern->place,
                           in_quotes(object.path_of("pattern")) + " is for a sparse matrix",
                           "add \"nonzeros\", or remove \"pattern\"");
    }
}

void read_array_into(const json::Value& value, Array& array, bool needs_shape,
                     const Workload& workload, Reading& reading) {
    const std::string key = path_for_errors("arrays", array.name);
    reading.faults.attempt([&] {
        const json::Value* shape = &value;
        if (value.kind == json::Value::Kind::object) {
            const ObjectReader object(value, key, keys::array, reading.faults);
            read_array_object(object, array, workload.precision, reading);
            shape = needs_shape ? &object.require("shape") : object.find("shape");
        }
        if (shape != nullptr) {
            array.shape = read_shape(*shape, key, reading);
        }
        if (array.nonzeros && array.shape.size() != 2) {
            const std::string_view expected = "[rows, columns], as it has 'nonzeros'";
            throw shape != nullptr
                ? wrong_kind(*shape, key, expected)
                : InputError(array.nonzeros->place,
                             fmt::format("{} must be {}", in_quotes(key), expected));
        }
    });
    array.batched =
        workload.items && std::any_of(array.shape.begin(), array.shape.end(), uses_batch);
}

} // namespace

Array read_array(const json::Member& member, const Workload& workload, Reading& reading) {
    Array array{.name = std::string(trim(member.key)),
                .dtype = workload.precision,
                .place = member.key_place};
    read_array_into(member.value, array, true, workload, reading);
    return array;
}

void read_array_keys(const json::Value& object, Array& array, const Workload& workload,
                     Reading& reading) {
    read_array_into(object, array, false, workload, reading);
}

std::vector<Array> read_arrays(const json::Value& value, const Workload& workload,
                               Reading& reading) {
    const std::vector<json::Member>& members = read_members(value, "arrays");
    std::vector<Array> arrays;
    arrays.reserve(members.size());
    for (const json::Member& member : members) {
        arrays.push_back(read_array(member, workload, reading));
    }
    return arrays;
}

} // namespace gpuadvise::workload
