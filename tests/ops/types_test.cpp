#include "gpuadvise/plan/inspect.hpp"
#include "plan/planned.hpp"
#include "support/catch.hpp"
#include "support/faults.hpp"

#include <array>

using namespace gpuadvise;

namespace {

std::string type_of(const std::string& code) {
    const plan::ArrayType type =
        plan::types_after_stages(workload::read_text(test::with_code(code))).front().at("y");
    return plan::shape_text(type.shape) + " " + std::string(name_of(type.dtype));
}

using Example = std::array<const char*, 2>;

} // namespace

TEST_CASE("array code has NumPy's shapes and types") {
    const auto [code, type] = GENERATE(
        Example{"y = x[:, None] * w", "(1000, 20) fp64"},
        Example{"y = 2.5 * f + 1", "(1000,) fp32"}, Example{"y = f + x", "(1000,) fp64"},
        Example{"y = u * 2 // 3", "(1000,) uint8"}, Example{"y = u / u", "(1000,) fp64"},
        Example{"y = u * f", "(1000,) fp32"}, Example{"y = (x > 0) & ~(z < 1)", "(1000,) bool"},
        Example{"y = where(x > 0, f, 0)", "(1000,) fp32"},
        Example{"y = exp(1j * f)", "(1000,) complex64"},
        Example{"y = abs(c) + c.real", "(8, 64) fp64"},
        Example{"y = x.astype(np.float32)", "(1000,) fp32"},
        Example{"y = clip(f, 0, None)", "(1000,) fp32"},
        Example{"y = A[1:-1:2, ::-1]", "(499, 20) fp64"}, Example{"y = B[..., 0]", "(5, 20) fp64"},
        Example{"y = x[n // 2:2 * n]", "(500,) fp64"}, Example{"y = A[i]", "(300, 20) fp64"},
        Example{"y = B[:, i, i]", "(5, 300) fp64"},
        Example{"y = images[i, :, i]", "(300, 3, 32) fp64"},
        Example{"y = sum(B, axis=(0, -1), keepdims=True)", "(1, 20, 1) fp64"},
        Example{"y = u.sum()", "() uint64"}, Example{"y = mean(u)", "() fp64"},
        Example{"y = torch.argmax(A, dim=1)", "(1000,) int64"},
        Example{"y = std(A, axis=0) + var(A, 0)", "(20,) fp64"},
        Example{"y = norm(c, axis=1)", "(8,) fp64"}, Example{"y = norm(A) * prod(w)", "() fp64"},
        Example{"y = softmax(A, axis=1)", "(1000, 20) fp64"},
        Example{"y = logsumexp(A, axis=1)", "(1000,) fp64"},
        Example{"y = cumprod(A)", "(20000,) fp64"},
        Example{"y = cumsum(u, dtype=np.int32)", "(1000,) int32"},
        Example{"y = argsort(A)", "(1000, 20) int64"},
        Example{"y = diff(A, axis=0)", "(999, 20) fp64"},
        Example{"y = A.reshape(-1, 5, 4)", "(1000, 5, 4) fp64"},
        Example{"y = A.T.ravel()", "(20000,) fp64"},
        Example{"y = transpose(images, (0, 2, 3, 1))", "(4, 32, 32, 3) fp64"},
        Example{"y = swapaxes(B, 0, 2)", "(20, 20, 5) fp64"},
        Example{"y = squeeze(expand_dims(A, 1))", "(1000, 20) fp64"},
        Example{"y = concatenate([A, S], axis=0)", "(1020, 20) fp64"},
        Example{"y = stack([x, z, f], axis=1)", "(1000, 3) fp64"},
        Example{"y = roll(A, 1, axis=0)", "(1000, 20) fp64"},
        Example{"y = zeros((A.shape[1], len(x)))", "(20, 1000) fp64"},
        Example{"y = zeros_like(u)", "(1000,) uint8"},
        Example{"y = uniform(n, 3) * normal(3)", "(1000, 3) fp64"},
        Example{"y = eye(20) + full(20, 0.5)", "(20, 20) fp64"},
        Example{"y = arange(2, 11, 3)", "(3,) int64"}, Example{"y = A @ w", "(1000,) fp64"},
        Example{"y = x @ A", "(20,) fp64"}, Example{"y = dot(x, z)", "() fp64"},
        Example{"y = A @ B", "(5, 1000, 20) fp64"}, Example{"y = M @ A", "(1000, 20) fp64"},
        Example{"y = outer(w, x)", "(20, 1000) fp64"},
        Example{"y = einsum('ni,bij,nj->bn', A, B, A)", "(5, 1000) fp64"},
        Example{"y = einsum('...ij,j', B, w)", "(5, 20) fp64"},
        Example{"y = einsum('ii', S)", "() fp64"}, Example{"y = solve(B, w)", "(5, 20) fp64"},
        Example{"y = solve(S, A.T)", "(20, 1000) fp64"}, Example{"y = lstsq(A, x)", "(20,) fp64"},
        Example{"y = inv(B) @ cholesky(B)", "(5, 20, 20) fp64"},
        Example{"y, Q = eigh(B)", "(5, 20) fp64"}, Example{"U, s, y = svd(A.T)", "(20, 1000) fp64"},
        Example{"y = qr(A)[1]", "(20, 20) fp64"}, Example{"y = rfft(f)", "(501,) complex64"},
        Example{"y = irfft2(rfft2(A))", "(1000, 20) fp64"},
        Example{"y = fft(A, axis=0)", "(1000, 20) complex128"},
        Example{"y = gaussian_filter(u, 3)", "(1000,) uint8"},
        Example{"y = conv2d(images, filters, stride=2, padding=2)", "(4, 16, 16, 16) fp64"},
        Example{"y = conv2d(A, S)", "(981, 1) fp64"},
        Example{"y = scatter_add(x, i, 1)", "(1000,) fp64"},
        Example{"y = x.at[i].add(z[:300])", "(1000,) fp64"},
        Example{"y = bincount(i, minlength=16)", "(16,) int64"});
    INFO(code);
    CHECK(type_of(code) == type);
}

