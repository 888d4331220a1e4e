#include "advised.hpp"
#include "gpuadvise/advice/cause.hpp"
#include "gpuadvise/advice/cost.hpp"
#include "support/catch.hpp"

namespace gpuadvise::test {
namespace {

using advice::CauseKind;
using study::Verdict;

/// Passes the settings as text, as a user would, and looks for the same figures on the same GPU.
void check_reproduces(const workload::Workload& workload, const workload::Settings& set,
                      const study::Result& promised) {
    std::vector<std::string> arguments;
    for (const workload::Setting& setting : set) {
        arguments.push_back(setting.key + "=" + json::write(setting.value));
    }
    CAPTURE(arguments);
    const study::Answer answer = study::evaluate(changed(workload, arguments), test::catalog());
    const auto found = std::ranges::find_if(answer.results, [&](const study::Result& result) {
        return result.gpu->id == promised.gpu->id;
    });
    REQUIRE(found != answer.results.end());
    CHECK(found->verdict == promised.verdict);
    CHECK(found->speedup.mid == Approx(promised.speedup.mid));
    CHECK(found->speedup.low == Approx(promised.speedup.low));
    CHECK(found->gpu_seconds.mid == Approx(promised.gpu_seconds.mid));
}

void check_advice_holds(const workload::Workload& workload, const study::Result& result) {
    const advice::Advice advice = advice::advise(workload, result, test::catalog());
    CHECK(std::ranges::is_sorted(advice.remedies, std::greater{}, &advice::Remedy::seconds_saved));
    for (const advice::Remedy& remedy : advice.remedies) {
        CAPTURE(remedy.name);
        CHECK((remedy.gain >= 1.05 || remedy.makes_it_fit));
        CHECK((remedy.result.fits() || !result.fits()));
        check_reproduces(workload, remedy.set, remedy.result);
    }
    if (advice.combination) {
        CHECK(advice.combination->ids.size() > 1);
        check_reproduces(workload, advice.combination->set, advice.combination->result);
    }
    if (advice.rival) {
        CHECK(advice.rival->remedy.result.cpu_seconds.mid < result.cpu_seconds.mid);
        check_reproduces(workload, advice.rival->remedy.set, advice.rival->remedy.result);
    }
    if (advice.size) {
        CHECK(advice.size->result.fits());
        check_reproduces(workload, advice.size->set, advice.size->result);
    }
    for (const auto& ceiling : {advice.ceilings.free_transfers, advice.ceilings.instant_kernels}) {
        CHECK((!ceiling || ceiling->mid >= 0.999 * result.speedup.mid));
    }
}

bool has_cause(const workload::Workload& workload, CauseKind kind, const std::string& words) {
    return std::ranges::any_of(
        advice::causes_of(workload, best_result(workload)), [&](const advice::Cause& cause) {
            return cause.kind == kind && cause.text.find(words) != std::string::npos;
        });
}

workload::Workload repeating(const std::string& code) {
    return on_desktop(R"("runtime": "numpy", "arrays": {"t": [100], "f": [100]}, "outputs": ["f"],
        "stages": [{"name": "term", "repeat": 200, "code": )" +
                      code + "}]");
}

} // namespace

TEST_CASE("every remedy for every case and GPU reproduces through --set") {
    for (const std::string& path : list_files(source_path("tests/data/cases"), ".json")) {
        CAPTURE(path);
        const workload::Workload workload = workload::read_file(path);
        for (const study::Result& result : study::evaluate(workload, test::catalog()).results) {
            check_advice_holds(workload, result);
        }
    }
}

TEST_CASE("remedies reproduce where a list of GPUs has overrides, and where there is no list") {
    const std::string job = R"-("cpu": "Core i9-13900K", "arrays": {"x": [1e8]}, "outputs": ["y"],
        "transfer": {"pattern": "once", "pinned": true}, "stages": [{"code": "y = exp(x)"}]})-";
    const std::string gpus = GENERATE(
        "", R"("gpu": [{"profile": "RTX 4090", "link": "pcie3 x4", "memory": "12 GB"}, "L4"], )");
    const workload::Workload workload = workload::read_text("{" + gpus + job);
    for (const study::Result& result : study::evaluate(workload, test::catalog()).results) {
        check_advice_holds(workload, result);
    }
}

