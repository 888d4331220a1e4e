#include "program/answered.hpp"
#include "support/catch.hpp"
#include "support/faults.hpp"

#include <cmath>

using namespace gpuadvise;

namespace {

void check_alike(const std::string& code, const std::string& plain) {
    INFO(code);
    const study::Result one = test::answer_for(code);
    const study::Result other = test::answer_for(plain);
    CHECK(one.launches == other.launches);
    CHECK(one.stages.front().cpu.flops == other.stages.front().cpu.flops);
    CHECK(one.stages.front().cpu.bytes == other.stages.front().cpu.bytes);
}

std::string faults_in(const std::string& code) {
    return test::faults_of([&] { test::answer_for(code); });
}

json::Value from_file(const std::string& path, const std::string& function) {
    return json::object({{"file", json::string(path)}, {"function", json::string(function)}});
}

} // namespace

TEST_CASE("functions cost what their bodies cost") {
    check_alike("def f(v, k=2, *more, scale: float = 1.0, **rest) -> int:\n  '''Doc.'''\n  return "
                "v[:k] * scale\ny = f(x, scale=3)",
                "y = x[:2] * 3");
    check_alike("def f(u, v):\n  return u + 1, v * 2\n(p, q), r = f(*(x, A)), 1",
                "p = x + 1; q = A * 2");
    check_alike("def make(w):\n  return lambda v: w @ v\ny = make(A)(x)", "y = A @ x");
    check_alike("@njit(parallel=True)\ndef f(v):\n  v += 1\nf(A)", "A += 1");
    check_alike("def f(v):\n  return v if len(v) < 200 else f(v[::2] + 1)\ny = f(x)",
                "y = (x[::2] + 1)[::2] + 1");
    check_alike("p = {'w': A, 'b': x}\np['b'] = p['w'] @ p['b']", "y = A @ x");
    check_alike("def step(A, x):\n  return A @ x", "y = A @ x");
    check_alike("import numpy.linalg as L\nfrom numpy import exp as e\ny = L.solve(A, e(x))",
                "y = solve(A, exp(x))");
    check_alike("with torch.no_grad():\n  assert n > 0, f'{n}'\n  y: Array = x + 1\n  del y",
                "y = x + 1");
}

