#include "advice/changes.hpp"
#include "advice/survey.hpp"
#include "core/phrases.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/format.hpp"
#include "gpuadvise/study/intervals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace gpuadvise::advice {
namespace {

constexpr TimeOf cpu_version = &study::Result::cpu_seconds;

/// Changes that keep the CPU version in its library.
Recipe cpu_tuning(const Trials& trials) {
    const workload::Workload& workload = trials.workload();
    Recipe recipe;
    if (const std::optional<Change> change = vectorising(trials, "cpu")) {
        recipe.push_back(*change);
    }
    const profiles::Library& library = trials.library(false);
    if (!workload.fuse.cpu && !library.fuser.empty()) {
        recipe.push_back({"cpu-fuse",
                          "fuse each stage with " + library.fuser,
                          "",
                          {setting("fuse.cpu", json::boolean(true))}});
    }
    if (trials.base().iterations > 1 && workload.loop.cpu == workload::Loop::host &&
        library.traits.fuses && !library.traits.written_by_hand &&
        std::ranges::none_of(workload.stages, &workload::Stage::on_host)) {
        recipe.push_back({"cpu-compile-loop",
                          "compile the loop",
                          "",
                          {setting("loop.cpu", json::string("compiled"))}});
    }
    return recipe;
}

/// `recipe` with batches of this size, where those are larger than the present ones.
Recipe in_batches_of(double size, Recipe recipe, const study::Result& base) {
    if (size > base.batch_size.cpu) {
        recipe.push_back({"cpu-batch",
                          batching_name(size, base),
                          "",
                          {setting("batch_size.cpu", json::number(size))}});
    }
    return recipe;
}

/// The smallest batch beyond which the CPU version gains no more, within the host's memory.
double best_cpu_batch(Trials& trials, const Recipe& tuned) {
    const study::Result& base = trials.base();
    double best = base.batch_size.cpu;
    if (!batch_is_free(trials.workload(), best) || trials.is_thrifty()) {
        return best;
    }
    constexpr double growth = 16;
    const double share = std::ceil(base.items / base.workers.cpu);
    double seconds = base.cpu_seconds.mid;
    for (int step = 0; step < 4 && best < share; ++step) {
        const double size = std::min(growth * best, share);
        const std::optional<study::Result> result =
            trials.run(settings_of(in_batches_of(size, tuned, base)));
        if (!result || result->cpu_seconds.mid * least_gain > seconds ||
            (base.cpu->memory > 0 && result->host_bytes > base.cpu->memory)) {
            break;
        }
        best = size;
        seconds = result->cpu_seconds.mid;
    }
    return best;
}

/// The runtime that the CPU version's code can be compiled to, or null.
std::shared_ptr<const profiles::Runtime> compiler_for(const Trials& trials) {
    const workload::Workload& workload = trials.workload();
    const std::string& name = trials.library(false).compiled_as;
    const auto compiler = name.empty() ? nullptr : trials.catalog().runtime(name);
    const auto is_half = [](DType type) { return type == DType::fp16 || type == DType::bf16; };
    const bool has_half = is_half(workload.precision) ||
                          std::ranges::any_of(workload.arrays, is_half, &workload::Array::dtype);
    return compiler && has_half && compiler->cpu.traits.lacks_half ? nullptr : compiler;
}

/// A small job spends more on waking threads than they save. Empty where fewer are no quicker.
Recipe on_fewer_threads(Trials& trials) {
    const study::Result& base = trials.base();
    Recipe best;
    double seconds = base.cpu_seconds.mid;
    double threads = std::exp2(std::floor(std::log2(base.threads / 2)));
    for (; threads >= base.workers.cpu; threads = std::floor(threads / (threads > 16 ? 4 : 2))) {
        const Recipe fewer{{"cpu-fewer-threads",
                            "use only " + phrases::counted(threads, "thread"),
                            "Set OMP_NUM_THREADS, or the library's own limit.",
                            {setting("threads", json::number(threads))}}};
        const std::optional<study::Result> result = trials.run(settings_of(fewer));
        if (!result || result->cpu_seconds.mid * least_extra_gain > seconds) {
            break;
        }
        best = fewer;
        seconds = result->cpu_seconds.mid;
    }
    return best;
}

/// The same code on every thread and in larger batches; shared between processes; or compiled.
std::vector<Recipe> cpu_versions(Trials& trials) {
    const workload::Workload& workload = trials.workload();
    const study::Result& base = trials.base();
    Recipe tuned = cpu_tuning(trials);
    double threads = base.threads;
    if (threads < base.cpu->total_threads() && !is_fixed(workload, "threads")) {
        threads = base.cpu->total_threads();
        tuned.insert(tuned.begin(), {"cpu-threads",
                                     "use all " + phrases::counted(threads, "thread"),
                                     "",
                                     {setting("threads", json::number(threads))}});
    }
    std::erase_if(tuned,
                  [&](const Change& change) { return is_fixed(workload, change.set.front().key); });
    const double batch = best_cpu_batch(trials, tuned);
    std::vector<Recipe> ways{in_batches_of(batch, tuned, base)};
    const double workers =
        std::floor(std::min({base.cpu->sockets * base.cpu->cores, threads, base.batches.cpu}));
    if (workers > base.workers.cpu) {
        // Together the workers hold no more than the one batch that was found to fit.
        ways.push_back(in_batches_of(std::floor(batch / workers), tuned, base));
        ways.back().push_back(
            {"cpu-workers",
             "share the batches between " + phrases::amount(workers) + " processes",
             "",
             {setting("workers.cpu", json::number(workers))}});
    }
    if (const Recipe fewer = on_fewer_threads(trials); !fewer.empty()) {
        ways.push_back(cpu_tuning(trials));
        std::erase_if(ways.back(), [&](const Change& change) {
            return is_fixed(workload, change.set.front().key);
        });
        ways.back().push_back(fewer.front());
    }
    if (const auto compiler = compiler_for(trials)) {
        ways.push_back(in_batches_of(batch, tuned, base));
        ways.back().push_back({"cpu-compile",
                               "compile the stages with " + compiler->cpu.name,
                               "That fuses them, and spreads them over the threads.",
                               {setting("runtime.cpu", json::string(compiler->id))}});
    }
    return ways;
}

std::string rival_sentence(const Rival& rival, const study::Result& base) {
    const study::Result& better = rival.remedy.result;
    std::string change = fmt::format(
        "{}: the CPU time falls from {} to {}.", phrases::capitalised(rival.remedy.name),
        format_seconds(base.cpu_seconds.mid, 2), format_seconds(better.cpu_seconds.mid, 2));
    if (base.speedup.mid <= 1) {
        return change;
    }
    if (rival.share_of_gain >= 1) {
        return change + " That beats the GPU.";
    }
    const std::string lead = phrases::times(study::ratio_of(better.cpu_time, base.gpu_time).mid);
    return rival.gets_most
               ? fmt::format("{} That is most of the gain: a GPU adds only {}.", change, lead)
               : fmt::format("{} The GPU is still {} as fast.", change, lead);
}

} // namespace

std::optional<Rival> find_rival(Trials& trials) {
    const study::Result& base = trials.base();
    std::optional<Trial> best = trials.best_of(cpu_versions(trials), cpu_version);
    if (!best || best->result.cpu_seconds.mid * least_gain > base.cpu_seconds.mid) {
        return std::nullopt;
    }
    Rival rival{
        trials.remedy_from(trials.pruned(std::move(*best), cpu_version, least_gain), cpu_version)};
    if (rival.remedy.gain < least_gain) {
        return std::nullopt;
    }
    const double gpu_saves = base.cpu_seconds.mid - base.gpu_seconds.mid;
    rival.share_of_gain = gpu_saves > 0 ? rival.remedy.seconds_saved / gpu_saves : 1;
    // By ratio, not by time: 3x saves two thirds of the time that 100x does, and is not most of it.
    rival.gets_most = gpu_saves > 0 && rival.remedy.gain > std::sqrt(base.speedup.mid);
    rival.text = rival_sentence(rival, base);
    return rival;
}

} // namespace gpuadvise::advice
