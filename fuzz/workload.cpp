// Takes a workload file from its bytes to the verdict, the advice and the reports.
#include "core/text.hpp"
#include "gpuadvise/report/answer.hpp"
#include "gpuadvise/report/render.hpp"
#include "gpuadvise/study/evaluate.hpp"
#include "gpuadvise/workload/read.hpp"
#include "support.hpp"
#include "workload_mutator.hpp"

#include <algorithm>
#include <cmath>

namespace {

using namespace gpuadvise;

/// The same on every machine: no profile folders, and no detection.
const profiles::Catalog& fixed_catalog() {
    static const profiles::Catalog catalog({.detect_cpu = [] {
        return json::object({{"profile", json::string("EPYC 7763")}});
    }});
    return catalog;
}

/// A fuzzer must not open whatever path it has made up.
bool may_name_a_file(const json::Value& value) {
    return to_lower(value.string).find(".json") != std::string::npos ||
           std::ranges::any_of(value.items, may_name_a_file) ||
           std::ranges::any_of(value.members, [](const json::Member& member) {
               return has_word("file workload sources", keyword_form(member.key)) ||
                      may_name_a_file(member.value);
           });
}

void check_interval(const Interval& interval) {
    fuzz::require(0 <= interval.low && interval.low <= interval.mid &&
                  interval.mid <= interval.high && std::isfinite(interval.high));
}

void check_answer(const workload::Workload& workload, bool with_reports) {
    const profiles::Catalog& catalog = fixed_catalog();
    report::Findings findings{workload,
                              study::evaluate(workload, catalog, {.explain = with_reports})};
    fuzz::require(!findings.answer.results.empty());
    for (const study::Result& result : findings.answer.results) {
        check_interval(result.speedup);
        check_interval(result.cpu_seconds);
        check_interval(result.gpu_seconds);
    }
    if (!with_reports) {
        return;
    }
    findings.decided = advice::evaluate_decision(workload, findings.answer, catalog);
    findings.advice.push_back(advice::advise(workload, findings.answer.results.front(), catalog));

    // There is an answer, so nothing below may be refused; JSON refuses NaN and infinity.
    bool written = false;
    fuzz::unless_refused([&] {
        json::parse(make_source("answer.json", json::write(report::answer_json(findings))));
        const std::string screen =
            report::to_text(report::answer_document(findings, report::Extent::screen));
        fuzz::require(screen.find('\x1B') == std::string::npos);
        const report::Document page =
            report::answer_document(findings, report::Extent::illustrated);
        fuzz::require(report::to_html(page).find("<script") == std::string::npos);
        written = !report::to_markdown(page).empty() &&
                  !report::to_csv(report::answer_table(findings)).empty();
    });
    fuzz::require(written);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    fuzz::unless_refused([&] {
        const std::string text(data, data + size);
        if (!may_name_a_file(json::parse(make_source("fuzz.json", text)))) {
            // Advice takes tens of evaluations, so only some inputs go that far.
            check_answer(workload::read_text(text), size % 8 == 0);
        }
    });
    return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
    return fuzz::mutate(data, size, room, seed, [&](const std::string& text) {
        json::Value document = json::parse(make_source("", text));
        fuzz::WorkloadMutator(seed).mutate(document);
        return json::write(document);
    });
}
