#include "gpuadvise/core/json.hpp"
#include "gpuadvise/report/escape.hpp"
#include "gpuadvise/version.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/program.hpp"

#include <algorithm>
#include <sstream>

namespace gpuadvise {
namespace {

using Words = std::vector<std::string>;

constexpr const char* fit_case = "tests/data/cases/xpcs-fit-database.json";

std::string output_of(const Words& words, const test::RunOptions& options = {}) {
    const test::RunResult result = test::run(words, options);
    INFO(result.err);
    REQUIRE(result.status == 0);
    return result.out;
}

std::vector<json::Value> results_for(Words words) {
    words.insert(words.end(), {"--format", "json"});
    return json::parse(make_source("answer", output_of(words))).find("results")->items;
}

void check_one_screen(const std::string& text) {
    INFO(text);
    const bool decides =
        text.find("\nRevisit") != std::string::npos || text.find("\nAgainst") != std::string::npos;
    CHECK(std::count(text.begin(), text.end(), '\n') <= (decides ? 40 : 35));
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        CHECK(report::display_width(line) <= 100);
    }
}

TEST_CASE("every case fits a screen, with its stages, and marks what it leaves out") {
    for (const std::string& path :
         test::list_files(test::source_path("tests/data/cases"), ".json")) {
        INFO(path);
        const std::string screen = output_of({path});
        check_one_screen(screen);
        CHECK_THAT(screen, ContainsSubstring("FLOP/byte"));
        CHECK_THAT(screen, !ContainsSubstring("\nEnergy") && !ContainsSubstring(",000,000x"));
    }
}

TEST_CASE("the screen shows the advice that each write-up arrived at") {
    for (const auto& [name, wanted] : std::vector<std::pair<std::string, std::string>>{
             {"xpcs-fit-as-stated", "remove the round trip"},
             {"xpcs-fit-as-stated", "the speed-up falls from"},
             {"xpcs-decision", "remove the round trip"},
             {"xpcs-decision", "1 of 3 conditions met"},
             {"xpcs-decision", "both rewrites"},
             {"blur-against-cluster", "Baseline"},
             {"blur-nvme", "run batches of 16, overlap batches"},
             {"sampler-9-workers", "one GPU process in place of 9 and run all 36 items as one"},
         }) {
        CHECK_THAT(output_of({"tests/data/cases/" + name + ".json"}), ContainsSubstring(wanted));
    }
}

TEST_CASE("a version compared with itself is a tie") {
    CHECK_THAT(output_of({"compare", fit_case, fit_case}), ContainsSubstring("A tie: "));
}

TEST_CASE("a wrong call exits 2 and says what to do, on standard error") {
    for (const auto& [words, wanted] : std::vector<std::pair<Words, std::string>>{
             {{}, "gpuadvise init"},
             {{"swep", fit_case}, "did you mean 'sweep'"},
             {{"nonsense"}, "neither a command nor a file"},
             {{"missing.json"}, "missing.json"},
             {{"--format", "json"}, "FILE is missing"},
             {{fit_case, "--fromat", "json"}, "did you mean '--format'"},
             {{fit_case, "--format", "markdwn"}, "did you mean 'markdown'"},
             {{fit_case, "--gpu"}, "'--gpu' needs a value"},
             {{fit_case, "--cpu", ""}, "--cpu"},
             {{fit_case, "--gpu", "RTX", "4090"}, "unexpected argument '4090'"},
             {{fit_case, "--gpu", "no such card"}, "no such card"},
             {{fit_case, "--set", "iteratons=3"}, "iterations"},
             {{fit_case, "--plot", "picture.png"}, "does not end in .svg"},
             {{fit_case, "--plot", "no/such/folder.svg"}, "no/such/folder.svg"}}) {
        const test::RunResult result = test::run(words);
        CHECK_THAT(result.err, ContainsSubstring(wanted));
        CHECK(result.status == 2);
        CHECK(result.out.empty());
    }
}

TEST_CASE("every command's help has an example") {
    CHECK(output_of({"--version"}) == "gpuadvise " + std::string(version) + "\n");
    const std::string help = output_of({"--help"});
    CHECK_THAT(help, ContainsSubstring("Examples:\n  gpuadvise "));
    std::istringstream lines(help.substr(help.find('\n', help.find("Commands")) + 1));
    int commands = 0;
    for (std::string line; std::getline(lines, line) && !line.empty();) {
        if (line.at(2) != ' ') {
            const std::string name = line.substr(2, line.find(' ', 2) - 2);
            const std::string own = output_of({name, "--help"});
            CHECK_THAT(own.substr(own.find("Examples:\n")), ContainsSubstring("gpuadvise " + name));
            CHECK(output_of({"help", name}) == own);
            ++commands;
        }
    }
    CHECK(commands > 0);
}

TEST_CASE("options go before or after the file, and - is standard input") {
    const std::string wanted = output_of({fit_case, "--set", "iterations=7", "--gpu", "L4"});
    CHECK_THAT(wanted, ContainsSubstring("7 iterations"));
    CHECK(output_of({"--gpu=L4", "--set", "iterations=7", fit_case}) == wanted);
    CHECK(output_of({"--set", "iterations=7", "-", "--gpu", "L4", "--format", "TEXT"},
                    {.input = test::read_file(test::source_path(fit_case)),
                     .environment = {"LC_ALL=de_DE.UTF-8"}}) == wanted);
    CHECK(output_of({"--format", "json", "profiles", "L4"}) ==
          output_of({"profiles", "L4", "--format", "json"}));
}

TEST_CASE("--cpu and --gpu replace the file's hardware, and results are ranked") {
    const std::vector<json::Value> results = results_for(
        {fit_case, "--cpu", "EPYC 7763", "--gpu", "L4", "--gpu", R"({"profile": "H100 SXM5"})"});
    REQUIRE(results.size() == 2);
    CHECK(results[0].find("cpu")->string == "epyc-7763");
    CHECK_THAT(results[0].find("gpu")->string, ContainsSubstring("h100"));
    for (const json::Value& result : results) {
        CHECK_FALSE(result.find("remedies")->items.empty());
        double parts = 0;
        for (const json::Member& part : result.find("breakdown")->members) {
            parts += part.value.number;
        }
        CHECK_THAT(parts, WithinRel(result.find("gpu_seconds")->find("mid")->number, 1e-9));
    }
}

TEST_CASE("each real case fits one screen, and leads with its verdict") {
    for (const std::string& path :
         test::list_files(test::source_path("tests/data/cases"), ".json")) {
        const std::string text = output_of({path});
        CHECK_THAT(text,
                   StartsWith(results_for({path}).front().find("verdict")->find("text")->string));
        // Scenarios, baselines and conditions follow the first screen.
        const json::Value file = json::parse(read_source(path));
        if (file.find("scenarios") == nullptr && file.find("baselines") == nullptr) {
            check_one_screen(text);
        }
    }
    check_one_screen(output_of({fit_case, "--gpu", "all"}));
}

TEST_CASE("--explain shows the working and the sources in every format") {
    for (const char* format : {"text", "markdown", "json", "csv", "html"}) {
        CHECK_THAT(output_of({fit_case, "--format", format, "--explain"}),
                   ContainsSubstring("achieved_bandwidth"));
        CHECK_THAT(output_of({fit_case, "--format", format}),
                   !ContainsSubstring("achieved_bandwidth"));
    }
}

TEST_CASE("--plot writes a picture beside the report, or in its place") {
    const test::TemporaryFolder folder;
    CHECK(output_of({fit_case, "--plot", folder.path("fit.svg")}) == output_of({fit_case}));
    CHECK_THAT(folder.read("fit.svg"), StartsWith("<svg ") && ContainsSubstring("Roofline"));
    CHECK(output_of({fit_case, "--plot", "-"}) == folder.read("fit.svg"));
}

TEST_CASE("a full disk is an error") {
    for (const char* word : {fit_case, "--help"}) {
        const test::RunResult result = test::run({word}, {.output_path = "/dev/full"});
        CHECK(result.status == 2);
        CHECK_THAT(result.err, ContainsSubstring("cannot write to standard output"));
    }
}

} // namespace
TEST_CASE("what a trace could not see stands under a verdict that the host decides") {
    const std::string text = output_of({"-"}, {.input = R"({"cpu": "EPYC 7763", "gpu": "L4",
        "traced": {"command": ["python", "a.py"], "notes": ["A solver is not modelled."]},
        "stages": [{"at": "a.py:1", "on": "host", "cpu_time": 2}]})"});
    CHECK(text.find("A solver is not modelled.") < text.find("Speed-up"));
    CHECK(text.find("A solver") == text.rfind("A solver"));
}

TEST_CASE("a Mac's GPU brings its CPU, unless one was chosen") {
    const test::RunOptions job{.input = R"({"precision": "fp32", "stages": [{"flops": 1e12}]})"};
    CHECK_THAT(output_of({"-", "--gpu", "M2 Max"}, job), !ContainsSubstring("No machine has both"));
    CHECK_THAT(output_of({"-", "--gpu", "M2 Max", "--cpu", "EPYC 7763"}, job),
               ContainsSubstring("No machine has both"));
}

} // namespace gpuadvise
