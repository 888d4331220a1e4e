#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

/// Timing that other programs disturb little: many short samples, of which the median counts.
namespace gpuadvise::probe {

/// Does a short piece of work, and returns how much: bytes, operations, cycles.
using Step = std::function<double()>;

struct Pace {
    double rate = 0;        ///< work a second, in the median sample
    double undisturbed = 1; ///< the mean rate against that: below 1 as time was lost to others
};

double seconds_for(const std::function<void()>& action);

double median_of(std::vector<double> values);

/// Repeats `step` for `window` seconds, and at least three times.
Pace pace_of(const Step& step, double window);

/// Runs `work` on one thread for each processor, bound to it if `bind`. Each calls its second
/// argument when it is ready, which waits for the others. Rethrows what a thread throws.
using TeamWork = std::function<void(std::size_t member, const std::function<void()>& wait)>;
void run_team(const std::vector<unsigned>& processors, bool bind, const TeamWork& work);

/// Fresh memory from the system, not yet touched.
class Pages {
public:
    enum class Size : std::uint8_t { usual, small, huge };

    /// Throws InputError.
    explicit Pages(std::size_t bytes, Size size = Size::usual);
    ~Pages();
    Pages(const Pages&) = delete;
    Pages& operator=(const Pages&) = delete;

    [[nodiscard]] void* data() const { return data_; }
    /// Writes to every byte.
    void fill() const;

private:
    void* data_;
    std::size_t bytes_;
};

} // namespace gpuadvise::probe