TEST_CASE("a library's idioms mean what they do there") {
    const auto [code, type] = GENERATE(
        Example{"y = np.zeros((n, 3), np.float32)", "(1000, 3) fp32"},
        Example{"y = torch.ones(n, dtype=f.dtype, device=f.device)", "(1000,) fp32"},
        Example{"y = x / max(x.max(), 1e-9)", "(1000,) fp64"},
        Example{"y = torch.max(A, w)", "(1000, 20) fp64"},
        Example{"v, y = A.max(dim=1)", "(1000,) int64"},
        Example{"y, k = torch.sort(f)", "(1000,) fp32"},
        Example{"y = A.min(dim=0).values", "(20,) fp64"},
        Example{"y = A.max(dim=1).values[0]", "() fp64"},
        Example{"y = lstsq(A, x).solution[0]", "() fp64"},
        Example{"y = A.max(dim=1)[1]", "(1000,) int64"},
        Example{"y = B.max(dim=1)[0][0]", "(20,) fp64"}, Example{"y = A.max(axis=1)[0]", "() fp64"},
        Example{"y = np.linalg.lstsq(A, x, rcond=None)[0]", "(20,) fp64"},
        Example{"y, residuals, rank, s = lstsq(A, x)", "(20,) fp64"},
        Example{"y = images.flatten(1)", "(4, 3072) fp64"},
        Example{"y = A[:, [0, 2]]", "(1000, 2) fp64"},
        Example{"A[x > 0] += 1; y = A", "(1000, 20) fp64"},
        Example{"f.mul_(2).add_(x); y = f", "(1000,) fp32"},
        Example{"y = where(f > 0, f, float('-inf'))", "(1000,) fp32"},
        Example{"key, sub = jax.random.split(key); y = jax.random.normal(sub, (n,))",
                "(1000,) fp64"});
    INFO(code);
    CHECK(type_of(code) == type);
}