TEST_CASE("the fit is told to remove the round trip") {
    const Advised fit(
        real_case(GENERATE("xpcs-fit-database", "xpcs-fit-as-stated", "xpcs-decision")));
    const advice::Remedy* keep = fit.remedy("keep-on-gpu");
    REQUIRE(keep != nullptr);
    CHECK(keep->name == "keep the Jacobian on the GPU to remove the round trip");
    CHECK(keep->result.speedup.mid > fit.result.speedup.mid);
    // With a stated time, halving the bytes also halves the kernels, which is worth more.
    CHECK(keep - fit.advice.remedies.data() <= (fit.workload.cpu_time ? 1 : 0));
}

TEST_CASE("the Newton loop is told to vectorise and to grow") {
    const Advised newton(real_case("newton-91"));
    REQUIRE(newton.leads_with("vectorise"));
    CHECK_THAT(newton.remedy("vectorise")->name,
               ContainsSubstring("series term") && !ContainsSubstring("coarse"));
    REQUIRE(newton.advice.size);
    CHECK(newton.advice.size->key == "total");
    CHECK(newton.advice.size->value > 500);
    CHECK(newton.advice.size->result.verdict == Verdict::gpu);
}

TEST_CASE("the blur is told to mend its storage first, and then to batch and overlap") {
    const Advised slow(real_case("blur-50mbit"));
    REQUIRE_FALSE(slow.advice.remedies.empty());
    CHECK(includes(slow.advice.remedies.front(), "storage"));

    const Advised nvme(real_case("blur-nvme"));
    CHECK_FALSE(nvme.suggests("storage"));
    CHECK(nvme.leads_with("batch"));
    CHECK(nvme.leads_with("overlap"));
}

TEST_CASE("the sampler is told to use one process with its chains batched") {
    const Advised sampler(real_case("sampler-9-workers"));
    REQUIRE(sampler.leads_with("one-process"));
    CHECK(includes(*sampler.remedy("one-process"), "batch"));
    CHECK(sampler.remedy("one-process")->result.workers.cpu == 9);
    // The loop can be compiled only once the test has left the host.
    CHECK(sampler.remedy("compile-loop") == nullptr);
    REQUIRE(sampler.advice.combination);
    CHECK(includes(*sampler.advice.combination, "one-process"));
    CHECK(includes(*sampler.advice.combination, "move-to-gpu"));
    CHECK(includes(*sampler.advice.combination, "compile-loop"));
}

TEST_CASE("a job that does not fit is told what would") {
    const Advised fit(real_case("xpcs-fit-22gb", {"gpu.usable_memory=15.7 GiB"}));
    for (const char* id : {"larger-card", "fp32"}) {
        REQUIRE(fit.remedy(id) != nullptr);
        CHECK(fit.remedy(id)->makes_it_fit);
    }
    const Advised pairs(real_case("cell-overlap-100k-all-pairs"));
    REQUIRE(pairs.advice.size);
    const double largest = pairs.advice.size->value;
    CHECK_FALSE(
        best_result(changed(pairs.workload, {"n=" + std::to_string(largest * 1.2)})).fits());
}

TEST_CASE("fixed keys are left alone") {
    const auto [name, id, fixed] = GENERATE(table<const char*, const char*, std::string>({
        {"xpcs-fit-database", "fp32", "precision"},
        {"xpcs-fit-database", "keep-on-gpu", "transfer"},
        {"xpcs-fit-database", "keep-on-gpu", "transfer.pattern"},
        {"xpcs-fit-22gb", "larger-card", "gpu"},
        {"sampler-9-workers", "one-process", "workers"},
        {"sampler-9-workers", "batch", "batch_size"},
        {"blur-50mbit", "storage", "stages.read.io"},
        {"newton-91", "vectorise", "stages"},
    }));
    CAPTURE(name, fixed);
    CHECK(Advised(real_case(name)).suggests(id));
    CHECK_FALSE(Advised(real_case(name, {"fixed=[\"" + fixed + "\"]"})).suggests(id));
}

