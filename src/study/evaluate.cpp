#include "gpuadvise/study/evaluate.hpp"

#include "gpuadvise/core/error.hpp"
#include "study/details.hpp"
#include "study/findings.hpp"
#include "study/latency.hpp"
#include "study/market.hpp"
#include "study/memo.hpp"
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

/// The CPU version, priced once for every GPU that it is set against.
class CpuBaseline {
public:
    CpuBaseline(Job& job, const Options& options)
        : job_(job), options_(options), named_(job, {}, sheet_for(cpu_lines_)),
          needs_fp64_(named_.layout(true).plan->uses_fp64), cpu_sample_(named_.cpu_time),
          cpu_seconds_(cpu_sample_.interval()) {
        if (wants_details() && named_.setup.items > 0) {
            cpu_latency_ = latency_of(job, named_, named_, nullptr, named_.cpu.layout.batch);
        }
    }

    [[nodiscard]] const Station& station() const { return named_; }
    [[nodiscard]] bool needs_fp64() const { return needs_fp64_; }
    [[nodiscard]] bool wants_details() const { return options_.details || options_.explain; }

    /// With `workers` in place of the workload's, it gives only times and memory.
    [[nodiscard]] Result against(const GpuPointer& card, double workers = 0) const {
        if (!card->host) {
            named_.setup.require_threads_for(true);
        }
        std::optional<Station> own;
        if (const Seat seat = seat_of(*card, workers); !seat.is_usual()) {
            try {
                static_cast<void>(own.emplace(job_, seat).layout(true));
            } catch (const InputError&) { // the code works only at the file's own batch size
                own.emplace(job_, Seat{seat.cpu});
            }
        }
        const Station& host = own ? *own : named_;
        const Layout& asked = host.layout(true);
        const Fit fit = fit_in_memory(host.setup, asked, *card);
        std::vector<model::Sheet::Line> lines = cpu_lines_;
        Version gpu(host.setup, fit.layout, card.get(), sheet_for(lines));
        const model::JobCost total = host.total_of_gpu(gpu, named_, options_);

        Result result{.cpu = named_.setup.cpu, .gpu = card};
        result.impossible =
            card->offer.provider.empty() && !profiles::can_pair(*host.setup.cpu, *card);
        add_times(total, fit, result);
        add_counts(total, gpu, result);
        if (workers > 0) {
            return result;
        }
        const Workload& workload = job_.workload;
        const bool guesses = std::ranges::any_of(
            workload.stages, [&](const auto& stage) { return is_guessed(workload, stage); });
        const Evaluation evaluation{named_.cpu, gpu, named_.stated, named_.measured,
                                    fit.exceeded ? *asked.plan : gpu.plan()};
        if (wants_details() || guesses || is_refused(gpu.plan())) {
            add_details(evaluation, result);
            withhold_if_unsupported(workload, result);
        }
        if (cpu_latency_ && result.fits() && result.cannot_tell.empty()) {
            result.latency = {*cpu_latency_,
                              latency_of(job_, host, named_, card.get(), gpu.layout.batch)};
        }
        if (wants_details()) {
            add_caveats(evaluation, result);
        }
        if (options_.explain) {
            add_lines(evaluation, result);
            add_working(evaluation, std::move(lines), result);
        }
        return result;
    }

private:
    [[nodiscard]] model::Sheet sheet_for(std::vector<model::Sheet::Line>& lines) const {
        return options_.explain ? model::Sheet(lines) : model::Sheet();
    }

    void add_times(const model::JobCost& total, const Fit& fit, Result& result) const {
        const Sample sample(total.time);
        result.cpu_time = named_.cpu_time;
        result.gpu_time = total.time;
        result.cpu_seconds = cpu_seconds_;
        result.gpu_seconds = sample.interval();
        result.speedup = cpu_sample_.over(sample);
        constexpr double longest = 1e200;
        if (!(result.cpu_seconds.high < longest && result.gpu_seconds.high < longest &&
              std::isfinite(result.speedup.high) && fit.vram.needed_bytes < longest)) {
            throw InputError(place_of_file(job_.workload),
                             "the job is beyond the limit of 1e200 seconds",
                             "check its sizes, its counts and the hardware's figures");
        }
        result.verdict = verdict_for(result.speedup, job_.workload.min_speedup, !fit.exceeded);
        result.breakdown = total.breakdown;
        result.bound = bound_of(total.breakdown);
        result.vram = fit.vram;
        result.batch_capped = fit.capped;
        if (fit.exceeded) {
            result.fallback = {fit.layout.pieces > 1 ? fit.layout.pieces
                                                     : named_.setup.batches(fit.layout.batch),
                               result.gpu_seconds, result.cpu_seconds,
                               result.gpu_seconds.mid < result.cpu_seconds.mid};
        }
    }

    void add_counts(const model::JobCost& total, const Version& gpu, Result& result) const {
        const Version& cpu = named_.cpu;
        const Setup& setup = named_.setup;
        result.threads = setup.threads;
        const profiles::CpuLibrary& library = setup.sides.cpu.runtime->cpu;
        result.serial_library = library.grain == 0 && library.thread_work == 0;
        result.workers = {cpu.side.workers, gpu.side.workers};
        const profiles::GpuLibrary& ported = gpu.side.runtime->on(*gpu.setup.cpu, gpu.gpu).gpu;
        result.thin_evidence = ported.timed.has_value();
        result.foreign_library =
            result.thin_evidence && ported.traits.needs_cuda ? ported.name : "";
        result.cards = gpu.setup.cards;
        result.iterations = cpu.plan().iterations;
        result.items = setup.items;
        result.batch_size = {cpu.layout.batch, gpu.layout.batch};
        result.batches = {setup.batches(cpu.layout.batch), setup.batches(gpu.layout.batch)};
        result.uses_fp64 = needs_fp64();
        result.launches = std::round(total.launches);
        result.round_trips = total.round_trips;
        result.upload_bytes = total.upload_bytes;
        result.download_bytes = total.download_bytes;
        result.host_bytes = named_.cpu_bytes();
        result.gpu_host_bytes = gpu.gpu->host ? bytes_on_host(gpu, cpu.plan().peak_bytes) : 0;
        result.start_up_seconds = {cpu.start_up_seconds(), gpu.start_up_seconds()};
    }

    Job& job_;
    const Options& options_;
    std::vector<model::Sheet::Line> cpu_lines_;
    Station named_;
    bool needs_fp64_;
    Sample cpu_sample_;
    Interval cpu_seconds_;
    std::optional<Latency> cpu_latency_;
};

Answer ranked_results(const Workload& workload, const profiles::Catalog& catalog,
                      const Options& options) {
    const std::vector<GpuPointer> gpus =
        options.gpus.empty() ? gpus_of(workload, catalog) : options.gpus;
    require_one_gpu(workload, gpus.size());
    require_within_limits(workload, gpus.size());
    std::optional<Memo> memo; // many hosts share the job as it was timed
    if (options.memo == nullptr && gpus.size() > 1 && gpus.front()->host) {
        memo.emplace(workload);
    }
    Job job(memo ? memo->base() : workload, catalog, memo ? &*memo : options.memo);
    const CpuBaseline baseline(job, options);

    Answer answer{.warnings = baseline.station().setup.warnings};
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
    if (options.memo == nullptr) { // a search is only after time
        add_prices(
            {job, baseline.station(),
             [&](const GpuPointer& gpu, double workers) { return baseline.against(gpu, workers); },
             baseline.wants_details(), options.gpus.empty()},
            answer);
    }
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
