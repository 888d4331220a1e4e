#include "trace/table_check.hpp"

#include "program/lower.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuadvise::trace {
namespace {

using ops::Value;

ops::Library library_named(const std::string& name) {
    return name == "pytorch" ? ops::Library::torch
           : name == "jax"   ? ops::Library::jax
                             : ops::Library::numpy;
}

/// The arrays and numbers of a result, however it nests them.
void add_leaves(const Value& value, std::vector<ops::Tensor>& leaves) {
    if (value.is_array() || value.is_number()) {
        leaves.push_back(value.tensor);
    }
    for (const Value& item : value.is_tuple() ? value.each() : std::span<const Value>()) {
        add_leaves(item, leaves);
    }
}

const char* judge_call(const json::Value& call) {
    const std::string& code = call.find("code")->string;
    const std::string& result = call.find("result")->string;
    const ops::Library library = library_named(call.find("library")->string);
    std::vector<ops::Tensor> given;
    std::vector<ops::Tensor> traced;
    try {
        if (!code.empty()) {
            add_leaves(program::type_of(code, library, {}), given);
        }
        if (result.empty()) {
            return "same";
        }
        add_leaves(program::type_of("(" + result + ")", library, {}), traced);
    } catch (const InputError&) {
        return "refused";
    }
    if (given.size() != traced.size() || call.find("varies")->boolean) {
        return given.empty() ? "refused" : "apart";
    }
    const auto all_same = [&](auto member) {
        return std::ranges::equal(given, traced, {}, member, member);
    };
    if (!all_same(&ops::Tensor::shape)) {
        // The other results of a factorisation, such as its residuals, may depend on the data.
        return given.size() > 1 && given[0].shape == traced[0].shape ? "apart" : "refused";
    }
    return all_same(&ops::Tensor::dtype) ? "same" : "apart";
}

bool evaluates(const std::string& code, ops::Library library, const workload::Scope& params) {
    try {
        program::type_of(code, library, params);
        return true;
    } catch (const InputError&) {
        return false;
    }
}

/// ", fp64[n, 3], int64[n]": each type that the code spells.
std::string types_in(std::string_view code) {
    std::string types;
    while (!code.empty()) {
        const std::size_t length = name_length(code);
        if (code.substr(length).starts_with('[') && dtype_named(code.substr(0, length))) {
            types += ", " + std::string(code.substr(0, code.find(']') + 1));
        }
        code.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return types;
}

} // namespace

json::Value judge_calls(const json::Value& calls) {
    json::Value verdicts = json::array();
    for (const json::Value& call : calls.items) {
        verdicts.items.push_back(json::string(judge_call(call)));
    }
    return verdicts;
}

void replace_faulty_code(json::Value& draft, const std::vector<workload::Trace::Size>& sizes) {
    workload::Scope params;
    for (const workload::Trace::Size& size : sizes) {
        params[size.name] = size.values.back();
    }
    workload::Scope doubled = params;
    for (auto& param : doubled) {
        param.second *= 2;
    }
    json::Value stages = *draft.find("stages");
    for (json::Value& stage : stages.items) {
        std::string code;
        for (const json::Value& line : stage.find("code") != nullptr ? stage.find("code")->items
                                                                     : std::vector<json::Value>()) {
            code += line.string + '\n';
        }
        const ops::Library library = library_named(
            (stage.find("runtime") != nullptr ? stage : draft).find("runtime")->string);
        if (!code.empty() && !(evaluates(code, library, params) &&
                               (sizes.empty() || evaluates(code, library, doubled)))) {
            stage.set(
                "code",
                json::array({json::string(fmt::format("unknown('this line'{})", types_in(code)))}));
        }
    }
    draft.set("stages", std::move(stages));
}

} // namespace gpuadvise::trace
