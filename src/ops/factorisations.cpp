#include "ops/old.hpp"

#include <fmt/core.h>

#include <algorithm>

// Operation counts are LAPACK's (Golub and Van Loan, Matrix Computations), to leading order.
namespace gpuadvise::ops {
namespace {

/// A matrix, or a batch of them along the leading axes.
struct Matrices {
    const Tensor& tensor;
    Shape batch;
    double rows = 0;
    double columns = 0;
    DType dtype = DType::fp64;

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

Matrices matrices_of(const OldArguments& arguments, bool square) {
    const Tensor& tensor = arguments.array(0);
    const std::size_t rank = tensor.rank();
    if (rank < 2 || (square && tensor.shape[rank - 2] != tensor.shape[rank - 1])) {
        arguments.site.fail(fmt::format("{}() needs a {}matrix, not shape {}", arguments.function,
                                        square ? "square " : "", shape_text(tensor.shape)),
                            "its last two axes are the matrix, and any before them a batch");
    }
    return {tensor, Shape(tensor.shape.begin(), tensor.shape.end() - 2), tensor.shape[rank - 2],
            tensor.shape[rank - 1],
            is_integral(tensor.dtype) ? DType::fp64 : promote(tensor.dtype, DType::fp32)};
}

} // namespace

Tensor singular_values(const OldArguments& arguments) {
    const Matrices a = matrices_of(arguments, false);
    const double n = std::min(a.rows, a.columns);
    // Like eigvalsh, it is the reduction to two diagonals that takes the time.
    const Work work = a.work(Factorisation::eigh, 4 * n * (a.rows * a.columns - n * n / 3), 2);
    const std::array operands{&a.tensor};
    return arguments.site.builder.routine(work, operands, a.with({n}), real_part(a.dtype));
}

namespace rules {

Value solve(const Entry& entry, const OldArguments& arguments) {
    const Site& site = arguments.site;
    const bool square = entry.name == "solve";
    Matrices a = matrices_of(arguments, square);
    const Tensor& b = arguments.array(1);
    const bool vectors = b.rank() == 1 || (a.tensor.rank() > 2 && b.shape == a.with({a.rows}));
    const std::size_t trailing = vectors ? 1 : 2;
    if (b.rank() < trailing || b.shape[b.rank() - trailing] != a.rows) {
        site.fail(fmt::format("{}() cannot take shapes {} and {}", entry.name,
                              shape_text(a.tensor.shape), shape_text(b.shape)),
                  "the right side needs as many rows as the matrix");
    }
    a.batch = site.broadcast(
        a.batch, Shape(b.shape.begin(), b.shape.end() - static_cast<std::ptrdiff_t>(trailing)));
    a.dtype = promote(a.dtype, b.dtype);
    const double sides = vectors ? 1 : b.shape.back();
    const double n = std::min(a.rows, a.columns);
    const double area = a.rows * a.columns;
    Work work = square ? a.work(Factorisation::lu, 2 * n * area / 3 + 2 * area * sides, 1)
                       : a.work(Factorisation::least_squares, 2 * n * area + 4 * area * sides, 2);
    work.elements += work.outer * a.rows * sides;
    const std::array operands{&a.tensor, &b};
    return Value::of(site.builder.routine(
        work, operands, vectors ? a.with({a.columns}) : a.with({a.columns, sides}), a.dtype));
}

Value square_factor(const Entry& entry, const OldArguments& arguments) {
    const Matrices a = matrices_of(arguments, true);
    const double cube = a.rows * a.rows * a.rows;
    const auto run = [&](const Work& work, Shape shape, DType dtype) {
        const std::array operands{&a.tensor};
        return Value::of(arguments.site.builder.routine(work, operands, std::move(shape), dtype));
    };
    if (entry.name == "cholesky") {
        return run(a.work(Factorisation::cholesky, cube / 3, 0), a.tensor.shape, a.dtype);
    }
    if (entry.name == "inv") {
        return run(a.work(Factorisation::inverse, 8 * cube / 3, 1), a.tensor.shape, a.dtype);
    }
    if (entry.name == "det") {
        return run(a.work(Factorisation::lu, 2 * cube / 3, 1), a.batch, a.dtype);
    }
    if (entry.name == "eigvalsh") {
        return run(a.work(Factorisation::eigh, 4 * cube / 3, 2), a.with({a.rows}),
                   real_part(a.dtype));
    }
    Value vectors = run(a.work(Factorisation::eigh, 14 * cube / 3, 4), a.tensor.shape, a.dtype);
    return Value::of({Value::of(arguments.site.builder.also(a.with({a.rows}), real_part(a.dtype))),
                      std::move(vectors)});
}

Value thin_factor(const Entry& entry, const OldArguments& arguments) {
    if (arguments.flag(keyword_only, "full_matrices")) {
        arguments.site.fail("only the thin svd() is modelled", "write full_matrices=False");
    }
    const Matrices a = matrices_of(arguments, false);
    const double n = std::min(a.rows, a.columns);
    const double area = a.rows * a.columns;
    const bool qr = entry.name == "qr";
    const Work work = qr ? a.work(Factorisation::qr, 4 * area * n - 4 * n * n * n / 3, 1)
                         : a.work(Factorisation::svd, 6 * area * n + 8 * n * n * n, 3);
    Builder& builder = arguments.site.builder;
    const std::array operands{&a.tensor};
    std::vector<Value> results{
        Value::of(builder.routine(work, operands, a.with({a.rows, n}), a.dtype))};
    if (!qr) {
        results.push_back(Value::of(builder.also(a.with({n}), real_part(a.dtype))));
    }
    results.push_back(Value::of(builder.also(a.with({n, a.columns}), a.dtype)));
    return Value::of(std::move(results));
}

} // namespace rules
} // namespace gpuadvise::ops
