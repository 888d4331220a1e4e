#include "gpuadvise/advice/check.hpp"
#include "gpuadvise/core/error.hpp"
#include "gpuadvise/report/record.hpp"
#include "gpuadvise/workload/read.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

#include <algorithm>

namespace gpuadvise::advice {
namespace {

/// A job whose stated times make its verdict independent of the model's figures.
std::string timed_job(const std::string& more, const std::string& gpu_time = "0.25") {
    return R"({"cpu": "EPYC 7763", "gpu": "A100 SXM4 80GB", "params": {"n": 1000, "zero": 0},
        "arrays": {"x": ["n", 3]}, "iterations": 10, "workers": {"cpu": 1, "gpu": 1},
        "stages": [{"name": "main loop", "reads": ["x"], "cpu_time": 1, "gpu_time": )" +
           gpu_time + "}], " + more + "}";
}

report::Record record_of_text(const std::string& text) {
    return report::make_portable_record(workload::read_text(text), {});
}

report::Record record_of_file(const std::string& path) {
    return report::make_portable_record(workload::read_file(path), {});
}

report::Record record_of_case(const std::string& name) {
    return record_of_file(test::source_path("tests/data/cases/" + name + ".json"));
}

ConditionOutcome outcome_of(const std::string& condition) {
    static const report::Record record = record_of_text(timed_job(R"("decision": "gpu")"));
    return test_condition(expr::parse_condition(condition, {}), record.workload,
                          record.answer.results.front(), record.catalog);
}

const study::Result& on_card(const ScenarioAnswer& scenario, const std::string& card) {
    const auto found = std::find_if(scenario.results.begin(), scenario.results.end(),
                                    [&](const auto& one) { return one.gpu->id.starts_with(card); });
    REQUIRE(found != scenario.results.end());
    return *found;
}

TEST_CASE("conditions hold when they should, and not when negated") {
    const std::string condition = GENERATE(
        "gpu.fp64_ratio >= 1/2", "gpu.memory > 40 GiB and cpu.cores == 64", "3 < speedup.mid < 5",
        "speedup.low <= speedup and speedup <= speedup.high", "verdict == 'gpu'",
        "'CPU_ONLY' != verdict", "verdict == decision", "vram.fits and not transfer.pinned",
        "transfer.overlap == false", "transfer == 'once' and transfer.pattern != 'per-iteration'",
        "n == 1000 and params.n * 3 == arrays.x.elements", "precision == 'double'",
        "precision != 'float32'", "runtime.gpu == 'native' and runtime != 'jax'",
        "gpu == 'NVIDIA A100-SXM4-80GB' and gpu.name != 'H100 SXM5'", "cpu != 'EPYC 9654'",
        "gpu.vendor == 'nvidia' and gpu.vendor != 'AMD' and gpu.category != 'laptop'",
        "stages.main_loop.on == 'gpu' and stages.main_loop.repeat == 1", "GPU.FP64 > cpu.fp64",
        "workers.gpu == 1 and iterations == 10 and min_speedup == 1.2", "0.1 + 0.2 <= 0.3",
        "gpu.link > 10 Gbit/s and gpu.fp64 > 1 TFLOPS and speedup > 2x and cpu.clock > 1 GHz",
        "max(n, 5) == 1000 and -n < 0", "zero == 0 or n / zero > 1",
        "not (zero > 0 and n / zero > 1)", "not 5 < 1 < 2 < 3", "n < 1 or n < 2 or n > 3");
    CAPTURE(condition);
    CHECK(outcome_of(condition).met);
    CHECK_FALSE(outcome_of("not (" + condition + ")").met);
}

TEST_CASE("a slip in a condition is an error, even where it is not reached") {
    const auto [condition, message] = GENERATE(table<std::string, const char*>({
        {"gpu.fp64_raito > 0", "did you mean 'gpu.fp64_ratio'?"},
        {"vram.x > 0", "vram.needed_bytes"},
        {"N > 0", "unknown name 'N'"},
        {"stages.mainloop.on == 'gpu'", "did you mean 'stages.main_loop.on'?"},
        {"verdict == too_close", "put text in quotes"},
        {"verdict == 'cpu_onyl'", "did you mean 'cpu-only'?"},
        {"transfer.pattern != 'per-iter'", "is never 'per-iter'"},
        {"precision == 'fp46'", "is never 'fp46'"},
        {"runtime == 'jaxx'", "jaxx"},
        {"gpu == 'A100 SXM4 60GB'", "A100 SXM4 60GB"},
        {"gpu.vendor == 'nvida'", "is never 'nvida'"},
        {"verdict == 1", "cannot be compared"},
        {"gpu.memory > '24'", "cannot be compared"},
        {"transfer.pinned == 'true'", "cannot be compared"},
        {"verdict == gpu", "is never"},
        {"verdict > 'gpu'", "where a number is needed"},
        {"'verdict' == 'gpu'", "both sides are in quotes"},
        {"speedup.mid", "where a condition is needed"},
        {"squrt(n) > 1", "unknown function"},
        {"gpu.memory >= 24", "write 24 GB"},
        {"24 ms < gpu.memory", "cannot be measured in 'ms'"},
        {"gpu.bandwidth > 900 GB", "such as GB/s"},
        {"gpu.bandwidth > 900 Gb/s", "bits or bytes?"},
        {"speedup.low > 2 s", "is a ratio"},
        {"items > 1", "this workload has no 'items'"},
    }));
    CAPTURE(condition);
    CHECK_THROWS_WITH(outcome_of(condition), ContainsSubstring(message));
    CHECK_THROWS_WITH(outcome_of("n > 0 or " + condition), ContainsSubstring(message));
    CHECK_THROWS_WITH(outcome_of("n < 0 and " + condition), ContainsSubstring(message));
}

TEST_CASE("a condition reports each name's value once, and survives great length") {
    CHECK(
        readings_text(outcome_of("n < 0 and gpu.fp64_ratio > 0 and n > 1 and verdict == 'gpu'")) ==
        "n = 1,000, gpu.fp64_ratio = 1/2, verdict = gpu");
    CHECK_THROWS_WITH(outcome_of("n / zero > 1"), ContainsSubstring("division by zero"));
    std::string sum = "n";
    for (int term = 1; term < 100'000; ++term) {
        sum += "+n";
    }
    CHECK(outcome_of(sum + " == 1e8").met);
}

TEST_CASE("a sum adds its parts' times, and their errors move together") {
    const report::Record record = record_of_text(timed_job(R"("scenarios": [
        {"name": "a"}, {"name": "b", "set": {"iterations": 30, "min_speedup": 9}},
        {"name": "both", "sum": ["a", "b"]}, {"name": "twice", "sum": ["a", "a"]}])",
                                                           "[0.2, 0.3]"));
    const auto result = [&](std::size_t at) { return record.decided.scenarios[at].results.at(0); };
    CHECK(result(2).gpu_seconds.mid ==
          Approx(result(0).gpu_seconds.mid + result(1).gpu_seconds.mid));
    CHECK(result(2).cpu_seconds.mid == Approx(40).epsilon(0.01));
    CHECK(result(2).breakdown.total() == Approx(result(2).gpu_seconds.mid));
    CHECK(result(3).speedup.low == Approx(result(0).speedup.low));
    CHECK(result(3).speedup.high == Approx(result(0).speedup.high));
    CHECK(result(1).verdict == study::Verdict::cpu_only);
    CHECK(result(2).verdict == study::Verdict::gpu);
}

TEST_CASE("sums go GPU by GPU, and fit only if each part does") {
    const auto with_parts = [](const std::string& second) {
        return record_of_text(R"({"cpu": "EPYC 7763", "gpu": ["H100 SXM5", "Tesla T4"],
            "jacobian": [1000, 7], "scenarios": [{"name": "a"}, {"name": "b", "set": )" +
                              second + R"(}, {"sum": ["a", "b"]}]})")
            .decided.scenarios[2];
    };
    const ScenarioAnswer large = with_parts(R"({"jacobian": [4e8, 7]})");
    REQUIRE(large.results.size() == 2);
    CHECK(large.results[0].fits());
    CHECK(large.results[1].verdict == study::Verdict::vram_exceeded);
    CHECK(with_parts(R"({"gpu": ["Tesla T4", "L4"]})").results.size() == 1);
    CHECK_THROWS_WITH(with_parts(R"({"gpu": "L4"})"), ContainsSubstring("no GPU in common"));
}

TEST_CASE("baselines are times, rates or other workloads") {
    const test::TemporaryFolder folder;
    folder.write("old/slow.json", timed_job(R"("name": "slow")", "0.75"));
    const report::Record record =
        record_of_file(folder.write("job.json", timed_job(R"("baselines": [
        {"seconds": "5 s"}, {"seconds": 1}, {"workload": "old/slow.json"}])")));
    const std::vector<BaselineAnswer>& baselines = record.decided.baselines;
    REQUIRE(baselines.size() == 3);
    CHECK(baselines[0].speedup.mid == Approx(2).epsilon(0.01));
    CHECK(baselines[0].verdict == study::Verdict::gpu);
    CHECK(baselines[1].verdict == study::Verdict::cpu_only);
    CHECK(baselines[2].speedup.mid == Approx(3).epsilon(0.01));
    CHECK_THROWS_WITH(record_of_text(timed_job(R"("baselines": [{"items_per_second": 5}])")),
                      ContainsSubstring("has no 'items'"));
    CHECK_THROWS_AS(record_of_text(timed_job(R"("baselines": [{"seconds": 1e-320}])")), InputError);
}

TEST_CASE("revisit conditions must all hold on the same GPU, unless any will do") {
    const auto tripped = [](const std::string& revisit) {
        return record_of_text(R"({"cpu": "EPYC 7763", "gpu": ["H100 SXM5", "RTX 4090"],
            "jacobian": [1000, 7], "revisit": )" +
                              revisit + "}")
            .decided.revisit.tripped();
    };
    const std::string apart = R"(["gpu.fp64_ratio >= 1/2", "gpu.category == 'desktop'"])";
    CHECK_FALSE(tripped(apart));
    CHECK(tripped(R"({"any": )" + apart + "}"));
    CHECK(tripped(R"(["gpu.fp64_ratio < 1/2", "gpu.category == 'desktop'"])"));
    CHECK_FALSE(tripped(R"({"any": ["iterations > 1", "workers > 1"]})"));
}

TEST_CASE("files that name each other in a circle are an error, but shared files are not") {
    const test::TemporaryFolder folder;
    const auto naming = [&](const std::string& name, const std::string& other) {
        return folder.write(name, timed_job(R"("scenarios": [{"workload": ")" + other +
                                            R"("}], "baselines": [{"workload": "leaf.json"}])"));
    };
    folder.write("leaf.json", timed_job(R"("name": "leaf")"));
    naming("b.json", "leaf.json");
    CHECK(record_of_file(naming("a.json", "b.json")).decided.scenarios.size() == 1);
    naming("b.json", "./a.json");
    CHECK_THROWS_WITH(record_of_file(folder.path("a.json")), ContainsSubstring("in a circle"));
    CHECK_THROWS_WITH(record_of_file(naming("c.json", "c.json")), ContainsSubstring("in a circle"));
    CHECK_THROWS_WITH(record_of_file(naming("d.json", "lost.json")),
                      ContainsSubstring("d.json:3:") && ContainsSubstring("lost.json"));
}

