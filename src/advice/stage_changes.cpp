#include "advice/changes.hpp"
#include "advice/line_changes.hpp"
#include "advice/survey.hpp"
#include "core/phrases.hpp"
#include "core/text.hpp"
#include "gpuadvise/workload/trace.hpp"

#include <algorithm>
#include <memory>
#include <numeric>

namespace gpuadvise::advice {
namespace {

using Positions = std::vector<std::size_t>;

/// `weigh(stage, its result)` for each stage that runs and that `fixed` leaves `key` free in.
template <typename Weigh>
std::vector<double> stage_weights(const Trials& trials, const std::string& key, Weigh weigh) {
    const auto& stages = trials.workload().stages;
    const auto& results = trials.base().stages;
    std::vector<double> weights(std::min(stages.size(), results.size()));
    for (std::size_t index = 0; index < weights.size(); ++index) {
        const workload::Stage& stage = stages[index];
        weights[index] = stage.skip ? 0 : weigh(stage, results[index]);
    }
    for (const std::size_t index : heaviest_stages(weights, 2 * most_stages)) {
        if (is_fixed(trials.workload(), "stages." + stages[index].name + "." + key)) {
            weights[index] = 0;
        }
    }
    return weights;
}

/// Sets one key in several stages. The change's name is theirs, for the caller to build on.
Change stage_change(const Trials& trials, const Positions& positions, const std::string& key,
                    const json::Value& value) {
    Change change;
    std::vector<std::string> names;
    for (const std::size_t index : positions) {
        const std::string& name = trials.workload().stages[index].name;
        names.push_back(in_quotes(name));
        change.set.push_back(setting("stages." + name + "." + key, value));
    }
    change.name = phrases::listed(names);
    return change;
}

Change worded(Change change, const char* id, const char* before, const char* after,
              const char* note = "") {
    return {id, before + change.name + after, note, std::move(change.set)};
}

/// The heaviest stage by itself, then with the next heaviest.
template <typename Make>
std::vector<Recipe> one_then_several(const std::vector<double>& weights, Make make) {
    std::vector<Recipe> ways;
    const Positions several = heaviest_stages(weights, most_stages);
    if (!several.empty()) {
        ways.push_back({make(heaviest_stages(weights, 1))});
    }
    if (several.size() > 1) {
        ways.push_back({make(several)});
    }
    return ways;
}

/// A stage that is only a stopwatch time says nothing of what a GPU would have to do.
bool says_what_it_computes(const workload::Stage& stage) {
    return !stage.io && (!stage.code.empty() || stage.flops || stage.bytes);
}

Candidate moving_to_gpu(const Trials& trials) {
    const auto weights = stage_weights(trials, "on", [](const auto& stage, const auto& result) {
        return stage.on_host && says_what_it_computes(stage) ? result.gpu.seconds : 0;
    });
    return {one_then_several(weights, [&](const Positions& positions) {
        return worded(stage_change(trials, positions, "on", json::string("gpu")), "move-to-gpu",
                      "move ", " to the GPU");
    })};
}

/// Stages that are slower on the GPU, and the two at its ends, whose copies may cost more than
/// they gain.
Candidate leaving_on_host(const Trials& trials) {
    const auto offloaded = stage_weights(trials, "on", [](const auto& stage, const auto&) {
        return !stage.on_host && says_what_it_computes(stage) ? 1.0 : 0.0;
    });
    Positions all;
    std::vector<double> losses(offloaded.size());
    for (std::size_t index = 0; index < offloaded.size(); ++index) {
        if (offloaded[index] > 0) {
            const study::StageResult& stage = trials.base().stages[index];
            losses[index] = stage.gpu.seconds - stage.cpu.seconds;
            all.push_back(index);
        }
    }
    if (all.size() < 2) {
        return {};
    }
    const auto leave = [&](const Positions& positions) {
        return worded(stage_change(trials, positions, "on", json::string("host")), "leave-on-host",
                      "leave ", " on the host");
    };
    Candidate candidate{one_then_several(losses, leave), Use::if_gpu_pays};
    std::erase_if(candidate.ways,
                  [&](const Recipe& recipe) { return recipe.front().set.size() == all.size(); });
    const model::Breakdown& breakdown = trials.base().breakdown;
    if (breakdown.upload > 0.2 * breakdown.total()) {
        candidate.ways.push_back({leave({all.front()})});
    }
    if (breakdown.download > 0.2 * breakdown.total()) {
        candidate.ways.push_back({leave({all.back()})});
    }
    return candidate;
}

/// The bytes of the arrays that a stage writes, as a count that follows the params and the batch.
std::string written_bytes(const workload::Workload& workload, const workload::Stage& stage) {
    std::string sum;
    for (const workload::Array& array : workload.arrays) {
        if (std::ranges::find(stage.writes, array.name, &workload::Name::text) ==
            stage.writes.end()) {
            continue;
        }
        double constant = bytes_of(array.dtype);
        sum += sum.empty() ? "" : " + ";
        for (const workload::Count& dimension : array.shape) {
            constant *= dimension.constant;
            if (const expr::Expression& size = dimension.expression; !size.empty()) {
                sum += (size.nodes().size() > 1 ? "(" + size.text() + ")" : size.text()) + " * ";
            }
        }
        sum += json::write(json::number(constant));
    }
    return sum;
}

/// A host stage that makes the input from nothing that the job computes can be done beforehand.
/// What it wrote is then what has to be read.
Candidate decoding_beforehand(const Trials& trials) {
    const workload::Workload& workload = trials.workload();
    // A stage that follows computation, or recurs in a dependent loop, needs what the job finds.
    const auto computes = std::ranges::find_if(
        workload.stages, [](const workload::Stage& stage) { return !stage.on_host && !stage.io; });
    const auto weights = stage_weights(trials, "skip", [&](const auto& stage, const auto& result) {
        const bool independent =
            &stage < std::to_address(computes) &&
            (stage.each != workload::Each::iteration || trials.base().iterations == 1);
        const bool makes_input = independent && stage.on_host && stage.code.empty() && !stage.io &&
                                 stage.reads.empty() && !stage.writes.empty();
        return makes_input ? result.gpu.seconds : 0;
    });
    const Positions positions = heaviest_stages(weights, 1);
    if (positions.empty()) {
        return {};
    }
    Change change = worded(stage_change(trials, positions, "skip", json::boolean(true)),
                           "decode-beforehand", "do ", " beforehand",
                           "That pays where the same input is used more than once, and it helps "
                           "the CPU version too.");
    for (std::size_t index = positions.front(); index-- > 0;) {
        if (const workload::Stage& reader = workload.stages[index]; reader.io) {
            const std::string bytes = written_bytes(workload, workload.stages[positions.front()]);
            change.set.push_back(
                setting("stages." + reader.name + ".io.bytes", json::string(bytes)));
            change.note += " The prepared data is read in place of the original.";
            break;
        }
    }
    return {{{change}}};
}

Change fusing(const std::string& tool) {
    return {"fuse",
            "fuse each stage's kernels",
            "Use " + tool + ", or write the kernel yourself.",
            {setting("fuse.gpu", json::boolean(true))}};
}

Change compiling_the_loop() {
    return {"compile-loop",
            "compile the loop",
            "All iterations then run from one call: lax.scan in JAX, a CUDA graph elsewhere.",
            {setting("loop.gpu", json::string("compiled"))}};
}

Change single_precision() {
    return {"fp32",
            "compute in fp32",
            "Check the results first: fp32 has 7 digits of precision and a range of 1e-38 to "
            "3e38. The CPU version is in fp32 too.",
            {setting("precision", json::string("fp32"))}};
}

/// A card may lack fast hardware for one 16-bit type, or for both.
void propose_other_precisions(const Trials& trials, Candidates& candidates) {
    const bool to_fp16 = trials.workload().precision == DType::bf16;
    const std::string other = to_fp16 ? "fp16" : "bf16";
    candidates.push_back(
        {{{{"other-half",
            "compute in " + other,
            to_fp16 ? "Check the results first: fp16 overflows above 65,504."
                    : "Check the results first: bf16 has under 3 digits of precision.",
            {setting("precision", json::string(other))}}}},
         Use::alone});
    candidates.push_back({{{{"fp32",
                             "compute in fp32",
                             "It takes twice the memory.",
                             {setting("precision", json::string("fp32"))}}}},
                          Use::alone});
}

} // namespace

std::vector<std::size_t> heaviest_stages(const std::vector<double>& weights, std::size_t count) {
    Positions positions(weights.size());
    std::iota(positions.begin(), positions.end(), 0);
    std::erase_if(positions, [&](std::size_t index) { return weights[index] <= 0; });
    std::ranges::stable_sort(positions, {}, [&](std::size_t index) { return -weights[index]; });
    positions.resize(std::min(count, positions.size()));
    std::ranges::sort(positions);
    return positions;
}

std::optional<Change> vectorising(const Trials& trials, const std::string& side) {
    const bool gpu = side == "gpu";
    const std::string key = "vectorised." + side;
    const auto weights = stage_weights(trials, key, [&](const auto& stage, const auto& result) {
        const bool repeats = stage.repeat.constant > 1 || !stage.repeat.expression.empty();
        const bool done = gpu ? stage.vectorised.gpu : stage.vectorised.cpu;
        return repeats && !done && repeats_are_independent(stage)
                   ? (gpu ? result.gpu : result.cpu).seconds
                   : 0;
    });
    const Positions positions = heaviest_stages(weights, most_stages);
    if (positions.empty()) {
        return std::nullopt;
    }
    return worded(stage_change(trials, positions, key, json::boolean(true)), "vectorise",
                  "vectorise ", "", "The repeated runs become one more axis of the arrays.");
}

void propose_for_stages(const Trials& trials, Candidates& candidates) {
    const workload::Workload& workload = trials.workload();
    if (const std::optional<Change> change = vectorising(trials, "gpu")) {
        candidates.push_back({{{*change}}});
    }
    if (const std::string& tool = trials.library(true).fuser; !workload.fuse.gpu && !tool.empty()) {
        Change change = fusing(tool);
        change.name += lines_to_fuse(trials);
        candidates.push_back({{{std::move(change)}}});
    }
    if (!workload.short_form) {
        candidates.push_back(moving_to_gpu(trials));
        if (workload.traced && !workload.traced->compiled) {
            propose_for_lines(trials, candidates);
        } else {
            candidates.push_back(leaving_on_host(trials));
        }
        candidates.push_back(decoding_beforehand(trials));
    }
    if (trials.base().iterations > 1 && workload.loop.gpu == workload::Loop::host) {
        candidates.push_back({{{compiling_the_loop()}}});
    }
    if (workload.precision == DType::fp64 && trials.base().uses_fp64) {
        candidates.push_back({{{single_precision()}}});
    }
    if (workload.precision == DType::fp16 || workload.precision == DType::bf16) {
        propose_other_precisions(trials, candidates);
    }
}

} // namespace gpuadvise::advice
