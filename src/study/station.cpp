#include "study/station.hpp"

namespace gpuadvise::study {
namespace {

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

/// Several cards, or a part of one, have never been timed. And where each version has its own host,
/// the error in one host's speed no longer cancels against the other's.
void add_doubts_of_machine(const Version& gpu, const profiles::Cpu& rival, model::JobCost& total) {
    const profiles::Common& common = gpu.side.runtime->common;
    double spread = gpu.gpu->slice || gpu.setup.cards > 1 ? common.shared_gpu_spread : 1;
    if (gpu.setup.cpu->id != rival.id && !(gpu.setup.cpu->calibrated && rival.calibrated)) {
        const model::Breakdown& parts = total.breakdown;
        const double on_host = parts.host + parts.launch + parts.upload + parts.download;
        spread = model::combined(spread,
                                 1 + (common.data_sheet_cpu_spread - 1) * on_host / parts.total());
    }
    if (spread > 1) {
        add_doubt(total.time, 1 / spread, spread);
    }
}

} // namespace

const Layout& Job::layout(const std::shared_ptr<const Setup>& setup, bool gpu, double one_batch) {
    const Side& side = gpu ? setup->sides.gpu : setup->sides.cpu;
    const bool alone = one_batch > 0;
    const double batch = alone ? one_batch : side.batch;
    const std::tuple key(gpu, alone, setup->busy_workers(side, batch), batch);
    auto known = layouts_.find(key);
    if (known == layouts_.end()) {
        known =
            layouts_
                .emplace(key, Kept{setup, alone ? layout_of_one_batch(*setup, side, batch)
                                                : make_layout(*setup, setup->request(side, batch))})
                .first;
    }
    return known->second.layout;
}

Station::Station(Job& job, const Seat& seat, const model::Sheet& sheet)
    : job_(&job), kept_(std::make_shared<const Setup>(job.workload, job.catalog, job.memo, seat)),
      setup(*kept_), cpu(setup, layout(false), nullptr, sheet), stated(cpu, job.catalog),
      measured(setup, job.catalog), cpu_time(total_of_cpu(cpu)) {}

model::Time Station::total_of_cpu(Version& version) const {
    stated.adjust_cpu(version);
    measured.adjust_stages(version);
    model::JobCost total = version.total(false);
    measured.adjust_total(version, total);
    return total.time;
}

model::JobCost Station::total_of_gpu(Version& version, const Station& rival,
                                     const Options& options) const {
    stated.adjust_gpu(version, rival.cpu, rival.stated);
    measured.adjust_stages(version);
    if (options.instant_kernels) {
        make_instant(version);
    }
    model::JobCost total = version.total(options.free_transfers);
    measured.adjust_total(version, total);
    if (!measured.anchors_gpu_on(version)) {
        add_doubts_of_machine(version, *rival.setup.cpu, total);
    }
    return total;
}

double Station::cpu_bytes() const {
    return cpu.plan().peak_bytes * setup.busy_workers(setup.sides.cpu, cpu.layout.batch);
}

} // namespace gpuadvise::study
