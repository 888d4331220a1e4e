#include "emit/as_run.hpp"

#include "core/text.hpp"
#include "emit/writing.hpp"

#include <algorithm>
#include <cmath>

namespace gpuadvise::probe {
namespace {

bool has_key_among(const json::Member& member, std::string_view keys) {
    const auto words = split(keys, ' ');
    return std::any_of(words.begin(), words.end(),
                       [&](std::string_view key) { return same_keyword(member.key, key); });
}

void drop_keys(json::Value& object, std::string_view keys) {
    std::erase_if(object.members,
                  [&](const json::Member& member) { return has_key_among(member, keys); });
}

void strip_stage(json::Value& stage) {
    drop_keys(stage, "description vectorised kernel_speedup gpu_time");
    const bool described =
        std::any_of(stage.members.begin(), stage.members.end(), [](const json::Member& member) {
            return has_key_among(member, "code flops bytes io");
        });
    if (described) {
        drop_keys(stage, "cpu_time");
    } else if (stage.find("cpu_time") == nullptr) {
        stage.set("cpu_time", json::number(1)); // it had only a GPU time, and is not run
    }
}

} // namespace

json::Value document_as_run(const workload::Workload& workload) {
    json::Value document = *workload.document;
    std::erase_if(document.members, [](const json::Member& member) {
        return !has_key_among(member, "params precision runtime jacobian flops_per_entry arrays "
                                      "stages outputs iterations items batch_size transfer");
    });
    for (json::Member& member : document.members) {
        json::Value& value = member.value;
        if (has_key_among(member, "transfer")) {
            drop_keys(value, "count_pinning");
        } else if (has_key_among(member, "stages")) {
            if (value.kind != json::Value::Kind::array) {
                value = json::array({value});
            }
            for (json::Value& stage : value.items) {
                if (workload.short_form) {
                    drop_keys(stage, "description vectorised kernel_speedup gpu_time cpu_time");
                } else {
                    strip_stage(stage);
                }
            }
        }
    }
    return document;
}

std::vector<std::string> differences_of(const workload::Workload& workload) {
    using workload::Loop;
    const auto any_stage = [&](auto test) {
        return std::any_of(workload.stages.begin(), workload.stages.end(), test);
    };
    const std::initializer_list<std::pair<bool, const char*>> differences{
        {any_stage([&](const workload::Stage& stage) { return is_jacobian(workload, stage); }),
         "The short form does not say what the Jacobian is, so a polynomial of as many operations "
         "stands in for it. Its time is not that of your code."},
        {workload.workers.cpu.whole(workload.params) > 1 ||
             workload.workers.gpu.whole(workload.params) > 1,
         "The script is one process with one worker's threads. What more workers add is "
         "predicted."},
        {workload.loop.cpu == Loop::compiled || workload.loop.gpu == Loop::compiled,
         "The script loops over the iterations in Python. What compiling the loop saves is "
         "predicted."},
        {workload.fuse.cpu || workload.fuse.gpu,
         "The script does not apply 'fuse'. What that saves is predicted."},
        {any_stage([](const workload::Stage& stage) {
             return stage.vectorised.cpu || stage.vectorised.gpu;
         }),
         "The script makes each repeat a call. What 'vectorised' saves is predicted."},
        {workload.sync_time.has_value(), "The script does not add 'sync_time' to its round trips."},
        {workload.cold_start || workload.transfer.count_pinning,
         "The script times a warm run. Start-up and pinning are predicted."}};
    std::vector<std::string> notes;
    for (const auto& [applies, note] : differences) {
        if (applies) {
            notes.emplace_back(note);
        }
    }
    return notes;
}

bool is_jacobian(const workload::Workload& workload, const workload::Stage& stage) {
    return workload.short_form && &stage == workload.stages.data() && stage.code.empty() &&
           stage.flops;
}

workload::Workload with_jacobian_code(workload::Workload workload) {
    if (!is_jacobian(workload, workload.stages.front())) {
        return workload;
    }
    workload::Scope scope = workload.params;
    scope["batch"] = 1;
    double entries = 1;
    for (const workload::Count& size : workload.arrays.back().shape) {
        entries *= size.value(scope);
    }
    workload::Stage& stage = workload.stages.front();
    // Two operations for the distances, which keep J's columns apart, and two for each degree.
    const double degree = std::max(1.0, std::round(stage.flops->value(scope) / entries / 2) - 1);
    constexpr double highest_degree = 5000;
    if (degree <= highest_degree) {
        std::string code =
            "r = 1e-9 * data\ndistance = abs(data[:, None] - theta)\nJ = 0.5 * distance + 0.5";
        for (int i = 1; i < degree; ++i) {
            code += "\nJ = J * distance + 0.5";
        }
        stage.code = expr::parse_code(code, stage.place);
    }
    return workload;
}

} // namespace gpuadvise::probe
