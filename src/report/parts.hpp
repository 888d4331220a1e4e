#pragma once

#include "gpuadvise/report/document.hpp"
#include "gpuadvise/study/answer.hpp"

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

/// What the main report and the pictures both say about a result.
namespace gpuadvise::report {

/// A sentence in which backticks mark something to type.
Text sentence(std::string_view text, Tone tone = Tone::plain);

/// The workload's name, or else that of its file; empty for standard input.
std::string job_title(const workload::Workload& workload);

/// Where the GPU version's time goes, in seconds.
Bar time_bar(const study::Result& result);

/// The stages by falling weight: their larger share of the CPU's or the GPU's time.
struct WeighedStage {
    const study::StageResult* stage = nullptr;
    double weight = 0;
    double gpu_share = 0; ///< of all the stages' time in the GPU version
};
std::vector<WeighedStage> stages_by_weight(const study::Result& result);

/// "1 stage", "3 stages"; `plural` where an s will not do.
std::string count_of(double count, std::string_view noun, std::string_view plural = {});
std::string count_of(std::size_t count, std::string_view noun);

/// "0.42 EUR", or the bare amount where the file names no currency.
std::string money(double amount, const std::string& currency, int digits = 2);

json::Value strings_json(const std::vector<std::string>& words);

} // namespace gpuadvise::report
