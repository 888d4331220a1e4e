#pragma once

#include "model/kernel_time.hpp"
#include "plan/plan.hpp"

/// What one run of a stage, one copy or one read costs.
namespace gpuadvise::model {

struct CallCost {
    Time host;   ///< all of a CPU run; of a GPU run, the dispatch
    Time device; ///< the kernels of a GPU run
    Time io;
    /// Where the kernels' time goes: arithmetic, memory (with page faults), and fixed costs.
    double compute = 0;
    double memory = 0;
    double overhead = 0;
    /// Launches run ahead of kernels, so an idle GPU is done after only these parts of the two.
    double lead_host = 0;
    double lead_device = 0;
    double python = 0;  ///< the part of `host` in a GPU run that is the program's own work
    bool waits = false; ///< the host waits inside it, so `host` and `device` follow each other

    double flops = 0;
    double bytes = 0;
    double launches = 0;
    double peak_flops = 0; ///< of its longest kernel
    double bandwidth = 0;

    /// One run alone, without its reads.
    [[nodiscard]] double seconds() const { return lead_host + lead_device; }
    /// What a run occupies its side for, among others like it.
    [[nodiscard]] double occupied() const {
        return waits ? seconds() : std::max(host.seconds(), device.seconds());
    }
    /// Appends `times` runs of `next`, as to a queue that the GPU works off.
    void enqueue(const CallCost& next, double times);
    /// Only those parts of the host's and the GPU's time that an idle GPU is done after.
    [[nodiscard]] CallCost as_waited_for() const;
    /// Work of the program's own, before the first launch.
    void add_python(const Time& time);
    /// Makes the kernels take `time`, split between arithmetic and memory as before.
    void replace_device(const Time& time);
    void replace_host(const Time& time);
};

CallCost cpu_call_cost(const plan::Call& call, const Host& host, const Surroundings& around,
                       const Sheet& sheet);
/// `pieces` is above 1 for a job that is streamed through the GPU.
CallCost gpu_call_cost(const plan::Call& call, const Device& device, const Surroundings& around,
                       double pieces, const Sheet& sheet);

/// By kernel, about the seconds that it adds to a run. `device` is null for a run on the CPU.
std::vector<double> kernel_weights(const plan::Call& call, const Host& host, const Device* device,
                                   const Surroundings& around);

/// Whether no timing covers kernels like this one, so that its interval is wider.
bool is_unmeasured(const plan::Kernel& kernel, const profiles::Traits& traits);

/// What queuing a kernel costs the host.
double launch_time(const Device& device);

struct CopyCost {
    Time time;
    double link_seconds = 0; ///< for which it occupies the link
};
struct CopyManner {
    bool pinned = false;
    double pieces = 1;
};
CopyCost copy_cost(const plan::Step& step, const Device& device, const CopyManner& manner,
                   const Sheet& sheet);

/// Workers share one disk or network.
Time io_cost(double bytes, const profiles::Storage& storage, const Host& host, const Sheet& sheet);

} // namespace gpuadvise::model
