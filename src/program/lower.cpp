#include "program/evaluator.hpp"

#include "syntax/statements.hpp"

#include <algorithm>

namespace gpuadvise::program {

Lowered lower(const workload::Stage& stage, const Environment& environment) {
    return Evaluator(stage, environment).finish();
}

Value type_of(std::string_view code, Library library, const workload::Scope& params,
              std::span<const std::pair<std::string, Value>> arrays) {
    workload::Workload workload;
    std::vector<SharedValue> values;
    for (const auto& [name, value] : arrays) {
        workload.arrays.push_back({.name = name});
        values.push_back(std::make_shared<const Value>(value));
    }
    const std::array pieces{expr::Piece{}};
    workload.stages.push_back({.code = expr::parse_statements(code, pieces), .at = "a trace"});
    const Symbols symbols(workload);
    values.resize(symbols.size());
    const Environment environment{.symbols = symbols,
                                  .values = values,
                                  .scope = params,
                                  .precision =
                                      library == Library::numpy ? DType::fp64 : DType::fp32,
                                  .keeps_float_width = library != Library::numpy,
                                  .library = library};
    Evaluator evaluator(workload.stages.front(), environment);
    if (std::vector<Diagnostic> faults = evaluator.finish().faults; !faults.empty()) {
        throw InputError(std::move(faults));
    }
    return std::move(evaluator.last_value);
}

Library library_named(std::string_view runtime) {
    if (has_word("pytorch torch", runtime)) {
        return Library::torch;
    }
    return runtime == "jax" ? Library::jax : Library::numpy;
}

Library library_of(const workload::Workload& workload, const workload::Stage& stage) {
    const std::string& usual =
        workload.code_runtime.empty() ? workload.runtime.cpu.text : workload.code_runtime;
    return library_named(stage.runtime ? stage.runtime->text : usual);
}

bool same_type(const Value& a, const Value& b) {
    return a.is == b.is && a.tensor.dtype == b.tensor.dtype && a.tensor.shape == b.tensor.shape &&
           std::equal(a.items.begin(), a.items.end(), b.items.begin(), b.items.end(), same_type);
}

std::uint32_t follows_of(const Value& value) {
    std::uint32_t loops = value.is_array() ? 0 : value.follows;
    for (const Value& item : value.items) {
        loops |= follows_of(item);
    }
    return loops;
}

double bytes_in(const Value& value) {
    double bytes = 0;
    each_tensor(value, [&](const Tensor& tensor) { bytes += tensor.bytes(); });
    return bytes;
}

bool still_hold(const std::vector<Binding>& reads, const std::vector<SharedValue>& values) {
    return std::all_of(reads.begin(), reads.end(), [&](const Binding& read) {
        const SharedValue& now = values[read.symbol];
        return now == read.value || (now != nullptr && same_type(*read.value, *now));
    });
}

} // namespace gpuadvise::program
