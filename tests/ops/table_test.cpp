#include "gpuadvise/plan/inspect.hpp"
#include "ops/names.hpp"
#include "ops/operations.hpp"
#include "program/lower.hpp"
#include "support/catch.hpp"
#include "support/faults.hpp"
#include "syntax/statements.hpp"

#include <fmt/core.h>

#include <array>

namespace gpuadvise {
namespace {

using ops::Library;
using Pair = std::array<const char*, 2>;

/// The graph of some code over typed operands. Its labels are gone with the code.
ops::Graph graph_of(const std::string& code, Library library = Library::numpy) {
    workload::Workload workload;
    const std::array pieces{expr::Piece{}};
    workload.stages.push_back(
        {.code = expr::parse_statements(
             "x = fp64[1000]; A = fp64[100, 100]; i = int64[300]\n" + code, pieces)});
    const program::Symbols symbols(workload);
    const std::vector<program::SharedValue> values(symbols.size());
    program::Lowered lowered =
        program::lower(workload.stages.front(), {.symbols = symbols,
                                                 .values = values,
                                                 .scope = workload.params,
                                                 .keeps_float_width = library != Library::numpy,
                                                 .library = library});
    if (!lowered.faults.empty()) {
        throw InputError(lowered.faults);
    }
    lowered.graph.notes = lowered.findings.notes;
    return std::move(lowered.graph);
}

std::vector<std::string> work_of(const std::string& code, Library library = Library::numpy) {
    std::vector<std::string> work;
    for (const ops::Operation& operation : graph_of(code, library).operations) {
        work.push_back(fmt::format(
            "kind {}: {} flops, {} bytes{}", static_cast<int>(operation.kind), operation.flops,
            operation.write_bytes, operation.base != ops::nowhere ? ", in place" : ""));
    }
    return work;
}

std::string shape_of(const std::string& code, Library library = Library::numpy) {
    return ops::shape_text(program::type_of(code, library, {}).tensor.shape);
}

} // namespace

TEST_CASE("two spellings of one operation do the same work") {
    const auto [called, written] = GENERATE(
        Pair{"np.multiply(np.add(x, x), 2)", "(x + x) * 2"},
        Pair{"np.multiply(x, x, out=x)", "x *= x"}, Pair{"np.add(x, 1, x)", "x += 1"},
        Pair{"x.add_(x).mul_(2)", "x += x; x *= 2"}, Pair{"np.add.at(x, i, 1)", "x[i] += 1"},
        Pair{"np.sort(A, axis=None)", "np.sort(A.ravel())"}, Pair{"A.flatten()", "A.copy()"},
        Pair{"np.trace(A)", "fp64[100].sum()"}, Pair{"np.random.normal(1, 2, 50)", "normal(50)"},
        Pair{"np.random.default_rng(1).uniform(-1, 1, size=(5, 2))", "uniform(5, 2)"},
        Pair{"jax.random.normal(jax.random.split(jax.random.key(0))[1], (5, 3))", "normal(5, 3)"},
        Pair{"x.cuda().to('cuda').double().detach() + 1; torch.cuda.synchronize()", "x + 1"},
        Pair{"jax.nn.softmax(A)", "softmax(A, axis=1)"},
        Pair{"np.broadcast_to(x, (7, 1000)) * 2", "fp64[7, 1000] * 2"},
        Pair{"x[int(x[0]):] + 1", "fp64[500] + 1"});
    INFO(called);
    CHECK(work_of(called) == work_of(written));
}

TEST_CASE("a bare name keeps its own meaning, and a method has its library's") {
    CHECK(shape_of("svd(fp64[9, 4])[0]") == "(9, 4)");
    CHECK(shape_of("np.linalg.svd(fp64[9, 4])[0]") == "(9, 9)");
    CHECK(shape_of("w = lstsq(fp64[9, 4], fp64[9])\nw[1:]") == "(3,)");
    CHECK(shape_of("lstsq(fp64[9, 4], fp64[9, 2])[3]") == "(4,)");
    CHECK(shape_of("fp64[9, 4].max(1)[0]") == "()");
    CHECK(shape_of("fp64[9, 4].max(1)[0]", Library::torch) == "(9,)");
    CHECK(shape_of("fp64[9, 4].repeat(2, 1)") == "(9, 8)");
    CHECK(shape_of("fp64[9, 4].repeat(2, 1)", Library::torch) == "(18, 4)");
    CHECK(shape_of("normal(3, 4)") == "(3, 4)");
    CHECK(program::type_of("np.random.normal(3, 4)", Library::numpy, {}).is_number());
}

TEST_CASE("sizes that depend on the data are a share, after a wait") {
    CHECK(shape_of("x = fp64[1000]\nx[x > 0]") == "(500,)");
    CHECK(shape_of("starts = int32[101]\nfp64[5000][starts[3]:starts[4]]") == "(50,)");
    CHECK(graph_of("y = x[x > 0]").segments.front().waits);
    CHECK(graph_of("y = x.sum().item()").segments.front().waits);
    CHECK_FALSE(graph_of("x[x > 0] = 0").segments.front().waits);
}

TEST_CASE("a broadcast view is read once") {
    const ops::Graph graph = graph_of("y = x[None].expand(50, -1) + 1", Library::torch);
    REQUIRE(graph.operations.size() == 1);
    CHECK(graph.operations.front().reads.front().bytes == 8000);
}

TEST_CASE("a composite is one kernel only in a library that has one") {
    CHECK(graph_of("softmax(A, 1)", Library::torch).operations.front().one_kernel);
    CHECK_FALSE(graph_of("softmax(A, 1)").operations.front().one_kernel);
}

TEST_CASE("a sum of sparse matrices merges rows, where a product scatters") {
    const std::string matrix = "S = csr(fp64[9000, 9000], 90000)\n";
    CHECK(graph_of(matrix + "S + S").operations.back().table_bytes == 0);
    CHECK(graph_of(matrix + "S @ S").operations.back().table_bytes > 0);
}

TEST_CASE("what the table lacks, and what a GPU library refuses, is noted") {
    const ops::Graph graph = graph_of("y, k = unknown('peaks', x, result=(fp32[7], int64[7]))");
    CHECK(graph.notes == std::vector<ops::Note>{{ops::Note::Is::unknown, "peaks"}});
    CHECK(graph.operations.front().unsure);
    CHECK(graph.operations.front().write_bytes == 7 * 12);
    CHECK(graph_of("i @ i", Library::torch).notes.at(0).is == ops::Note::Is::refused);
    CHECK(graph_of("i @ i").notes.empty());
}

TEST_CASE("a call that cannot be read is told what to do") {
    const auto [code, message] = GENERATE(
        Pair{"np.median()", "write median(a, axis=None"},
        Pair{"np.sum(A, 0, axis=1)", "is given 'axis' twice"},
        Pair{"x.sum().backward()", "gpuadvise trace"}, Pair{"jax.grad(x)", "gpuadvise trace"},
        Pair{"torch.nn.Linear(3, 4)", "gpuadvise trace"},
        Pair{"np.zeros(int(x[0]))", "depends on the data"},
        Pair{"np.concatnate([x, x])", "did you mean 'concatenate'?"},
        Pair{"x ^ x", "write ** for a power"});
    INFO(code);
    const std::string text = code;
    CHECK_THAT(test::faults_of([&] { graph_of(text); }), ContainsSubstring(message));
}

TEST_CASE("a hint never offers a function of another meaning") {
    const std::string name =
        GENERATE("scipy.linalg.logm", "scipy.linalg.sqrtm", "scipy.linalg.sinm",
                 "scipy.special.erfcx", "scipy.ndimage.sum", "np.random.power");
    const std::string fault = test::faults_of([&] { graph_of(name + "(A)"); });
    CHECK_THAT(fault, ContainsSubstring("unknown function") && !ContainsSubstring("did you mean"));
}

TEST_CASE("a row is spelled in each library's own words") {
    const ops::Row& sum = *ops::find_operation("sum");
    CHECK(spelling(sum, Library::torch) == "torch.sum(a, dim=axis, keepdim=keepdims, dtype=dtype)");
    CHECK(spelling(*ops::find_operation("erf"), Library::jax).starts_with("jsp.special.erf(x"));
    CHECK(spelling(*ops::find_operation("sosfilt"), Library::torch).empty());
    CHECK(plan::canonical_operation("clamp") == "clip");
    CHECK(plan::canonical_operation("maxi").empty());
}

} // namespace gpuadvise
