#include "study/ask.hpp"
#include "support/catch.hpp"

#include <algorithm>

using namespace gpuadvise;
using study::Result;
using test::ask;
using test::on_a_server;

namespace {

/// 1,000 items in batches of 10, through one stage with these members.
workload::Workload in_batches(const std::string& stage) {
    return on_a_server(R"("params": {"p": 1e6}, "arrays": {"w": [10]}, "items": 1000,
                          "batch_size": 10, "stages": [{"name": "s", )" +
                       stage + "}]");
}

} // namespace

TEST_CASE("both sides do the same work, whatever their batch sizes") {
    const std::string stage =
        GENERATE(R"("flops": 1e11)", R"("flops": "p * 1e5")", R"("flops": "batch * 1e10")",
                 R"("cpu_time": "p * 1e-6")", R"("flops": 1e11, "cpu_time": "0.1 s")",
                 R"("io": {"bytes": "1 GB", "source": "1 GB/s"})",
                 R"("cpu_time": "1 s", "reads": ["w"], "on": "host")");
    CAPTURE(stage);
    const workload::Workload job = in_batches(stage);
    CHECK_THAT(ask(job, {"batch_size.gpu=300"}).gpu_seconds.mid,
               WithinRel(ask(job).gpu_seconds.mid, 0.01));
}

TEST_CASE("a stated time follows its batch") {
    const std::string stage =
        GENERATE(R"("cpu_time": "10 ms")", R"("cpu_time": "p * 1e-8")",
                 R"("cpu_time": "batch * 1 ms")", R"("cpu_time": "10 ms", "reads": ["w"])");
    CAPTURE(stage);
    CHECK_THAT(ask(in_batches(stage), {"batch_size=300"}).cpu_seconds.mid, WithinRel(1, 1e-6));
}

TEST_CASE("a count that follows the items through a param is not scaled twice") {
    const std::string flops = GENERATE("1e12", R"("n * 1e9")", R"("batch * 1e9")");
    const workload::Workload job =
        on_a_server(R"("params": {"n": 1000}, "items": "n", "stages": [{"cpu_time": 1, "flops": )" +
                    flops + "}]");
    CAPTURE(flops);
    CHECK_THAT(ask(job, {"n=2000"}).cpu_seconds.mid, WithinRel(2, 1e-3));
}

TEST_CASE("a time without counts follows its own side's hardware alone") {
    const workload::Workload job = in_batches(R"("cpu_time": "10 ms")");
    const Result stated = ask(job);
    for (const char* weaker : {"cpu=Core i9-13900H", "threads=1"}) {
        const Result changed = ask(job, {weaker});
        CHECK(changed.cpu_seconds.mid > 2 * stated.cpu_seconds.mid);
        CHECK(changed.cpu_seconds.high > 1.2 * changed.cpu_seconds.mid);
        CHECK_THAT(changed.gpu_seconds.mid, WithinRel(stated.gpu_seconds.mid, 0.01));
    }
    const Result other_card = ask(in_batches(R"("gpu_time": "10 ms")"), {"gpu=Tesla T4"});
    CHECK(other_card.gpu_seconds.mid > 2);
    CHECK(other_card.gpu_seconds.high > 1.2 * other_card.gpu_seconds.mid);
}

TEST_CASE("the gpu_time of a host stage holds once the stage is moved") {
    const workload::Workload job = on_a_server(R"("arrays": {"x": [1e8]}, "transfer": "resident",
        "stages": [{"name": "s", "code": "y = 2 * x", "on": "host", "gpu_time": "5 ms"}])");
    CHECK_THAT(ask(job, {"stages.s.on=gpu"}).gpu_seconds.mid, WithinRel(5e-3, 0.02));
}

TEST_CASE("counted arithmetic has the precision of the stage's arrays") {
    const workload::Workload job =
        on_a_server(R"("arrays": {"x": [10]}, "stages": [{"flops": 1e12, "reads": ["x"]}])");
    const auto seconds = [&](const std::string& precision, const std::string& dtype) {
        return ask(job, {"gpu=RTX 4090", "precision=" + precision, "arrays.x.dtype=" + dtype})
            .gpu_seconds.mid;
    };
    CHECK(seconds("fp64", "fp32") == seconds("fp32", "fp32"));
    CHECK(seconds("fp32", "fp64") == seconds("fp64", "fp64"));
    CHECK(seconds("fp64", "uint8") > 10 * seconds("fp32", "uint8"));
}

TEST_CASE("half of another CPU's error is kept, and the interval reaches both ends") {
    workload::Workload job = in_batches(R"("flops": 1e10)");
    const Result timed = ask(job);
    const Interval plain = ask(job, {"cpu=EPYC 7713"}).cpu_seconds;
    const auto exactly = [](double seconds) { return Interval{seconds, seconds, seconds}; };
    const double measured = 9 * timed.cpu_seconds.mid;
    job.measurement = std::make_shared<workload::Measurement>(
        workload::Measurement{std::make_shared<workload::Workload>(job),
                              exactly(measured),
                              {},
                              {{"s", exactly(measured / 100), {}}}});
    const Interval carried = ask(job, {"cpu=EPYC 7713"}).cpu_seconds;
    CHECK_THAT(carried.mid, WithinRel(3 * plain.mid, 0.01));
    CHECK(carried.low < 1.4 * plain.mid);
    CHECK(carried.high > 7 * plain.mid);
}

TEST_CASE("the working leads from the model's run to the stated one") {
    const Result result =
        ask(in_batches(R"("flops": 1e10, "cpu_time": "20 ms")"), {}, {.explain = true});
    const auto line_of = [&](const std::string& label) {
        const auto found = std::find_if(result.working.begin(), result.working.end(),
                                        [&](const auto& line) { return line.label == label; });
        REQUIRE(found != result.working.end());
        return *found;
    };
    CHECK(line_of("s: one run").numbers.starts_with(line_of("one run").value));
    CHECK(line_of("s: one run").value == "20 ms");
    CHECK(line_of("s: all runs").numbers == "100 × 20 ms");
}

TEST_CASE("the time of a whole iteration includes its reads") {
    const workload::Workload job = on_a_server(R"("cpu_time": "1 s",
        "stages": [{"flops": 1e9}, {"io": {"bytes": "400 MB", "source": "1 GB/s"}}])");
    CHECK_THAT(ask(job).cpu_seconds.mid, WithinRel(1, 1e-6));
}

TEST_CASE("a stage that only moves bytes needs no fp64 rate") {
    CHECK(ask(in_batches(R"("bytes": "1 GB")"), {"gpu=Apple M2"}).bound == study::Bound::memory);
}

TEST_CASE("code that ignores the size of its batch is warned of") {
    const workload::Workload job = workload::with_settings(
        in_batches(R"json("code": "y = exp(w)")json"),
        {workload::parse_setting("runtime=native"), workload::parse_setting("outputs=[]"),
         workload::parse_setting("precision=fp64")});
    REQUIRE(ask(job).warnings.size() == 1);
    CHECK_THAT(ask(job).warnings.front(), ContainsSubstring("No shape names `batch`"));
    CHECK(ask(job, {"batch_size=1"}).warnings.empty());
    CHECK(ask(job, {"stages.s.code=y = normal(batch, 10) @ w"}).warnings.empty());
}
