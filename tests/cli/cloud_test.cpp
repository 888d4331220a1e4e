#include "gpuadvise/core/json.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/program.hpp"

namespace gpuadvise {
namespace {

/// A folder with a job of an hour on the CPU and six minutes on the GPU, and a price list.
class PricedJob {
public:
    PricedJob() {
        folder_.write("prices.json",
                      "\xEF\xBB\xBF// ours\r\n"
                      R"({"currency": "EUR", "region": "<b>|home", "date": "2026-11-01",
            "prices": {"c7i.8xlarge": 2, "g6.xlarge": "30",}})");
        folder_.write("job.json",
                      R"({"cpu": "c7i.8xlarge", "gpu": "g6.xlarge", "items": 1000, "batch_size": 10,
            "stages": [{"name": "work", "cpu_time": "3.6 * batch", "gpu_time": "0.36 * batch"}],
            "price_list": "prices.json", "runs_per_month": 100, "port_cost": 900, "latency_budget": "1 min",
            "decision": {"choice": "cpu-only", "reason": "It is the cheaper", "until": "cost.cheaper == 'gpu'"},
            "revisit": "payback.months < 12"})");
    }

    [[nodiscard]] test::RunResult run(std::vector<std::string> words, bool cheap = false) const {
        if (cheap) {
            words.insert(words.end(), {"--set", "price_per_hour.gpu=5"});
        }
        return test::run(words, {.folder = folder_.path()});
    }

private:
    test::TemporaryFolder folder_;
};

} // namespace

TEST_CASE("cost, payback and latency reach every format") {
    const PricedJob job;
    for (const char* format : {"text", "markdown", "html"}) {
        INFO(format);
        const std::string page = job.run({"job.json", "--format", format}, true).out;
        CHECK_THAT(page, ContainsSubstring("2 EUR a job on the CPU, 0.5 EUR on the GPU"));
        CHECK_THAT(page, ContainsSubstring("pays back in 6 months"));
        CHECK_THAT(page, ContainsSubstring("takes 36 s on the CPU, 3.6 s on the GPU"));
        CHECK_THAT(page, ContainsSubstring("2026-11-01"));
        CHECK((format == std::string("text") || page.find("<b>|") == std::string::npos));
    }
    CHECK_THAT(job.run({"job.json"}).out, ContainsSubstring("never pays back"));
    CHECK_THAT(job.run({"job.json", "--format", "csv"}, true).out,
               ContainsSubstring("payback_months_mid"));

    const json::Value dear =
        json::parse(make_source("answer", job.run({"job.json", "--format", "json"}).out));
    const json::Value& result = dear.find("results")->items.front();
    CHECK(result.find("payback")->find("never")->boolean);
    CHECK_THAT(result.find("payback")->find("monthly_saving")->find("mid")->number,
               WithinRel(-100, 1e-3));
    CHECK(result.find("latency")->find("gpu")->find("largest_batch")->number == 166);
    CHECK(result.find("cost")->find("prices")->find("gpu")->find("date")->string == "2026-11-01");
}

TEST_CASE("they reach the record's tables") {
    const PricedJob job;
    CHECK_THAT(job.run({"table", "job.json", "--kind", "cost"}, true).out,
               ContainsSubstring("6 months"));
    CHECK_THAT(job.run({"table", "job.json", "--kind", "latency"}).out, ContainsSubstring("166"));
    CHECK_THAT(job.run({"adr", "job.json"}).out, ContainsSubstring("The GPU costs more"));
    CHECK(job.run({"table", "job.json", "--kind", "instances"}).status == 2);
}

TEST_CASE("a gate trips once the GPU is the cheaper") {
    const PricedJob job;
    const test::RunResult dear = job.run({"check", "job.json"});
    CHECK(dear.status == 0);
    CHECK_THAT(dear.out, ContainsSubstring("never"));
    const test::RunResult cheap = job.run({"check", "job.json"}, true);
    CHECK(cheap.status == 1);
    CHECK_THAT(cheap.out, ContainsSubstring("cost.cheaper = gpu"));
    CHECK_THAT(cheap.out, ContainsSubstring("reopens the decision"));
}

TEST_CASE("a gate holds the chosen version to its limits") {
    const PricedJob job;
    const test::RunResult late = job.run({"check", "job.json", "--set", "deadline=30 min"});
    CHECK(late.status == 1);
    CHECK_THAT(late.out, ContainsSubstring("misses the deadline"));
    CHECK(job.run({"check", "job.json", "--set", "latency_budget=10 s"}).status == 1);
}

TEST_CASE("a record proposes a CPU instance where every GPU costs more") {
    const test::RunResult draft =
        test::run({"adr", "examples/gradient-descent.json", "--cpu", "c7i.large", "--gpu",
                   "p5.48xlarge", "--gpu", "p4d.24xlarge"});
    CHECK_THAT(draft.out, ContainsSubstring("without a GPU, because"));
}

TEST_CASE("a ranking names the cheapest and the quickest, and draws them") {
    const std::string job = "examples/holograms/job.json";
    const json::Value answer =
        json::parse(make_source("answer", test::run({job, "--format", "json"}).out));
    const json::Value& ranking = *answer.find("ranking");
    const std::string screen = test::run({job}).out;
    const std::string picture = test::run({job, "--plot", "-"}).out;
    for (const char* place : {"cheapest_gpu", "cheapest_cpu", "quickest_gpu", "quickest_cpu"}) {
        CHECK_THAT(screen, ContainsSubstring(ranking.find(place)->find("id")->string));
        CHECK_THAT(picture, ContainsSubstring(ranking.find(place)->find("id")->string + "</text>"));
    }
    CHECK(test::run({"check", job}).status == 0);
    CHECK(test::run({"check", job, "--set", R"(price_list={"prices": {"g6.xlarge": 0.01}})"})
              .status == 1);
}

} // namespace gpuadvise
