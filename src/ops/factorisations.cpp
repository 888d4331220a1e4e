#include "ops/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

// Operation counts are LAPACK's (Golub and Van Loan, Matrix Computations), to leading order.
namespace gpuadvise::ops {
namespace {

/// A matrix, or a batch of them along the leading axes.
struct Matrices {
    Tensor tensor;
    Shape batch;
    double rows = 0;
    double columns = 0;
    DType dtype = DType::fp64;

    [[nodiscard]] double side() const { return std::min(rows, columns); }

    [[nodiscard]] Shape with(std::initializer_list<double> sizes) const {
        Shape shape = batch;
        shape.insert(shape.end(), sizes);
        return shape;
    }

    /// `copies` of the input are the GPU library's workspace.
    [[nodiscard]] Work work(Factorisation factorisation, double flops, double copies) const {
        const double count = std::max(1.0, product(batch));
        return {.kind = Kind::factorisation,
                .dtype = dtype,
                .elements = count * rows * columns,
                .flops = count * flops * (is_complex(dtype) ? 4 : 1),
                .outer = count,
                .m = std::max(rows, columns),
                .n = std::min(rows, columns),
                .workspace = copies * count * rows * columns * bytes_of(dtype),
                .factorisation = factorisation};
    }
};

/// NumPy works in fp64 on any integers, and SciPy in the least type that holds them.
DType solver_type(const Arguments& arguments, DType type) {
    const Site& site = arguments.site;
    const bool least = site.module == "scipy.linalg" && arguments.name != "lstsq";
    return promote(least ? inexact(site, type) : mean_type(site, type), DType::fp32);
}

Matrices matrices_of(const Arguments& arguments, bool square) {
    const Value& first = arguments["a"];
    // cho_factor() and lu_factor() give a pair, whose first item is the matrix.
    const bool factored = first.items.size() == 2 && first.items[0].tensor.rank() >= 2 &&
                          first.items[1].tensor.rank() < first.items[0].tensor.rank();
    const Tensor tensor = as_array(arguments.site, factored ? first.items[0] : first);
    const std::size_t rank = tensor.rank();
    if (rank < 2 || (square && tensor.shape[rank - 2] != tensor.shape[rank - 1])) {
        arguments.site.fail(fmt::format("{}() needs a {}matrix, not shape {}", arguments.name,
                                        square ? "square " : "", shape_text(tensor.shape)),
                            "its last two axes are the matrix, and any before them a batch");
    }
    return {tensor, Shape(tensor.shape.begin(), tensor.shape.end() - 2), tensor.shape[rank - 2],
            tensor.shape[rank - 1], solver_type(arguments, tensor.dtype)};
}

Value factorised(const Arguments& arguments, const Matrices& a, const Work& work, Shape shape,
                 DType dtype) {
    const std::array operands{&a.tensor};
    return Value::of(arguments.site.builder.routine(work, operands, std::move(shape), dtype));
}

Value further(const Site& site, Shape shape, DType dtype) {
    return Value::of(site.builder.also(std::move(shape), dtype));
}

/// A matrix with its right sides.
struct System {
    Matrices a;
    Tensor b;
    double sides = 1;
    Shape solution;
};

System system_of(const Arguments& arguments, bool square) {
    const Site& site = arguments.site;
    System system{matrices_of(arguments, square), arguments.array("b")};
    Matrices& a = system.a;
    const Tensor& b = system.b;
    const bool batch_of_vectors = arguments.bare() || arguments.library == Library::torch;
    const bool vectors =
        b.rank() == 1 || (batch_of_vectors && a.tensor.rank() > 2 && b.shape == a.with({a.rows}));
    const std::size_t trailing = vectors ? 1 : 2;
    const bool from_right = arguments.given("left") && !arguments.flag("left") && !vectors;
    if (b.rank() < trailing || b.shape[b.rank() - (from_right ? 1 : trailing)] != a.rows) {
        site.fail(fmt::format("{}() cannot take shapes {} and {}", arguments.name,
                              shape_text(a.tensor.shape), shape_text(b.shape)),
                  "the right side needs as many rows as the matrix");
    }
    a.batch = site.broadcast(
        a.batch, Shape(b.shape.begin(), b.shape.end() - static_cast<std::ptrdiff_t>(trailing)));
    a.dtype = site.promote(a.dtype, site.module == "numpy.linalg" ? solver_type(arguments, b.dtype)
                                                                  : b.dtype);
    system.sides = vectors ? 1 : b.shape[b.rank() - (from_right ? 2 : 1)];
    system.solution = vectors ? a.with({a.columns})
                              : (from_right ? a.with({system.sides, a.columns})
                                            : a.with({a.columns, system.sides}));
    return system;
}

Value solved(const Arguments& arguments) {
    const bool square = arguments.name != "lstsq";
    const auto [a, b, sides, shape] = system_of(arguments, square);
    const double n = a.side();
    const double area = a.rows * a.columns;
    Work work = square ? a.work(Factorisation::lu, 2 * n * area / 3 + 2 * area * sides, 1)
                       : a.work(Factorisation::least_squares, 2 * n * area + 4 * area * sides, 2);
    if (!square && arguments.site.runs() == Library::jax) { // which goes through an SVD
        work = a.work(Factorisation::svd, 6 * area * n + 8 * n * n * n, 3);
    }
    work.svd_on_gpu = !square && arguments.site.runs() == Library::numpy;
    work.elements += work.outer * a.rows * sides;
    const std::array operands{&a.tensor, &b};
    Value solution = Value::of(arguments.site.builder.routine(work, operands, shape, a.dtype));
    if (square) {
        return solution;
    }
    solution.text = "solution";
    if (arguments.bare()) {
        return solution;
    }
    const Site& site = arguments.site;
    if (!a.batch.empty() && arguments.library != Library::torch) {
        site.fail("lstsq() is modelled for one matrix", "loop over the batch");
    }
    const DType real = real_part(a.dtype);
    const bool torch = arguments.library == Library::torch;
    Shape residuals{a.rows > a.columns || arguments.library == Library::jax ? sides : 0};
    if (torch || (site.module == "scipy.linalg" && b.rank() == 1 && a.rows > a.columns)) {
        residuals = torch ? Shape{0} : Shape{};
    }
    return Value::named(
        "solution residuals rank singular_values",
        {Value::of(solution.tensor), further(site, residuals, real),
         a.batch.empty() ? unknown_number(DType::int64) : further(site, a.batch, DType::int64),
         further(site, {torch ? 0 : n}, real)});
}

/// The row's weight is the number of triangular solves. With one right side each unknown waits for
/// the last, as in a scan. With more, it sweeps the columns in panels as a Cholesky factorisation
/// does.
Value substituted(const Arguments& arguments) {
    const auto [a, b, sides, shape] = system_of(arguments, true);
    Work work = a.work(Factorisation::cholesky, a.rows * a.rows * sides, 0);
    if (sides == 1) {
        work.kind = Kind::scan;
        work.elements /= 2;
        work.length = std::max(1.0, work.elements / work.outer);
        work.substitution = true;
    }
    Tensor result = b;
    for (int solve = 0; solve < arguments.row.weight; ++solve) {
        const Tensor right = result;
        const std::array operands{&a.tensor, &right};
        result = arguments.site.builder.routine(work, operands, shape, a.dtype);
        arguments.site.builder.last().reads.front().bytes /= 2;
    }
    return Value::of(std::move(result));
}

Value banded_solve(const Arguments& arguments) {
    const Tensor bands = arguments.array("ab");
    const Tensor b = arguments.array("b");
    const std::size_t axis =
        arguments.site.axis(Value::integer(0), std::min(b.rank(), bands.rank()));
    Work work = work_along(Kind::scan, b, axis);
    work.elements *= bands.shape[0] * 2; // an elimination and a substitution, for each band
    const std::array operands{&bands, &b};
    return Value::of(arguments.site.builder.routine(
        work, operands, b.shape, mean_type(arguments.site, promote(bands.dtype, b.dtype))));
}

Value cholesky_rule(const Arguments& arguments) {
    const Matrices a = matrices_of(arguments, true);
    Value factor =
        factorised(arguments, a, a.work(Factorisation::cholesky, a.rows * a.rows * a.rows / 3, 0),
                   a.tensor.shape, a.dtype);
    if (arguments.name == "cholesky_ex") {
        return Value::named("L info", {factor, further(arguments.site, a.batch, DType::int32)});
    }
    if (arguments.name != "cho_factor") {
        return factor;
    }
    const bool one_flag = a.batch.empty() || arguments.library == Library::jax;
    return Value::of(
        {factor, one_flag ? arguments["lower"] : further(arguments.site, a.batch, DType::boolean)});
}

Value inverse_rule(const Arguments& arguments) {
    const Matrices a = matrices_of(arguments, true);
    return factorised(arguments, a,
                      a.work(Factorisation::inverse, 8 * a.rows * a.rows * a.rows / 3, 1),
                      a.tensor.shape, a.dtype);
}

/// LU, and the determinants that come from it.
Value pivoted(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Matrices a = matrices_of(arguments, true);
    const Work work = a.work(Factorisation::lu, 2 * a.rows * a.rows * a.rows / 3, 1);
    const bool widens = site.module == "scipy.linalg" && arguments.name == "det";
    Value first =
        factorised(arguments, a, work, arguments.name.ends_with("det") ? a.batch : a.tensor.shape,
                   widens ? promote(a.dtype, DType::fp64) : a.dtype);
    if (arguments.name == "slogdet") {
        return Value::named("sign logabsdet", {first, further(site, a.batch, real_part(a.dtype))});
    }
    if (arguments.name == "lu_factor") {
        return Value::named("LU pivots", {first, further(site, a.with({a.rows}), DType::int32)});
    }
    if (arguments.name == "lu") {
        return Value::named(
            "P L U", {further(site, a.tensor.shape,
                              arguments.library == Library::numpy ? real_part(a.dtype) : a.dtype),
                      first, further(site, a.tensor.shape, a.dtype)});
    }
    return first;
}

Value symmetric_eigen(const Arguments& arguments) {
    const Matrices a = matrices_of(arguments, true);
    const double cube = a.rows * a.rows * a.rows;
    if (arguments.name == "eigvalsh" || arguments.flag("eigvals_only")) {
        return factorised(arguments, a, a.work(Factorisation::eigh, 4 * cube / 3, 2),
                          a.with({a.rows}), real_part(a.dtype));
    }
    const Value vectors = factorised(arguments, a, a.work(Factorisation::eigh, 14 * cube / 3, 4),
                                     a.tensor.shape, a.dtype);
    return Value::named("eigenvalues eigenvectors",
                        {further(arguments.site, a.with({a.rows}), real_part(a.dtype)), vectors});
}

/// A reduction to Hessenberg form and QR sweeps, which run much as those of an SVD do.
Value general_eigen(const Arguments& arguments) {
    const Matrices a = matrices_of(arguments, true);
    const bool vectors = arguments.name == "eig";
    const double cube = a.rows * a.rows * a.rows;
    const DType dtype = complex_of(a.dtype);
    Work work = a.work(Factorisation::svd, (vectors ? 12.5 : 5) * cube, 3);
    work.unsure = true;
    Matrices reduced = a;
    reduced.tensor = factorised(arguments, a, work, a.tensor.shape, a.dtype).tensor;
    Value values = factorised(arguments, reduced, work, a.with({a.rows}), dtype);
    return vectors ? Value::named("eigenvalues eigenvectors",
                                  {values, further(arguments.site, a.tensor.shape, dtype)})
                   : values;
}

Value svd_rule(const Arguments& arguments) {
    if (arguments.name == "svdvals" ||
        (arguments.given("compute_uv") && !arguments.flag("compute_uv"))) {
        return Value::of(singular_values(arguments));
    }
    const Site& site = arguments.site;
    const Matrices a = matrices_of(arguments, false);
    const bool full = arguments.flag("full_matrices");
    const double n = a.side();
    const double area = a.rows * a.columns;
    const double completion = full ? 4 * area * (std::max(a.rows, a.columns) - n) : 0;
    const Value left = factorised(
        arguments, a, a.work(Factorisation::svd, 6 * area * n + 8 * n * n * n + completion, 3),
        a.with({a.rows, full ? a.rows : n}), a.dtype);
    return Value::named("U S Vh",
                        {left, further(site, a.with({n}), real_part(a.dtype)),
                         further(site, a.with({full ? a.columns : n, a.columns}), a.dtype)});
}

Value pseudo_inverse(const Arguments& arguments) {
    return arguments.run("u, s, vh = svd(asarray(a, dtype))\nreturn vh.mT @ (where(s > 0, 1 / s, "
                         "0)[..., None] * u.mT)",
                         {{"dtype", Value::type(matrices_of(arguments, false).dtype)}});
}

Value qr_rule(const Arguments& arguments) {
    const Matrices a = matrices_of(arguments, false);
    const std::string_view mode = arguments["mode"].text;
    const double n = a.side();
    const double area = a.rows * a.columns;
    const bool as_scipy = arguments.site.module.find("scipy") != std::string_view::npos;
    if (!has_word(as_scipy ? "economic full r" : "reduced complete r", mode)) {
        arguments.site.fail(fmt::format("mode '{}' is not modelled", mode),
                            as_scipy ? "write 'economic', 'full' or 'r'"
                                     : "write 'reduced', 'complete' or 'r'");
    }
    if (mode == "r" && !as_scipy) {
        Value r =
            factorised(arguments, a, a.work(Factorisation::qr, 2 * area * n - 2 * n * n * n / 3, 1),
                       a.with({n, a.columns}), a.dtype);
        return arguments.library == Library::torch
                   ? Value::named("Q R", {further(arguments.site, {0}, a.dtype), r})
                   : r;
    }
    const double kept = has_word("reduced economic", mode) ? n : a.rows;
    const Work work = a.work(Factorisation::qr, 4 * area * kept - 4 * n * n * n / 3, 1);
    const Value q = factorised(arguments, a, work, a.with({a.rows, kept}), a.dtype);
    const Value r = further(arguments.site, a.with({kept, a.columns}), a.dtype);
    return mode == "r" ? Value::of(std::vector{r}) : Value::named("Q R", {q, r});
}

constexpr std::string_view svd_options =
    "a, full_matrices=True, compute_uv=True, hermitian=False, *, driver|lapack_driver=None";

constexpr std::array factorisation_rows{
    row("solve *linalg.solve scipy.linalg.solve jsp.linalg.solve",
        "a, b, *, assume_a=None, lower=False, left=True", solved)
        .spelled("all: $linalg.solve(a, b)"),
    row("lstsq", "a, b, rcond=None", solved).spelled("all: $linalg.lstsq(a, b)[0]"),
    row("*linalg.lstsq scipy.linalg.lstsq", "a, b, rcond|cond=None, *, driver|lapack_driver=None",
        solved)
        .spelled("all: $linalg.lstsq(a, b)"),
    row("scipy.linalg.solve_triangular jsp.linalg.solve_triangular",
        "a, b, trans=0, lower=False, unit_diagonal=False", substituted)
        .steps(10)
        .spelled("torch: torch.linalg.solve_triangular(a, b[:, None] if b.ndim == 1 else b, "
                 "upper=not lower).reshape(result_shape)"),
    row("torch.linalg.solve_triangular", "a, b, *, upper, left=True, unitriangular=False",
        substituted)
        .spelled("numpy: scipy.linalg.solve_triangular(a, b, lower=not upper); "
                 "jax: jsp.linalg.solve_triangular(a, b, lower=not upper)"),
    row("scipy.linalg.cho_solve jsp.linalg.cho_solve", "a: tuple, b", substituted)
        .costs(F::copy, Gives::same, 2)
        .steps(10),
    row("scipy.linalg.lu_solve jsp.linalg.lu_solve", "a: tuple, b, trans=0", substituted)
        .costs(F::copy, Gives::same, 2)
        .steps(10),
    row("torch.cholesky_solve", "b, a, upper=False", substituted).costs(F::copy, Gives::same, 2),
    row("torch.linalg.lu_solve", "a, pivots, b", substituted).costs(F::copy, Gives::same, 2),
    row("scipy.linalg.solve_banded", "l_and_u, ab, b", banded_solve).steps(15),
    row("cholesky *linalg.cholesky scipy.linalg.cholesky jsp.linalg.cholesky",
        "a, lower=False, *, upper=False", cholesky_rule)
        .spelled("all: $linalg.cholesky(a)"),
    row("torch.linalg.cholesky_ex", "a, *, upper=False, check_errors=False", cholesky_rule),
    row("scipy.linalg.cho_factor jsp.linalg.cho_factor", "a, lower=False", cholesky_rule),
    row("inv inverse *linalg.inv scipy.linalg.inv torch.inverse", "a", inverse_rule),
    row("torch.cholesky_inverse", "a, upper=False", "cholesky_solve(empty_like(a), a)"),
    row("det *linalg.det scipy.linalg.det torch.det torch.logdet", "a", pivoted),
    row("*linalg.slogdet torch.slogdet", "a", pivoted),
    row("scipy.linalg.lu_factor torch.linalg.lu_factor jsp.linalg.lu_factor", "a", pivoted),
    row("scipy.linalg.lu torch.linalg.lu jsp.linalg.lu", "a", pivoted),
    row("eigh *linalg.eigh scipy.linalg.eigh", "a, UPLO='L', *, lower=True, eigvals_only=False",
        symmetric_eigen),
    row("eigvalsh *linalg.eigvalsh scipy.linalg.eigvalsh", "a, UPLO='L', *, lower=True",
        symmetric_eigen),
    row("*linalg.eig scipy.linalg.eig", "a", general_eigen),
    row("*linalg.eigvals scipy.linalg.eigvals", "a", general_eigen),
    row("svd", "a, full_matrices=False, compute_uv=True", svd_rule)
        .spelled("numpy jax: $linalg.svd(a, bool(full_matrices), compute_uv=compute_uv); "
                 "torch: torch.linalg.svd(a, bool(full_matrices))"),
    row("*linalg.svd scipy.linalg.svd jsp.linalg.svd", svd_options, svd_rule)
        .spelled("numpy jax: $linalg.svd(a, full_matrices=full_matrices, compute_uv=compute_uv); "
                 "torch: torch.linalg.svd(a, full_matrices=full_matrices)"),
    row("*linalg.svdvals scipy.linalg.svdvals", "a", svd_rule),
    row("qr *linalg.qr", "a, mode='reduced'", qr_rule),
    row("scipy.linalg.qr jsp.linalg.qr", "a, *, mode='full'", qr_rule),
    row("*linalg.pinv scipy.linalg.pinv torch.pinverse", "a, rcond|rtol=None, hermitian=False",
        pseudo_inverse)
        .steps(15),
    row("*linalg.matrix_rank", "a, tol=None", "sum(svdvals(a) > 0, -1)"),
    row("*linalg.cond", "a", "s = svdvals(a)\nreturn s[..., 0] / s[..., -1]"),
    // A Pade approximant of order 13, then squarings; two are taken.
    row("scipy.linalg.expm torch.linalg.matrix_exp torch.matrix_exp jsp.linalg.expm", "a",
        "a2 = a @ a\na4 = a2 @ a2\na6 = a4 @ a2\n"
        "u = a @ (a6 @ (a6 + a4 + a2) + a6 + a4 + a2)\nv = a6 @ (a6 + a4 + a2) + a6 + a4 + a2\n"
        "r = solve(v - u, v + u)\nr = r @ r\nreturn r @ r")
        .steps(100),
};

} // namespace

Tensor singular_values(const Arguments& arguments) {
    const Matrices a = matrices_of(arguments, false);
    const double n = a.side();
    // Like eigvalsh, it is the reduction to two diagonals that takes the time.
    const Work work = a.work(Factorisation::eigh, 4 * n * (a.rows * a.columns - n * n / 3), 2);
    return factorised(arguments, a, work, a.with({n}), real_part(a.dtype)).tensor;
}

Value least_squares_results(const Site& site, const Tensor& solution) {
    const Work work = site.builder.last();
    const DType real = real_part(solution.dtype);
    const double sides = solution.rank() > 1 ? solution.shape.back() : 1;
    return Value::named("solution residuals rank singular_values",
                        {Value::of(solution), further(site, {sides}, real),
                         unknown_number(DType::int64), further(site, {work.n}, real)});
}

Family factorisations_family() {
    return {"Factorisations, batched over leading axes", factorisation_rows};
}

} // namespace gpuadvise::ops