TEST_CASE("nothing is advised that a person could not do") {
    const Advised blur(real_case("blur-nvme"));
    CHECK_FALSE(blur.suggests("resident"));
    CHECK_FALSE(blur.suggests("move-to-gpu"));
    CHECK(Advised(real_case("blur-in-memory")).suggests("resident"));

    const Advised stated(real_case("xpcs-fit-as-stated"));
    CHECK_FALSE(stated.suggests("fp64-card"));

    // The count is that of a batch of 100, so a larger batch would look free.
    CHECK_FALSE(Advised(on_desktop(R"("items": 1e5, "batch_size": 100,
        "stages": [{"flops": 1e6, "bytes": 1e5}])"))
                    .suggests("batch"));
    CHECK(Advised(on_desktop(R"("items": 1e5, "batch_size": 100,
        "stages": [{"flops": "1e4 * batch", "bytes": "1e3 * batch"}])"))
              .suggests("batch"));
}

TEST_CASE("only runs that do not depend on each other are vectorised") {
    const auto [code, independent] = GENERATE(table<std::string, bool>({
        {R"-("f = f + cos(t)")-", true},
        {R"-("f += cos(t)")-", true},
        {R"-("f = maximum(f, cos(t))")-", true},
        {R"-(["u = cos(t)", "f = u * u + f"])-", true},
        {R"-("f = cos(f)")-", false},
        {R"-("f = f + cos(f)")-", false},
        {R"-("f = 0.5 * f + t")-", false},
        {R"-(["f = f + t", "t = t - f"])-", false},
    }));
    CAPTURE(code);
    CHECK(Advised(repeating(code)).suggests("vectorise") == independent);
}

TEST_CASE("each kind of waste gets its remedy") {
    const auto [id, job] = GENERATE(table<const char*, std::string>({
        {"pin", R"("arrays": {"x": [1e7]}, "stages": [{"code": "y = x * 2"}], "outputs": ["y"],
                   "iterations": 200, "transfer": "per-iteration")"},
        {"copy-once", R"-("runtime": "jax", "arrays": {"x": ["batch", 10]}, "items": 1e4,
                   "sync_time": "1 ms", "batch_size": 10,
                   "stages": [{"code": "y = sum(x, axis=1)"}], "outputs": ["y"])-"},
        {"fuse", R"("runtime": "pytorch", "arrays": {"x": [1e7]}, "iterations": 1000,
                   "stages": [{"code": "x = (x * x + 1) * (x - 2) / 3"}])"},
        {"compile-loop", R"("runtime": "jax", "arrays": {"x": [100]}, "iterations": 1e4,
                   "stages": [{"code": "x = x * 0.5 + 1"}])"},
        {"fp64-card", R"("arrays": {"A": [8000, 8000]}, "iterations": 20,
                   "stages": [{"code": "B = A @ A"}])"},
        {"link", R"("arrays": {"x": [1e8]}, "stages": [{"code": "y = x * 2"}], "outputs": ["y"],
                   "transfer": {"pattern": "once", "pinned": true})"},
        {"leave-on-host", R"-("precision": "fp32", "arrays": {"X": [2e5, 4000], "A": [4000, 4000]},
                   "stages": [{"name": "mean", "code": "m = mean(X, axis=0)"},
                              {"name": "products", "repeat": 5, "code": "B = (A * m) @ A"}])-"},
        {"decode-beforehand", R"("arrays": {"x": ["batch", 1e4]}, "items": 1e3, "batch_size": 1,
                   "stages": [{"io": {"bytes": "10 kB", "source": "nvme"}},
                              {"on": "host", "cpu_time": "5 ms", "writes": ["x"]},
                              {"code": "y = x * 2"}])"},
    }));
    CAPTURE(id);
    const Advised advised(on_desktop(job));
    CHECK(advised.remedy(id) != nullptr);
    check_advice_holds(advised.workload, advised.result);
}

TEST_CASE("pinning is charged, fp32 warns, and decoded data is read at its own size") {
    const Advised fit(real_case("xpcs-fit-database"));
    REQUIRE(fit.remedy("pin") != nullptr);
    CHECK(workload::with_settings(fit.workload, fit.remedy("pin")->set).transfer.count_pinning);
    CHECK(fit.remedy("fp32") == nullptr); // it would stay CPU-only
    const Advised product(on_desktop(
        R"("arrays": {"A": [8000, 8000]}, "iterations": 20, "stages": [{"code": "B = A @ A"}])"));
    REQUIRE(product.remedy("fp32") != nullptr);
    CHECK_THAT(product.remedy("fp32")->note,
               ContainsSubstring("precision") && ContainsSubstring("range"));

    const Advised blur(real_case("blur-nvme"));
    REQUIRE(blur.remedy("decode-beforehand") != nullptr);
    const auto decoded =
        workload::with_settings(blur.workload, blur.remedy("decode-beforehand")->set);
    CHECK(decoded.stages.front().io->bytes.value({{"batch", 1}, {"h", 480}, {"w", 640}}) ==
          480 * 640 * 3);
    CHECK(Advised(real_case("blur-50mbit")).remedy("decode-beforehand") == nullptr);
}

TEST_CASE("a serial CPU version has a rival that needs no GPU") {
    const Advised blur(real_case("blur-in-memory"));
    REQUIRE(blur.advice.rival);
    CHECK(blur.advice.rival->gets_most);
    CHECK(includes(blur.advice.rival->remedy, "cpu-threads"));
    CHECK_FALSE(Advised(real_case("cell-overlap-100k-hashed", {"threads=80"})).advice.rival);
}

TEST_CASE("a small job on many threads has a rival on fewer") {
    const Advised small(workload::read_text(R"({"cpu": "EPYC 7763", "gpu": "A100 SXM4 80GB",
        "runtime": "native", "precision": "fp64", "arrays": {"x": [20000]}, "outputs": ["x"],
        "iterations": 1e4, "stages": [{"code": "x = 0.5 * x + 1"}]})"));
    REQUIRE(small.advice.rival);
    CHECK(includes(small.advice.rival->remedy, "cpu-fewer-threads"));
    CHECK(small.advice.rival->remedy.result.threads < 64);
}

TEST_CASE("a change that makes the workload invalid is named, with the error") {
    const Advised odd(on_desktop(R"("items": 1e5, "batch_size": 4, "runtime": "numpy",
        "arrays": {"x": ["batch"], "w": [4]}, "stages": [{"code": "y = x * w"}], "outputs": ["y"])"));
    REQUIRE_FALSE(odd.advice.untried.empty());
    CHECK_THAT(odd.advice.untried.front(), ContainsSubstring("as one batch"));
}

TEST_CASE("a close call names a measurement") {
    const workload::Workload pricing = real_case("monte-carlo-pricing");
    const Advised close(
        changed(pricing, {"min_speedup=" + std::to_string(best_result(pricing).speedup.mid)}));
    REQUIRE(close.result.verdict == Verdict::too_close);
    CHECK_FALSE(close.advice.measurement.empty());
    CHECK(Advised(pricing).advice.measurement.empty());
}

TEST_CASE("advice on thousands of stages names a few of them") {
    std::string stages = R"({"code": "y = x"})";
    for (int index = 0; index < 2000; ++index) {
        stages += R"(, {"repeat": 10, "code": "y = y + x"})";
    }
    const Advised many(on_desktop(R"("arrays": {"x": [100]}, "stages": [)" + stages + "]"));
    for (const advice::Remedy& remedy : many.advice.remedies) {
        CHECK(remedy.set.size() <= 8);
    }
    CHECK(advice::cause_sentence(many.workload, many.result).size() < 250);
}

TEST_CASE("causes are those of the workload, with its numbers") {
    const auto [name, kind, words] = GENERATE(table<const char*, CauseKind, const char*>({
        {"xpcs-fit-database", CauseKind::round_trip, "J (1.29 GB)"},
        {"xpcs-fit-database", CauseKind::fp64_penalty, "1/64"},
        {"xpcs-fit-as-stated", CauseKind::assumed_speedup, "assumed"},
        {"xpcs-fit-22gb", CauseKind::does_not_fit, "The largest part is J"},
        {"newton-91", CauseKind::small_kernels, "small kernels"},
        {"newton-91", CauseKind::too_little_work, "91 items"},
        {"matmul-10x10", CauseKind::too_little_work, "whole job"},
        {"blur-50mbit", CauseKind::storage, "50 Mbit/s"},
        {"blur-nvme", CauseKind::host_stage, "'decode'"},
        {"blur-nvme", CauseKind::serial_baseline, "1 of 12 cores"},
        {"sampler-9-workers", CauseKind::contexts, "9 workers"},
        {"sampler-single-process", CauseKind::round_trip, "grad"},
        {"monte-carlo-pricing", CauseKind::memory_rate, "ridge point"},
    }));
    CAPTURE(name, words);
    CHECK(has_cause(real_case(name), kind, words));
}

TEST_CASE("a cause goes when it is mended") {
    CHECK_FALSE(
        has_cause(real_case("xpcs-fit-database", {"transfer=once"}), CauseKind::round_trip, ""));
    CHECK_FALSE(
        has_cause(real_case("xpcs-fit-database", {"precision=fp32"}), CauseKind::fp64_penalty, ""));
    CHECK_FALSE(has_cause(real_case("blur-resident"), CauseKind::copies, ""));
}

TEST_CASE("every case gets one sentence, which agrees with its verdict") {
    for (const std::string& path : list_files(source_path("tests/data/cases"), ".json")) {
        const workload::Workload workload = workload::read_file(path);
        const study::Result result = best_result(workload);
        const std::string sentence = advice::cause_sentence(workload, result);
        CAPTURE(path, sentence);
        CHECK(sentence.find(". ") == std::string::npos);
        CHECK_THAT(sentence, EndsWith(".") && !ContainsSubstring("nan"));
        const bool favours_gpu = advice::causes_of(workload, result).front().favours_gpu;
        CHECK(favours_gpu == (result.verdict == Verdict::gpu));
    }
}

TEST_CASE("larger batches are not offered to code that would then do less work") {
    const auto offered = [](const std::string& shape) {
        return Advised(on_desktop(R"json("runtime": "numpy", "items": 1000, "batch_size": 1,
            "stages": [{"code": "y = exp(x)"}], "arrays": {"x": )json" +
                                  shape + "}"))
            .suggests("batch");
    };
    CHECK(offered(R"(["batch", 1000])"));
    CHECK_FALSE(offered("[1000]"));
}

TEST_CASE("cost and energy follow from the times") {
    const study::Result result = best_result(real_case("monte-carlo-pricing"));
    const advice::Cost cost = advice::cost_of(result, {1.2, 4.8});
    CHECK(cost.cpu.mid == Approx(result.cpu_seconds.mid / 3600 * 1.2));
    CHECK(cost.gpu.high == Approx(result.gpu_seconds.high / 3600 * 4.8));
    CHECK(cost.paying_speedup.value() == Approx(4));
    CHECK(cost.cheaper == Verdict::gpu);
    CHECK(advice::cost_of(result, {1, 1e5}).cheaper == Verdict::cpu_only);
    CHECK_FALSE(advice::cost_of(result, {0, 1}).paying_speedup);
    CHECK(advice::energy_of(result).value().gpu ==
          Approx((result.cpu->power + result.gpu->power) * result.gpu_seconds.mid));
}

} // namespace gpuadvise::test
