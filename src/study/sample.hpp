#pragma once

#include "study/draws.hpp"

namespace gpuadvise::study {

/// A time at every draw of the factors.
class Sample {
public:
    explicit Sample(const model::Time& time);

    [[nodiscard]] Interval interval() const;
    [[nodiscard]] Interval over(const Sample& denominator) const;
    /// The difference, which may be negative.
    [[nodiscard]] Interval minus(const Sample& other) const;

private:
    double mid_;
    Draws relative_{}; ///< to the mid
};

} // namespace gpuadvise::study
