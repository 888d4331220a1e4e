#include "ops/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include <cmath>

// Dense products.
namespace gpuadvise::ops {
namespace {

Value matmul_rule(const Arguments& arguments) {
    return matrix_product(arguments.site, arguments["a"], arguments["b"]);
}

/// Sums over pairs of axes: both operands become matrices, by a copy where the axes need one.
Value contracted(const Site& site, const Tensor& a, const Tensor& b, const Axes& left,
                 const Axes& right) {
    Shape shape;
    const auto matrix = [&](const Tensor& tensor, const Axes& summed, bool summed_first) {
        Axes order;
        double kept = 1;
        double depth = 1;
        for (std::size_t axis = 0; axis < tensor.rank(); ++axis) {
            const bool stays = std::ranges::find(summed, axis) == summed.end();
            (stays ? kept : depth) *= tensor.shape[axis];
            if (stays) {
                order.push_back(axis);
                shape.push_back(tensor.shape[axis]);
            }
        }
        order.insert(summed_first ? order.begin() : order.end(), summed.begin(), summed.end());
        if (order.size() != tensor.rank() || left.size() != right.size()) {
            fail_product(site, a, b);
        }
        return Value::of(reshaped(site, permuted(tensor, order),
                                  summed_first ? Shape{depth, kept} : Shape{kept, depth}));
    };
    const Value first = matrix(a, left, false);
    const Value second = matrix(b, right, true);
    return Value::of(reshaped(site, matrix_product(site, first, second).tensor, shape));
}

Value dot_rule(const Arguments& arguments) {
    const Site& site = arguments.site;
    if (is_sparse(arguments["a"]) || is_sparse(arguments["b"])) {
        return matmul_rule(arguments);
    }
    const auto single = [](const Value& value) {
        return !value.is_tuple() && value.tensor.rank() == 0;
    };
    if (single(arguments["a"]) || single(arguments["b"])) {
        Value left = arguments["a"];
        Value right = arguments["b"];
        left.typed = right.typed = true; // NumPy makes arrays of both
        return call(site, "multiply", {left, right});
    }
    const Tensor a = arguments.array("a");
    const Tensor b = arguments.array("b");
    if (arguments.name == "inner") {
        return contracted(site, a, b, {a.rank() - 1}, {b.rank() - 1});
    }
    return a.rank() > 1 && b.rank() > 2 ? contracted(site, a, b, {a.rank() - 1}, {b.rank() - 2})
                                        : matrix_product(site, Value::of(a), Value::of(b));
}

Value tensordot_rule(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor a = arguments.array("a");
    const Tensor b = arguments.array("b");
    const Value& axes = arguments["axes"];
    if (axes.items.size() == 2) {
        return contracted(site, a, b, axes_of(site, axes.items[0], a.rank()),
                          axes_of(site, axes.items[1], b.rank()));
    }
    Axes left;
    Axes right;
    const double count = arguments.whole("axes");
    for (int i = 0; i < count; ++i) {
        left.push_back(site.axis(Value::integer(i - count), a.rank()));
        right.push_back(site.axis(Value::integer(i), b.rank()));
    }
    return contracted(site, a, b, left, right);
}

Value outer_rule(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor a = arguments.array("a");
    const Tensor b = arguments.array("b");
    const std::array operands{Value::of(reshaped(site, flattened(site, a), {a.elements(), 1})),
                              Value::of(reshaped(site, flattened(site, b), {1, b.elements()}))};
    return elementwise(site, F::arithmetic, Gives::same, operands);
}

Value kronecker(const Arguments& arguments) {
    Tensor a = arguments.array("a");
    Tensor b = arguments.array("b");
    while (a.rank() != b.rank()) {
        Tensor& shorter = a.rank() < b.rank() ? a : b;
        shorter = with_axis(shorter, 0);
    }
    Shape shape = a.shape;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        shape[axis] *= b.shape[axis];
        a = with_axis(a, axis + 1);
        b = with_axis(b, axis);
    }
    Tensor result = call(arguments.site, "multiply", {Value::of(a), Value::of(b)}).tensor;
    result.strides = row_major(shape);
    result.shape = std::move(shape);
    return Value::of(std::move(result));
}

/// By repeated squaring.
Value matrix_power_rule(const Arguments& arguments) {
    const double exponent = arguments.whole("n");
    Value square = exponent < 0 ? call(arguments.site, "inv", {arguments["a"]}) : arguments["a"];
    std::optional<Value> result;
    double left = std::abs(exponent);
    while (left >= 1) {
        if (std::fmod(left, 2) == 1) {
            result = result ? matrix_product(arguments.site, *result, square) : square;
        }
        left = std::floor(left / 2);
        square = left >= 1 ? matrix_product(arguments.site, square, square) : square;
    }
    if (exponent == 1 && arguments.library == Library::torch) {
        return call(arguments.site, "copy", {square});
    }
    return result ? *result : call(arguments.site, "zeros_like", {square});
}

/// A loop over every pair and coordinate, with no product behind it.
Value distances(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor a = arguments.array("a");
    const Tensor b = arguments.find("b") != nullptr ? arguments.array("b") : a;
    if (a.rank() != 2 || b.rank() != 2 || a.shape[1] != b.shape[1]) {
        fail_product(site, a, b);
    }
    const Shape shape = arguments.name == "pdist" ? Shape{a.shape[0] * (a.shape[0] - 1) / 2}
                                                  : Shape{a.shape[0], b.shape[0]};
    const DType dtype = arguments.library == Library::numpy ? DType::fp64 : inexact(site, a.dtype);
    const Work work{.kind = Kind::stencil,
                    .dtype = dtype,
                    .elements = product(shape),
                    .flops = 3 * product(shape) * a.shape[1],
                    .k = a.shape[1] / 2 + 1};
    const std::array operands{&a, &b};
    return Value::of(site.builder.routine(work, operands, shape, dtype));
}

constexpr std::array product_rows{
    row("matmul mm bmm *matmul torch.mm torch.bmm torch.mv", "a, b|other|mat2, out=None",
        matmul_rule)
        .spelled("all: a @ b"),
    row("dot *dot", "a, b, out=None", dot_rule).spelled("torch: a @ b"),
    row("*inner", "a, b", dot_rule),
    row("vdot *vdot", "a, b", "dot(ravel(a), ravel(b))")
        .spelled("torch: torch.vdot(a.ravel(), b.ravel())"),
    row("+vecdot *linalg.vecdot", "a, b, *, axis=-1",
        "p = a * b\nreturn sum(p, axis, dtype=p.dtype)")
        .fused(in_numpy),
    row("*tensordot", "a, b, axes|dims=2", tensordot_rule).steps(10),
    row("outer *outer torch.ger", "a, b, out=None", outer_rule)
        .steps(3)
        .spelled("torch: torch.outer(a.ravel(), b.ravel())"),
    row("*kron", "a, b", kronecker).steps(15),
    row("einsum *einsum", "subscripts, *operands, optimize=None", einsum_rule)
        .spelled("torch: torch.einsum(subscripts, *operands)"),
    row("torch.addmm torch.baddbmm torch.addmv", "x, a, b, *, beta=1, alpha=1", "x + a @ b")
        .fused(in_torch),
    row("*linalg.multi_dot", "arrays",
        "product = arrays[0]\nfor factor in arrays[1:]:\n    product = product @ factor\n"
        "return product"),
    row("*linalg.matrix_power torch.matrix_power", "a, n", matrix_power_rule),
    row("trace *trace", "a, offset=0, axis1=0, axis2=1",
        "sum(diagonal(a, offset, axis1, axis2), -1)"),
    row("cross *cross *linalg.cross", "a, b|other, *, axis=-1",
        "p = moveaxis(a, axis, -1)\nq = moveaxis(b, axis, -1)\n"
        "x = p[..., 1] * q[..., 2] - p[..., 2] * q[..., 1]\n"
        "y = p[..., 2] * q[..., 0] - p[..., 0] * q[..., 2]\n"
        "z = p[..., 0] * q[..., 1] - p[..., 1] * q[..., 0]\n"
        "return stack((x, y, z), axis)")
        .fused(in_torch)
        .steps(10),
    row("cdist torch.cdist", "a, b, p=2.0",
        "if p != 2:\n    return sum(abs(a[..., None, :] - b[..., None, :, :]), -1)\n"
        "return sqrt(sum(a * a, -1)[..., None] + sum(b * b, -1)[..., None, :] - 2 * (a @ b.mT))"),
    row("scipy.spatial.distance.cdist", "a, b, metric='euclidean'", distances),
    row("scipy.spatial.distance.pdist torch.pdist F.pdist", "a, metric|p='euclidean'", distances),
};

} // namespace

