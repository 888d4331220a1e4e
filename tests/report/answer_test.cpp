#include "gpuadvise/report/escape.hpp"
#include "gpuadvise/report/render.hpp"
#include "report/samples.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

namespace gpuadvise::report {
namespace {

std::string screen_of(const Findings& findings) {
    return to_text(answer_document(findings, Extent::screen));
}

Findings explained_findings() {
    Findings findings = test::plain_findings();
    findings.answer.results.front().working = {
        {"GPU, stage jacobian", "arithmetic", "FLOPs / peak", "3.2 GFLOP / 500 GFLOP/s", "6.4 ms"}};
    return findings;
}

Findings overflowing_findings() {
    Findings findings = test::plain_findings();
    study::Result& result = findings.answer.results.front();
    result.verdict = study::Verdict::vram_exceeded;
    result.vram.needed_bytes = 4e10;
    result.fallback = {3, result.gpu_seconds, result.cpu_seconds, true};
    return findings;
}

void collect_keys(const json::Value& value, std::vector<std::string>& keys) {
    for (const json::Member& member : value.members) {
        keys.push_back(member.key);
        if (member.key != "set") {
            collect_keys(member.value, keys);
        }
    }
    for (const json::Value& item : value.items) {
        collect_keys(item, keys);
    }
}

void check_picture(const std::string& svg) {
    CHECK_THAT(svg, StartsWith("<svg ") && EndsWith("</svg>\n"));
    CHECK(svg == printable_lines(svg));
    for (const char* unwanted : {"<script", "nan", "inf", "=\"-", ",-"}) {
        CHECK_THAT(svg, !ContainsSubstring(unwanted));
    }
}

TEST_CASE("the main report matches its goldens", "[golden]") {
    const Findings plain = test::plain_findings();
    test::check_golden("plain.txt", screen_of(plain));
    test::check_golden("plain.csv", to_csv(answer_table(plain)));
    test::check_golden("plain.json", json::write(answer_json(plain)) + "\n");
    test::check_golden("plain.html", to_html(answer_document(plain, Extent::illustrated)));
    test::check_golden("explained.md",
                       to_markdown(answer_document(explained_findings(), Extent::full)));
    test::check_golden("crowded.txt", screen_of(test::crowded_findings()));
    test::check_golden("sweep.svg", sweep_svg(test::sample_sweep()));
}

TEST_CASE("the screen leads with the verdict and never overflows") {
    for (const Findings& findings :
         {test::plain_findings(), test::crowded_findings(), overflowing_findings()}) {
        const std::string screen = screen_of(findings);
        CHECK_THAT(screen, StartsWith(findings.answer.results.front().text()));
        const std::vector<std::string> lines = test::lines_of(screen);
        CHECK(lines.size() <= 35);
        for (const std::string& line : lines) {
            CHECK(display_width(line) <= 100);
        }
    }
}

TEST_CASE("a crowded screen keeps what matters, and the full report has the rest") {
    const Findings findings = test::crowded_findings();
    const std::string screen = screen_of(findings);
    for (const char* kept :
         {"time one download of J", "capped at 12,500 items", "items/s", "of 40: --full",
          "check range and precision", "--set transfer.pinned=true", "Card 0 has no fp64"}) {
        CHECK_THAT(screen, ContainsSubstring(kept));
    }
    const std::string full = to_markdown(answer_document(findings, Extent::full));
    for (const char* rest : {"GPU 39 ", "| 29 ", "assumption number 29", "Card 39 has no fp64"}) {
        CHECK_THAT(full, ContainsSubstring(rest));
    }
    CHECK_THAT(full, !ContainsSubstring("--full") && !ContainsSubstring("<script"));
}

TEST_CASE("both fall-backs are priced, and the better is named") {
    Findings findings = overflowing_findings();
    CHECK_THAT(screen_of(findings), ContainsSubstring("in 3 pieces: 8 s (6.4–10 s), the better") &&
                                        ContainsSubstring("stay on the CPU: 16 s (14–18 s)\n"));
    findings.answer.results.front().fallback->streaming_is_better = false;
    CHECK_THAT(screen_of(findings),
               ContainsSubstring("stay on the CPU: 16 s (14–18 s), the better"));
}

TEST_CASE("the manual names every key of the JSON") {
    Findings findings = explained_findings();
    findings.answer.results.push_back(overflowing_findings().answer.results.front());
    findings.answer.results.back().items = 10;
    findings.advice.front().size = {.result = findings.answer.results.front()};
    std::vector<std::string> keys;
    collect_keys(answer_json(findings), keys);
    const std::string manual = test::read_file(test::source_path("docs/reports.md")) +
                               test::read_file(test::source_path("docs/cost.md"));
    for (const std::string& key : keys) {
        INFO(key);
        CHECK(manual.find("`" + key + "`") != std::string::npos);
    }
}

TEST_CASE("pictures hold any names, counts and ranges") {
    study::Result result = test::crowded_findings().answer.results.front();
    const std::string crowded = overview_svg(result, "<script>");
    check_picture(crowded);
    CHECK_THAT(crowded, ContainsSubstring("18 lighter stages"));
    for (const double size : {0.0, 1e-30, 1e300}) {
        result.stages.front().gpu.flops = size;
        result.stages.back().cpu.bytes = size;
        result.cpu_seconds = {size, size, size};
        check_picture(overview_svg(result, ""));
    }
    result.stages.clear();
    check_picture(roofline_svg(result));
}

TEST_CASE("the roofline adds up a CPU's workers, but not a GPU's") {
    study::Result result = test::plain_findings().answer.results.front();
    result.workers = {4, 4};
    result.batches = {2, 2};
    CHECK_THAT(roofline_svg(result), ContainsSubstring("640 GFLOP/s, 120 GB/s") &&
                                         ContainsSubstring("500 GFLOP/s, 500 GB/s") &&
                                         ContainsSubstring("jacobian: 2 FLOP/byte, 160 GFLOP/s"));
}

TEST_CASE("a sweep marks break-even and the memory wall only where they are") {
    SweepPlot plot = test::sample_sweep();
    CHECK_THAT(sweep_svg(plot),
               ContainsSubstring("break-even at 25,000") && ContainsSubstring("memory wall at"));
    Curve& curve = plot.curves.front();
    curve.break_even = curve.points.front().x;
    curve.largest_fit = curve.points.back().x;
    CHECK_THAT(sweep_svg(plot),
               !ContainsSubstring("break-even") && !ContainsSubstring("memory wall"));

    for (const std::vector<CurvePoint>& points :
         std::vector<std::vector<CurvePoint>>{{},
                                              {{5, {1, 1, 1}}},
                                              {{0, {}}, {3, {1, 2, 3}}},
                                              {{1e-200, {1e-90, 1, 2}}, {1e200, {1, 2, 1e90}}}}) {
        check_picture(sweep_svg({"<script>", "<script>", {{"<script>", points, 1, 2}}}));
    }
    plot.curves.resize(11, Curve(curve));
    CHECK_THAT(sweep_svg(plot), ContainsSubstring("5 more curves"));
}

} // namespace
} // namespace gpuadvise::report
