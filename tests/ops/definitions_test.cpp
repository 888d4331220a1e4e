#include "gpuadvise/plan/inspect.hpp"
#include "plan/planned.hpp"
#include "support/catch.hpp"
#include "support/faults.hpp"
#include "support/files.hpp"
#include "syntax/definitions.hpp"

#include <array>
#include <sstream>

namespace gpuadvise {
namespace {

using Spellings = std::array<const char*, 2>;

/// The work of each kernel, and the type of `y`.
std::vector<std::string> work_of(const std::string& code) {
    const test::Planned planned(test::with_code(code), test::eager);
    std::vector<std::string> work;
    for (const plan::Kernel& kernel : planned.kernels()) {
        work.push_back(std::to_string(kernel.flops) + " " + std::to_string(kernel.bytes()));
    }
    const plan::ArrayType type = plan::types_after_stages(planned.workload).front().at("y");
    work.push_back(plan::shape_text(type.shape) + " " + std::string(name_of(type.dtype)));
    return work;
}

std::vector<std::string> names_of(const expr::Definition& definition) {
    std::istringstream words{std::string(definition.names)};
    std::vector<std::string> names;
    for (std::string name; words >> name;) {
        names.push_back(name);
    }
    return names;
}

} // namespace

TEST_CASE("a defined function costs what its array code does") {
    const auto [called, written] = GENERATE(
        Spellings{"y = np.multiply(np.add(x, z), 2)", "y = (x + z) * 2"},
        Spellings{"y = F.linear(A, S, bias=w).t().detach()", "y = (A @ S.T + w).T"},
        Spellings{"y = F.silu(x * z)", "q = x * z; y = q * sigmoid(q)"},
        Spellings{"y = F.silu(F.silu(x))", "q = x * sigmoid(x); y = q * sigmoid(q)"},
        Spellings{"y = np.nansum(B, dim=(0, -1))", "y = sum(where(isnan(B), 0, B), (0, -1))"},
        Spellings{"y = np.median(A, axis=0)", "y = max(sort(A, 0), 0)"},
        Spellings{"y = A.t().contiguous()", "y = A.T.reshape(20, 1000)"},
        Spellings{"y = x.float() * A.size(0)", "y = x.astype(float32) * 1000"},
        Spellings{"y = x * 2; y.add_(z); y.clamp_(min=0)", "y = x * 2; y += z; y = clip(y, 0)"},
        Spellings{"y = x * 2; y[np.add(i, 1)] = np.nan", "y = x * 2; y[i + 1] = 0"},
        Spellings{"y = np.random.normal(1, 2, n)", "y = normal(n)"},
        Spellings{"y = np.random.uniform(-1, 1, size=(n, 2))", "y = uniform(n, 2)"},
        Spellings{"y = jax.random.normal(key, (n, 3))", "y = normal(n, 3)"});
    INFO(called);
    CHECK(work_of(called) == work_of(written));
}

TEST_CASE("a defined function has its library's shape and type") {
    const auto [code, type] =
        GENERATE(Spellings{"y = np.subtract.outer(x, w)", "(1000, 20) fp64"},
                 Spellings{"y = torch.cdist(A, S)", "(1000, 20) fp64"},
                 Spellings{"y = np.cov(A.T)", "(20, 20) fp64"},
                 Spellings{"y = np.percentile(A, 95, axis=1, keepdims=True)", "(1000, 1) fp64"},
                 Spellings{"y = np.average(A, axis=1, weights=w)", "(1000,) fp64"},
                 Spellings{"y = np.count_nonzero(f)", "() int64"},
                 Spellings{"y = torch.triu(B, diagonal=1)", "(5, 20, 20) fp64"},
                 Spellings{"y = np.fft.rfftfreq(n, d=0.1)", "(501,) fp64"},
                 Spellings{"y = F.log_softmax(f, dim=-1) + torch.randn_like(f)", "(1000,) fp32"},
                 Spellings{"y = x[rng.integers(0, n, 7)]", "(7,) fp64"});
    INFO(code);
    CHECK(work_of(code).back() == type);
}

TEST_CASE("a call that fits no definition, or has none, is told what to write") {
    const auto [code, message] =
        GENERATE(Spellings{"y = np.add(x, z, out=x)", "write add(a, b)"},
                 Spellings{"y = np.median()", "write median(x) or median(x, axis, keepdims=False)"},
                 Spellings{"y = x.sum().item()", "copies and waits follow from"},
                 Spellings{"y = x.to(device)", R"("transfer" places it)"},
                 Spellings{"y = np.vstack([x, z])", "write concatenate or stack"},
                 Spellings{"y = np.add(x, w)", "do not broadcast"});
    INFO(code);
    const std::string text = test::with_code(code);
    CHECK_THAT(test::faults_of([&] { test::Planned(text, test::eager); }),
               ContainsSubstring(message));
}

TEST_CASE("definitions call only the planner's functions, hide none, and are in the manual") {
    const std::string manual = test::read_file(test::source_path("docs/operations.md"));
    for (const expr::Definition& definition : expr::definitions()) {
        INFO(definition.names);
        const std::vector<expr::Statement> body = expr::parse_code(definition.body, {});
        for (const expr::Node& node : body.back().value.nodes()) {
            if (node.kind == expr::NodeKind::call) {
                CHECK(plan::canonical_operation(node.text) == node.text);
            }
        }
        const std::vector<std::string> names = names_of(definition);
        for (const std::string& name : names) {
            CHECK(plan::canonical_operation(name).empty());
        }
        CHECK(manual.find("`" + names.front()) != std::string::npos);
    }
}

} // namespace gpuadvise
