#include "model/job.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

// The host queues kernels and runs ahead; a copy, a read or a host stage makes it wait. So a job is
// a series of queues, each of which takes the longer of its dispatch and its kernels, with waits
// between them.
namespace gpuadvise::model {
namespace {

/// Time that the job waits for, in the three lanes that double buffering runs side by side.
struct Waited {
    Time gpu;
    Time link;
    Time loader;
    Breakdown parts;
    double round_trips = 0;

    void add(const Waited& other, double times) {
        gpu.add(other.gpu, times);
        link.add(other.link, times);
        loader.add(other.loader, times);
        parts.add(other.parts, times);
        round_trips += other.round_trips * times;
    }
};

/// A stretch of a job: what it has waited for, and what is still queued at its end.
struct Stretch {
    Waited waited;
    CallCost queue;
    bool blocks = false;
};

class Timeline {
public:
    explicit Timeline(const GpuJob& job)
        : job_(job), host_(job.device.host), library_(host_.runtime.gpu), rate_(call_rate(host_)) {}

    Waited run(const Sheet& sheet) {
        Stretch whole;
        walk(whole, job_.plan.before);
        Stretch batches;
        Stretch first;
        for (const plan::Batches& like : job_.plan.batches) {
            Stretch batch;
            walk(batch, like.before);
            enter_loop(batch);
            walk(batch, like.iterations);
            walk(batch, like.after);
            if (job_.overlap && &like == job_.plan.batches.data()) {
                first = batch;
                drain(first);
            }
            append(batches, batch, like.count);
        }
        const double buffers = job_.plan.batch_count * job_.manner.pieces;
        if (job_.overlap && buffers > 1 && batches.blocks) {
            drain(batches);
            batches.waited = overlapped(batches.waited, first.waited, sheet);
        }
        append(whole, batches, 1);
        walk(whole, job_.plan.after);
        if (whole.queue.seconds() > 0) {
            drain(whole);
            add_launch(whole.waited,
                       sheet.note("final wait", "[driver] + [cycles] / [interpreter speed]",
                                  {{job_.device.gpu.sync_time, Unit::seconds},
                                   {library_.wait},
                                   {rate_, Unit::hertz}},
                                  job_.device.gpu.sync_time + library_.wait / rate_));
        }
        return whole.waited;
    }

private:
    void add_launch(Waited& waited, double seconds) const {
        host_.spreads.add(waited.gpu, Factor::launches, seconds);
        waited.parts.launch += seconds;
    }

    void enter_loop(Stretch& stretch) const {
        if (job_.compiled_loop) {
            CallCost entry{.lead_host = library_.call / rate_ + launch_time(job_.device)};
            host_.spreads.add(entry.host, Factor::launches, entry.lead_host);
            stretch.queue.enqueue(entry, 1);
        }
    }

    /// Waits until the GPU is idle.
    void drain(Stretch& stretch) const {
        if (stretch.queue.seconds() <= 0) {
            return;
        }
        const double asleep = stretch.queue.device.seconds();
        const CallCost waited = stretch.queue.as_waited_for();
        stretch.waited.gpu.add(waited.host);
        stretch.waited.gpu.add(waited.device);
        stretch.waited.parts.add({.compute = waited.compute,
                                  .memory = waited.memory,
                                  .launch = waited.lead_host - waited.python + waited.overhead,
                                  .host = waited.python});
        // A thread that has had time to fall asleep must be woken.
        add_launch(stretch.waited, std::min(library_.sleep / rate_, asleep));
        stretch.queue = {};
    }

    void append(Stretch& stretch, Stretch& next, double times) const {
        if (!next.blocks) {
            stretch.queue.enqueue(next.queue, times);
            return;
        }
        drain(stretch);
        stretch.waited.add(next.waited, std::min(1.0, times));
        stretch.queue.enqueue(next.queue, std::min(1.0, times));
        stretch.blocks = true;
        if (times > 1) {
            drain(next);
            stretch.waited.add(next.waited, times - 1);
        }
    }

    void block(Stretch& stretch) const {
        drain(stretch);
        stretch.blocks = true;
    }

    void copy(Stretch& stretch, const plan::Step& step, bool starts_round_trip) const {
        if (job_.free_transfers) {
            return;
        }
        block(stretch);
        Waited& waited = stretch.waited;
        const Time time = copy_cost(step, job_.device, job_.manner, {}).time;
        waited.link.add(time, step.times);
        (step.does == plan::Step::Does::upload ? waited.parts.upload : waited.parts.download) +=
            time.seconds() * step.times;
        if (starts_round_trip) {
            const Interval& sync = job_.sync_time;
            waited.loader.add(Factor::stated_sync, {sync.low * step.times, sync.mid * step.times,
                                                    sync.high * step.times});
            waited.parts.sync += sync.mid * step.times;
            waited.round_trips += step.times;
        }
    }

