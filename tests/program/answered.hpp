#pragma once

#include "study/ask.hpp"

#include <string>

namespace gpuadvise::test {

/// A workload of one stage. `stage` is the rest of its keys, as JSON, and `code` is any JSON value.
inline std::string job_of(const json::Value& code, const std::string& stage = "",
                          const std::string& runtime = "numpy") {
    return R"({"params": {"n": 400, "steps": 100, "alpha": 1.5, "beta": 0.5},
        "arrays": {"A": ["n", "n"], "B": ["n", "n"], "C": ["n", "n"], "x": ["n"], "y": ["n"]},
        "cpu": "EPYC 7763", "gpu": "A100 SXM4 80GB", "transfer": "resident", "runtime": ")" +
           runtime + R"(", "stages": [{"name": "s", "code": )" + json::write(code) +
           (stage.empty() ? "" : ", " + stage) + "}]}";
}

inline study::Result answer_to(const std::string& job) {
    return ask(workload::read_text(job));
}

inline study::Result answer_for(const std::string& code, const std::string& stage = "",
                                const std::string& runtime = "numpy") {
    return answer_to(job_of(json::string(code), stage, runtime));
}

inline double flops_of(const std::string& code, const std::string& stage = "") {
    return answer_for(code, stage).stages.front().cpu.flops;
}

} // namespace gpuadvise::test
