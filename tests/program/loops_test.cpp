#include "program/answered.hpp"
#include "support/catch.hpp"
#include "support/faults.hpp"

#include <fmt/core.h>

#include <cmath>

using namespace gpuadvise;
using test::answer_for;
using test::flops_of;

namespace {

constexpr double side = 400;

bool within(double value, double expected, double share) {
    return std::abs(value - expected) <= share * expected;
}

bool assumes(const study::Result& result, const std::string& text) {
    return std::ranges::any_of(result.assumptions, [&](const std::string& line) {
        return line.find(text) != std::string::npos;
    });
}

double width_of(const Interval& interval) {
    return interval.high / interval.low;
}

} // namespace

TEST_CASE("a loop costs its trips, however many") {
    CHECK(flops_of("for t in range(steps):\n  y = x + 1") == 100 * side);
    CHECK(flops_of("for t in range(10**12): y = x * t") == 1e12 * side);
    CHECK(flops_of("for t in range(90, 10, -7):\n\tfor k in range(3):\n\t\ty = x + 1") ==
          12 * 3 * side);
    CHECK(flops_of("y = x + 1\nfor t in range(5, 5):\n  y = A @ A") == side);
    CHECK(flops_of("for row in A:\n  y = row + 1") == side * side);
    CHECK(flops_of("y = [x * k for k in range(5000)][-1]") == 5000 * side);
}

TEST_CASE("sizes that follow a loop's variable are summed from a few passes") {
    CHECK(within(flops_of("for i in range(n):\n  y = x[:i] + 1"), side * (side - 1) / 2, 1e-3));
    CHECK(within(flops_of("for i in range(n):\n  y = A[:i, :i] @ B[:i, :i]"),
                 2 * std::pow(side * (side - 1) / 2, 2), 0.01));
    CHECK(within(
        flops_of("for i in range(n):\n for j in range(i):\n  for k in range(j):\n   y = x[:k] + 1"),
        side * (side - 1) * (side - 2) * (side - 3) / 24, 0.02));
    CHECK(within(flops_of("end = 0\nfor i in range(200):\n  end += 2\n  y = x[:end] + 1"),
                 200 * 201, 1e-3));
}

TEST_CASE("a loop on plain numbers ends where Python would end it") {
    CHECK(flops_of("k = 0\nwhile k < 1000003:\n  k += 1\n  y = x + 1") == 1000003 * side);
    CHECK(flops_of("k = 0\nwhile True:\n  y = x + 1\n  k += 3\n  if k >= 900: break") ==
          300 * side);
    CHECK(flops_of("m = 256\nwhile m >= 1:\n  y = x[:m] + 1\n  m //= 2") == 511);
    CHECK(flops_of("for i in range(1000):\n  if i >= 700:\n    break\n  y = x + 1") == 700 * side);
    CHECK(flops_of("k = 0\nfor i in range(150):\n  k += 2\ny = x[:k] + x[:2 * i + 2]") == 300);
}

TEST_CASE("a condition on params chooses its arm, and one on a remainder has its share") {
    CHECK(flops_of("if n > 1000:\n  y = A @ A\nelif steps == 100 and not alpha < 1:\n  y = x + "
                   "1\nelse:\n  y = A + 1") == side);
    CHECK(flops_of("for t in range(5000):\n  if 37 <= t < 4100:\n    y = x + 1") == 4063 * side);
    CHECK(flops_of("for t in range(5000):\n  if t < n // 10:\n    y = x + 1") == 40 * side);
    CHECK(flops_of("y = x + 1 if n in (400, 500) else A + 1") == side);
    CHECK(within(flops_of("for t in range(10000):\n  if t % 100 == 0:\n    y = x + 1"), 100 * side,
                 1e-9));
    CHECK(within(flops_of("for t in range(9000):\n  if t % 3:\n    continue\n  y = x + 1"),
                 3000 * side, 1e-9));
}