    void run_call(Stretch& stretch, const plan::Step& step) const {
        const CallCost& cost = job_.calls[step.index];
        const plan::Call& call = job_.plan.calls[step.index];
        const double io = cost.io.seconds();
        if (call.runs_ahead) {
            stretch.queue.enqueue({.host = cost.host,
                                   .lead_host = cost.host.seconds(),
                                   .python = cost.host.seconds()},
                                  step.times);
            return;
        }
        if (io > 0 || (!call.on_gpu && cost.seconds() > 0)) {
            block(stretch);
            stretch.waited.loader.add(cost.io, step.times);
            stretch.waited.parts.io += io * step.times;
        }
        if (cost.waits) {
            Stretch run{.queue = cost};
            block(run);
            stretch.queue.enqueue(cost, 1);
            block(stretch);
            stretch.waited.add(run.waited, step.times - 1);
        } else if (call.on_gpu) {
            stretch.queue.enqueue(cost, step.times);
        } else {
            stretch.waited.loader.add(cost.host, step.times);
            stretch.waited.parts.host += cost.host.seconds() * step.times;
        }
    }

    void walk(Stretch& stretch, const plan::Pass& pass) const {
        bool downloading = false;
        for (const plan::Step& step : pass) {
            const bool download = step.does == plan::Step::Does::download;
            if (step.does == plan::Step::Does::run) {
                run_call(stretch, step);
            } else if (step.does == plan::Step::Does::loop) {
                Stretch body;
                walk(body, step.body);
                append(stretch, body, step.times);
            } else {
                copy(stretch, step, download && !downloading);
            }
            downloading = download;
        }
    }

    // time = the first batch + the longest lane of the rest: only the first batch has nothing
    // beside it. Pinned copies have engines of their own, one for each direction; pageable ones
    // need the loader.
    [[nodiscard]] Waited overlapped(const Waited& serial, const Waited& first,
                                    const Sheet& sheet) const {
        const auto first_share = [&](Time Waited::*lane) {
            const double all = (serial.*lane).seconds();
            return all > 0 ? std::min(1.0, (first.*lane).seconds() / job_.manner.pieces / all) : 1;
        };
        double of_gpu = first_share(&Waited::gpu);
        double of_loader = first_share(&Waited::loader);
        double of_link = first_share(&Waited::link);
        const Breakdown& parts = serial.parts;
        const double copies = parts.upload + parts.download;
        const double duplex =
            copies - std::min(parts.upload, parts.download) * (1 - host_.runtime.common.duplex);
        const bool pinned = job_.manner.pinned;
        const double gpu = serial.gpu.seconds() * (1 - of_gpu);
        const double loader =
            serial.loader.seconds() * (1 - of_loader) + (pinned ? 0 : copies * (1 - of_link));
        const double link = pinned ? duplex * (1 - of_link) : 0;
        const double longest =
            sheet.note("overlap, after the first batch",
                       "max([GPU queue], [host work and reads], [pinned copies])",
                       {{gpu, Unit::seconds}, {loader, Unit::seconds}, {link, Unit::seconds}},
                       std::max({gpu, loader, link}));
        if (gpu == longest) {
            of_gpu = 1;
        } else if (loader == longest) {
            of_loader = 1;
            of_link = pinned ? of_link : 1;
        } else {
            of_link += link / copies;
        }
        Waited result{.parts = {parts.compute * of_gpu, parts.memory * of_gpu,
                                parts.launch * of_gpu, parts.upload * of_link,
                                parts.download * of_link, parts.sync * of_loader,
                                parts.host * of_loader, parts.io * of_loader},
                      .round_trips = serial.round_trips};
        result.gpu.add(serial.gpu, of_gpu);
        result.link.add(serial.link, of_link);
        result.loader.add(serial.loader, of_loader);
        return result;
    }

