#pragma once

#include "code_writer.hpp"
#include "gpuadvise/core/json.hpp"

namespace gpuadvise::fuzz {

/// Changes a workload as a document. Nearly all changes of bytes are refused by the reader, and
/// so never reach the planner or the model.
class WorkloadMutator : CodeWriter {
public:
    explicit WorkloadMutator(unsigned seed) : CodeWriter(seed) {}

    void mutate(json::Value& document) {
        const std::size_t choice = below(10);
        if (choice < 4) {
            edit_code(document);
        } else if (choice < 6) {
            merge(document, pick(top_level));
        } else if (choice < 8) {
            merge(any_stage(document), pick(in_stage));
        } else {
            change(any_value(document));
        }
    }

private:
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
        R"("name": "<script>\u001b[2J|")", R"("outputs": ["a", "y"])", R"("params": {"n": $})",
        R"("runs_per_month": $, "port_cost": $, "service_months": $)",
        R"("deadline": $, "latency_budget": $)", R"("price_per_kwh": $)",
        R"("gpu": {"profile": "A100 SXM4 80GB", "count": $, "purchase_price": $})",
        R"("gpu": {"profile": "H100 SXM5", "slice": "1g.10gb"})",
        R"("traced": {"cpu_time": $, "accounted": $, "size": {"n": [$, $]}})",
        R"("arrays": {"a": [$, $], "b": {"shape": [$], "dtype": "complex"}, "c": [$, $, $],
           "i": {"shape": [$], "dtype": "int32"}, "s": {"shape": [$, $], "nonzeros": $}})");
    static constexpr auto in_stage = workload::keys::words(
        R"("repeat": $)", R"("cpu_time": [$, $])", R"("gpu_time": $)", R"("kernel_speedup": $)",
        R"("on": "host")", R"("each": "job")", R"("each": "batch")", R"("skip": true)",
        R"("vectorised": true)", R"("flops": $, "bytes": $)", R"("parallelism": $, "kernels": $)",
        R"("io": {"bytes": $, "source": $})", R"("trips": $, "share": $)", R"("trips": {"b": "^"})",
        R"("at": "a.py:1", "loops": [$])", R"("loops": ["n", $, $])",
        R"("at": "a.py:2", "reads": ["a"], "writes": ["b"])", R"("python_time": $, "holds": $)",
        R"("on": "host", "runtime": "numpy")", R"("name": "<script>\u001b[2J|")");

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

    void edit_code(json::Value& document) {
        json::Value& stage = any_stage(document);
        std::vector<std::string> lines;
        if (const json::Value* code = stage.find("code"); code != nullptr && below(4) != 0) {
            for (const json::Value& line : one_or_many(*code)) {
                lines.push_back(line.string);
            }
        }
        edit(lines);
        json::Value code = json::array();
        for (std::string& line : lines) {
            code.items.push_back(json::string(std::move(line)));
        }
        stage.set("code", std::move(code));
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
};

} // namespace gpuadvise::fuzz
