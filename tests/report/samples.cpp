#include "report/samples.hpp"

#include "core/files.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

#include <cstdlib>

namespace gpuadvise::test {
namespace {

Interval around(double mid, double spread = 1.25) {
    return {mid / spread, mid, mid * spread};
}

std::shared_ptr<const profiles::Gpu> sample_gpu(const std::string& name) {
    profiles::Gpu gpu;
    gpu.id = "sample-gpu";
    gpu.name = name;
    gpu.figures = {{"fp64", "500 GFLOP/s", profiles::Basis::data_sheet, "A made-up data sheet"}};
    gpu.fp64 = 5e11;
    gpu.fp32 = 3.2e13;
    gpu.fp64_ratio = 1.0 / 64;
    gpu.memory = 16.5e9;
    gpu.bandwidth = 6e11;
    gpu.achieved_bandwidth = 5e11;
    gpu.power = 150;
    gpu.link.id = "pcie4-x16";
    gpu.link.name = "PCIe 4 x16";
    gpu.link_stated = true;
    return std::make_shared<const profiles::Gpu>(gpu);
}

std::shared_ptr<const profiles::Cpu> sample_cpu() {
    profiles::Cpu cpu;
    cpu.id = "sample-cpu";
    cpu.name = "Sample CPU";
    cpu.figures = {{"cores", "8", profiles::Basis::data_sheet, "A made-up data sheet"},
                   {"l3", "24 MB", profiles::Basis::assumed, "Usual for its class"}};
    cpu.defaulted = {"l3"};
    cpu.cores = 8;
    cpu.threads = 16;
    cpu.clock = 2.5e9;
    cpu.fp64_flops_per_cycle = 16;
    cpu.bandwidth = 8e10;
    cpu.achieved_bandwidth = 6e10;
    cpu.power = 45;
    return std::make_shared<const profiles::Cpu>(cpu);
}

study::StageResult sample_stage(std::string name, double flops, double bytes, double gpu_seconds) {
    const study::Bound bound = flops > bytes ? study::Bound::compute : study::Bound::memory;
    return {
        .name = std::move(name),
        .cpu = {50, 4 * gpu_seconds, flops, bytes, 1, 3.2e11, 6e10, bound, 4 * gpu_seconds / 50},
        .gpu = {50, gpu_seconds, flops, bytes, 1, 5e11, 5e11, bound, gpu_seconds / 50}};
}

study::Result sample_result(const std::string& gpu, double speedup) {
    study::Result result{sample_cpu(), sample_gpu(gpu)};
    result.speedup = around(speedup);
    result.verdict = study::verdict_for(result.speedup, 1.2);
    result.cpu_seconds = around(16, 1.125);
    result.gpu_seconds = around(16 / speedup);
    result.breakdown.add(
        {.compute = 0.125, .launch = 0.005, .upload = 0.02, .download = 0.475, .host = 0.375},
        result.gpu_seconds.mid);
    result.bound = study::Bound::transfer;
    result.vram = {1.7e9, 1.6e10, 5e8, {{"J", 1.29e9}, {"data", 1.84e8}}};
    result.threads = 16;
    result.workers = {1, 1};
    result.iterations = 50;
    result.uses_fp64 = true;
    result.launches = 50;
    result.round_trips = 50;
    result.upload_bytes = 1.84e8;
    result.download_bytes = 6.45e10;
    result.start_up_seconds = {0.5, 2.5};
    result.stages = {sample_stage("jacobian", 3.2e9, 1.6e9, 1),
                     sample_stage("step", 6e8, 1.5e9, 3)};
    result.stages[1].on_host = true;
    result.copies = {{"data", true, false, 1.84e8, 1, 0.16}, {"J", false, true, 1.29e9, 50, 3.8}};
    result.doubts = {{model::Factor::copies, "copy rate", 0.75, "time one download of J"}};
    result.assumptions = {"pageable host buffers", "20 FLOPs an entry"};
    return result;
}

advice::Remedy sample_remedy(const std::string& name, workload::Settings set, double speedup) {
    return {.ids = {"sample"},
            .name = name,
            .set = std::move(set),
            .result = sample_result("Sample GPU", speedup),
            .seconds_saved = 8 - 16 / speedup,
            .gain = speedup / 2};
}

advice::Advice sample_advice() {
    const workload::Setting once{"transfer", json::string("once")};
    const workload::Setting single{"precision", json::string("fp32")};
    advice::Advice advice;
    advice.remedies = {
        sample_remedy("keep J on the GPU", {once}, 8), sample_remedy("use fp32", {single}, 4),
        sample_remedy("pin the buffers", {{"transfer.pinned", json::boolean(true)}}, 2.5)};
    advice.remedies[1].note = "Seven digits may be too few.";
    advice.combination = sample_remedy("keep J on the GPU and use fp32", {once, single}, 32);
    advice.rival = {sample_remedy("fuse the CPU version", {{"fuse", json::boolean(true)}}, 2), 0.5,
                    false, "Fusing the CPU version gets 50% of the gain with no GPU."};
    advice.ceilings.free_transfers = around(4);
    return advice;
}

} // namespace

report::Findings plain_findings() {
    report::Findings findings;
    findings.workload.name = "Sample fit";
    findings.workload.gpus = {json::string("Sample GPU")};
    findings.runtimes = {{"numpy", "NumPy"}, {"numpy", "CuPy"}};
    findings.runtimes.gpu.figures = {{"gpu.call", "9,000", profiles::Basis::fitted, "Timings"}};
    findings.workload.transfer.pattern = workload::Pattern::per_iteration;
    findings.workload.decision.price_per_hour = {1.125, 4.5};
    findings.answer.results = {sample_result("Sample GPU", 2)};
    findings.advice = {sample_advice()};
    return findings;
}

report::Findings crowded_findings() {
    const std::string awkward =
        " <script>\"畳み込み\" & *very* long | name, which goes on and on and on \x1b[2J";
    report::Findings findings = plain_findings();
    findings.workload.name += awkward;
    findings.answer.results.clear();
    for (int i = 0; i < 40; ++i) {
        const std::string name = "GPU " + std::to_string(i) + awkward;
        findings.answer.results.push_back(sample_result(name, 1.25 / (1 + i)));
        findings.answer.warnings.push_back("Card " + std::to_string(i) + " has no fp64: skipped.");
    }
    study::Result& best = findings.answer.results.front();
    best.items = 100'000;
    best.batch_size = {100'000, 12'500};
    best.batches = {1, 8};
    best.batch_capped = true;
    best.stages.clear();
    double flops = 1e3;
    for (int i = 0; i < 30; ++i) {
        flops *= 1.5;
        best.stages.push_back(sample_stage(std::to_string(i) + awkward, flops, 1e5 * (1 + i % 4),
                                           0.01 * (1 + i % 7)));
        best.assumptions.push_back("assumption number " + std::to_string(i));
    }
    return findings;
}

report::SweepPlot sample_sweep() {
    report::Curve curve{"Sample GPU", {}, 2.5e4, 3e7};
    double size = 100;
    for (const double speedup : {0.05, 0.4, 4.0, 18.0, 24.0, 3.0}) {
        size *= 10;
        curve.points.push_back({size, around(speedup)});
    }
    return {"Sample fit", "n", {curve}, 2};
}

void check_golden(const std::string& name, const std::string& text) {
    const std::string path = source_path("tests/report/golden/" + name);
    if (std::getenv("GPUADVISE_UPDATE_GOLDENS") != nullptr) {
        replace_file(path, text);
    }
    INFO(name << " differs; if that is meant, run scripts/update-goldens");
    CHECK(text == read_file(path));
}

} // namespace gpuadvise::test