TEST_CASE("hardware that is left to detection is refused wherever it hides") {
    const test::TemporaryFolder folder;
    folder.write("bare.json", R"({"jacobian": [1000, 7]})");
    const std::string more =
        GENERATE(R"("scenarios": [{"set": {"cpu": "Local"}}])",
                 R"("scenarios": [{"workload": "bare.json"}])",
                 R"("scenarios": [{"set": {"gpu": {"profile": "local"}}}])",
                 R"("baselines": [{"workload": "bare.json"}])",
                 R"("revisit": [{"workload": "bare.json", "when": "threads > 1"}])");
    CHECK_THROWS_WITH(record_of_file(folder.write("job.json", timed_job(more))),
                      ContainsSubstring("to detection"));
}

TEST_CASE("only a clear verdict against the decision fails the check") {
    const auto [gpu_time, cpu_only, gpu] = GENERATE(table<const char*, Severity, Severity>({
        {"0.25", Severity::failure, Severity::pass},
        {"[0.5, 1.2]", Severity::warning, Severity::warning},
        {"4", Severity::pass, Severity::failure},
    }));
    const auto severity = [time = gpu_time](const std::string& choice) {
        const report::Record record = record_of_text(timed_job(R"("decision": )" + choice, time));
        return worst_of(check_decision(record.workload, record.answer, {}, {}, record.catalog));
    };
    CHECK(severity(R"("cpu-only")") == cpu_only);
    CHECK(severity(R"("gpu")") == gpu);
}