TEST_CASE("what only the data could tell is stated, or else named as assumed") {
    const std::string converges = "while x.max() > 1e-6:\n  x = x * 0.5";
    const study::Result assumed = answer_for(converges);
    const study::Result stated = answer_for(converges, R"("trips": 100)");
    CHECK(assumes(assumed, "x.max() > 1e-6"));
    CHECK_FALSE(assumes(stated, "x.max() > 1e-6"));
    CHECK(within(assumed.gpu_seconds.mid, stated.gpu_seconds.mid, 1e-9));
    CHECK(width_of(assumed.speedup) > width_of(stated.speedup));
    CHECK(answer_for(converges, R"("trips": {"x.max()>1e-6": "3 * steps"})").round_trips == 300);
    CHECK(answer_for("for t in range(5000):\n  x = x * 0.5\n  if x[0] < 1: break", R"("trips": 40)")
              .round_trips == 40);

    const std::string branch = "for t in range(steps):\n  if x[t] > 0:\n    B = A + 1";
    CHECK(assumes(answer_for(branch), "x[t] > 0"));
    CHECK(within(flops_of(branch, R"("share": "10%")"), 10 * side * side + 100, 1e-9));
    CHECK(within(flops_of("B = exp(A[A > 0])", R"("share": 0.5)") -
                     flops_of("B = exp(A[A > 0])", R"("share": 0.25)"),
                 side * side / 4, 1));
    CHECK(test::faults_of([&] {
              answer_for(converges, R"("trips": {"error > 1": 5})");
          }).find("the code has no 'error > 1'") != std::string::npos);
}

TEST_CASE("reading a value in a loop makes the host wait") {
    const study::Result queued = answer_for("for t in range(steps):\n  s = (A @ B).sum()");
    const study::Result waiting = answer_for("for t in range(steps):\n  s = (A @ B).sum().item()");
    CHECK(queued.round_trips == 0);
    CHECK(waiting.round_trips == 100);
    CHECK(waiting.gpu_seconds.mid > 1.1 * queued.gpu_seconds.mid);
}

TEST_CASE("loops written by hand give each independent pass a thread") {
    const auto launches = [](const std::string& body) {
        return answer_for("for i in range(1, n):\n  for j in range(1, n):\n    " + body, "",
                          "numba")
            .launches;
    };
    CHECK(within(launches("B[i, j] = 2 * A[i - 1, j] + A[i, j]"), 1, 1e-9));
    CHECK(within(launches("B[i, j] = B[i, j - 1] + A[i, j]"), side - 1, 1e-9));
    CHECK(within(launches("B[i, j] = B[i, j - 1] + B[i - 1, j]"), (side - 1) * (side - 1), 1e-9));
}

TEST_CASE("code that would never finish being read meets a limit") {
    std::string doubling = "def f0(v): return v + 1\n";
    for (int level = 1; level < 35; ++level) {
        doubling += fmt::format("def f{0}(v): return f{1}(f{1}(v))\n", level, level - 1);
    }
    std::string deep;
    for (std::size_t level = 0; level < 19; ++level) {
        deep += fmt::format("{}for i{} in range(i{}, 10**6):\n", std::string(level, ' '), level + 1,
                            level);
    }
    for (const std::string& code :
         {std::string("def f(v): return f(v) + 1\ny = f(x)"), doubling + "y = f34(x)",
          "i0 = 0\n" + deep + std::string(20, ' ') + "y = x + 1",
          std::string("while True:\n  y = x + 1"),
          std::string("for i in range(10**30):\n  y = x[:min(i, 9)] + 1"),
          "t = (x, x)\n" + test::repeated("t = (t, t)\n", 60)}) {
        CHECK(test::faults_of([&] { answer_for(code); }).find("the limit of") != std::string::npos);
    }
}

TEST_CASE("lists that hold themselves meet a limit before they fill memory") {
    for (const char* code :
         {"t = []\nfor i in range(20):\n  t.append(A)\n  A = t",
          "t = [0] * 999\nt = [t for i in range(999)]", "t = [[0] * 999] * 999"}) {
        INFO(code);
        CHECK(test::faults_of([&] { answer_for(code); }).find("the limit of 50,000 items") !=
              std::string::npos);
    }
}

TEST_CASE("a loop with no array in it stays on the host") {
    const std::string loop = "s = 0\nfor i in range(10**7): s += i * 2";
    for (const char* runtime : {"numpy", "pytorch", "jax", "numba"}) {
        INFO(runtime);
        const study::Result result = answer_for(loop, "", runtime);
        CHECK(result.verdict == study::Verdict::cpu_only);
        CHECK(within(result.speedup.mid, 1, 0.01));
        CHECK(result.cpu_seconds.mid > 1e-3);
    }
    const std::string fused = R"({"fuse": {"gpu": true}, "loop": {"gpu": "compiled"},)" +
                              test::job_of(json::string(loop)).substr(1);
    CHECK(test::answer_to(fused).verdict == study::Verdict::cpu_only);
}
