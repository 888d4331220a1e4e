#include "model/job.hpp"
#include "plan/planned.hpp"
#include "support/catch.hpp"
#include "support/faults.hpp"

#include <map>

using namespace gpuadvise;
using test::Planned;
using test::with_code;

namespace {

/// How often each array is copied, as "up x" and "down y".
using Copies = std::map<std::string, double>;
Copies copies_of(const Planned& planned) {
    Copies copies;
    model::for_each_step(planned.plan, [&](const plan::Step& step, const model::Times& times) {
        if (step.does != plan::Step::Does::run) {
            copies[(step.does == plan::Step::Does::upload ? "up " : "down ") +
                   std::string(planned.plan.names[step.index])] += times.by_worker;
        }
    });
    return copies;
}

std::string batched_job(const std::string& transfer, const std::string& more_stages = "") {
    return R"({"arrays": {"x": ["batch", 100], "w": [100], "unused": [5]}, "outputs": ["y"], "items": 35, "batch_size": 10,
               "iterations": 5, "transfer": )" +
           transfer + R"(, "stages": [{"code": "y = x * w"})" + more_stages + "]}";
}

constexpr double vector_bytes = 8000;

} // namespace

TEST_CASE("an eager runtime makes a kernel for each operator, and a fusing one merges them") {
    const std::string text = with_code("y = 2 * x + exp(z) * x");
    CHECK(Planned(text, test::eager).kernels().size() == 4);

    const Planned fused(text, test::fusing);
    REQUIRE(fused.kernels().size() == 1);
    const plan::Kernel& kernel = fused.kernels().front();
    CHECK(kernel.read_bytes == 2 * vector_bytes);
    CHECK(kernel.write_bytes == vector_bytes);
    CHECK(kernel.count_of(plan::Function::arithmetic) == 3000);
    CHECK(kernel.count_of(plan::Function::exp) == 1000);
}

TEST_CASE("fusion stops at library routines, and stores what is expensive to compute twice") {
    CHECK(Planned(with_code("y = tanh((2 * A) @ w) + 1"), test::fusing).kernels().size() == 3);
    CHECK(Planned(with_code("y = sum((x[:, None] - z) ** 2)"), test::fusing).plan.peak_bytes ==
          2 * vector_bytes + 8);

    const Planned shared(with_code(R"(E = exp(A)\ny = E / sum(E, axis=0))"), test::fusing);
    double evaluations = 0;
    for (const plan::Kernel& kernel : shared.kernels()) {
        evaluations += kernel.count_of(plan::Function::exp);
    }
    CHECK(evaluations == 20000);
}

TEST_CASE("a statement is costed even if nothing uses it") {
    const Planned planned(with_code(R"(y = x + 1\nwasted = A.T @ A)"), test::fusing);
    REQUIRE(planned.kernels().size() == 2);
    CHECK(planned.kernels().back().flops == 2 * 20 * 20 * 1000);
    CHECK(planned.kernels().back().symmetric);
}

TEST_CASE("a stencil reads its array once, and a column drags whole cache lines along") {
    CHECK(Planned(with_code("y = x[2:] + x[:-2] + x[1:-1]"), test::by_hand)
              .kernels()
              .front()
              .read_bytes == vector_bytes);
    CHECK(Planned(with_code("y = A[:, 0] + 1"), test::eager).kernels().front().read_bytes ==
          64 * 1000);
    CHECK(Planned(with_code("y = A * w"), test::eager).kernels().front().rows == 1000);
    CHECK(Planned(with_code("y = A.T * A.T"), test::eager).kernels().front().rows == 1);
}

TEST_CASE("the peak holds named temporaries until the stage ends, and nameless ones until they are "
          "used") {
    const auto peak = [](const std::string& code, const profiles::Traits& traits) {
        return Planned(with_code(code), traits).plan.peak_bytes / vector_bytes;
    };
    CHECK(peak("y = ((x + 1) * 2 + 3) * 4", test::eager) == 3);
    CHECK(peak("y = ((x + 1) * 2 + 3) * 4", test::like_numpy) == 2);
    CHECK(peak(R"(a = x + 1\nb = a * 2\nd = b + 3\ny = d * 4)", test::eager) == 5);
    CHECK(peak(R"(a = x + 1\nb = a * 2\nd = b + 3\ny = d * 4)", test::fusing) == 2);
    CHECK(peak(R"(y = x + 1\ny += x\ny[1:] = 0)", test::eager) == 2);
}

