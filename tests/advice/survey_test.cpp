#include "advice/survey.hpp"
#include "gpuadvise/workload/read.hpp"
#include "support/catch.hpp"

namespace gpuadvise {
namespace {

workload::Workload surveyed(const std::string& code) {
    return workload::read_text(R"({"params": {"n": 50, "level": 900}, "arrays": {"A": [8, 8]},
        "stages": [{"code": ")" +
                               code + R"("}]})");
}

} // namespace

TEST_CASE("a param sets the size only where it gives a new array its shape") {
    for (const char* code : {"y = zeros((n, 3))", "y = np.linspace(0, level, n)", "y = eye(n)",
                             "y = full(2 * n, level)", "y = np.random.exponential(level, size=n)",
                             "y = arange(n) + array(A * level).sum()"}) {
        INFO(code);
        CHECK(advice::size_params(surveyed(code)) == std::vector<std::string>{"n"});
    }
}

TEST_CASE("every product and factorisation of the table is linear algebra") {
    for (const char* code : {"y = A @ A", "y = np.tensordot(A, A)", "y = A.mm(A)", "y = pinv(A)"}) {
        INFO(code);
        CHECK(advice::calls_linear_algebra(surveyed(code).stages.front()));
    }
    CHECK_FALSE(advice::calls_linear_algebra(surveyed("dot = exp(A); y = dot + 1").stages.front()));
}

} // namespace gpuadvise
