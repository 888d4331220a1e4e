#include "gpuadvise/advice/cost.hpp"

namespace gpuadvise::advice {
namespace {

Interval priced(const Interval& seconds, double price_per_hour) {
    const double rate = price_per_hour / 3600;
    return {seconds.low * rate, seconds.mid * rate, seconds.high * rate};
}

} // namespace

Cost cost_of(const study::Result& result, const workload::Prices& prices) {
    Cost cost{priced(result.cpu_seconds, prices.cpu), priced(result.gpu_seconds, prices.gpu)};
    if (prices.cpu > 0) {
        cost.paying_speedup = prices.gpu / prices.cpu;
        cost.cheaper = study::verdict_for(result.speedup, *cost.paying_speedup);
    } else if (prices.gpu > 0) {
        cost.cheaper = study::Verdict::cpu_only;
    }
    return cost;
}

std::optional<Energy> energy_of(const study::Result& result) {
    const double host = result.cpu->sockets * result.cpu->power;
    if (host <= 0 || result.gpu->power <= 0) {
        return std::nullopt;
    }
    const profiles::Cpu& other = result.gpu_host();
    return Energy{host * result.cpu_seconds.mid,
                  (other.sockets * other.power + result.cards * result.gpu->power) *
                      result.gpu_seconds.mid};
}

} // namespace gpuadvise::advice
