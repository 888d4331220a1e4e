#include "trace/profile.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

namespace gpuadvise::trace {
namespace {

constexpr double least_share = 0.02;

struct Sample {
    long thread = 0;
    double time = 0;
    std::string function;
    std::string library; ///< the name of its file
};

/// "  19660  2271.997378:      7f8d0ecbcae4 step._omp_fn.0 (/opt/heat)"
bool read_sample(const std::string& line, Sample& sample) {
    std::istringstream fields(line);
    fields.imbue(std::locale::classic());
    std::string address;
    char colon = 0;
    fields >> sample.thread >> sample.time >> colon >> address;
    std::string rest;
    const std::size_t open = std::getline(fields, rest) ? rest.rfind(" (") : std::string::npos;
    if (open == std::string::npos) {
        return false;
    }
    sample.library =
        rest.substr(std::max(open + 1, rest.rfind('/') + 1 > open ? rest.rfind('/') : 0) + 1);
    sample.library.pop_back();
    // A compiler's clones and outlined loops, such as step._omp_fn.0, belong to their function.
    sample.function =
        trim(rest.substr(0, std::min({open, rest.find('.', 2), rest.find(" [clone")})));
    if (sample.function == "[unknown]") {
        sample.function = "unnamed code in " + sample.library;
    }
    return true;
}

bool starts_with_any(const std::string& name, std::initializer_list<std::string_view> starts) {
    return std::any_of(starts.begin(), starts.end(),
                       [&](std::string_view start) { return name.starts_with(start); });
}

/// What the threads were doing in one sampling period.
struct Moment {
    std::vector<std::string> working;
    std::vector<std::string> waiting; ///< the functions of threads in OpenMP or the kernel
};

/// The sampling periods that each function took.
std::map<std::string, double> periods_of(const std::map<double, Moment>& moments) {
    constexpr double longest_turn = 50; // a gap of up to so many periods is another program's turn
    std::map<std::string, double> periods;
    for (auto moment = moments.begin(); moment != moments.end(); ++moment) {
        const auto next = std::next(moment);
        const double gap = next == moments.end() ? 1 : next->first - moment->first;
        const auto& [working, waiting] = moment->second;
        const std::vector<std::string>& functions = working.empty() ? waiting : working;
        for (const std::string& function : functions) {
            periods[function] +=
                (gap > longest_turn ? 1 : gap) / static_cast<double>(functions.size());
        }
    }
    return periods;
}

} // namespace

Profile profile_of(std::string_view samples, double seconds) {
    std::map<double, Moment> moments;
    std::map<long, std::string> last_function;
    std::map<long, double> counts;
    std::vector<std::string> order;
    double in_python = 0;
    double count = 0;
    std::istringstream lines{std::string(samples)};
    Sample sample;
    for (std::string line; std::getline(lines, line);) {
        if (!read_sample(line, sample)) {
            continue;
        }
        ++count;
        ++counts[sample.thread];
        in_python += starts_with_any(sample.library, {"python", "libpython"}) ? 1 : 0;
        Moment& moment = moments[std::floor(sample.time * samples_per_second)];
        std::string& function = last_function[sample.thread];
        if (starts_with_any(sample.library, {"libgomp", "libomp", "libiomp", "["})) {
            moment.waiting.push_back(function);
            continue;
        }
        // Maths and copying are their caller's work, and the rest of the C library is nobody's.
        if (starts_with_any(sample.library, {"libc.", "libc-", "ld-"})) {
            moment.working.push_back(sample.function.starts_with("__mem") ? function : "");
            continue;
        }
        if (!starts_with_any(sample.library, {"libm.", "libm-", "libmvec"})) {
            function = sample.function;
        }
        moment.working.push_back(function);
        if (!function.empty() && std::find(order.begin(), order.end(), function) == order.end()) {
            order.push_back(function);
        }
    }

    Profile profile{.is_python = in_python > count / 4};
    for (const auto& [thread, taken] : counts) {
        profile.threads += taken >= 0.1 * count / static_cast<double>(counts.size()) ? 1 : 0;
    }
    std::map<std::string, double> periods = periods_of(moments);
    const double span = moments.empty() ? 1 : moments.rbegin()->first - moments.begin()->first + 1;
    const double whole = std::max(seconds * samples_per_second, span);
    for (const std::string& function : order) {
        if (periods[function] >= least_share * whole) {
            profile.functions.push_back({function, periods[function] / whole});
        }
    }
    return profile;
}

} // namespace gpuadvise::trace
