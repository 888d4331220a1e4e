#include "advice/advised.hpp"
#include "gpuadvise/advice/compare.hpp"
#include "gpuadvise/core/error.hpp"
#include "support/catch.hpp"
#include "support/program.hpp"

namespace gpuadvise::test {
namespace {

using Values = std::vector<double>;

workload::Workload relaxation() {
    return on_desktop(R"-("runtime": "numpy", "params": {"n": 1000}, "arrays": {"x": ["n"]},
        "stages": [{"code": "x = 0.5 * x + sin(x)"}], "outputs": ["x"], "iterations": 100)-");
}

advice::Sweep swept(const workload::Workload& workload, const std::vector<std::string>& over) {
    std::vector<advice::Axis> axes;
    std::ranges::transform(over, std::back_inserter(axes),
                           [](const std::string& one) { return advice::parse_axis(one); });
    return advice::sweep(workload, axes, test::catalog());
}

study::Result at_size(const workload::Workload& workload, double n) {
    return best_result(changed(workload, {"n=" + std::to_string(static_cast<long long>(n))}));
}

json::Value json_printed_by(std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--format", "json"});
    const RunResult result = run(arguments);
    INFO(result.err);
    REQUIRE(result.status == 0);
    return json::parse(make_source("output", result.out));
}

} // namespace

TEST_CASE("an axis is a range or a list") {
    const auto [text, values] = GENERATE(table<const char*, Values>({
        {"n=1e3..1e5", {1e3, 2e3, 5e3, 1e4, 2e4, 5e4, 1e5}},
        {"n=1e3..1e6:4", {1e3, 1e4, 1e5, 1e6}},
        {" n = 2**4 .. 2**8 : 5", {16, 32, 64, 128, 256}},
        {"workers=1..4", {1, 2, 3, 4}},
        {"n=1..9:5", {1, 3, 5, 7, 9}},
        {"share=0..1:5", {0, 0.25, 0.5, 0.75, 1}},
        {"n=50, 10,1_000,10", {10, 50, 1000}},
        {"n=[1,2]", {1, 2}},
        {"n=7", {7}},
    }));
    CAPTURE(text);
    CHECK(advice::parse_axis(text).values == values);
}

TEST_CASE("a faulty axis is refused, with the reason") {
    const auto [text, words] = GENERATE(table<const char*, const char*>({
        {"n", "a key and its values"},
        {"=1..5", "a key and its values"},
        {"n=", "missing"},
        {"n=1..", "missing"},
        {"n=1,,2", "missing"},
        {"n=5..1", "must rise"},
        {"n=1...5", "two dots"},
        {"n=1,000", "thousands"},
        {"n=1,000..2,000", "no comma"},
        {"n=1..9:1", "number of values"},
        {"n=1..9:1e9", "number of values"},
        {"n=-1..5", "--over"},
        {"n=1..1e999", "--over"},
        {"n=nan", "nan"},
    }));
    CAPTURE(text);
    CHECK_THROWS_WITH(advice::parse_axis(text), ContainsSubstring(words));
}

TEST_CASE("break-even and the largest fit are found between the points") {
    const workload::Workload job = relaxation();
    const advice::Series series = swept(job, {"n=10..1e11:6"}).series.front();
    const double even = series.break_even.value();
    CHECK(at_size(job, even).speedup.mid > 1);
    CHECK(at_size(job, even * 0.97).speedup.mid <= 1);
    CHECK(series.break_even_low.value() < even);
    CHECK(series.break_even_high.value() > even);
    CHECK(series.memory_wall);
    CHECK(series.at_wall.value().value == series.largest_fit);
    CHECK(at_size(job, series.largest_fit.value()).fits());
    CHECK_FALSE(at_size(job, series.largest_fit.value() * 1.03).fits());
    for (const advice::SweepPoint& point : series.points) {
        CHECK(point.speedup.mid == Approx(at_size(job, point.value).speedup.mid));
    }
}

TEST_CASE("a range that holds no threshold says so") {
    const advice::Series small = swept(relaxation(), {"n=1..20"}).series.front();
    CHECK_FALSE(small.break_even);
    CHECK_FALSE(small.memory_wall);
    CHECK(small.largest_fit == 20);
    CHECK(swept(relaxation(), {"n=1,1e12"}).series.front().break_even > 1);
    CHECK(swept(relaxation(), {"n=1e6,1e7"}).series.front().break_even == 1e6);
    CHECK_FALSE(swept(relaxation(), {"n=1e11,1e12"}).series.front().largest_fit);
}

TEST_CASE("values at which the workload is invalid are rounded or skipped") {
    const workload::Workload halved = on_desktop(
        R"("params": {"n": 8}, "arrays": {"x": ["n / 4"]}, "stages": [{"code": "y = x * 2"}])");
    const advice::Sweep rounded = swept(halved, {"n=100,101,102,1001.5"});
    Values values;
    std::ranges::transform(rounded.series.front().points, std::back_inserter(values),
                           &advice::SweepPoint::value);
    CHECK(values == Values{100, 104, 1004});
    CHECK_THAT(rounded.warnings.at(0), ContainsSubstring("101 to 104"));

    const advice::Sweep skipped = swept(real_case("sampler-9-workers"), {"workers=1,9,19,64"});
    CHECK(skipped.series.front().points.size() == 2);
    CHECK_THAT(skipped.warnings.at(0), ContainsSubstring("Skipped workers = 19 and 64"));

    CHECK_THROWS_AS(swept(relaxation(), {"m=1..5"}), InputError);
}

TEST_CASE("a grid has a series for each GPU and each value of its second axis") {
    const advice::Sweep grid = swept(changed(relaxation(), {R"(gpu=["L4", "H100 SXM5 80GB"])"}),
                                     {"n=100..1e7", "iterations=3,1000"});
    REQUIRE(grid.series.size() == 4);
    CHECK_THAT(grid.series[1].gpu->name, ContainsSubstring("H100"));
    CHECK(grid.series[1].second == 1000);
    CHECK(grid.series[1].break_even.value() < grid.series[0].break_even.value());
    CHECK_THROWS_AS(swept(relaxation(), {"n=1,2", "n=3,4"}), InputError);
}

TEST_CASE("two versions of one card keep their own series") {
    const auto job = changed(relaxation(), {R"(gpu=[{"profile": "L4", "memory": "4 GB"}, "L4"])"});
    const advice::Sweep sweep = swept(job, {"n=1e6..1e10"});
    REQUIRE(sweep.series.size() == 2);
    CHECK((sweep.series[0].largest_fit < sweep.series[1].largest_fit) ==
          (sweep.series[0].gpu->memory < sweep.series[1].gpu->memory));
    CHECK(sweep.series[0].largest_fit != sweep.series[1].largest_fit);
}

TEST_CASE("a spatial hash beats all pairs, GPU against GPU") {
    const advice::Comparison comparison =
        advice::compare({{"pairs", real_case("cell-overlap-10k-all-pairs")},
                         {"hashed", real_case("cell-overlap-10k-hashed")}},
                        std::nullopt, test::catalog());
    CHECK(comparison.best == 1);
    CHECK(comparison.versions[1].gpu_gain.mid > 20);
    CHECK(comparison.axis.value().key == "n");
    CHECK_FALSE(comparison.points.back().versions[0].result.fits());
    CHECK(at_size(real_case("cell-overlap-10k-all-pairs"), comparison.memory_walls[0].value())
              .fits());
    CHECK(comparison.memory_walls[0] > 10'010);
    CHECK_FALSE(comparison.memory_walls[1]);
    CHECK(comparison.warnings.empty());
}

TEST_CASE("errors that two versions share cancel, and their crossing is found") {
    const auto costing = [](const std::string& flops) {
        return on_desktop(R"("params": {"n": 1e4}, "stages": [{"flops": ")" + flops + R"("}])");
    };
    const advice::Comparison comparison =
        advice::compare({{"square", costing("1e4 * n * n")}, {"linear", costing("3e7 * n")}},
                        std::nullopt, test::catalog());
    const advice::Standing& linear = comparison.versions[1];
    CHECK(linear.gpu_gain.high / linear.gpu_gain.low < 1.02);
    CHECK(linear.result.gpu_seconds.high / linear.result.gpu_seconds.low > 1.1);
    REQUIRE(comparison.crossovers.size() == 2); // on the GPU and on the CPU
    for (const advice::Crossover& crossover : comparison.crossovers) {
        CHECK_THAT(crossover.value, WithinRel(3000, 0.01));
        CHECK(crossover.after == 1);
    }
}

TEST_CASE("versions of different sizes get a warning") {
    const advice::Comparison comparison =
        advice::compare({{"small", real_case("cell-overlap-10k-hashed")},
                         {"large", real_case("cell-overlap-100k-hashed")}},
                        std::nullopt, test::catalog());
    CHECK_THAT(comparison.warnings.at(0), ContainsSubstring("n is 10,010 in small"));
    CHECK(comparison.crossovers.empty());
}

TEST_CASE("sweep and compare print every format, and a picture") {
    const std::string pairs = case_path("cell-overlap-10k-all-pairs");
    const auto arguments = GENERATE_COPY(
        std::vector<std::string>{"sweep", pairs, "--over", "n=10..1e6"},
        std::vector<std::string>{"sweep", pairs, "--over", "n=10..1e6", "--over", "iterations=1,9"},
        std::vector<std::string>{"compare", pairs, case_path("cell-overlap-10k-hashed")});
    const auto [format, words] = GENERATE(table<std::string, const char*>(
        {{"text", "RTX A6000"}, {"markdown", "| "}, {"csv", "speedup_mid"}, {"html", "<svg"}}));
    const TemporaryFolder folder;
    std::vector<std::string> all = arguments;
    all.insert(all.end(), {"--format", format, "--plot", folder.path("plot.svg")});
    const RunResult result = run(all);
    CAPTURE(all, result.err);
    CHECK(result.status == 0);
    CHECK_THAT(result.out, ContainsSubstring(words));
    CHECK_THAT(folder.read("plot.svg"), ContainsSubstring("</svg>"));
}

TEST_CASE("the JSON of a sweep has points and thresholds for each GPU") {
    const json::Value answer = json_printed_by(
        {"sweep", case_path("matmul-10x10"), "--over", "n=2..1e6:8", "--gpu", "L4", "--gpu", "T4"});
    REQUIRE(answer.find("results")->items.size() == 2);
    const json::Value& first = answer.find("results")->items.front();
    CHECK(first.find("points")->items.size() == 8);
    CHECK(first.find("break_even")->number > 10);
    CHECK(first.find("break_even_interval")->find("low")->number <=
          first.find("break_even")->number);
    CHECK(first.find("largest_fit")->number < 1e6);

    const json::Value none =
        json_printed_by({"sweep", case_path("matmul-10x10"), "--over", "n=2,3"});
    CHECK(none.find("results")->items.front().find("break_even")->kind == json::Value::Kind::null);
}

TEST_CASE("a wrong call of sweep or compare exits 2 and prints no report") {
    const std::string file = case_path("matmul-10x10");
    const auto arguments = GENERATE_COPY(
        std::vector<std::string>{"sweep", file},
        std::vector<std::string>{"sweep", file, "--over", "size=1..9"},
        std::vector<std::string>{"sweep", file, "--over", "n=1..9", "--plot", "a.json"},
        std::vector<std::string>{"compare", file},
        std::vector<std::string>{"compare", file, file, "--over", "size=1..9"});
    const RunResult result = run(arguments);
    CHECK(result.status == 2);
    CHECK(result.out.empty());
    CHECK_FALSE(result.err.empty());
}

TEST_CASE("a sweep says from where the job fits, if not from the start") {
    const workload::Workload large = changed(relaxation(), {"n=3e8"});
    const advice::Series series = swept(large, {"gpu.memory=2e9,4e9,2e10,4e10"}).series.front();
    CHECK(series.smallest_fit.value() > 4e9);
    CHECK(series.smallest_fit.value() < 2e10);
    CHECK_FALSE(swept(relaxation(), {"n=10,100"}).series.front().smallest_fit);
}

} // namespace gpuadvise::test