TEST_CASE("a baseline that the GPU does not beat warns, and backs staying with it") {
    const auto record = [](const std::string& more, const std::string& seconds) {
        return record_of_text(
            timed_job(more + R"("baselines": [{"name": "cluster", "seconds": )" + seconds + "}]"));
    };
    const auto severity = [&](const std::string& seconds) {
        const report::Record made = record(R"("decision": "gpu", )", seconds);
        return worst_of(check_decision(made.workload, made.answer, made.decided, {}, made.catalog));
    };
    CHECK(severity("100") == Severity::pass);
    CHECK(severity("1") == Severity::warning);
    const auto staying = [&](const std::string& seconds) {
        const report::Record made = record(R"("decision": "cpu-only", )", seconds);
        return worst_of(check_decision(made.workload, made.answer, made.decided, {}, made.catalog));
    };
    CHECK(staying("1") == Severity::pass);
    CHECK(staying("100") == Severity::failure);
}

TEST_CASE("the XPCS record gives the answers in the cases' README") {
    const report::Record record = record_of_case("xpcs-decision");
    const std::vector<ScenarioAnswer>& scenarios = record.decided.scenarios;
    REQUIRE(scenarios.size() == 4);
    CHECK_THAT(on_card(scenarios[0], "a100").speedup.mid, WithinAbs(1.2, 0.8));
    const double one_process =
        record_of_case("sampler-single-process").answer.results[0].speedup.mid;
    for (const std::string card : {"a100", "h100"}) {
        CAPTURE(card);
        const double optimiser = on_card(scenarios[1], card).speedup.mid;
        const double chains = on_card(scenarios[2], card).speedup.mid;
        // The case's 100x rests on a timing of two iterations, which the first upload dominates.
        // Over 50, the measured times of each side allow an H100 more: see that README.
        CHECK(optimiser >= 10);
        CHECK(optimiser <= (card == "a100" ? 100 : 200));
        CHECK(chains >= 10 * one_process);
        CHECK(on_card(scenarios[3], card).speedup.mid > std::min(optimiser, chains));
        CHECK(on_card(scenarios[3], card).speedup.mid < std::max(optimiser, chains));
    }
    REQUIRE(record.decided.revisit.gpus.size() == 3);
    for (const RevisitOnGpu& on_gpu : record.decided.revisit.gpus) {
        CHECK(on_gpu.outcomes[0].met == (on_gpu.gpu->category == "datacenter"));
        CHECK_FALSE(on_gpu.outcomes[1].met);
        CHECK_FALSE(on_gpu.outcomes[2].met);
    }
}

TEST_CASE("the blur is within about twice the cluster") {
    const report::Record record = record_of_case("blur-against-cluster");
    CHECK(record.answer.results[0].speedup.mid ==
          Approx(record_of_case("blur-nvme").answer.results[0].speedup.mid));
    const BaselineAnswer& cluster = record.decided.baselines.at(1);
    CHECK(cluster.seconds.mid == Approx(118'287 / 141.13));
    CHECK(cluster.speedup.mid >= 0.8);
    CHECK(cluster.speedup.mid <= 2.1);
    CHECK(cluster.speedup.low > cluster.speedup.mid / 1.5); // the stated decoding time dominates
    CHECK(record.decided.baselines[0].verdict == study::Verdict::gpu);
}

} // namespace
} // namespace gpuadvise::advice
