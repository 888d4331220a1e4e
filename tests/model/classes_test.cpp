#include "study/ask.hpp"
#include "support/catch.hpp"

#include <numeric>

namespace gpuadvise::test {
namespace {

using Settings = std::vector<std::string>;

/// One statement on resident fp32 arrays, in PyTorch.
study::Result statement(const std::string& arrays, const std::string& code,
                        const Settings& settings) {
    return ask(on_a_server(R"("runtime": "pytorch", "precision": "fp32", "transfer": "resident", )"
                           R"("arrays": {)" +
                           arrays + R"(}, "stages": [{"code": ")" + code + "\"}]"),
               settings);
}

study::Result product(const Settings& settings) {
    return statement(R"("A": [8192, 8192], "B": [8192, 8192])", "C = A @ B", settings);
}

double gpu_time(const Settings& settings) {
    return product(settings).gpu_seconds.mid;
}

std::string said(const std::vector<std::string>& sentences) {
    return std::accumulate(sentences.begin(), sentences.end(), std::string());
}

} // namespace

TEST_CASE("a card that lacks the power for its chip slows in products, and not in streams") {
    const std::string enough = R"(gpu={"profile": "L4", "power": "300 W"})";
    CHECK(gpu_time({"gpu=L4"}) > 1.5 * gpu_time({enough}));
    const auto stream = [](const std::string& gpu) {
        return statement(R"("x": [1e8])", "y = x + 1", {gpu}).gpu_seconds.mid;
    };
    CHECK(stream("gpu=L4") == stream(enough));
}

TEST_CASE("a k-d tree is searched in fp64, and on one core unless the code asks for more") {
    const auto search = [](const std::string& more, const std::string& gpu) {
        return statement(R"("p": [1e4, 3], "q": [1e6, 3])", "d, i = KDTree(p).query(q" + more + ")",
                         {"runtime=numpy", "gpu=" + gpu});
    };
    const study::Result plain = search("", "H100 SXM5");
    CHECK(search("", "RTX 4090").gpu_seconds.mid > 2 * plain.gpu_seconds.mid);
    CHECK(search(", workers=-1", "H100 SXM5").cpu_seconds.mid < plain.cpu_seconds.mid / 4);
}

TEST_CASE("a number that Python reads takes a JAX loop apart, where a test does not") {
    const auto loop = [](const std::string& read) {
        return statement(R"("y": [1000])",
                         R"(for _ in range(100):\n    y = y / )" + read + "(y.max())",
                         {"runtime=jax"})
            .gpu_seconds.mid;
    };
    CHECK(loop("float") > 5 * loop("bool"));
}

TEST_CASE("a laptop runs above its reference clock, unless its rate is given") {
    CHECK(gpu_time({"gpu=RTX 4090 Laptop"}) <
          0.8 * gpu_time({R"(gpu={"profile": "RTX 4090 Laptop", "fp32": "32.98 TFLOP/s"})"}));
}

TEST_CASE("16 bits are slower than 32 without hardware for them") {
    CHECK(gpu_time({"gpu=T4", "precision=bf16"}) > 1.3 * gpu_time({"gpu=T4"}));
    CHECK(gpu_time({"gpu=T4", "precision=fp16"}) < 0.25 * gpu_time({"gpu=T4"}));
    CHECK(gpu_time({"gpu=GTX 1660 Ti", "precision=fp16"}) > 4 * gpu_time({"gpu=GTX 1660 Ti"}));
}

TEST_CASE("Apple's matrix unit serves Accelerate, on however few threads") {
    const auto cpu_time = [](const std::string& runtime) {
        return product({"cpu=Apple M2", "gpu=Apple M2", "threads=1", "runtime=" + runtime})
            .cpu_seconds.mid;
    };
    CHECK(cpu_time("numpy") < cpu_time("jax") / 5);
}

TEST_CASE("NumPy's products gain nothing from cores beyond 64") {
    const auto cpu_time = [](const std::string& threads) {
        return product({"cpu=EPYC 9965", "runtime=numpy", "threads=" + threads}).cpu_seconds.mid;
    };
    CHECK(cpu_time("192") == Approx(cpu_time("64")).epsilon(0.02));
    CHECK(cpu_time("32") > 1.5 * cpu_time("64"));
}

TEST_CASE("a sparse product has no cliff where its vector just fits in L2") {
    const auto cpu_time = [](const std::string& precision) {
        return statement(R"("A": {"shape": [250000, 250000], "nonzeros": 1250000}, "x": [250000])",
                         "y = A @ x",
                         {"cpu=Ryzen 9 7950X", "runtime=numpy", "precision=" + precision})
            .cpu_seconds.mid;
    };
    CHECK(cpu_time("fp64") / cpu_time("fp32") == Approx(1.7).epsilon(0.25));
}

TEST_CASE("NumPy indexes one element far quicker than it runs an operator") {
    const auto cpu_time = [](const std::string& code) {
        return statement(R"("A": [100, 100])", code, {"runtime=numpy", "iterations=1000"})
            .cpu_seconds.mid;
    };
    CHECK(cpu_time("A[5, 5] += A[5, 4]") < 0.75 * cpu_time("A[5, :4] += A[4, :4]"));
}

TEST_CASE("a stage's peak is never below the rate that it achieves") {
    for (const char* code : {"C = A.T @ A", "C = sin(A @ A)", "C = sort(A[:, :200] @ A[:200])"}) {
        for (const char* gpu : {"gpu=RTX 4090", "gpu=MI210"}) {
            INFO(code << ' ' << gpu);
            const study::Result result =
                statement(R"("A": [4000, 4000])", code, {gpu, "runtime=numpy"});
            for (const auto* side : {&result.stages[0].cpu, &result.stages[0].gpu}) {
                CHECK(side->peak_flops >= side->flops / side->run_seconds);
            }
        }
    }
}

TEST_CASE("work that no timing on a platform covers is named, and has a wider interval") {
    const auto transform = [](const std::string& gpu) {
        return statement(R"("x": [4096, 4096])", "y = fft(x)", {gpu});
    };
    const auto width = [](const study::Result& result) {
        return result.gpu_seconds.high / result.gpu_seconds.low;
    };
    CHECK_THAT(said(transform("gpu=MI210").warnings),
               ContainsSubstring("ROCm covers this job's transform"));
    CHECK(width(transform("gpu=MI210")) > 1.25 * width(transform("gpu=A40")));
    CHECK(product({"gpu=MI210"}).warnings.empty());
    CHECK_THAT(said(product({"gpu=MI210"}).assumptions),
               ContainsSubstring("a few published timings"));
    CHECK_THAT(said(product({"gpu=MI210", "runtime=jax"}).warnings),
               ContainsSubstring("No timing of JAX on ROCm"));
}

TEST_CASE("JAX keeps within its pool, unless the usable memory is stated") {
    const auto vram = [](const Settings& settings) { return product(settings).vram.usable_bytes; };
    CHECK(vram({"gpu=RTX 4090", "runtime=jax"}) == 18 * 0x1p30);
    CHECK(vram({R"(gpu={"profile": "RTX 4090", "usable_memory": "23 GiB"})", "runtime=jax"}) >
          22 * 0x1p30);
    CHECK(vram({"gpu=RTX 4090"}) > 22 * 0x1p30);
}

} // namespace gpuadvise::test
