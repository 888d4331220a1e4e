#pragma once

#include "gpuadvise/report/answer.hpp"
#include "gpuadvise/report/plots.hpp"

#include <algorithm>
#include <string>
#include <vector>

/// Answers made up by hand, so that the tests of their looks do not move when the model is tuned.
namespace gpuadvise::test {

/// A fit on one GPU, with every kind of advice.
report::Findings plain_findings();
/// 30 stages and 40 GPUs with long names that hold markup, a capped batch and many warnings.
report::Findings crowded_findings();
report::SweepPlot sample_sweep();

inline std::vector<std::string> lines_of(const std::string& text) {
    std::vector<std::string> lines;
    for (std::size_t start = 0; start < text.size();) {
        const std::size_t end = std::min(text.find('\n', start), text.size());
        lines.push_back(text.substr(start, end - start));
        start = end + 1;
    }
    return lines;
}

/// Compares with tests/report/golden/NAME, or writes that file under scripts/update-goldens.
void check_golden(const std::string& name, const std::string& text);

} // namespace gpuadvise::test
