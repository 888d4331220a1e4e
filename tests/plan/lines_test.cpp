#include "study/ask.hpp"
#include "support/catch.hpp"

#include <cmath>

// Stages that stand for the lines of a program, as a trace writes them.
using namespace gpuadvise;

namespace {

workload::Workload lines_with(const std::string& second_loops) {
    return test::on_a_server(R"("runtime": "numpy", "params": {"outer": 10, "inner": 20},
        "arrays": {"x": [1000000], "w": [1000]}, "stages": [
        {"at": "a.py:2", "loops": ["outer", "inner"], "code": "fp64[1000000] * 2", "reads": ["x", "w"], "writes": ["x"],
         "cpu_time": "1 ms", "python_time": "0.1 ms", "holds": "3 GB"},
        {"at": "a.py:3", "loops": )" +
                             second_loops +
                             R"(, "on": "host", "writes": ["w"], "cpu_time": "5 us"}])");
}

double uploads_of_w(const study::Result& result) {
    return std::ranges::find(result.copies, "w", &study::CopyResult::array)->count;
}

} // namespace

TEST_CASE("neighbours share their loops, and copies follow from how the lines interleave") {
    CHECK(uploads_of_w(test::ask(lines_with(R"(["outer", "inner"])"))) == 200);
    CHECK(uploads_of_w(test::ask(lines_with(R"(["outer"])"))) == 10);
    CHECK(uploads_of_w(test::ask(lines_with("[]"))) == 1);
    const study::Result seldom = test::ask(lines_with(R"(["outer", "inner", 0.1])"));
    CHECK(std::abs(uploads_of_w(seldom) - (1 + 199 * 0.1)) < 1e-9);
    CHECK(std::abs(seldom.stages[1].cpu.runs - 20) < 1e-9);
}

TEST_CASE("a line's Python stays on the host, and its memory is what the trace saw") {
    const workload::Workload lines = lines_with("[]");
    const study::Result result = test::ask(lines);
    CHECK(std::abs(result.cpu_seconds.mid / 0.2 - 1) < 0.01);
    CHECK(std::abs(result.breakdown.host / 0.02 - 1) < 0.01);
    CHECK(result.vram.needed_bytes == 3e9);
    CHECK(test::ask(lines, {"precision=fp32"}).vram.needed_bytes == 1.5e9);
    CHECK(test::ask(lines, {"inner=2e6"}).launches == 2e7);
}
