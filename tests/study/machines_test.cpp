#include "study/served.hpp"
#include "support/catch.hpp"

#include <algorithm>

namespace gpuadvise::study {
namespace {

using test::ask;
using test::served;

bool warns_of(const Result& result, const std::string& words) {
    return std::ranges::any_of(result.warnings, [&](const std::string& warning) {
        return warning.find(words) != std::string::npos;
    });
}

double width_of(const Interval& interval) {
    return interval.high / interval.low;
}

workload::Workload on_l4s() {
    return served(R"("cpu": "EPYC 7763", "gpu": "L4")");
}

/// Ten milliseconds of kernels for every hundred items, and nothing to copy.
workload::Workload timed_batches() {
    return workload::read_text(R"({"cpu": "EPYC 7763", "gpu": "L4", "items": 1e5, "batch_size": 100,
        "stages": [{"name": "load", "each": "job", "cpu_time": 5, "gpu_time": 5},
                   {"name": "work", "cpu_time": "batch ms", "gpu_time": "batch / 10 ms"}]})");
}

} // namespace

TEST_CASE("the GPU version runs on its own instance's processor") {
    const Result apart = ask(served(R"("cpu": "c7i.8xlarge", "gpu": "g6.xlarge")"));
    const Result together = ask(served(R"("cpu": "g6.xlarge", "gpu": "L4")"));
    CHECK(apart.gpu_seconds.mid == together.gpu_seconds.mid);
    CHECK(apart.cpu_seconds.mid ==
          ask(served(R"("cpu": "c7i.8xlarge", "gpu": "L4")")).cpu_seconds.mid);
    CHECK(width_of(apart.gpu_seconds) > width_of(together.gpu_seconds));

    const Result on_host =
        ask(served(R"("cpu": "c7i.8xlarge", "gpu": "g6.xlarge")"), {"stages.layers.on=host"});
    CHECK_THAT(on_host.gpu_seconds.mid, WithinRel(together.cpu_seconds.mid, 0.01));
    CHECK(on_host.verdict == Verdict::cpu_only);
}

TEST_CASE("a stated time is carried to the GPU's own host by the speed of its cores") {
    const Result result =
        ask(workload::read_text(R"({"cpu": {"profile": "EPYC 7763", "clock": "3 GHz"},
        "gpu": {"profile": "L4", "host": {"profile": "EPYC 7763", "name": "slow", "clock": "1.5 GHz"}},
        "stages": [{"on": "host", "cpu_time": 10}]})"));
    CHECK_THAT(result.cpu_seconds.mid, WithinRel(10, 1e-4));
    CHECK_THAT(result.gpu_seconds.mid, WithinRel(20, 1e-4));
}

TEST_CASE("a trace's times stay those of its own machine when the file names another CPU") {
    const auto seconds = [](const std::string& members) {
        return ask(workload::read_text(R"({"gpu": "L4", "stages": [{"on": "host", "cpu_time": 10}],
            "traced": {"machine": {"profile": "EPYC 7763", "clock": "3 GHz"}})" +
                                       members + "}"))
            .cpu_seconds.mid;
    };
    CHECK_THAT(seconds(""), WithinRel(10, 1e-4));
    CHECK_THAT(seconds(R"(, "cpu": {"profile": "EPYC 7763", "clock": "1.5 GHz"})"),
               WithinRel(20, 1e-4));
}

TEST_CASE("a trace's CPU time is not exact away from the sizes that it ran at") {
    const workload::Workload job =
        workload::read_text(R"({"cpu": "EPYC 7763", "gpu": "L4", "params": {"n": 8},
        "traced": {"size": {"n": [4, 8]}}, "timed_at": {"n": 8},
        "stages": [{"at": "a.py:1", "loops": ["n"], "flops": 1e9, "cpu_time": 1}]})");
    CHECK(width_of(ask(job).cpu_seconds) < 1.01);
    CHECK_THAT(width_of(ask(job, {"n=800"}).cpu_seconds), WithinRel(1.1 * 1.1, 0.01));
}

TEST_CASE("batches are spread over the cards") {
    const Result four = ask(timed_batches(), {"gpu.count=4"});
    CHECK(four.cards == 4);
    CHECK_THAT(four.gpu_seconds.mid, WithinRel(5 + 1000 * 0.01 / 4, 0.01));
    CHECK(width_of(four.gpu_seconds) > 1.5);
    CHECK(warns_of(four, "No timing of several cards"));

    const Result one = ask(on_l4s());
    const Result crowded = ask(on_l4s(), {"gpu.count=2", "workers.gpu=4"});
    CHECK_THAT(crowded.vram.needed_bytes, WithinRel(2 * one.vram.needed_bytes, 1e-6));
    CHECK(crowded.vram.context_bytes == 2 * one.vram.context_bytes);
}

