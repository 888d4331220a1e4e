#include "gpuadvise/core/error.hpp"
#include "support/catch.hpp"
#include "trace/file.hpp"
#include "trace/growth.hpp"
#include "trace/profile.hpp"
#include "trace/request.hpp"
#include "trace/table_check.hpp"

#include <fmt/core.h>

namespace gpuadvise::trace {
namespace {

using Texts = std::vector<std::string>;

json::Value parsed(const std::string& text) {
    return json::parse(make_source("job.json", text));
}

json::Value timed(const char* whole, const char* heavy, const char* light) {
    return parsed(fmt::format(
        R"({{"traced": {{"command": ["a"], "cpu_time": "{}", "machine": {{"cores": 2}}}},
        "stages": [{{"name": "a:1", "at": "a:1", "cpu_time": "{}"}},
                   {{"name": "a:2", "at": "a:2", "cpu_time": "{}"}}]}})",
        whole, heavy, light));
}

} // namespace

TEST_CASE("the interpreter's options are told from the program's") {
    const auto python =
        as_python({"uv", "run", "python3.12", "-W", "error", "-um", "tool", "-m", "x"}, ".");
    REQUIRE(python.has_value());
    CHECK(python->interpreter == Texts{"uv", "run", "python3.12", "-W", "error", "-u"});
    CHECK(python->is_module);
    CHECK(python->program == Texts{"tool", "-m", "x"});
    CHECK(as_python({"python", "-mtool"}, ".")->program == Texts{"tool"});
    CHECK_FALSE(as_python({"./python-like", "10"}, ".").has_value());
    CHECK_THROWS_AS(as_python({"python", "-u"}, "."), InputError);
}

TEST_CASE("a refresh changes only the figures that moved by more than noise") {
    const std::string before = file_text(timed("1 s", "990 ms", "10 ms"), std::nullopt);
    CHECK(file_text(timed("1.1 s", "1.08 s", "20 ms"), parsed(before)) == before);
    const std::string moved = file_text(timed("1.2 s", "1 s", "200 ms"), parsed(before));
    CHECK(moved.find("990 ms") != std::string::npos);
    CHECK(moved.find("200 ms") != std::string::npos);
    CHECK(moved.find("1.2 s") != std::string::npos);
    CHECK_FALSE(was_edited(parsed(moved)));
    CHECK(file_text(timed("2 s", "1 s", "1 s"), parsed(before)).find("990 ms") ==
          std::string::npos);
}

TEST_CASE("threads that run side by side count once") {
    std::string samples;
    for (int tick = 0; tick < 100; ++tick) {
        const double time = 10 + ((tick + 0.5) / samples_per_second);
        const char* first = tick < 50 ? "read_input (/opt/my job)" : "step._omp_fn.0 (/opt/my job)";
        const char* second =
            tick < 50 ? "[unknown] (/usr/lib/libgomp.so.1)" : "step._omp_fn.0 (/opt/my job)";
        samples +=
            fmt::format("  7 {0:.6f}:   55d0 {1}\n  8 {0:.6f}:   55d0 {2}\n", time, first, second);
    }
    const Profile profile = profile_of(samples, 200 / samples_per_second);
    REQUIRE(profile.functions.size() == 2);
    CHECK(profile.functions[1].name == "step");
    CHECK(std::abs(profile.functions[0].share - 0.25) < 1e-9);
    CHECK(std::abs(profile.functions[1].share - 0.25) < 1e-9);
    CHECK(profile.threads == 2);
}

TEST_CASE("a time that does not follow the operations is named") {
    const json::Value job = parsed(
        R"json({"runtime": "numpy", "cpu": "EPYC 7763", "params": {"n": 2e8}, "timed_at": {"n": 2e8},
        "stages": [{"name": "s", "code": "np.exp(fp64[n])", "cpu_time": "8 s"}]})json");
    const auto warning = [&](double seconds) {
        return growth_warning(job, {{"n", {1e8, 2e8}}}, seconds);
    };
    CHECK(warning(4.5).empty());
    CHECK(warning(1).find("grows faster") != std::string::npos);
    CHECK(warning(8).find("grows more slowly") != std::string::npos);
}

TEST_CASE("a call is kept only where the table agrees with the library") {
    const auto judged = [](const char* code, const char* result) {
        const std::string call = fmt::format(
            R"([{{"code": "{}", "result": "{}", "library": "numpy", "varies": false}}])", code,
            result);
        return judge_calls(parsed(call)).items.front().string;
    };
    CHECK(judged("fp32[8, 4].sum(axis=0)", "fp32[4]") == "same");
    CHECK(judged("fp32[8, 4].sum(axis=0)", "fp64[4]") == "apart");
    CHECK(judged("fp32[8, 4].sum(axis=0)", "fp32[8]") == "refused");
    CHECK(judged("np.no_such(fp32[8])", "") == "refused");

    json::Value draft = parsed(
        R"({"runtime": "numpy", "params": {"n": 8}, "stages": [{"code": ["fp64[n] + fp64[8]"]}]})");
    replace_faulty_code(draft, {{"n", {4, 8}}});
    CHECK(draft.find("stages")->items[0].find("code")->items[0].string ==
          "unknown('this line', fp64[n], fp64[8])");
}

} // namespace gpuadvise::trace