    const GpuJob& job_;
    const Host& host_;
    const profiles::GpuLibrary& library_;
    double rate_;
};

/// The part of all the copies that the busiest card waits for, at its own link's rate. Cards share
/// the host's links, and its memory, which a pageable copy crosses three times.
double copy_share(const GpuJob& job, double card_share) {
    if (job.cards <= 1) {
        return 1;
    }
    const profiles::Cpu& cpu = job.device.host.cpu;
    const profiles::Link& link = job.device.link;
    const double passes = job.manner.pinned || link.unified ? 1 : 3;
    return std::min(1.0, std::max({card_share, link.unified ? 0 : 1 / (cpu.sockets * cpu.gpu_links),
                                   passes * link.upload / (cpu.sockets * cpu.achieved_bandwidth)}));
}

// Processes take turns on a GPU: their kernels and copies never overlap, and each round trip hands
// it to another context. That bounds the job however many workers feed it.
JobCost shared_gpu_cost(const GpuJob& job, double round_trips) {
    JobCost cost;
    const Host& host = job.device.host;
    const double on_card = std::ceil(host.workers / job.cards);
    const double card_share = on_card / host.workers;
    const double link_share = copy_share(job, card_share);
    for_each_step(job.plan, [&](const plan::Step& step, const Times& often) {
        // A pile of outputs is as large as the busiest worker's, and the others' may be smaller.
        const double times = step.parts > 1 ? often.by_worker * job.share : often.in_job;
        if (step.does == plan::Step::Does::run) {
            const CallCost& call = job.calls[step.index];
            if (job.plan.calls[step.index].on_gpu) {
                cost.time.add(call.device, times * card_share);
                cost.breakdown.add(
                    {.compute = call.compute, .memory = call.memory, .launch = call.overhead},
                    times * card_share);
            }
        } else if (!job.free_transfers) {
            const double seconds =
                copy_cost(step, job.device, job.manner, {}).link_seconds * times * link_share;
            if (job.device.link.as_given) {
                cost.time.add(Factor::copies, seconds, 1);
            } else {
                host.spreads.add(cost.time, Factor::copies, seconds);
            }
            (step.does == plan::Step::Does::upload ? cost.breakdown.upload
                                                   : cost.breakdown.download) += seconds;
        }
    });
    const double switching =
        on_card > 1 ? round_trips * card_share * host.runtime.common.context_switch : 0;
    host.spreads.add(cost.time, Factor::launches, switching);
    cost.breakdown.download += switching; // it is the download that waits for its turn
    return cost;
}

/// Over all workers, from the busiest one's.
double all_round_trips(const plan::Plan& plan, double by_worker) {
    Times downloads;
    for_each_step(plan, [&](const plan::Step& step, const Times& times) {
        if (step.does == plan::Step::Does::download) {
            downloads.by_worker += times.by_worker;
            downloads.in_job += times.in_job;
        }
    });
    return by_worker > 0 ? by_worker * (downloads.in_job / downloads.by_worker) : 0;
}

double pinning_time(const GpuJob& job) {
    std::vector<double> buffers(job.plan.names.size());
    for_each_step(job.plan, [&](const plan::Step& step, const Times& /*times*/) {
        if (step.does != plan::Step::Does::run) {
            buffers[step.index] = std::max(buffers[step.index], step.bytes / job.manner.pieces);
        }
    });
    return std::accumulate(buffers.begin(), buffers.end(), 0.0) * (job.overlap ? 2 : 1) /
           job.device.host.cpu.pin_rate;
}

} // namespace

JobCost cpu_job_cost(const plan::Plan& plan, std::span<const CallCost> calls, const Host& host,
                     bool compiled_loop) {
    JobCost cost;
    for_each_step(plan, [&](const plan::Step& step, const Times& times) {
        cost.time.add(calls[step.index].host, times.by_worker);
        cost.time.add(calls[step.index].io, times.by_worker);
    });
    const profiles::CpuLibrary& library = host.runtime.cpu;
    host.spreads.add(cost.time, Factor::cpu_calls,
                     (library.job_call + (compiled_loop ? plan.batch_count * library.call : 0)) /
                         call_rate(host));
    return cost;
}

JobCost gpu_job_cost(const GpuJob& job, const Sheet& sheet) {
    const Waited waited = Timeline(job).run(sheet);
    JobCost cost{.time = waited.gpu, .breakdown = waited.parts};
    cost.time.add(waited.link);
    cost.time.add(waited.loader);
    const double round_trips = all_round_trips(job.plan, waited.round_trips);
    if (job.device.host.workers > 1) {
        const JobCost shared = shared_gpu_cost(job, round_trips);
        sheet.note("workers",
                   job.cards > 1
                       ? "max([one worker's time], [the busiest card's time, on shared links])"
                       : "max([one worker's time], [the GPU's time for all workers])",
                   {{cost.time.seconds(), Unit::seconds}, {shared.time.seconds(), Unit::seconds}},
                   std::max(cost.time.seconds(), shared.time.seconds()));
        cost = shared.time.seconds() > cost.time.seconds() ? shared : cost;
    }
    if (job.count_pinning && job.manner.pinned && !job.free_transfers) {
        const double seconds = pinning_time(job);
        const double rate = job.device.host.cpu.pin_rate;
        sheet.note("pinning", "[bytes] / [pinning rate]",
                   {{seconds * rate, Unit::bytes}, {rate, Unit::byte_rate}}, seconds);
        job.device.host.spreads.add(cost.time, Factor::page_faults, seconds);
        cost.breakdown.upload += seconds;
    }
    cost.round_trips = std::round(round_trips);
    for_each_step(job.plan, [&](const plan::Step& step, const Times& times) {
        if (step.does == plan::Step::Does::run) {
            cost.launches += job.plan.calls[step.index].on_gpu
                                 ? job.calls[step.index].launches * times.in_job
                                 : 0;
        } else {
            (step.does == plan::Step::Does::upload ? cost.upload_bytes : cost.download_bytes) +=
                step.bytes * times.by_worker * job.share;
        }
    });
    return cost;
}

} // namespace gpuadvise::model
