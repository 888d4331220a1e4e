#include "gpuadvise/core/json.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/program.hpp"

namespace gpuadvise {
namespace {

const std::string timed_job = R"("params": {"n": 4e7}, "arrays": {"x": ["n"]}, "runtime": "numpy",
    "stages": [{"name": "<b>step", "code": "x = x * x + 1"}], "outputs": ["x"], "iterations": 10)";
const std::string unknown_machine = R"("machine": {"threads": 8,
    "cpu": {"name": "Nimbus 9000", "cores": 4, "threads": 8, "clock": 3e9, "l3": 1.6e7}})";

struct Files {
    test::TemporaryFolder folder;

    /// `measured` holds the members of the measurement file, and `job` further ones of the
    /// workload.
    [[nodiscard]] test::RunResult run(const std::string& measured,
                                      std::vector<std::string> arguments,
                                      const std::string& job = R"("gpu": "RTX 4090")") const {
        arguments.push_back(folder.write("job.json", "{" + timed_job + ", " + job + "}"));
        arguments.insert(arguments.end(),
                         {"--measured", folder.write("m.json", "{" + measured + "}")});
        return test::run(arguments);
    }
};

std::string record_of(const std::string& times) {
    return times + ", " + unknown_machine + R"(, "workload": {)" + timed_job + "}";
}

json::Value parsed_output(const test::RunResult& result) {
    INFO(result.err);
    REQUIRE(result.status == 0);
    return json::parse(make_source("output", result.out));
}

double best_figure(const json::Value& answer, const char* key, const char* end = "mid") {
    return answer.find("results")->items.at(0).find(key)->find(end)->number;
}

} // namespace

TEST_CASE("a CPU time from a machine in no profile anchors the answer, at other sizes too") {
    const Files files;
    const std::string record = record_of(R"("cpu_seconds": 7)");
    const json::Value answer = parsed_output(files.run(record, {"--format", "json"}));
    CHECK(best_figure(answer, "cpu_seconds") == Approx(7).epsilon(0.01));
    const json::Value& beside = *answer.find("measured")->find("cpu_seconds");
    CHECK(beside.find("measured")->number == 7);
    CHECK(beside.find("ratio")->number ==
          Approx(beside.find("predicted")->find("mid")->number / 7));
    CHECK(beside.find("ratio")->number != Approx(1).epsilon(0.05));

    const json::Value larger =
        parsed_output(files.run(record, {"--format", "json", "--set", "n=8e7"}));
    CHECK(best_figure(larger, "cpu_seconds") == Approx(14).epsilon(0.1));
    CHECK(json::write(*larger.find("measured")) == json::write(*answer.find("measured")));
}

TEST_CASE("a file written by hand holds for the job as it stands") {
    const std::string hardware = R"("cpu": "EPYC 7763", "gpu": "RTX 4090")";
    const json::Value answer =
        parsed_output(Files().run(R"("CPU-seconds": "3 s", "gpu_seconds": "500 ms", // by stopwatch
        )",
                                  {"--format", "json"}, hardware));
    CHECK(best_figure(answer, "cpu_seconds") == Approx(3).epsilon(0.01));
    CHECK(best_figure(answer, "speedup") == Approx(6).epsilon(0.02));
    CHECK(answer.find("measured")->find("speedup")->find("measured")->number == 6);
}

TEST_CASE("a measurement takes the place of a stated time, and is not added to it") {
    const std::string job = R"("gpu": "RTX 4090", "cpu_time": "30 s")";
    const json::Value answer =
        parsed_output(Files().run(record_of(R"("cpu_seconds": 7)"), {"--format", "json"}, job));
    CHECK(best_figure(answer, "cpu_seconds") == Approx(7).epsilon(0.01));
}

TEST_CASE("every format shows predicted beside measured") {
    const auto [format, shown] = GENERATE(table<std::string, std::string>({
        {"text", "Measured on Nimbus 9000"},
        {"markdown", "## Predicted beside measured"},
        {"html", "one run of &lt;b&gt;step"},
        {"csv", "predicted_cpu_seconds,measured_cpu_seconds"},
    }));
    const std::string times =
        R"("cpu_seconds": 7, "stages": [{"name": "<b>step", "cpu_seconds": 0.7}])";
    CHECK_THAT(Files().run(record_of(times), {"--format", format}).out, ContainsSubstring(shown));
}

TEST_CASE("a sweep is anchored too") {
    const auto result = Files().run(record_of(R"("cpu_seconds": 7)"),
                                    {"sweep", "--over", "iterations=10,20", "--format", "json"});
    std::vector<double> seconds;
    const auto collect = [&](const json::Value& value, const auto& self) -> void {
        if (const json::Value* time = value.find("cpu_seconds")) {
            seconds.push_back(time->find("mid")->number);
        }
        for (const json::Value& item : value.items) {
            self(item, self);
        }
        for (const json::Member& member : value.members) {
            self(member.value, self);
        }
    };
    collect(parsed_output(result), collect);
    REQUIRE(seconds.size() >= 2);
    CHECK(seconds[0] == Approx(7).epsilon(0.01));
    CHECK(seconds[1] == Approx(14).epsilon(0.01));
}

