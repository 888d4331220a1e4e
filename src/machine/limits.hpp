#pragma once

#include <limits>
#include <string>

namespace gpuadvise::probe {

/// What Linux lets this process use. A limit that is not set, or not known, is infinite.
struct Limits {
    double processors = std::numeric_limits<double>::infinity(); ///< a container's quota
    double memory = std::numeric_limits<double>::infinity();     ///< a container's limit
    double free_memory = std::numeric_limits<double>::infinity();
};

/// From /proc and the control groups, version 1 or 2, under `root`.
Limits read_limits(const std::string& root = {});

/// The start of a file in /proc or /sys; empty if it cannot be read.
std::string read_system_file(const std::string& path);

/// The first number after `label` in such a file's text, or 0.
double number_after(const std::string& text, const std::string& label);

} // namespace gpuadvise::probe
