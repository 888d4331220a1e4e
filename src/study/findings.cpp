#include "study/findings.hpp"

#include "core/phrases.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/format.hpp"
#include "syntax/statements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

namespace gpuadvise::study {
namespace {

std::string assumption_of(const Guess& guess) {
    return guess.key == "trips"
               ? fmt::format(R"({} passes for {}: state "trips")", format_count(guess.value),
                             in_quotes(guess.code))
               : fmt::format(R"(a share of {}% for {}: state "share")",
                             format_number(100 * guess.value), in_quotes(guess.code));
}

/// A kernel's label points into the text of the statement that it comes from.
class StatementFinder {
public:
    explicit StatementFinder(const workload::Stage& stage) {
        expr::for_each_statement(stage.code, [&](const expr::Statement& statement) {
            by_text_[statement.value.text().data()] = &statement.value;
            for (const expr::Expression& target : statement.targets) {
                by_text_[target.text().data()] = &statement.value;
            }
        });
    }

    [[nodiscard]] const expr::Expression* find(std::string_view label) const {
        auto found = by_text_.upper_bound(label.data());
        if (found == by_text_.begin()) {
            return nullptr;
        }
        --found;
        return std::less<>()(label.data(), found->first + found->second->text().size())
                   ? found->second
                   : nullptr;
    }

private:
    std::map<const char*, const expr::Expression*> by_text_;
};

void add_lines_of(const Evaluation& evaluation, std::size_t index, Result& result) {
    const workload::Stage& stage = evaluation.cpu.setup.workload.stages[index];
    const StageResult& whole = result.stages[index];
    const StatementFinder finder(stage);
    std::map<const expr::Expression*, std::size_t> positions;
    const auto line_of = [&](const expr::Expression* statement) -> LineCost& {
        const auto [position, added] = positions.try_emplace(statement, result.lines.size());
        if (added) {
            LineCost& line = result.lines.emplace_back(
                LineCost{stage.at.empty() ? stage.name : stage.at, stage.source});
            if (statement != nullptr) {
                const Place place = statement->place_of(statement->root());
                line.source = statement->text();
                line.at =
                    stage.code_file.empty()
                        ? line.at
                        : fmt::format("{}:{}",
                                      place.source->name.substr(place.source->name.rfind('/') + 1),
                                      place.line());
            }
        }
        return result.lines[position->second];
    };
    for (const Version* version : {&evaluation.cpu, &evaluation.gpu}) {
        const bool gpu = version == &evaluation.gpu;
        const auto seconds = gpu ? &LineCost::gpu_seconds : &LineCost::cpu_seconds;
        const double all = (gpu ? whole.gpu : whole.cpu).seconds;
        const std::vector<double> weights =
            stage.at.empty() ? version->kernel_weights(index) : std::vector<double>();
        const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
        if (total <= 0) {
            line_of(nullptr).*seconds += all;
            continue;
        }
        const std::vector<plan::Kernel>& kernels =
            version->plan().calls[version->typical(index)].kernels.list;
        for (std::size_t kernel = 0; kernel < kernels.size(); ++kernel) {
            line_of(finder.find(kernels[kernel].label)).*seconds += all * weights[kernel] / total;
        }
    }
}

} // namespace

void add_findings(const Evaluation& evaluation, Result& result) {
    const workload::Workload& workload = evaluation.cpu.setup.workload;
    std::set<std::string> unknown;
    std::set<std::string> refused;
    for (std::size_t stage = 0; stage < workload.stages.size(); ++stage) {
        const plan::Call& call = evaluation.gpu.plan().calls[evaluation.gpu.typical(stage)];
        if (workload.stages[stage].skip) {
            continue;
        }
        for (const program::Guess& guess : call.findings.guesses) {
            result.guesses.push_back(
                {stage, std::string(guess.key), std::string(guess.code), guess.value});
        }
        for (const ops::Note& note : call.findings.notes) {
            if (note.is == ops::Note::Is::unknown) {
                result.stages[stage].unknown.push_back(note.text);
            }
            if (call.on_gpu) {
                (note.is == ops::Note::Is::unknown ? unknown : refused).insert(note.text);
            }
        }
    }
    constexpr std::size_t most = 3;
    for (const Guess& guess :
         std::span(result.guesses).first(std::min(most, result.guesses.size()))) {
        result.assumptions.push_back(assumption_of(guess));
    }
    if (result.guesses.size() > most) {
        result.assumptions.push_back(
            fmt::format("{} more trips or shares", result.guesses.size() - most));
    }
    if (!unknown.empty()) {
        result.assumptions.push_back(fmt::format(
            "unknown operations are priced as passes over memory, so the interval is wider: {}",
            phrases::listed({unknown.begin(), unknown.end()})));
    }
    result.reading_steps = evaluation.cpu.plan().steps;
    result.refused = !refused.empty();
    result.warnings.insert(result.warnings.end(), refused.begin(), refused.end());
}

void add_lines(const Evaluation& evaluation, Result& result) {
    for (std::size_t stage = 0; stage < result.stages.size(); ++stage) {
        add_lines_of(evaluation, stage, result);
    }
}

} // namespace gpuadvise::study
