#include "ops/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

// Sparse matrices, all taken to be in CSR form.
namespace gpuadvise::ops {
namespace {

using expr::Operator;

Value sparse_product(const Site& site, const Tensor& a, const Tensor& b) {
    const bool left = a.nonzeros > 0;
    const Tensor& matrix = left ? a : b;
    const Tensor& dense = left ? b : a;
    if (matrix.rank() != 2 || dense.rank() == 0 || dense.rank() > 2 ||
        a.shape.back() != b.shape.front()) {
        fail_product(site, a, b);
    }
    Shape shape = dense.shape;
    (left ? shape.front() : shape.back()) = left ? matrix.shape[0] : matrix.shape[1];
    const DType dtype = promote(a.dtype, b.dtype);
    const double columns = dense.elements() / std::max(1.0, a.shape.back());
    const Work work{.kind = Kind::sparse_product,
                    .dtype = dtype,
                    .elements = matrix.nonzeros,
                    .flops = 2 * matrix.nonzeros * columns,
                    .rows = matrix.shape[0],
                    .inner = std::max(1.0, columns),
                    .lookups = matrix.banded ? 0 : matrix.nonzeros,
                    .table_bytes = dense.bytes()};
    const std::array operands{&a, &b};
    return Value::of(site.builder.routine(work, operands, std::move(shape), dtype));
}

/// The nonzeros of a sparse matrix as a vector, or a dense array as it is.
Tensor entries_of(Tensor matrix) {
    if (matrix.nonzeros > 0) {
        matrix.shape = {std::exchange(matrix.nonzeros, 0)};
        matrix.strides = {1};
    }
    matrix.nameless = false;
    return matrix;
}

/// A new matrix. Each nonzero is placed by an indexed update, `passes` times.
Value built(const Site& site, Builder::Operands operands, const Shape& shape, double nonzeros,
            DType dtype, bool banded, double passes = 1) {
    if (shape.size() != 2) {
        site.fail("a sparse matrix has two axes", "give shape=(rows, columns)");
    }
    site.check_size(shape);
    nonzeros = std::max(1.0, std::min(nonzeros, product(shape)));
    const Work work{.kind = Kind::scatter,
                    .dtype = dtype,
                    .elements = nonzeros * passes,
                    .length = nonzeros,
                    .lookups = nonzeros * passes,
                    .table_bytes = banded ? 0 : nonzeros * bytes_of(dtype)};
    Tensor result = site.builder.routine(work, operands, {nonzeros}, dtype);
    result.shape = shape;
    result.strides = row_major(shape);
    result.nonzeros = nonzeros;
    result.banded = banded;
    site.builder.last().write_bytes = result.bytes();
    site.builder.graph().buffers[result.buffer].bytes = result.bytes();
    return Value::of(std::move(result));
}

/// For a matrix that was just built: its rows were merged or copied in order, so no update misses
/// the cache.
Value in_order(const Site& site, Value matrix) {
    site.builder.last().table_bytes = 0;
    return matrix;
}

double nonzeros_of(const Tensor& matrix) {
    return matrix.nonzeros > 0 ? matrix.nonzeros : matrix.elements();
}

/// Each nonzero on the left meets a row of the right; the share says how many results are distinct.
Value sparse_by_sparse(const Site& site, const Tensor& a, const Tensor& b) {
    if (a.shape.back() != b.shape.front()) {
        fail_product(site, a, b);
    }
    const double meetings = a.nonzeros * b.nonzeros / std::max(1.0, b.shape.front());
    const double share = std::max(1e-9, site.caller->share(site, 0.5));
    site.builder.wait();
    const std::array operands{&a, &b};
    return built(site, operands, {a.shape[0], b.shape[1]}, meetings * share,
                 promote(a.dtype, b.dtype), a.banded && b.banded, 2 / share);
}

/// `csr(fp64[m, n], nonzeros)` is a typed operand.
Value sparse_operand(const Arguments& arguments) {
    Tensor matrix = arguments.array("a");
    if (matrix.rank() != 2 || !(arguments["nonzeros"].number >= 0)) {
        arguments.site.fail("csr() needs a matrix and its number of nonzeros",
                            "write csr(fp64[m, n], 5 * m)");
    }
    matrix.nonzeros = std::max(1.0, std::min(arguments["nonzeros"].number, matrix.elements()));
    matrix.banded = arguments.flag("banded");
    arguments.site.builder.graph().buffers[matrix.buffer].bytes = matrix.bytes();
    return Value::of(std::move(matrix));
}

Value sparse_from(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Value& given = arguments.first();
    if (is_sparse(given)) {
        return given;
    }
    if (given.is_tuple() && all_numbers(given.items)) {
        return built(site, {}, checked_sizes(arguments, "a"), 1, arguments.dtype(site.precision),
                     true);
    }
    const Tensor values = as_array(site, given.each().front());
    const std::array operands{&values};
    const DType dtype = arguments.dtype(values.dtype);
    if (given.is_tuple()) {
        return built(site, operands, checked_sizes(arguments, "shape"), values.elements(), dtype,
                     false,
                     given.items.size() == 2 ? 3 : 0.1); // coordinates must be put in order
    }
    const Tensor mask = site.builder.map(F::arithmetic, values, DType::boolean);
    return built(site, operands, values.shape, count_true(site, mask), dtype, false);
}

Value sparse_diagonals(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Value& diagonals = arguments["diagonals"];
    const std::span<const Value> offsets = arguments["offsets"].each();
    Shape shape = checked_sizes(arguments, "shape");
    DType dtype = site.precision;
    if (!diagonals.each().empty() && diagonals.each().front().is_array() && !offsets.empty()) {
        const Tensor& first = diagonals.each().front().tensor;
        const double side =
            (first.rank() > 0 ? first.shape.back() : 1) + std::abs(offsets[0].number);
        shape = shape.empty() ? Shape{side, side} : shape;
        dtype = floating(first.dtype);
    }
    return built(site, {}, shape,
                 shape.empty() ? 0 : shape[0] * static_cast<double>(offsets.size()),
                 arguments.dtype(dtype), true, 3);
}

Value sparse_identity(const Arguments& arguments) {
    const double rows = std::max(0.0, arguments.whole("m"));
    const double columns =
        arguments.find("n") != nullptr ? std::max(0.0, arguments.whole("n")) : rows;
    return built(arguments.site, {}, {rows, columns}, rows,
                 arguments.dtype(arguments.site.precision), true);
}

const Tensor& matrix_in(const Site& site, const Value& value) {
    if (!value.is_array() || value.tensor.rank() != 2) {
        site.fail("a matrix is needed here", "give a sparse one, or an array of two axes");
    }
    return value.tensor;
}

Value sparse_kronecker(const Arguments& arguments) {
    const Tensor& a = matrix_in(arguments.site, arguments["a"]);
    const Tensor& b = matrix_in(arguments.site, arguments["b"]);
    const std::array operands{&a, &b};
    const Shape shape{a.shape[0] * b.shape[0], a.shape[1] * b.shape[1]};
    arguments.site.check_size(shape);
    return built(arguments.site, operands, shape, nonzeros_of(a) * nonzeros_of(b),
                 promote(a.dtype, b.dtype), a.banded && b.banded, 3);
}

Value sparse_stack(const Arguments& arguments) {
    const std::size_t axis = arguments.name == "vstack" ? 0 : 1;
    std::vector<const Tensor*> operands;
    Shape shape{0, 0};
    double nonzeros = 0;
    DType dtype = DType::boolean;
    for (const Value& block : arguments.first().each()) {
        const Tensor& matrix = *operands.emplace_back(&matrix_in(arguments.site, block));
        shape[axis] += matrix.shape[axis];
        shape[1 - axis] = matrix.shape[1 - axis];
        nonzeros += nonzeros_of(matrix);
        dtype = promote(dtype, matrix.dtype);
    }
    return built(arguments.site, operands, shape, nonzeros, dtype, false);
}

Value sparse_copy(const Arguments& arguments) {
    const Tensor& a = matrix_in(arguments.site, arguments.first());
    const std::array operands{&a};
    return built(arguments.site, operands, a.shape, a.nonzeros, arguments.dtype(a.dtype), a.banded,
                 arguments.row.weight);
}

Value sparse_scaled(const Arguments& arguments) {
    const Tensor& a = matrix_in(arguments.site, arguments.first());
    const Value& other = arguments["other"];
    const std::array operands{&a};
    return built(arguments.site, operands, a.shape, a.nonzeros,
                 other.is_array() ? promote(a.dtype, other.tensor.dtype) : a.dtype, a.banded);
}

/// Sums, and the diagonal: one pass over the nonzeros.
Value sparse_pass(const Arguments& arguments) {
    const Tensor& a = matrix_in(arguments.site, arguments.first());
    const std::optional<std::size_t> axis = arguments.axis(2);
    Shape shape = axis ? Shape{a.shape[1 - *axis]} : Shape{};
    shape = arguments.name == "diagonal" ? Shape{std::min(a.shape[0], a.shape[1])} : shape;
    const Work work{.kind = Kind::sparse_product,
                    .dtype = a.dtype,
                    .elements = a.nonzeros,
                    .flops = a.nonzeros,
                    .rows = a.shape[0]};
    const std::array operands{&a};
    return Value::of(arguments.site.builder.routine(work, operands, shape, a.dtype));
}

Value sparse_to_dense(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor& a = matrix_in(site, arguments.first());
    const Tensor dense = generated(site, F::copy, a.shape, a.dtype);
    const std::array operands{&a};
    built(site, operands, a.shape, a.nonzeros, a.dtype, a.banded);
    return Value::of(site.builder.write_into(dense));
}

constexpr std::array sparse_rows_table{
    row("csr", "a, nonzeros, banded=False", sparse_operand),
    row("scipy.sparse.csr_array scipy.sparse.csr_matrix scipy.sparse.csc_array "
        "scipy.sparse.csc_matrix scipy.sparse.coo_array scipy.sparse.coo_matrix",
        "a, shape=None, dtype=None, copy=False", sparse_from)
        .steps(60),
    row("scipy.sparse.diags scipy.sparse.diags_array",
        "diagonals, offsets=0, shape=None, format=None, dtype=None", sparse_diagonals)
        .steps(100),
    row("scipy.sparse.eye scipy.sparse.eye_array scipy.sparse.identity",
        "m, n=None, *, k=0, dtype=None, format=None", sparse_identity)
        .steps(60),
    row("scipy.sparse.kron", "a, b, format=None", sparse_kronecker).steps(200),
    row("scipy.sparse.vstack scipy.sparse.hstack", "blocks, format=None", sparse_stack).steps(100),
    row("scipy.sparse.csr_array.dot torch.sparse.mm", "a, b", "a @ b").spelled("all: a @ b"),
    row("scipy.sparse.csr_array.transpose", "a", "a.T").spelled("all: a.T"),
    row("scipy.sparse.csr_array.tocsr scipy.sparse.csr_array.coalesce", "a, copy=False",
        "a.copy() if copy else a")
        .spelled("all: a"),
    row("scipy.sparse.csr_array.tocsc scipy.sparse.csr_array.tocoo", "a, copy=False", sparse_copy)
        .steps(60)
        .spelled("numpy: a.tocsc()"),
    row("scipy.sparse.csr_array.astype scipy.sparse.csr_array.copy", "a, dtype=None", sparse_copy)
        .costs(F::copy, Gives::same, 0.3)
        .steps(60)
        .spelled("numpy: a.astype(result_dtype)"),
    row("scipy.sparse.csr_array.multiply", "a, other", sparse_scaled)
        .steps(60)
        .spelled("numpy: a.multiply(other)"),
    row("scipy.sparse.csr_array.sum", "a, axis=None", sparse_pass)
        .steps(40)
        .spelled("numpy: a.sum(axis)"),
    row("scipy.sparse.csr_array.diagonal", "a", sparse_pass)
        .steps(10)
        .spelled("numpy: a.diagonal()"),
    row("scipy.sparse.csr_array.toarray scipy.sparse.csr_array.todense "
        "scipy.sparse.csr_array.to_dense",
        "a", sparse_to_dense)
        .spelled("numpy: a.toarray(); torch: a.to_dense(); jax: a.todense()"),
};

} // namespace

Value sparse_operator(const Site& site, Operator op, std::span<const Value> operands) {
    const Value& left = operands.front();
    const Value& right = operands.back();
    const bool both = operands.size() == 2 && is_sparse(left) && is_sparse(right);
    const Tensor& matrix = is_sparse(left) ? left.tensor : right.tensor;
    const Value& other = is_sparse(left) ? right : left;
    if (op == Operator::matmul) {
        if (!other.is_array()) {
            static_cast<void>(site.dense(other));
        }
        return both ? sparse_by_sparse(site, left.tensor, right.tensor)
                    : sparse_product(site, left.tensor, right.tensor);
    }
    const bool scales = op == Operator::multiply || (op == Operator::divide && is_sparse(left));
    const std::array read{&matrix, &other.tensor};
    if (op == Operator::negate || (scales && other.tensor.rank() == 0)) {
        const std::array entries{Value::of(entries_of(matrix)),
                                 op == Operator::negate ? Value::integer(1) : other};
        const DType dtype =
            apply_operator(site, scales ? op : Operator::multiply, entries).tensor.dtype;
        return in_order(site, built(site, std::span(read).first(1), matrix.shape, matrix.nonzeros,
                                    dtype, matrix.banded, 0.2));
    }
    if (!both || (op != Operator::add && op != Operator::subtract)) {
        site.fail("a sparse matrix can be multiplied with @, scaled, or added to another",
                  "write A @ x, A.multiply(B) or A.toarray()");
    }
    return in_order(site, built(site, read, site.broadcast(matrix.shape, other.tensor.shape),
                                matrix.nonzeros + other.tensor.nonzeros,
                                promote(matrix.dtype, other.tensor.dtype),
                                matrix.banded && other.tensor.banded));
}

/// The part has its share of the nonzeros.
Value sparse_rows(const Site& site, const Tensor& matrix, std::span<const Value> indices) {
    Shape shape = matrix.shape;
    for (std::size_t axis = 0; axis < indices.size(); ++axis) {
        if (axis > 1) {
            site.fail("a sparse matrix has two axes", "give one index for each at most");
        }
        Tensor line = entries_of(matrix);
        line.shape = {shape[axis]};
        const Value picked = subscript(site, Value::of(line), indices.subspan(axis, 1));
        shape[axis] = picked.tensor.elements();
    }
    const std::array operands{&matrix};
    const double share = product(shape) / std::max(1.0, matrix.elements());
    Value part = built(site, operands, shape, matrix.nonzeros * share, matrix.dtype, matrix.banded);
    site.builder.last().reads.front().bytes *=
        std::min(1.0, shape[0] / std::max(1.0, matrix.shape[0]));
    return part;
}

Family sparse_family() {
    return {"Sparse matrices", sparse_rows_table};
}

} // namespace gpuadvise::ops
