#include "advised.hpp"
#include "gpuadvise/advice/cause.hpp"
#include "support/catch.hpp"

namespace gpuadvise::test {
namespace {

std::string sentence_on(const std::string& members) {
    const workload::Workload workload = on_desktop(members);
    return advice::cause_sentence(workload, best_result(workload));
}

bool blames_fp64(const Advised& advised) {
    return std::ranges::any_of(
        advice::causes_of(advised.workload, advised.result),
        [](const advice::Cause& cause) { return cause.kind == advice::CauseKind::fp64_penalty; });
}

} // namespace

TEST_CASE("the cause says so where the speed-up is a guess") {
    CHECK_THAT(sentence_on(R"("stages": [{"cpu_time": "10 s"}])"),
               ContainsSubstring("a time alone says nothing"));
    CHECK_THAT(sentence_on(R"("stages": [{"cpu_time": "10 s", "gpu_time": "1 s"}])"),
               ContainsSubstring("timed to run 10x"));
}

TEST_CASE("a serial stage is blamed on its parallelism") {
    const std::string sentence = sentence_on(R"("stages": [{"flops": 1e10, "parallelism": 1}])");
    CHECK_THAT(sentence,
               ContainsSubstring("1 independent work item") && !ContainsSubstring("FP64"));
}

TEST_CASE("a round trip is charged to every array that makes it") {
    CHECK_THAT(sentence_on(R"("arrays": {"u": [1e7], "v": [1e7]}, "outputs": ["u", "v"],
        "stages": [{"code": "u, v = u + v, u - v"}], "iterations": 50, "transfer": "per-iteration")"),
               ContainsSubstring("up and down (320 MB)"));
}

TEST_CASE("FP64 is a cause, and another card a remedy, only for fp64 arithmetic") {
    const auto advised = [](const std::string& dtype, const std::string& code) {
        return Advised(on_desktop(R"("transfer": "resident", "arrays": {"x": {"dtype": ")" + dtype +
                                  R"(", "shape": [8000, 8000]}}, "stages": [{"code": ")" + code +
                                  R"("}])"));
    };
    const Advised product = advised("fp64", "y = x @ x");
    CHECK(blames_fp64(product));
    CHECK(product.suggests("fp64-card"));
    for (const Advised& other : {advised("fp64", "y = x + x"), advised("int32", "y = x * x % 7")}) {
        CHECK_FALSE(blames_fp64(other));
        CHECK_FALSE(other.suggests("fp64-card"));
    }
}

TEST_CASE("with workers, no stage and no copy outruns the hardware") {
    const study::Result result = best_result(on_desktop(R"("runtime": "numpy", "workers": 8,
        "items": 64, "batch_size": 1, "arrays": {"x": ["batch", 2e7]}, "outputs": ["y"],
        "stages": [{"code": "y = x + x"}])"));
    const study::StageSide& gpu = result.stages.front().gpu;
    CHECK(gpu.bytes * gpu.runs / gpu.seconds < result.gpu->bandwidth);
    for (const study::CopyResult& copy : result.copies) {
        CHECK(copy.bytes * copy.count / copy.seconds < result.link().rated);
    }
}

TEST_CASE("the CPU rival may batch too, and gains nothing from compiling a library call") {
    const Advised small(on_desktop(R"-("runtime": "numpy", "items": 1e6, "batch_size": 1,
        "arrays": {"x": ["batch", 8]}, "stages": [{"code": "y = exp(x)"}])-"));
    CHECK(includes(small.advice.rival.value().remedy, "cpu-batch"));
    CHECK_THAT(small.advice.rival->text, ContainsSubstring("quicker than the best remedy"));
    CHECK_THAT(advice::cause_sentence(small.workload, small.result),
               ContainsSubstring("1,000,000 small copies"));

    const std::string code = GENERATE("y = x @ x", "y = solve(x, x)");
    const Advised library(on_desktop(R"("runtime": "numpy", "arrays": {"x": [8000, 8000]},
        "stages": [{"code": ")" + code +
                                     R"("}])"));
    CHECK_FALSE(library.advice.rival);
}

TEST_CASE("a host stage that follows the GPU's cannot be done beforehand") {
    const std::string host = R"({"on": "host", "writes": ["x"], "cpu_time": 1})";
    const std::string gpu = R"({"code": "y = x + x"})";
    const auto offered = [](const std::string& stages) {
        return Advised(on_desktop(R"("arrays": {"x": [1e6]}, "stages": [)" + stages + "]"))
            .suggests("decode-beforehand");
    };
    CHECK(offered(host + "," + gpu));
    CHECK_FALSE(offered(gpu + "," + host));
}

} // namespace gpuadvise::test
