#pragma once

#include <functional>

/// Finding where an answer changes between two values.
namespace gpuadvise {

/// To so many significant digits.
double rounded(double value, int digits);

struct Bracket {
    double below = 0;
    double above = 0;
};

/// Narrows a bracket, where `holds` is false at `below` and true at `above`, until no value of
/// `digits` significant digits lies inside it. With `whole`, only whole values are tried.
Bracket bisect(Bracket bracket, int digits, bool whole, const std::function<bool(double)>& holds);

} // namespace gpuadvise
