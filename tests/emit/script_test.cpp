#include "gpuadvise/core/error.hpp"
#include "gpuadvise/plan/inspect.hpp"
#include "gpuadvise/probe/bench.hpp"
#include "gpuadvise/workload/read.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

#include <algorithm>
#include <set>

// What scripts compute is checked by running them, in tests/scripts/bench_test.py.
namespace gpuadvise {
namespace {

probe::Script script_of(const std::string& members) {
    return probe::write_script(
        workload::read_text(R"({"arrays": {"x": [64], "A": [8, 8]}, )" + members + "}"));
}

std::string notes_of(const probe::Script& script) {
    std::string all;
    for (const std::string& note : script.notes) {
        all += note + "\n";
    }
    return all;
}

} // namespace

TEST_CASE("the table that scripts are run on has every operation") {
    const json::Value table =
        json::parse(read_source(test::source_path("tests/data/bench/operations.json")));
    std::set<std::string_view> called;
    for (const char* group : {"loops", "libraries"}) {
        for (const json::Value& entry : table.find(group)->items) {
            const std::string& code = entry.items.empty() ? entry.string : entry.items[0].string;
            const auto statements = expr::parse_code("y = " + code, {});
            for (const expr::Node& node : statements[0].value.nodes()) {
                if (node.kind == expr::NodeKind::call || node.kind == expr::NodeKind::method) {
                    called.insert(plan::canonical_operation(node.text));
                }
            }
        }
    }
    for (const std::string_view name : plan::operation_names()) {
        INFO(name);
        CHECK(called.contains(name));
    }
}

TEST_CASE("a script holds the code, and only the helpers that it needs") {
    const std::string text = script_of(R"("runtime": "numpy", "params": {"k": 3, "unused": 1},
        "stages": [{"name": "my step", "code": "y = (np.exp(x)*k).sum(dim=0) # remark"}])")
                                 .text;
    CHECK_THAT(text, ContainsSubstring("def stage_my_step(xp, batch, x):\n"
                                       "    y = xp.sum(xp.exp(x) * k, axis=0)\n"
                                       "    return [y]\n"));
    CHECK_THAT(text, ContainsSubstring("\nk = 3\n"));
    for (const char* absent : {"unused =", "class Jax", "class PyTorch", "class Native", "def pin",
                               "def softmax", "def sparse_array", "use_stream", "# only"}) {
        CHECK_THAT(text, !ContainsSubstring(absent));
    }
    CHECK(std::count(text.begin(), text.end(), '\n') < 500);
}

TEST_CASE("each side gets code for its own runtime") {
    const std::string text = script_of(R"("runtime": {"cpu": "native", "gpu": "jax"},
        "stages": [{"name": "s", "code": "x[1:] = x[:-1] * 2"}])")
                                 .text;
    CHECK_THAT(text, ContainsSubstring("[column] = x[column - 1] * 2.0;"));
    CHECK_THAT(text, ContainsSubstring("x = xp.assign(x, np.s_[1:], x[:-1] * 2)"));
    CHECK_THAT(text, ContainsSubstring("gpu=Version(Jax, gpu_stages)"));
}

TEST_CASE("a stage that cannot be written is named, with the way to give its time") {
    const auto [stage, reason] = GENERATE(table<std::string, std::string>({
        {R"x("code": "y = fft(x)")x", "fft()"},
        {R"("code": "y = A @ A")", "a product of matrices"},
        {R"("code": "y = x * 2j")", "complex numbers"},
        {R"("flops": 1e9)", "no array code"},
    }));
    const std::string hard = R"({"name": "hard", )" + stage + "}";
    const probe::Script partial = script_of(R"("stages": [{"code": "z = x + 1"}, )" + hard + "]");
    for (const std::string& said :
         std::vector<std::string>{"'hard'", reason, "stages.hard.cpu_time="}) {
        CHECK_THROWS_WITH(script_of(R"("stages": [)" + hard + "]"), ContainsSubstring(said));
        CHECK_THAT(notes_of(partial), ContainsSubstring(said));
    }
    CHECK_THAT(partial.text, ContainsSubstring(R"(left_out=["hard"],)"));
}

TEST_CASE("a random array stands in for the result of a stage that is left out") {
    const probe::Script script =
        script_of(R"("stages": [{"name": "product", "code": "x = A @ A"}, {"code": "y = x + 1"}])");
    CHECK_THAT(script.text,
               ContainsSubstring(R"("x from product": uniform_array([8, 8], "float64"))"));
}

TEST_CASE("settings that a script does not reproduce are said, and are not recorded as run") {
    const auto [setting, note] = GENERATE(table<std::string, std::string>({
        {R"("workers": 2)", "one process"},
        {R"("loop": "compiled")", "in Python"},
        {R"("sync_time": "1 ms")", "'sync_time'"},
        {R"("cold_start": true)", "warm run"},
    }));
    const probe::Script script = script_of(setting + R"(, "stages": [{"code": "y = x + 1"}])");
    CHECK_THAT(notes_of(script), ContainsSubstring(note));
    const std::string key = setting.substr(1, setting.find("\":") - 1);
    CHECK_THAT(script.text.substr(script.text.find("WORKLOAD = ")),
               !ContainsSubstring("\\\"" + key));
}

TEST_CASE("bad code, and code too deep for Python, are input errors") {
    CHECK_THROWS_WITH(script_of(R"("stages": [{"name": "sum", "code": "y = x + A"}])"),
                      ContainsSubstring("stage 'sum'"));
    std::string chain = "y = x";
    for (int i = 0; i < 300; ++i) {
        chain += " + x";
    }
    CHECK_THROWS_WITH(script_of(R"("stages": [{"code": ")" + chain + "\"}]"),
                      ContainsSubstring("split it"));
}

TEST_CASE("every real decision gets a script under NumPy") {
    for (const std::string& path :
         test::list_files(test::source_path("tests/data/cases"), ".json")) {
        INFO(path);
        const auto job = workload::with_settings(workload::read_file(path),
                                                 {workload::parse_setting("runtime=numpy")});
        CHECK_THAT(probe::write_script(job).text, ContainsSubstring("def stage_"));
    }
}

} // namespace gpuadvise
