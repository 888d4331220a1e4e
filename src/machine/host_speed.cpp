#include "machine/host_speed.hpp"

#include "gpuadvise/profiles/catalog.hpp"
#include "machine/figures.hpp"

#include <fnmatch.h>
#include <regex.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>

namespace gpuadvise::probe {
namespace {

/// Of the reference core, for one round of `Interpreter`. docs/calibration.md gives the method.
constexpr double reference_cycles = 29900;
constexpr double timed_seconds = 0.03;
/// Another C library has other code, so the result stays this near to the architecture's figure.
constexpr double furthest_from_usual = 2;

/// Work like an interpreter's: much code, short calls, allocation and branches on data. It is all
/// the C library's, so this program's compiler and its options play no part.
class Interpreter {
public:
    Interpreter() {
        ::regcomp(&statement_, "^([a-z_]+) *[-+*]?= *([a-z_.]+)[(]([^,)]*),? *([^)]*)[)]$",
                  REG_EXTENDED);
    }
    ~Interpreter() { ::regfree(&statement_); }
    Interpreter(const Interpreter&) = delete;
    Interpreter& operator=(const Interpreter&) = delete;

    void round() {
        for (const char* line : {"y = np.add(x, 1.5e-3)", "loss += mean(errors, 0.125)",
                                 "w -= torch.mul(gradient, 6.02e23)", "top = max(v, 12345.678)"}) {
            std::array<regmatch_t, 5> parts{};
            if (::regexec(&statement_, line, parts.size(), parts.data(), 0) == 0 &&
                ::fnmatch("*=*[a-z](*, [0-9]*)", line, 0) == 0) {
                total_ += std::strtod(line + parts.back().rm_so, nullptr);
            }
        }
    }

private:
    regex_t statement_{};
    double total_ = 0;
};

double thread_seconds() {
    timespec now{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

} // namespace

double measure_call_rate() {
    Interpreter interpreter;
    double best = 0; // work on the core's other thread can only slow a sample
    const double end = thread_seconds() + timed_seconds;
    for (double start = thread_seconds(); start < end;) {
        // A sandbox's clock may tick only every few milliseconds.
        double rounds = 0;
        double now = start;
        for (; now < start + timed_seconds / 30; now = thread_seconds()) {
            for (int i = 0; i < 16; ++i, ++rounds) {
                interpreter.round();
            }
        }
        best = std::max(best, rounds * reference_cycles / (now - start));
        start = now;
    }
    return best;
}

void set_call_rate(json::Value& cpu, double call_rate) {
    const auto part = profiles::Catalog().cpu(cpu);
    FigureWriter(cpu, profiles::cpu_schema)
        .set("scalar_speed", std::clamp(call_rate / part->single_core_clock,
                                        part->scalar_speed / furthest_from_usual,
                                        part->scalar_speed * furthest_from_usual));
}

} // namespace gpuadvise::probe
