#include "gpuadvise/study/intervals.hpp"

#include "study/sample.hpp"

#include <algorithm>
#include <cmath>

namespace gpuadvise::study {
namespace {

/// e^x for |x| up to about 20, to five digits, in plain arithmetic that compilers vectorise.
float quick_exp(float x) {
    const float small = x / 32;
    float value =
        1 + small * (1 + small * (1.0F / 2 +
                                  small * (1.0F / 6 + small * (1.0F / 24 + small * (1.0F / 120)))));
    value *= value;
    value *= value;
    value *= value;
    value *= value;
    return value * value;
}

/// A log-normal in two halves, which passes through `down` and `up` at the interval's ends.
Draws multipliers(const Draws& scores, double down, double up) {
    constexpr double widest = 9;
    const double below = std::min(widest, -std::log(std::max(down, 1e-30)));
    const double above = std::min(widest, std::log(up));
    const double mean = (above + below) / 2;
    const double skew = (above - below) / 2;
    Draws result{};
    for (std::size_t i = 0; i < draw_count; ++i) {
        result[i] = quick_exp(static_cast<float>(mean * scores[i] + skew * std::abs(scores[i])));
    }
    return result;
}

Interval quantiles(Draws relative, double mid) {
    std::nth_element(relative.begin(), relative.begin() + high_draw, relative.end());
    std::nth_element(relative.begin(), relative.begin() + low_draw, relative.begin() + high_draw);
    return {mid * std::min(1.0, relative[low_draw]), mid, mid * std::max(1.0, relative[high_draw])};
}

} // namespace

// A share with no mid of its own is a doubt about the rest, such as a range of assumed speed-ups.
// It multiplies the whole by as much as its ends say.
Sample::Sample(const model::Time& time) : mid_(time.seconds()) {
    relative_.fill(1);
    const auto& shares = time.shares();
    for (const bool adds : {true, false}) {
        for (std::size_t factor = 0; factor < model::factor_count; ++factor) {
            const Interval& share = shares[factor];
            if ((share.mid > 0) != adds || share.high - share.low <= 1e-4 * mid_) {
                continue;
            }
            const double base = adds ? share.mid : mid_;
            const Draws drawn =
                multipliers(draw_table()[factor], 1 + (share.low - share.mid) / base,
                            1 + (share.high - share.mid) / base);
            const double weight = share.mid / mid_;
            for (std::size_t i = 0; i < draw_count; ++i) {
                relative_[i] =
                    adds ? relative_[i] + weight * (drawn[i] - 1) : relative_[i] * drawn[i];
            }
        }
    }
}

Interval Sample::interval() const {
    return quantiles(relative_, mid_);
}

Interval Sample::over(const Sample& denominator) const {
    Draws ratios{};
    for (std::size_t i = 0; i < draw_count; ++i) {
        ratios[i] = relative_[i] / denominator.relative_[i];
    }
    return quantiles(ratios, mid_ / denominator.mid_);
}

Interval Sample::minus(const Sample& other) const {
    Draws differences{};
    for (std::size_t i = 0; i < draw_count; ++i) {
        differences[i] = mid_ * relative_[i] - other.mid_ * other.relative_[i];
    }
    std::ranges::sort(differences);
    const double mid = mid_ - other.mid_;
    return {std::min(mid, differences[low_draw]), mid, std::max(mid, differences[high_draw])};
}

Interval interval_of(const model::Time& time) {
    return Sample(time).interval();
}

Interval ratio_of(const model::Time& numerator, const model::Time& denominator) {
    return Sample(numerator).over(Sample(denominator));
}

// To first order: how far the ratio swings when one factor alone goes from end to end.
std::array<double, model::factor_count> variance_shares(const model::Time& numerator,
                                                        const model::Time& denominator) {
    const auto swing = [](const model::Time& time, std::size_t factor) {
        const Interval& share = time.shares()[factor];
        const double rest = time.seconds() - share.mid;
        return share.high > share.low
                   ? std::log((rest + share.high) / std::max(rest + share.low, 1e-30))
                   : 0;
    };
    std::array<double, model::factor_count> shares{};
    double total = 0;
    for (std::size_t factor = 0; factor < model::factor_count; ++factor) {
        const double net = swing(numerator, factor) - swing(denominator, factor);
        shares[factor] = net * net;
        total += shares[factor];
    }
    for (double& share : shares) {
        share = total > 1e-12 ? share / total : 0;
    }
    return shares;
}

} // namespace gpuadvise::study