TEST_CASE("copies follow from where each array lives") {
    CHECK(copies_of(Planned(batched_job(R"("resident")"), test::eager)).empty());
    CHECK(copies_of(Planned(batched_job(R"("once")"), test::eager)) ==
          Copies{{"up x", 4}, {"up w", 1}, {"down y", 1}});
    CHECK(copies_of(Planned(batched_job(R"("per-batch")"), test::eager)) ==
          Copies{{"up x", 4}, {"up w", 1}, {"down y", 4}});
    CHECK(copies_of(Planned(batched_job(R"("per-iteration")"), test::eager)) ==
          Copies{{"up x", 20}, {"up w", 20}, {"down y", 20}});

    const std::string host_update =
        R"json(, {"on": "host", "code": "w = w - mean(y, axis=0)"})json";
    CHECK(copies_of(Planned(batched_job(R"("resident")", host_update), test::eager)) ==
          Copies{{"up w", 19}, {"down y", 20}});
}

TEST_CASE("in the short form the Jacobian comes down in every iteration, and the data stays") {
    const Planned planned(
        R"({"jacobian": [1000, 7], "iterations": 50, "transfer": "per-iteration"})", test::fusing);
    CHECK(copies_of(planned) ==
          Copies{{"up data", 1}, {"up theta", 50}, {"down J", 50}, {"down r", 50}});
}

TEST_CASE("an eager library builds the short form's Jacobian one operator at a time") {
    const auto flops = [](const std::string& each) {
        const Planned planned(R"({"jacobian": [1000, 7], "flops_per_entry": )" + each + "}",
                              test::eager);
        const plan::Kernels& kernels = planned.plan.calls.front().kernels;
        const auto sum = [&](const auto& self, const plan::Block& block) -> double {
            double total = 0;
            for (const plan::Kernel& kernel : kernels.of(block)) {
                CHECK(kernel.flops <= 7000);
                total += kernel.flops;
            }
            for (const plan::Block& inner : block.inner) {
                total += self(self, inner);
            }
            return block.times * total;
        };
        return sum(sum, kernels.block) / 7000;
    };
    for (const char* each : {"20", "33", "1e9"}) {
        CHECK(std::abs(flops(each) - std::stod(each)) < 0.5);
    }
}

TEST_CASE("other batches wait on the GPU where the pattern says so") {
    const auto peak = [](const std::string& transfer) {
        return Planned(batched_job(transfer), test::eager).plan.peak_bytes;
    };
    const double batch = 8000;
    const double one = peak(R"("per-batch")");
    CHECK(one == 3 * batch + 800); // x, w, and y with its old value
    CHECK(peak(R"("once")") == one + 2.5 * batch);
    CHECK(peak(R"("resident")") == one + 5 * batch + 40);
    CHECK(peak(R"({"pattern": "per-batch", "overlap": true})") == one + 2 * batch);
}

TEST_CASE("loops are multiplied, never unrolled") {
    const Planned planned(
        R"({"arrays": {"x": ["batch"]}, "items": 1e12, "batch_size": 3, "iterations": 1e9,
                              "stages": [{"code": "x = x + 1", "repeat": 1e6}]})",
        test::eager);
    CHECK(planned.plan.calls.size() == 2); // a full batch, and the short last one
    double runs = 0;
    model::for_each_step(planned.plan, [&](const plan::Step& step, const model::Times& times) {
        runs += step.does == plan::Step::Does::run ? times.by_worker : 0;
    });
    CHECK_THAT(runs, WithinRel(333333333334e15, 1e-12));
}

TEST_CASE("a sum of 100,000 terms is planned") {
    const Planned planned(with_code("y = x" + test::repeated(" + z", 100000)), test::fusing);
    REQUIRE(planned.kernels().size() == 1);
    CHECK(planned.kernels().front().flops == 1e8);
}

TEST_CASE("a slice comes down without the array that it is cut from") {
    const Planned planned(with_code("y = exp(x)[:10]"), test::eager);
    CHECK(planned.plan.after.back().bytes == 80);
    CHECK(planned.plan.peak_bytes >= 2 * vector_bytes);
}

TEST_CASE("a stage without code may read what earlier code has made") {
    const Planned planned(
        batched_job(R"("resident")", R"(, {"on": "host", "reads": ["y"], "cpu_time": 1})"),
        test::eager);
    CHECK(copies_of(planned).at("down y") == 20);
}
