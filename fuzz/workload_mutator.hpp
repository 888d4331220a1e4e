#pragma once

#include "core/reading.hpp"
#include "gpuadvise/core/json.hpp"
#include "ops/operations.hpp"
#include "workload/keys.hpp"

#include <random>
#include <string>
#include <vector>

namespace gpuadvise::fuzz {

/// Changes a workload as a document. Nearly all changes of bytes are refused by the reader, and
/// so never reach the planner or the model.
class WorkloadMutator {
public:
    explicit WorkloadMutator(unsigned seed) : random_(seed) {}

    void mutate(json::Value& document) {
        const std::size_t choice = below(8);
        if (choice < 2) {
            add_statement(document);
        } else if (choice < 4) {
            merge(document, pick(top_level));
        } else if (choice == 4) {
            merge(any_stage(document), pick(in_stage));
        } else {
            change(any_value(document));
        }
    }

private:
    // In these, $ stands for a number, and ? for a piece of code.
    static constexpr auto numbers = workload::keys::words(
        "0", "1", "1", "2", "2", "3", "3", "4", "7", "64", "1000", "-1", "-2", "0.5", "1e-9",
        "1e-300", "1e6", "2147483648", "1e12", "1e19", "1e30", "1e150", "1e308");
    static constexpr auto top_level = workload::keys::words(
        R"("items": $, "batch_size": {"cpu": $, "gpu": $})", R"("items": $)", R"("iterations": $)",
        R"("workers": {"cpu": $, "gpu": $})", R"("threads": $)", R"("sync_time": [$, $])",
        R"("cpu_time": $)", R"("kernel_speedup": $)", R"("reserve": $)", R"("min_speedup": $)",
        R"("cold_start": true, "loop": "compiled")", R"("runtime": "jax")", R"("runtime": "numba")",
        R"("runtime": "pytorch", "fuse": {"gpu": true})", R"("runtime": "numpy")",
        R"("precision": "fp16")", R"("transfer": "resident")", R"("transfer": "per-iteration")",
        R"("transfer": {"pinned": true, "overlap": true, "count_pinning": true})",
        R"("gpu": {"profile": "RTX 4090", "memory": $, "memory_in_use": $})",
        R"("gpu": {"fp32": $, "fp64": $, "bandwidth": $, "memory": $})", R"("gpu": "Apple M2")",
        R"("gpu": {"profile": "GH200", "link": $})", R"("gpu": ["T4", "H100 SXM5"])",
        R"("cpu": {"profile": "Core i9-13900H", "sockets": $, "cores": $})",
        R"("price_per_hour": {"cpu": $, "gpu": $})", R"("baselines": [{"items_per_second": $}])",
        R"("name": "<script>\u001b[2J|")", R"("outputs": ["a", "y"])",
        R"("arrays": {"a": [$, $], "b": {"shape": [$], "dtype": "complex"}, "c": [$, $, $],
           "i": {"shape": [$], "dtype": "int32"}, "s": {"shape": [$, $], "nonzeros": $}})");
    static constexpr auto in_stage = workload::keys::words(
        R"("repeat": $)", R"("cpu_time": [$, $])", R"("gpu_time": $)", R"("kernel_speedup": $)",
        R"("on": "host")", R"("each": "job")", R"("each": "batch")", R"("skip": true)",
        R"("vectorised": true)", R"("flops": $, "bytes": $)", R"("parallelism": $, "kernels": $)",
        R"("io": {"bytes": $, "source": $})", R"("name": "<script>\u001b[2J|")");
    static constexpr auto statements = workload::keys::words(
        "y = ?", "y = ?", "y = ?", "a = ?", "y, z = ?", "a[$:$] = ?", "b[?] += ?", "?");
    static constexpr auto pieces =
        workload::keys::words("(? + ?)", "(? @ ?)", "(? ** ?)", "(? // ?)", "(? < ?)", "-?", "?.T",
                              "?.shape", "?[?]", "?[?, ?]", "?[$:$:$]", "?[..., None]", "?[:, $]",
                              "(?, ?)", "?.at[?].add(?)", "einsum('ij,j->i', ?, ?)");
    static constexpr auto leaves =
        workload::keys::words("a", "a", "a", "b", "b", "c", "c", "i", "s", "y", "$", "$", "$",
                              "None", "True", "()", "float32", "2j");

    std::size_t below(std::size_t count) { return random_() % count; }
    std::string_view pick(Words words) { return words[below(words.size())]; }

    std::string filled(std::string_view form, int depth = 0) {
        std::string text;
        for (const char c : form) {
            if (c == '?') {
                text += filled(piece(depth), depth - 1);
            } else {
                text += c == '$' ? pick(numbers) : std::string_view(&c, 1);
            }
        }
        return text;
    }

    std::string piece(int depth) {
        if (depth <= 0 || below(2) == 0) {
            return std::string(pick(below(2) == 0 || depth <= 0 ? Words(leaves) : Words(pieces)));
        }
        const std::span<const ops::Row> rows = ops::families()[below(ops::families().size())].rows;
        const ops::Row& row = rows[below(rows.size())];
        std::vector<ops::Parameter> parameters;
        ops::bind(row.signature, {}, parameters);
        std::string call = std::string(row.name()) + "(?";
        for (std::size_t more = below(std::min<std::size_t>(parameters.size(), 4) + 1); more > 1;
             --more) {
            call += ", ?";
        }
        if (!parameters.empty() && below(2) == 0) {
            call += ", " + std::string(parameters[below(parameters.size())].name) + "=?";
        }
        return call + ")";
    }

    void merge(json::Value& object, std::string_view members) {
        for (json::Member& member :
             json::parse(make_source("", "{" + filled(members) + "}")).members) {
            object.set(member.key, std::move(member.value));
        }
    }

    json::Value& any_stage(json::Value& document) {
        for (json::Member& member : document.members) {
            if (member.key == "stages" && !member.value.items.empty()) {
                return member.value.items[below(member.value.items.size())];
            }
        }
        return document;
    }

    json::Value& any_value(json::Value& document) {
        json::Value* value = &document;
        while ((!value->items.empty() || !value->members.empty()) && below(8) != 0) {
            value = value->items.empty() ? &value->members[below(value->members.size())].value
                                         : &value->items[below(value->items.size())];
        }
        return *value;
    }

    void add_statement(json::Value& document) {
        json::Value& stage = any_stage(document);
        const json::Value* code = stage.find("code");
        json::Value lines = code != nullptr && below(2) == 0 ? *code : json::array();
        lines.items.push_back(
            json::string(filled(pick(statements), 1 + static_cast<int>(below(2)))));
        stage.set("code", std::move(lines));
    }

    void change(json::Value& value) {
        if (!value.members.empty()) {
            value.members.erase(value.members.begin() +
                                static_cast<std::ptrdiff_t>(below(value.members.size())));
        } else if (!value.items.empty()) {
            value.items.resize(below(value.items.size() + 2), json::Value(value.items.front()));
        } else {
            value = json::parse(make_source("", filled("$")));
        }
    }

    std::mt19937 random_;
};

} // namespace gpuadvise::fuzz
