#include "machine/stopwatch.hpp"

#include "gpuadvise/core/error.hpp"
#include "gpuadvise/core/format.hpp"

#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <exception>
#include <system_error>
#include <thread>

namespace gpuadvise::probe {
namespace {

/// Where this fails, the system's own placement is nearly as good.
void bind_to([[maybe_unused]] unsigned processor) {
#ifdef __linux__
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(processor, &set);
    ::sched_setaffinity(0, sizeof set, &set);
#endif
}

} // namespace

double seconds_for(const std::function<void()>& action) {
    const auto start = std::chrono::steady_clock::now();
    action();
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    return std::max(spent.count(), 1e-9);
}

double median_of(std::vector<double> values) {
    const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
    std::nth_element(values.begin(), middle, values.end());
    return *middle;
}

Pace pace_of(const Step& step, double window) {
    std::vector<double> rates;
    double all_work = 0;
    double work = 0;
    const std::function<void()> once = [&] { work = step(); };
    double all_seconds = 0;
    while (all_seconds < window || rates.size() < 3) {
        const double seconds = seconds_for(once);
        rates.push_back(work / seconds);
        all_work += work;
        all_seconds += seconds;
    }
    const double median = median_of(std::move(rates));
    return {median, std::min(all_work / all_seconds / median, 1.0)};
}

void run_team(const std::vector<unsigned>& processors, bool bind, const TeamWork& work) {
    std::atomic<std::size_t> ready = 0;
    std::atomic<bool> failed = false;
    std::vector<std::exception_ptr> errors(processors.size());
    const std::function<void()> wait = [&] {
        for (++ready; ready < processors.size(); std::this_thread::yield()) {
            if (failed) {
                throw InputError({}, "calibration ran out of memory or threads",
                                 "run it where it has more of them");
            }
        }
    };
    std::vector<std::thread> threads;
    threads.reserve(processors.size());
    for (std::size_t member = 0; member < processors.size() && !failed; ++member) {
        const auto fail = [&, member] {
            errors[member] = std::current_exception();
            failed = true;
        };
        try {
            threads.emplace_back([&, member, fail] {
                try {
                    if (bind) {
                        bind_to(processors[member]);
                    }
                    work(member, wait);
                } catch (...) {
                    fail();
                }
            });
        } catch (const std::system_error&) {
            fail();
        }
    }
    for (std::thread& thread : threads) {
        thread.join();
    }
    for (const std::exception_ptr& error : errors) {
        if (error) {
            std::rethrow_exception(error);
        }
    }
}

Pages::Pages(std::size_t bytes, [[maybe_unused]] Size size)
    : data_(::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
      bytes_(bytes) {
    if (data_ == MAP_FAILED) {
        throw InputError(
            {}, "calibration cannot get " + format_bytes(static_cast<double>(bytes)) + " of memory",
            "close other programs, or raise this one's limit");
    }
#ifdef __linux__
    if (size != Size::usual) {
        ::madvise(data_, bytes, size == Size::huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    }
#endif
}

Pages::~Pages() {
    ::munmap(data_, bytes_);
}

void Pages::fill() const {
    std::memset(data_, 0x3F, bytes_); // as doubles, an ordinary small number
}

} // namespace gpuadvise::probe
