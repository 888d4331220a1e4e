#include "trace/growth.hpp"

#include "gpuadvise/core/error.hpp"
#include "gpuadvise/core/format.hpp"
#include "gpuadvise/study/evaluate.hpp"
#include "gpuadvise/workload/read.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuadvise::trace {

std::string growth_warning(const json::Value& document,
                           const std::vector<workload::Trace::Size>& sizes, double seconds) {
    // Two runs on a busy machine may differ by this much anyway.
    constexpr double usual_factor = 1.6;
    constexpr double usual_seconds = 0.05;
    workload::Settings least;
    std::string where;
    for (const auto& [name, values] : sizes) {
        least.push_back(
            workload::parse_setting(fmt::format("params.{}={:.0f}", name, values.front())));
        where += fmt::format("{}{} = {:.0f}", where.empty() ? "" : ", ", name, values.front());
    }
    double predicted = 0;
    try {
        predicted = study::evaluate(workload::read_json(document), least, profiles::Catalog(),
                                    {.details = false})
                        .results.front()
                        .cpu_seconds.mid;
    } catch (const InputError&) {
        return {}; // the file is still worth having, and its report names the fault
    }
    if (std::max(predicted, seconds) <
        usual_factor * std::min(predicted, seconds) + usual_seconds) {
        return {};
    }
    return fmt::format(
        "At {} the program took {}, but this file gives {}. Its time grows {} than its "
        "operations explain, so at larger sizes the CPU time may be too {}. Trace nearer to the "
        "size that you need.",
        where, format_seconds(seconds), format_seconds(predicted),
        predicted > seconds ? "faster" : "more slowly", predicted > seconds ? "short" : "long");
}

} // namespace gpuadvise::trace