Work product_work(DType dtype, double batch, double m, double n, double k) {
    Work work{.kind = Kind::product,
              .dtype = dtype,
              .elements = batch * m * n,
              .outer = std::max(1.0, batch),
              .m = m,
              .n = n,
              .k = k};
    work.flops = (is_complex(dtype) ? 8 : 2) * work.elements * k;
    return work;
}

void fail_product(const Site& site, const Tensor& a, const Tensor& b) {
    site.fail(fmt::format("shapes {} and {} cannot be multiplied", shape_text(a.shape),
                          shape_text(b.shape)),
              "the last size on the left must be the first on the right; is a .T missing?");
}

Value matrix_product(const Site& site, const Value& left, const Value& right) {
    if (is_sparse(left) || is_sparse(right)) {
        const std::array operands{left, right};
        return sparse_operator(site, expr::Operator::matmul, operands);
    }
    const Tensor a = as_array(site, left);
    const Tensor b = as_array(site, right);
    if (a.rank() == 0 || b.rank() == 0 ||
        a.shape.back() != b.shape[b.rank() - std::min<std::size_t>(2, b.rank())]) {
        fail_product(site, a, b);
    }
    const auto leading = [](const Tensor& t) {
        return t.rank() > 2 ? Shape(t.shape.begin(), t.shape.end() - 2) : Shape{};
    };
    Shape shape = site.broadcast(leading(a), leading(b));
    const DType dtype = site.promote(a.dtype, b.dtype);
    if (is_integral(dtype) && site.runs() == Library::torch) {
        site.builder.note(
            Note::Is::refused,
            "PyTorch has no product of integer matrices on a GPU: convert them first");
    }
    Work work = product_work(dtype, product(shape), a.rank() > 1 ? a.shape[a.rank() - 2] : 1,
                             b.rank() > 1 ? b.shape.back() : 1, a.shape.back());
    work.symmetric =
        a.buffer == b.buffer && a.rank() == 2 && work.m == work.n && a.strides != b.strides;
    work.one_right_side = b.rank() <= 2;
    work.left_transposed = a.rank() == 2 && a.strides[0] < a.strides[1] && work.m > 1;
    work.right_transposed = b.rank() > 1 && b.strides[b.rank() - 2] < b.strides.back();
    if (a.rank() > 1) {
        shape.push_back(work.m);
    }
    if (b.rank() > 1) {
        shape.push_back(work.n);
    }
    // An operand of another type is converted first.
    const Tensor first = a.dtype == dtype ? a : site.builder.copy(a, dtype);
    const Tensor second = b.dtype == dtype ? b : site.builder.copy(b, dtype);
    const std::array operands{&first, &second};
    return Value::of(site.builder.routine(work, operands, std::move(shape), dtype));
}

Family products_family() {
    return {"Products", product_rows};
}

} // namespace gpuadvise::ops