TEST_CASE("items without a batch size are cut into one batch for each card") {
    const Result result =
        ask(workload::read_text(R"j({"cpu": "EPYC 7763", "gpu": "4x L4", "items": 1001,
        "arrays": {"x": ["batch", 1000]}, "stages": [{"code": "y = exp(x)"}]})j"));
    CHECK(result.cards == 4);
    CHECK(result.batch_size.gpu == 251);
    CHECK(result.batch_size.cpu == 1001);
}

TEST_CASE("cards share their host's links") {
    // 1,000 copies of 100 MB, over two links of 10 GB/s however many cards there are.
    const workload::Workload copies = workload::read_text(R"j({"items": 1000, "batch_size": 1,
        "cpu": {"profile": "EPYC 7763", "gpu_links": 2}, "gpu": {"profile": "H100 SXM5", "link": "10 GB/s", "count": 8},
        "transfer": {"pinned": true}, "arrays": {"x": ["batch", 1.25e7]}, "stages": [{"code": "s = sum(x)"}]})j");
    CHECK_THAT(ask(copies).breakdown.upload, WithinRel(1000 * 1e8 / 1e10 / 2, 0.01));
    CHECK_THAT(ask(copies, {"cpu.gpu_links=4"}).breakdown.upload, WithinRel(2.5, 0.01));
}

TEST_CASE("a coupled job uses one card, and is told how many cards' memory it needs") {
    const workload::Workload coupled = workload::read_text(
        R"j({"cpu": "EPYC 7763", "gpu": "L4", "params": {"n": 1e8}, "arrays": {"x": ["n"]}, "stages": [{"code": "s = sum(x)"}]})j");
    const Result four = ask(coupled, {"gpu.count=4"});
    CHECK(four.cards == 1);
    CHECK(four.gpu_seconds.mid == ask(coupled).gpu_seconds.mid);
    CHECK(warns_of(four, "uses one of the 4 cards"));
    CHECK(four.cards_needed() == 0);

    const Result large = ask(coupled, {"gpu.count=4", "n=7.5e9"}); // 60 GB, and 23 GB on a card
    CHECK(large.verdict == Verdict::vram_exceeded);
    CHECK(large.cards_needed() == 3);
}

TEST_CASE("a slice has its share of a card") {
    const auto gpu = [](const char* name) {
        return test::catalog().gpus(json::string(name)).front();
    };
    const auto whole = gpu("A100 SXM4 80GB");
    const auto slice = gpu("A100 SXM4 80GB MIG 1g.10gb");
    CHECK(slice->sm_count == 14);
    CHECK_THAT(slice->fp32, WithinRel(whole->fp32 * 14 / 108, 1e-3));
    CHECK(slice->bandwidth == whole->bandwidth / 8);
    CHECK(slice->usable_memory == 9.5 * 0x1p30);
    CHECK(gpu("NVIDIA A100-SXM4-80GB MIG 1g.10gb+me") == slice);
    CHECK(gpu("g6f.2xlarge")->fp32 == gpu("L4")->fp32 / 4);
    CHECK(gpu("NVIDIA A10-4Q")->memory == 4 * 0x1p30);
    CHECK_THROWS_WITH(gpu("A100 SXM4 80GB MIG 1g.5gb"), ContainsSubstring("no MIG slice '1g.5gb'"));
    CHECK_THROWS_WITH(gpu("c7i.large"), ContainsSubstring("has no GPU"));

    const Result part = ask(on_l4s(), {"gpu.slice=0.5"});
    CHECK(warns_of(part, "No timing of a slice"));
    CHECK(width_of(part.gpu_seconds) > width_of(ask(on_l4s()).gpu_seconds));
}

TEST_CASE("latency is that of one batch, without what the job does once") {
    const Result result =
        ask(timed_batches(), {"latency_budget=50.25 ms", "cold_start=true", "workers.gpu=4"});
    const auto& [cpu, gpu] = result.latency.value();
    CHECK_THAT(cpu.seconds.mid, WithinRel(0.1, 0.001));
    CHECK_THAT(gpu.seconds.mid, WithinRel(0.01, 0.01));
    CHECK(cpu.largest_batch == 50);
    CHECK_THAT(gpu.largest_batch.value(), WithinAbs(502, 1));
    CHECK(ask(timed_batches(), {"latency_budget=10 us"}).latency.value().gpu.largest_batch == 0);
}

TEST_CASE("latency counts a batch's own copies, and not those of the weights") {
    const Result job = ask(on_l4s(), {"latency_budget=20 ms"});
    const Result longer = ask(on_l4s(), {"items=8192000"});
    const Latency gpu = job.latency.value().gpu;
    CHECK_THAT(gpu.seconds.mid,
               WithinRel((longer.gpu_seconds.mid - job.gpu_seconds.mid) / 1000, 0.01));

    const auto slowest_at = [](double batch) {
        return ask(on_l4s(), {"batch_size=" + std::to_string(batch)})
            .latency.value()
            .gpu.seconds.high;
    };
    CHECK(slowest_at(gpu.largest_batch.value()) <= 0.02);
    CHECK(slowest_at(gpu.largest_batch.value() + 1) > 0.02);
}

} // namespace gpuadvise::study