TEST_CASE("only NumPy lets an integer array widen a floating one") {
    const auto bytes = [](const profiles::Traits& traits) {
        const test::Planned planned(test::with_code("y = f * arange(n)"), traits);
        return planned.kernels().back().write_bytes;
    };
    CHECK(bytes(test::eager) == 8000);
    CHECK(bytes({.keeps_float_width = true}) == 4000);
}

TEST_CASE("a matrix's 2-norm takes a factorisation, except as PyTorch's method") {
    const auto factorises = [](const std::string& code) {
        return test::Planned(test::with_code(code), test::eager).kernels().front().kind ==
               plan::Kind::factorisation;
    };
    CHECK(factorises("y = np.linalg.norm(A, 2)"));
    CHECK(factorises("y = norm(A, ord='nuc')"));
    CHECK_FALSE(factorises("y = A.norm(2)"));
    CHECK_FALSE(factorises("y = norm(A, 2, axis=1)"));
}

TEST_CASE("bad array code is refused, with what is wrong and the fix") {
    const auto [code, message] =
        GENERATE(Example{"y = x + w", "shapes (1000,) and (20,) do not broadcast"},
                 Example{"y = A @ x", "shapes (1000, 20) and (1000,) cannot be multiplied"},
                 Example{"y = tnah(x)", "unknown function 'tnah' [did you mean 'tanh'?"},
                 Example{"y = my_model(x)", R"(give the stage "flops" and "bytes")"},
                 Example{"y = imgaes", "'imgaes' is not defined [did you mean 'images'?]"},
                 Example{"q = x", "outputs: 'y' is neither an array nor a result"},
                 Example{"y = sum(A, axis=2)", "axis 2 is out of range"},
                 Example{"y = roll(x, None)", "needs a shift"},
                 Example{"y = roll(sum(x), 2, axis=5)", "axis 5 is out of range"},
                 Example{"y = KDTree(A).query(x)", "cannot find 1 neighbours for shape (1000,)"},
                 Example{"y = sum(A, along=0)", "does not take 'along='"},
                 Example{"y = x[1000]", "index 1000 is outside axis 0"},
                 Example{"y = x[0, 0]", "too many indices"}, Example{"y = x[::0]", "step is zero"},
                 Example{"y = x[z]", "must hold integers"},
                 Example{"y = x[:n / 3]", "must be a whole number"},
                 Example{"y = A.reshape(7, -1)", "cannot reshape (1000, 20) into (7, -1)"},
                 Example{"x[:10] = z", "do not broadcast"},
                 Example{"w[:1] = S", "cannot write shape (20, 20) into shape (1,)"},
                 Example{"y = concatenate([A, x])", "cannot join shapes"},
                 Example{"y = cholesky(A)", "needs a square matrix"},
                 Example{"y, q = x", "2 names cannot take 1 result"},
                 Example{"y = M + 1", "sparse matrix can be multiplied"},
                 Example{"y = einsum('ij,ij', A, S)", "a letter must have one size"},
                 Example{"y = maximum(x)", "needs at least 2 arguments"},
                 Example{"y = x * (1 / (n - n))", "division by zero"},
                 Example{"y = zeros(1e40, 1e40)", "beyond the limit of 1e60 elements"},
                 Example{"y = x * 9**9**9", "beyond the limit of 1.8e308"},
                 Example{"y = tnah(x); y = cosin(y)", "unknown function 'cosin'"},
                 Example{"y = x.foo", "unknown attribute"});
    INFO(code);
    const std::string text = test::with_code(code);
    CHECK_THAT(test::faults_of([&] { test::Planned(text, test::eager); }),
               ContainsSubstring(message));
}
