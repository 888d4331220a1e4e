// Feeds one text to the parsers of counts, conditions and code, and to the evaluator, and
// checks what they promise.
#include "gpuadvise/expr/expression.hpp"
#include "code_writer.hpp"
#include "gpuadvise/core/json.hpp"
#include "gpuadvise/workload/count.hpp"
#include "program/lower.hpp"
#include "support.hpp"
#include "syntax/statements.hpp"

#include <cmath>

namespace {

using namespace gpuadvise;

void check_tree(const expr::Expression& expression) {
    const auto nodes = expression.nodes();
    fuzz::require(!nodes.empty());
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        for (const std::uint32_t child : nodes[i].children) {
            fuzz::require(child < i);
        }
        fuzz::require(nodes[i].offset + nodes[i].length <= expression.text().size());
        const Place place = expression.place_of(nodes[i]);
        fuzz::require(place.offset + place.length <= place.source->text.size());
    }
}

void check_all_dialects(const json::Value& text) {
    fuzz::unless_refused([&] {
        const workload::Count count{.expression = expr::parse_count(text.string, text.place)};
        check_tree(count.expression);
        fuzz::require(std::isfinite(count.value({{"n", 1000}, {"x", -0.5}, {"zero", 0}})));
    });
    fuzz::unless_refused([&] { check_tree(expr::parse_condition(text.string, text.place)); });
    fuzz::unless_refused(
        [&] { expr::for_each_expression(expr::parse_code(text.string, text.place), check_tree); });
    fuzz::unless_refused([&] {
        const auto array = [](const ops::Shape& shape, DType dtype) {
            return ops::Value::of(
                {.shape = shape, .strides = ops::row_major(shape), .dtype = dtype});
        };
        ops::Value sparse = array({40, 40}, DType::fp64);
        sparse.tensor.nonzeros = 90;
        const std::vector<std::pair<std::string, ops::Value>> arrays{
            {"a", array({40, 40}, DType::fp64)},
            {"b", array({40}, DType::fp32)},
            {"c", array({2, 3, 40, 40}, DType::fp32)},
            {"s", sparse},
            {"i", array({7}, DType::int64)}};
        program::type_of(text.string, static_cast<ops::Library>(text.string.size() % 3),
                         {{"n", 40}}, arrays);
    });
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    // By way of a JSON string, so that places are followed through its escapes.
    const std::string file = json::write(json::string(std::string(data, data + size)));
    check_all_dialects(json::parse(make_source("fuzz.json", file)));
    return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
    return fuzz::mutate(data, size, room, seed, [&](const std::string& text) {
        std::vector<std::string> lines = fuzz::CodeWriter::lines_of(text);
        fuzz::CodeWriter(seed).edit(lines);
        std::string code;
        for (const std::string& line : lines) {
            code += line + "\n";
        }
        return code;
    });
}
