#include "advice/advised.hpp"
#include "gpuadvise/advice/sweep.hpp"
#include "support/catch.hpp"

#include <map>
#include <sstream>

namespace gpuadvise::test {
namespace {

/// One measured size of a series.
struct TimedSize {
    std::map<std::string, double> params;
    double cpu_seconds = 0;
    double speedup = 0;
};

/// The workload, precision, runtime, transfer, workers, CPU and GPU.
using SeriesKey = std::vector<std::string>;

std::vector<std::string> split_at(const std::string& text, char separator) {
    std::vector<std::string> parts;
    std::istringstream stream(text);
    for (std::string part; std::getline(stream, part, separator);) {
        parts.push_back(part);
    }
    return parts;
}

std::map<SeriesKey, std::vector<TimedSize>> reference_series() {
    const auto lines = split_at(read_file(source_path("measurements/reference/timings.csv")), '\n');
    REQUIRE_THAT(lines.front(),
                 StartsWith("workload,set,precision,runtime,transfer,workers,cpu,gpu,"
                            "cpu_seconds,gpu_seconds"));
    std::map<SeriesKey, std::vector<TimedSize>> series;
    for (std::size_t index = 1; index < lines.size(); ++index) {
        const std::vector<std::string> cells = split_at(lines[index], ',');
        TimedSize size{{}, std::stod(cells.at(8)), std::stod(cells.at(8)) / std::stod(cells.at(9))};
        for (const std::string& pair : split_at(cells[1], ' ')) {
            size.params[pair.substr(0, pair.find('='))] =
                std::stod(pair.substr(pair.find('=') + 1));
        }
        series[{cells[0], cells[2], cells[3], cells[4], cells[5], cells[6], cells[7]}].push_back(
            size);
    }
    return series;
}

workload::Workload workload_for(const SeriesKey& key) {
    std::vector<std::string> sets{"precision=" + key[1], "runtime=" + key[2], "cpu=" + key[5],
                                  "gpu=" + key[6], "transfer=" + split_at(key[3], '+').front()};
    if (key[3].ends_with("+pinned")) {
        sets.emplace_back("transfer.pinned=true");
    }
    if (!key[4].empty()) {
        sets.push_back("workers=" + key[4]);
    }
    return changed(workload::read_file(source_path("measurements/reference/" + key[0])), sets);
}

/// Where several params change from size to size, they all follow one new param, `rung`, which is
/// 0 at the first size, 1 at the second, and geometric between them.
std::vector<std::string> ladder_through(const std::vector<TimedSize>& sizes) {
    std::vector<std::string> sets{R"(params={"rung": 0})"};
    for (const auto& [name, first] : sizes.front().params) {
        std::string count = std::to_string(first);
        for (std::size_t step = 1; step < sizes.size(); ++step) {
            count += " * (" + std::to_string(sizes[step].params.at(name)) + " / " +
                     std::to_string(sizes[step - 1].params.at(name)) +
                     ") ** max(0, min(1, rung - " + std::to_string(step - 1) + "))";
        }
        sets.push_back(name + "=floor(0.5 + " + count + ")");
    }
    return sets;
}

/// Whether the sweep puts break-even between the size at `above` and the one before it.
bool brackets(const SeriesKey& key, const std::vector<TimedSize>& sizes, std::size_t above) {
    workload::Workload workload = workload_for(key);
    const bool single = sizes.front().params.size() == 1;
    advice::Axis axis{single ? sizes.front().params.begin()->first : "rung", {}, single};
    for (const TimedSize& size : sizes) {
        axis.values.push_back(single ? size.params.begin()->second
                                     : static_cast<double>(axis.values.size()));
    }
    if (!single) {
        workload = changed(workload, ladder_through(sizes));
    }
    const auto found = advice::sweep(workload, {axis}, test::catalog()).series.front().break_even;
    return found && *found > axis.values[above - 1] && *found <= axis.values[above];
}

} // namespace

TEST_CASE("break-even falls between the measured sizes that bracket it") {
    double crossing = 0;
    double bracketed = 0;
    std::string missed;
    for (auto& [key, sizes] : reference_series()) {
        std::ranges::sort(sizes, [](const TimedSize& one, const TimedSize& other) {
            return one.params.size() == 1 ? one.params < other.params
                                          : one.cpu_seconds < other.cpu_seconds;
        });
        std::size_t above = sizes.size(); // from here on, the GPU was measured to be quicker
        while (above > 0 && sizes[above - 1].speedup > 1) {
            --above;
        }
        if (above == 0 || above == sizes.size()) {
            continue;
        }
        ++crossing;
        if (brackets(key, sizes, above)) {
            ++bracketed;
        } else {
            missed += key[0] + " " + key[1] + " " + key[2] + " " + key[3] + "\n";
        }
    }
    CAPTURE(missed);
    REQUIRE(crossing > 100);
    CAPTURE(bracketed, crossing);
    CHECK(bracketed / crossing >= 0.85);
}

} // namespace gpuadvise::test
