#include "ops/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

// scipy.spatial.KDTree. A tree is the array of its points, as CuPy keeps it.
namespace gpuadvise::ops {
namespace {

Tensor tree_points(const Arguments& arguments) {
    Tensor points = arguments.array("data");
    if (points.rank() != 2) {
        arguments.site.fail(
            fmt::format("a k-d tree cannot hold shape {}", shape_text(points.shape)),
            "give a row for each point");
    }
    return points;
}

double tree_levels(const Tensor& points) {
    return std::floor(std::log2(std::max(1.0, points.shape[0]))) + 1;
}

Value built_tree(const Arguments& arguments) {
    const Tensor points = tree_points(arguments);
    const Work work{.kind = Kind::tree,
                    .dtype = DType::fp64,
                    .elements = points.shape[0],
                    .passes = tree_levels(points),
                    // The bounds of each node, a sorted copy, and the sort's keys and positions.
                    .workspace = 3 * points.bytes() + 48 * points.shape[0]};
    const std::array operands{&points};
    return Value::of(arguments.site.builder.routine(work, operands, points.shape, DType::fp64));
}

/// A search goes down the tree, and then through the cells that touch the ball around its k
/// nearest points. Among evenly spread points in d dimensions those are about (k^(1/d) + 1)^d
/// (Friedman, Bentley and Finkel, 1977).
Value nearest_points(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Tensor points = tree_points(arguments);
    const Tensor wanted = arguments.array("x");
    const double k = arguments.whole("k");
    if (wanted.rank() == 0 || wanted.shape.back() != points.shape[1] || k < 1) {
        site.fail(fmt::format("a tree of shape {} cannot find {} neighbours for shape {}",
                              shape_text(points.shape), k, shape_text(wanted.shape)),
                  "the last axis holds a point's coordinates, and k is 1 or more");
    }
    Shape shape = without(wanted.shape, wanted.rank() - 1);
    const double queries = product(shape);
    if (k > 1) {
        shape.push_back(k);
    }
    site.check_size(shape);
    constexpr double points_a_cell = 8; // measurements/probes: within 6.5 to 12 for d from 2 to 6
    const double dimensions = std::max(1.0, points.shape[1]);
    const double cells = std::pow(std::pow(k, 1 / dimensions) + 1, dimensions);
    const double visits = std::min(points.shape[0], tree_levels(points) + points_a_cell * cells);
    const double workers = arguments.whole("workers");
    const Work work{.kind = Kind::search,
                    .dtype = DType::fp64,
                    .elements = queries,
                    .flops = 3 * queries * visits * dimensions,
                    .length = visits,
                    .n = dimensions,
                    .k = k,
                    .lookups = queries * visits,
                    .table_bytes = points.bytes(),
                    .threads = workers < 0 ? std::max(1.0, queries) : std::max(1.0, workers),
                    // Real points often fill fewer dimensions than they have.
                    .unsure = dimensions > 3};
    const std::array operands{&points, &wanted};
    const Tensor distances = site.builder.routine(work, operands, shape, DType::fp64);
    return Value::of({Value::of(distances), Value::of(site.builder.also(shape, DType::int64))});
}

constexpr std::array neighbour_rows{
    row("scipy.spatial.KDTree scipy.spatial.cKDTree",
        "data, leafsize=10, compact_nodes=True, copy_data=False, balanced_tree=True, boxsize=None",
        built_tree)
        .steps(40)
        .spelled("numpy: scipy.spatial.KDTree(data)"),
    row("ndarray.query", "data, x, k=1, eps=0, p=2, distance_upper_bound=None, workers=1",
        nearest_points)
        .steps(40)
        .spelled("numpy: data.query(x, k)"),
};

} // namespace

Family neighbours_family() {
    return {"Nearest neighbours", neighbour_rows};
}

} // namespace gpuadvise::ops