TEST_CASE("a block may run over the lines of a list, and a function serves later stages") {
    const study::Result listed = test::answer_to(
        test::job_of(json::array({json::string("for t in range(steps):"),
                                  json::string("    y = maximum(x,"), json::string("0)")})));
    CHECK(listed.launches == 100);
    const study::Result shared =
        test::ask(test::on_a_server(R"x("runtime": "numpy", "arrays": {"x": [9]},
        "stages": [{"code": "def twice(v): return 2 * v"}, {"code": "y = twice(twice(x))"}])x"));
    CHECK(shared.launches == 2);
}

TEST_CASE("one run reports all that it cannot read, and each fault once") {
    const std::string faults = faults_in("p = frobnicate(x)\nq = p + 1\nfor i in range(n):\n  r = "
                                         "A @ x[:5]\n  s = wibble(q) + nope");
    CHECK(std::ranges::count(faults, '\n') == 3);
    for (const char* part :
         {"frobnicate", "cannot be multiplied", "wibble", "'nope' is not defined"}) {
        CHECK(faults.find(part) != std::string::npos);
    }
    CHECK(std::ranges::count(faults_in("y = 2x\nz = x + 1\nw = x $ 2"), '\n') == 1);
    for (const char* code : {"x.sum().backward()", "class Net(nn.Module):\n  pass",
                             "y = jax.grad(lambda v: v.sum())(x)"}) {
        CHECK(faults_in(code).find("gpuadvise trace") != std::string::npos);
    }
}

TEST_CASE("code is read from its own file, with its helpers and constants") {
    const test::TemporaryFolder folder;
    const std::string source =
        "import numpy as np\r\nWIDTH = 8\r\nsteps = 3\r\nTABLE = np.ones((WIDTH, 999)) @ "
        "np.ones((999, 2))\r\n"
        "print(\"unread\\n\", {1, 2})\r\n\r\ndef part(v):\r\n    return v[:WIDTH] @ TABLE\r\n\r\n"
        "def step(x):\r\n    for _ in range(steps):\r\n        total = part(x)\r\n    return "
        "total\r\n\r\n"
        "def broken(x):\r\n    s = \"a\\n\"\r\n    return x @ missing\r\n";
    const std::string path = folder.write("src/fit.py", source);
    const auto answer = [&](const std::string& function) {
        return test::ask(workload::read_file(
            folder.write("job.json", test::job_of(from_file("src/fit.py", function)))));
    };
    CHECK(answer("step").stages.front().cpu.flops ==
          100 * 2 * 8 * 2); // the param overrides the constant
    try {
        answer("broken");
        FAIL("no fault");
    } catch (const InputError& error) {
        const Place& place = error.diagnostics().front().place;
        CHECK(place.source->name == path);
        CHECK(place.line() == 17);
        CHECK(place.column() == 16);
    }
    CHECK(test::faults_of([&] { answer("stpe"); }).find("did you mean 'step'?") !=
          std::string::npos);
    CHECK(test::faults_of([&] { answer("Net.forward"); }).find("trace --function Net.forward") !=
          std::string::npos);
}

TEST_CASE("kernels as people write them are read unchanged") {
    constexpr double n = 400;
    constexpr double square = n * n;
    constexpr double cube = square * n;
    struct Kernel {
        const char* file;
        const char* function;
        double flops; ///< counted by hand, to leading order; 0 where a library's count decides
    };
    const std::vector<Kernel> kernels{
        {"matrices", "scaled_product", 2 * cube},
        {"matrices", "rank_k_update", cube},
        {"matrices", "forward_substitution", square},
        {"matrices", "back_substitution", square},
        {"matrices", "elimination", 2 * cube / 3},
        {"matrices", "cholesky_by_rows", cube / 3},
        {"matrices", "orthogonalise", 2 * cube},
        {"matrices", "toeplitz_recursion", 2 * square},
        {"matrices", "correlations", cube},
        {"matrices", "shortest_paths", 2 * cube},
        {"matrices", "blocked_product", 2 * cube},
        {"matrices", "power_iteration", 200 * square},
        {"matrices", "conjugate_gradients", 200 * square},
        {"grids", "smooth_line", 600 * n},
        {"grids", "heat", 800 * square},
        {"grids", "wave", 900 * square},
        {"grids", "relax_in_place", 5 * square},
        {"grids", "tridiagonal_sweeps", 6 * square},
        {"grids", "life", 1200 * square},
        {"grids", "pyramid", 4 * square / 3},
        {"grids", "spectral_diffusion", 0},
        {"grids", "escape_times", 0},
        {"grids", "butterflies", 0},
        {"lessons", "perceptron", 4 * cube},
        {"lessons", "two_layer_training", 1000 * cube},
        {"lessons", "logistic_minibatches", 500 * square},
        {"lessons", "recurrent_layer", 4 * cube},
        {"lessons", "sliding_convolution", 50 * square},
        {"lessons", "clusters", 0},
        {"lessons", "orbits", 1700 * square},
        {"lessons", "runge_kutta", 800 * square},
        {"lessons", "alignment", 0},
    };
    for (const Kernel& kernel : kernels) {
        INFO(kernel.function);
        const std::string path =
            test::source_path("tests/data/kernels/" + std::string(kernel.file) + ".py");
        const double flops = test::answer_to(test::job_of(from_file(path, kernel.function)))
                                 .stages.front()
                                 .cpu.flops;
        CHECK(flops > 0);
        if (kernel.flops > 0) {
            CHECK(std::abs(flops / kernel.flops - 1) < 0.04);
        }
    }
}

TEST_CASE("map() calls its function on each item") {
    check_alike("y = stack(list(map(lambda v: v + 1, A)))", "y = stack([v + 1 for v in A])");
    check_alike("p, q = map(np.dot, (A, B), [x, y])", "p = np.dot(A, x); q = np.dot(B, y)");
    check_alike("p, q = map(int, [2.5, 7.5]); y = x[p:q] + 1", "y = x[2:7] + 1");
}

TEST_CASE("a starred target takes the rest") {
    check_alike("*rest, last = ones((2, 3, 5)).shape\ny = ones(rest) * last",
                "ones((2, 3, 5)); y = ones((2, 3)) * 5");
    check_alike("p, *rest, q = A, x\ny = p @ q + len(rest)", "y = A @ x + 0");
    check_alike("for p, *rest in [(A, x, y), (B, y)]:\n  z = p @ rest[-1]", "z = A @ y; z = B @ y");
    CHECK(faults_in("p, q, *rest = [x]").find("2 names cannot take 1") != std::string::npos);
    CHECK(faults_in("*p, *q = A, x").find("cannot assign to '*q'") != std::string::npos);
    CHECK(faults_in("*p = A, x").find("cannot assign to '*p'") != std::string::npos);
}
