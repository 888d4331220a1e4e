#pragma once

#include "study/ask.hpp"

namespace gpuadvise::test {

/// A small network over many items, with these further members.
inline workload::Workload served(const std::string& members) {
    return workload::read_text(
        R"({"arrays": {"x": ["batch", 1024], "up": [1024, 4096], "down": [4096, 1024]},
        "stages": [{"name": "layers", "code": "y = relu(x @ up) @ down"}], "outputs": ["y"],
        "items": 4096000, "batch_size": 4096, "precision": "fp32", "runtime": "pytorch", )" +
        members + "}");
}

/// A job whose times are exact, on whatever machines `members` name.
inline workload::Workload timed_at(const std::string& cpu, const std::string& gpu,
                                   const std::string& members) {
    return workload::read_text(R"({"stages": [{"cpu_time": )" + cpu + R"(, "gpu_time": )" + gpu +
                               "}], " + members + "}");
}

} // namespace gpuadvise::test
