#include "report/parts.hpp"

#include "gpuadvise/core/format.hpp"

#include <algorithm>

namespace gpuadvise::report {

Text sentence(std::string_view text, Tone tone) {
    Text whole;
    while (true) {
        const std::size_t open = text.find('`');
        const std::size_t close = open == std::string_view::npos ? open : text.find('`', open + 1);
        if (close == std::string_view::npos) {
            return whole + Text(std::string(text), tone);
        }
        whole += Text(std::string(text.substr(0, open)), tone) +
                 code(std::string(text.substr(open + 1, close - open - 1)));
        text.remove_prefix(close + 1);
    }
}

std::string job_title(const workload::Workload& workload) {
    const Source* file = workload.document ? workload.document->place.source.get() : nullptr;
    if (!workload.name.empty() || file == nullptr || file->name == "<stdin>") {
        return workload.name;
    }
    const std::string name = file->name.substr(file->name.rfind('/') + 1);
    return name.substr(0, name.rfind('.'));
}

Bar time_bar(const study::Result& result) {
    const model::Breakdown& parts = result.breakdown;
    return {"GPU time",
            {{"kernels", parts.kernels(), 0},
             {"launches", parts.launch, 2},
             {"upload", parts.upload, 1},
             {"download", parts.download, 3},
             {"sync", parts.sync, 6},
             {"host", parts.host, 4},
             {"I/O", parts.io, 5},
             {"start-up", parts.start_up, 7}}};
}

std::vector<WeighedStage> stages_by_weight(const study::Result& result) {
    workload::BySide<double> total;
    for (const study::StageResult& stage : result.stages) {
        total.cpu += stage.cpu.seconds;
        total.gpu += stage.gpu.seconds;
    }
    std::vector<WeighedStage> stages;
    stages.reserve(result.stages.size());
    for (const study::StageResult& stage : result.stages) {
        const double cpu_share = total.cpu > 0 ? stage.cpu.seconds / total.cpu : 0;
        const double gpu_share = total.gpu > 0 ? stage.gpu.seconds / total.gpu : 0;
        stages.push_back({&stage, std::max(cpu_share, gpu_share), gpu_share});
    }
    std::stable_sort(
        stages.begin(), stages.end(),
        [](const WeighedStage& a, const WeighedStage& b) { return a.weight > b.weight; });
    return stages;
}

std::string count_of(double count, std::string_view noun, std::string_view plural) {
    const std::string number = format_count(count) + " ";
    if (count == 1) {
        return number + std::string(noun);
    }
    return number + (plural.empty() ? std::string(noun) + "s" : std::string(plural));
}

std::string count_of(std::size_t count, std::string_view noun) {
    return count_of(static_cast<double>(count), noun);
}

std::string money(double amount, const std::string& currency, int digits) {
    return format_number(amount, digits) + (currency.empty() ? "" : " " + currency);
}

json::Value strings_json(const std::vector<std::string>& words) {
    json::Value list = json::array();
    for (const std::string& word : words) {
        list.items.push_back(json::string(word));
    }
    return list;
}

} // namespace gpuadvise::report