TEST_CASE("the time of a part of the job does not pass for that of the whole") {
    const std::string times =
        R"("cpu_seconds": 1e6, "left_out": ["other"], "stages": [{"name": "<b>step", "cpu_seconds": 0.7}])";
    const json::Value answer = parsed_output(Files().run(record_of(times), {"--format", "json"}));
    CHECK(best_figure(answer, "cpu_seconds") == Approx(7).epsilon(0.01));
    CHECK(answer.find("measured")->find("cpu_seconds") == nullptr);
}

TEST_CASE("a bad measurement is refused, with its place") {
    const std::string other = R"("cpu_seconds": 1, "workload": {"arrays": {"x": [9]}, "stages": )";
    const auto [measured, message] = GENERATE_COPY(table<std::string, std::string>({
        {R"("version": 2, "cpu_secs": 1)", "version"},
        {R"("cpu_second": 1)", "did you mean 'cpu_seconds'"},
        {R"("cpu_seconds": 0)", "'cpu_seconds'"},
        {R"("cpu_seconds": 1e300)", "'cpu_seconds'"},
        {R"("sampled": false)", "no 'cpu_seconds'"},
        {R"("stages": [{"name": "other", "cpu_seconds": 1}])", "no further stage 'other'"},
        {R"("cpu_seconds": 1, "machine": {"cpu": {"name": "X"}})", "cores"},
        {other + R"([{"name": "other", "code": "x = x * x + 1"}]})", "another workload"},
        {other + R"([{"name": "<b>step", "code": "x = x * x - 1"}]})", "had other code"},
    }));
    const auto result = Files().run(measured, {});
    CHECK(result.status == 2);
    CHECK_THAT(result.err, ContainsSubstring(message) && ContainsSubstring("m.json"));
}

TEST_CASE("a GPU time needs its GPU") {
    const auto result = Files().run(R"("gpu_seconds": 1)", {}, R"("cpu": "EPYC 7763")");
    CHECK(result.status == 2);
    CHECK_THAT(result.err, ContainsSubstring("of which GPU"));
}

TEST_CASE("bench does not write over the workload") {
    const test::TemporaryFolder folder;
    const std::string path = folder.write("job.json", "{" + timed_job + "}");
    CHECK(test::run({"bench", path, "--out", path}).status == 2);
    CHECK(folder.read("job.json") == "{" + timed_job + "}");
}

TEST_CASE("bench replaces only its own unedited output, or a script of the first release") {
    const test::TemporaryFolder folder;
    const std::string job = folder.write("job.json", "{" + timed_job + "}");
    const std::string out = folder.write("bench.py", "");
    const auto status = [&](const std::string& setting) {
        return test::run({"bench", job, "--out", out, setting}).status;
    };
    CHECK(status("--set=n=5") == 0);
    CHECK(status("--set=n=6") == 0);
    const std::string edited = folder.read("bench.py") + "# mine\n";
    static_cast<void>(folder.write("bench.py", edited));
    CHECK(status("--set=n=7") == 2);
    CHECK(folder.read("bench.py") == edited);
    CHECK(status("--force") == 0);
    static_cast<void>(
        folder.write("bench.py", "\"\"\"Times one workload. Written by gpuadvise bench.\n"));
    CHECK(status("--set=n=7") == 0);
}

TEST_CASE("a measurement of other code inside a loop is refused") {
    const test::TemporaryFolder folder;
    const auto job = [](const std::string& body) {
        return R"({"arrays": {"x": [9]}, "gpu": "T4", "cpu": "EPYC 7763", "stages": [{"code": "for _ in range(5):\n  )" +
               body + "\"}]}";
    };
    const std::string measured =
        folder.write("m.json", R"({"cpu_seconds": 1, "workload": )" + job("x = x + 1") + "}");
    CHECK(test::run({folder.write("same.json", job("x = x + 2")), "--measured", measured}).status ==
          0);
    CHECK_THAT(
        test::run({folder.write("other.json", job("x = exp(x)")), "--measured", measured}).err,
        ContainsSubstring("had other code"));
}

TEST_CASE("a slow CPU run makes the same host's copies slower too, but by less") {
    const Files files;
    const auto gpu_seconds = [&](const std::string& cpu_seconds) {
        return best_figure(
            parsed_output(files.run(R"("cpu_seconds": )" + cpu_seconds, {"--format", "json"},
                                    R"("cpu": "EPYC 7763", "gpu": "RTX 4090")")),
            "gpu_seconds");
    };
    const double slowdown = gpu_seconds("100") / gpu_seconds("0.001");
    CHECK(slowdown > 1.1);
    CHECK(slowdown < 1.5);
}

TEST_CASE("times written by hand hold at the file's own sizes") {
    const Files files;
    const auto seconds = [&](const std::string& size) {
        const test::RunResult result =
            files.run(R"("cpu_seconds": 7, "busy": true)", {"--format", "json", "--set", size},
                      R"("cpu": "EPYC 7763", "gpu": "RTX 4090")");
        CHECK_THAT(result.out, ContainsSubstring("was busy"));
        return best_figure(parsed_output(result), "cpu_seconds");
    };
    CHECK(seconds("n=4e7") == Approx(7).epsilon(0.01));
    CHECK(seconds("n=8e7") == Approx(14).epsilon(0.15));
}

} // namespace gpuadvise
