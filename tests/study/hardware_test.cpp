#include "ask.hpp"
#include "support/catch.hpp"
#include "support/faults.hpp"

namespace gpuadvise::test {
namespace {

const workload::Workload& square() {
    static const workload::Workload workload = on_a_server(
        R"("arrays": {"A": [2000, 2000]}, "stages": [{"code": "B = A @ A"}], "precision": "fp32")");
    return workload;
}

std::string warnings_with(const std::vector<std::string>& settings) {
    std::string all;
    for (const std::string& warning : ask(square(), settings).warnings) {
        all += warning;
    }
    return all;
}

} // namespace

TEST_CASE("a name is found as shops and tools print it") {
    const auto [setting, id] = GENERATE(table<std::string, std::string>({
        {"gpu=RTX 3090 24GB", "rtx-3090"},
        {"gpu=NVIDIA L4, 23034 MiB", "l4"},
        {"gpu=Intel(R) Arc(TM) A770 Graphics", "arc-a770"},
        {"cpu=AMD EPYC 7702P 64-Core Processor", "epyc-7702"},
        {"cpu=13th Gen Intel(R) Core(TM) i9-13900KF", "core-i9-13900k"},
    }));
    const study::Result result = ask(square(), {setting});
    CHECK_THAT(setting.starts_with("gpu") ? result.gpu->id : result.cpu->id, StartsWith(id));
}

TEST_CASE("hardware that may not be what was meant is refused, or warned of") {
    CHECK_THAT(faults_of([] { ask(square(), {"gpu=RTX 3090 48GB"}); }),
               ContainsSubstring("has 24 GB"));
    CHECK_THAT(warnings_with({"cpu=Xeon E5-2698"}), ContainsSubstring("to be the Xeon E5-2698 v4"));
    CHECK_THAT(warnings_with({R"(gpu={"name": "RTX 4090", "memory": "48 GiB"})"}),
               ContainsSubstring(R"(write "profile")"));
    CHECK_THAT(warnings_with({"gpu=Arc A770", "runtime=numpy"}), ContainsSubstring("NVIDIA cards"));
    CHECK(warnings_with({"gpu=RTX 4090 Laptop"}).empty());
}

TEST_CASE("PyTorch's 16-bit products are quick only on a CPU with instructions for them") {
    const auto slowdown = [](const std::string& cpu) {
        return ask(square(), {cpu, "runtime=pytorch", "precision=bf16"}).cpu_seconds.mid /
               ask(square(), {cpu, "runtime=pytorch"}).cpu_seconds.mid;
    };
    CHECK(slowdown("cpu=Xeon Platinum 8468") < 1);
    CHECK(slowdown("cpu=EPYC 7763") > 10);
}

} // namespace gpuadvise::test
