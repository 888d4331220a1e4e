#pragma once

#include "gpuadvise/advice/decision.hpp"

#include <cstdint>
#include <string>
#include <vector>

/// Whether a recorded decision still stands: the gate behind `gpuadvise check`.
namespace gpuadvise::advice {

enum class Severity : std::uint8_t { pass, warning, failure };

/// One thing that was checked.
struct CheckFinding {
    enum class Subject : std::uint8_t {
        decision,
        revisit,
        requirement,
        baseline,
        card,
        source,
        caveat
    };

    Subject subject = Subject::decision;
    Severity severity = Severity::pass;
    std::string name; ///< stable from run to run: "decision", "revisit", "require speedup.low >= 2"
    std::string text; ///< what was found, with the current values
    Place place;      ///< in the workload's file; nowhere for a requirement
};

/// A finding for `decision` and for `revisit`, where the workload has them; for the source files
/// that it depends on; for each warning; and for each requirement, which must hold on every GPU.
/// `too-close` is only a warning, so that a gate does not flap, and so is a baseline that a chosen
/// GPU does not beat. Throws InputError.
std::vector<CheckFinding> check_decision(const workload::Workload& workload,
                                         const study::Answer& answer, const DecisionAnswer& decided,
                                         const std::vector<expr::Expression>& requirements,
                                         const profiles::Catalog& catalog);

Severity worst_of(const std::vector<CheckFinding>& findings);

/// "1 of 3 conditions met on A100 (it takes all)", for a decision that has conditions.
std::string revisit_text(const workload::Decision& decision, const Revisit& revisit);
/// "gpu.fp64_ratio = 1/64, workers.gpu = 9"
std::string readings_text(const ConditionOutcome& outcome);

} // namespace gpuadvise::advice
