#include "gpuadvise/study/evaluate.hpp"

#include "gpuadvise/core/error.hpp"
#include "study/details.hpp"
#include "study/findings.hpp"
#include "study/sample.hpp"
#include "workload/change.hpp"

#include <fmt/core.h>

#include "gpuadvise/core/format.hpp"
#include "profiles/pairing.hpp"
#include "study/alternatives.hpp"
#include <algorithm>
#include <cmath>

namespace gpuadvise::study {
namespace {

using workload::Workload;

Place place_of_file(const Workload& workload) {
    return workload.document
               ? Place{workload.document->place.source, workload.document->place.offset, 1}
               : Place{};
}

/// A GPU time or an assumed speed-up is a statement about one card.
void require_one_gpu(const Workload& workload, std::size_t count) {
    const auto refuse = [&](const std::optional<workload::CountRange>& range,
                            std::string_view key) {
        if (range && count > 1) {
            throw InputError(
                range->low.place, fmt::format("{} holds for one GPU, but there are {}", key, count),
                fmt::format(
                    "name one GPU under \"gpu\", or remove \"{}\" and let the model estimate it",
                    key));
        }
    };
    refuse(workload.kernel_speedup, "kernel_speedup");
    for (const workload::Stage& stage : workload.stages) {
        refuse(stage.gpu_time, "gpu_time");
        refuse(stage.kernel_speedup, "kernel_speedup");
    }
}

/// These keep a run under 1 GiB: a stage's code takes about 15 kB to plan, and its details 300
/// bytes on each GPU.
void require_within_limits(const Workload& workload, std::size_t gpus) {
    constexpr std::size_t most_with_code = 25'000;
    constexpr std::size_t most_details = 1'000'000;
    const auto with_code = std::ranges::count_if(
        workload.stages, [](const auto& stage) { return !stage.code.empty(); });
    if (static_cast<std::size_t>(with_code) > most_with_code) {
        throw InputError(place_of_file(workload),
                         "the workload has more stages with code than the limit of " +
                             format_count(most_with_code),
                         R"(join lines into one stage, or write like stages once with "repeat")");
    }
    if (workload.stages.size() * gpus > most_details) {
        throw InputError(place_of_file(workload),
                         "stages times GPUs is beyond the limit of " + format_count(most_details),
                         "name fewer GPUs");
    }
}

bool is_refused(const plan::Plan& plan) {
    return std::ranges::any_of(plan.calls, [](const plan::Call& call) {
        return call.on_gpu && std::ranges::any_of(call.findings.notes, [](const ops::Note& note) {
                   return note.is != ops::Note::Is::unknown;
               });
    });
}

/// The ceiling of infinitely fast kernels: each still has to be launched.
void make_instant(Version& gpu) {
    for (std::size_t call = 0; call < gpu.calls.size(); ++call) {
        if (gpu.plan().calls[call].on_gpu) {
            model::CallCost& cost = gpu.calls[call];
            const model::Time dispatch = cost.host;
            cost.replace_device({});
            cost.replace_host(dispatch);
        }
    }
}

/// The CPU version, priced once for every GPU that it is set against.
class CpuBaseline {
public:
    CpuBaseline(const Setup& setup, const profiles::Catalog& catalog, const Options& options)
        : setup_(setup), options_(options),
          cpu_(setup, make_layout(setup, setup.request(setup.sides.cpu, setup.sides.cpu.batch)),
               nullptr, sheet_for(cpu_lines_)),
          stated_(cpu_, catalog), measured_(setup, catalog),
          asked_(make_layout(setup, setup.request(setup.sides.gpu, setup.sides.gpu.batch))),
          cpu_time_(anchored_cpu_time()), cpu_sample_(cpu_time_),
          cpu_seconds_(cpu_sample_.interval()) {}

    [[nodiscard]] bool needs_fp64() const { return asked_.plan->uses_fp64; }

    [[nodiscard]] Result against(const GpuPointer& card) const {
        const Fit fit = fit_in_memory(setup_, asked_, *card);
        std::vector<model::Sheet::Line> lines = cpu_lines_;
        Version gpu(setup_, fit.layout, card.get(), sheet_for(lines));
        stated_.adjust_gpu(gpu, cpu_);
        measured_.adjust_stages(gpu);
        if (options_.instant_kernels) {
            make_instant(gpu);
        }
        model::JobCost total = gpu.total(options_.free_transfers);
        measured_.adjust_total(gpu, total);

        Result result{.cpu = setup_.cpu, .gpu = card};
        result.impossible = !profiles::can_pair(*setup_.cpu, *card);
        add_times(total, fit, result);
        add_counts(total, gpu, result);
        const Workload& workload = setup_.workload;
        const bool guesses = std::ranges::any_of(
            workload.stages, [&](const auto& stage) { return is_guessed(workload, stage); });
        const Evaluation evaluation{cpu_, gpu, stated_, measured_,
                                    fit.exceeded ? *asked_.plan : gpu.plan()};
        if (options_.details || options_.explain || guesses || is_refused(gpu.plan())) {
            add_details(evaluation, result);
            withhold_if_unsupported(workload, result);
        }
        if (options_.details || options_.explain) {
            add_caveats(evaluation, result);
            if (options_.explain) {
                add_lines(evaluation, result);
                add_working(evaluation, std::move(lines), result);
            }
        }
        return result;
    }

private:
    [[nodiscard]] model::Sheet sheet_for(std::vector<model::Sheet::Line>& lines) const {
        return options_.explain ? model::Sheet(lines) : model::Sheet();
    }

