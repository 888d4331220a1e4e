#include "gpuadvise/core/error.hpp"
#include "gpuadvise/probe/bench.hpp"
#include "gpuadvise/workload/read.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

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

TEST_CASE("a stage is written in its library's words, and the runner follows whole") {
    const auto [runtime, lines] = GENERATE(table<std::string, std::string>({
        {"numpy", "    np = xp.np\n    y = np.sum(np.exp(x) * 3, axis=0)\n"},
        {"pytorch", "    torch = xp.torch\n    y = (torch.exp(x) * 3).sum(dim=0)\n"},
    }));
    const std::string text =
        script_of(R"("params": {"k": 3}, "outputs": ["y"], "runtime": ")" + runtime + R"(",
        "stages": [{"name": "my step", "code": "y = (np.exp(x)*k).sum(dim=0) # remark"}])")
            .text;
    CHECK_THAT(text, ContainsSubstring("def stage_my_step(xp, x):\n" + lines + "    return [y]\n"));
    CHECK_THAT(text, ContainsSubstring("class Runner") && !ContainsSubstring("\nfrom ."));
}

TEST_CASE("a composite is the real call where the library has it, and its parts elsewhere") {
    const std::string stages = R"x("stages": [{"code": "y = F.silu(x)"}])x";
    CHECK_THAT(script_of(R"("runtime": "pytorch", )" + stages).text,
               ContainsSubstring("y = F.silu(x)"));
    CHECK_THAT(script_of(R"("runtime": "numpy", )" + stages).text,
               ContainsSubstring("y = x / (1 + np.exp(-x))"));
}

TEST_CASE("each side gets code for its own runtime") {
    const std::string text = script_of(R"("runtime": {"cpu": "native", "gpu": "jax"},
        "stages": [{"name": "s", "code": "x[1:] = x[:-1] * 2"}])")
                                 .text;
    CHECK_THAT(text, ContainsSubstring("[column] = x[column - 1] * 2.0;"));
    CHECK_THAT(text, ContainsSubstring("x = xp.assign(x, numpy.s_[1:], x[:-1] * 2)"));
    CHECK_THAT(text, ContainsSubstring("gpu=Version(Jax, "));
}

TEST_CASE("a stage that cannot be written is named, with the way to give its time") {
    const auto [stage, reason] = GENERATE(table<std::string, std::string>({
        {R"x("code": "y = fft(x)")x", "fft()"},
        {R"("code": "y = A @ A")", "a product of matrices"},
        {R"("code": "y = x * 2j")", "complex numbers"},
        {R"x("code": "unknown('zeta', x, result=fp64[3])")x", "zeta"},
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

TEST_CASE("a roll along no axis of its array is refused") {
    for (const std::string call : {"roll(x, 2, axis=5)", "roll(x, ())", "roll(x, None)"}) {
        CHECK_THROWS_AS(script_of(R"("stages": [{"code": "y = )" + call + R"("}])"), InputError);
    }
}

TEST_CASE("a random array stands in for the result of a stage that is left out") {
    const probe::Script script =
        script_of(R"("stages": [{"name": "product", "code": "x = A @ A"}, {"code": "y = x + 1"}])");
    CHECK_THAT(script.text,
               ContainsSubstring(R"("x from product": uniform_array((8, 8), "float64"))"));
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

TEST_CASE("bad code is an input error, and code too deep for Python is split") {
    CHECK_THROWS_WITH(script_of(R"("stages": [{"name": "sum", "code": "y = x + A"}])"),
                      ContainsSubstring("stage 'sum'"));
    std::string chain = "y = x";
    for (int i = 0; i < 300; ++i) {
        chain += " + x";
    }
    CHECK_THAT(script_of(R"("runtime": "numpy", "stages": [{"code": ")" + chain + "\"}]").text,
               ContainsSubstring("    t = t + x + x"));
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