    model::Time anchored_cpu_time() {
        stated_.adjust_cpu(cpu_);
        measured_.adjust_stages(cpu_);
        model::JobCost total = cpu_.total(false);
        measured_.adjust_total(cpu_, total);
        return total.time;
    }

    void add_times(const model::JobCost& total, const Fit& fit, Result& result) const {
        const Sample sample(total.time);
        result.cpu_time = cpu_time_;
        result.gpu_time = total.time;
        result.cpu_seconds = cpu_seconds_;
        result.gpu_seconds = sample.interval();
        result.speedup = cpu_sample_.over(sample);
        constexpr double longest = 1e200;
        if (!(result.cpu_seconds.high < longest && result.gpu_seconds.high < longest &&
              std::isfinite(result.speedup.high) && fit.vram.needed_bytes < longest)) {
            throw InputError(place_of_file(setup_.workload),
                             "the job is beyond the limit of 1e200 seconds",
                             "check its sizes, its counts and the hardware's figures");
        }
        result.verdict = verdict_for(result.speedup, setup_.workload.min_speedup, !fit.exceeded);
        result.breakdown = total.breakdown;
        result.bound = bound_of(total.breakdown);
        result.vram = fit.vram;
        result.batch_capped = fit.capped;
        if (fit.exceeded) {
            result.fallback = {fit.layout.pieces > 1 ? fit.layout.pieces
                                                     : setup_.batches(fit.layout.batch),
                               result.gpu_seconds, result.cpu_seconds,
                               result.gpu_seconds.mid < result.cpu_seconds.mid};
        }
    }

    void add_counts(const model::JobCost& total, const Version& gpu, Result& result) const {
        result.threads = setup_.threads;
        const profiles::CpuLibrary& library = setup_.sides.cpu.runtime->cpu;
        result.serial_library = library.grain == 0 && library.thread_work == 0;
        result.workers = {setup_.sides.cpu.workers, setup_.sides.gpu.workers};
        result.iterations = cpu_.plan().iterations;
        result.items = setup_.items;
        result.batch_size = {cpu_.layout.batch, gpu.layout.batch};
        result.batches = {setup_.batches(cpu_.layout.batch), setup_.batches(gpu.layout.batch)};
        result.uses_fp64 = needs_fp64();
        result.launches = std::round(total.launches);
        result.round_trips = total.round_trips;
        result.upload_bytes = total.upload_bytes;
        result.download_bytes = total.download_bytes;
        result.host_bytes =
            cpu_.plan().peak_bytes * setup_.busy_workers(setup_.sides.cpu, cpu_.layout.batch);
        result.start_up_seconds = {cpu_.start_up_seconds(), gpu.start_up_seconds()};
    }

    const Setup& setup_;
    const Options& options_;
    std::vector<model::Sheet::Line> cpu_lines_;
    Version cpu_;
    StatedTimes stated_;
    MeasuredRun measured_;
    Layout asked_;
    model::Time cpu_time_;
    Sample cpu_sample_;
    Interval cpu_seconds_;
};

Answer ranked_results(const Workload& workload, const profiles::Catalog& catalog,
                      const Options& options) {
    const Setup setup(workload, catalog, options.memo);
    const std::vector<GpuPointer> gpus =
        options.gpus.empty() ? gpus_of(workload, catalog) : options.gpus;
    require_one_gpu(workload, gpus.size());
    require_within_limits(workload, gpus.size());
    const CpuBaseline baseline(setup, catalog, options);

    Answer answer{.warnings = setup.warnings};
    answer.results.reserve(gpus.size());
    std::vector<std::string_view> skipped;
    for (const GpuPointer& gpu : gpus) {
        if (baseline.needs_fp64() && gpu->fp64 <= 0) {
            skipped.emplace_back(gpu->name);
        } else {
            answer.results.push_back(baseline.against(gpu));
        }
    }
    if (!skipped.empty()) {
        const std::string names =
            skipped.size() == 1
                ? fmt::format("{} has", skipped.front())
                : fmt::format("{} and {} more have", skipped.front(), skipped.size() - 1);
        if (answer.results.empty()) {
            throw InputError(
                workload.gpus.empty() ? place_of_file(workload) : workload.gpus.front().place,
                fmt::format("gpu: this job computes in fp64, but the {} no fp64 rate", names),
                R"(set "precision": "fp32", or choose another GPU)");
        }
        answer.warnings.push_back(fmt::format("Skipped: the {} no fp64 rate.", names));
    }
    std::stable_sort(answer.results.begin(), answer.results.end(), ranks_before);
    return answer;
}

} // namespace

Answer evaluate(const Workload& workload, const profiles::Catalog& catalog,
                const Options& options) {
    Answer answer = ranked_results(workload, catalog, options);
    if (options.details || options.explain) {
        add_alternatives(workload, catalog, answer.results);
    }
    return answer;
}

Answer evaluate(const Workload& workload, const workload::Settings& settings,
                const profiles::Catalog& catalog, const Options& options) {
    return evaluate(workload::for_trial(workload, settings), catalog, options);
}

} // namespace gpuadvise::study
