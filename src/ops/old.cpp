#include "ops/old.hpp"

#include "gpuadvise/core/error.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuadvise::ops {
namespace {

using F = Function;
constexpr std::size_t any_number = 64;
constexpr std::string_view reduce_keys = "axis dim keepdims keepdim dtype";
constexpr std::string_view spread_keys = "axis dim keepdims keepdim dtype ddof correction unbiased";
constexpr std::string_view axis_keys = "axis dim dtype";
constexpr std::string_view sort_keys = "axis dim kind stable descending";
constexpr std::string_view create_keys = "shape size dtype device";
constexpr std::string_view fft_keys = "n s axis axes dim norm";

constexpr Entry maths(std::string_view name, std::string_view aliases, F function,
                      std::size_t arguments = 1, double weight = 1) {
    return {name, aliases, rules::pointwise, arguments, "", function, Gives::floating, weight};
}

constexpr Entry simple(std::string_view name, std::string_view aliases, std::size_t arguments,
                       Gives gives = Gives::same, F function = F::arithmetic) {
    return {name, aliases, rules::pointwise, arguments, "", function, gives};
}

constexpr Entry reducing(std::string_view name, std::string_view aliases, F function, Gives gives) {
    return {name, aliases, rules::reduction, 2, reduce_keys, function, gives};
}

constexpr Entry transforming(std::string_view name, double axes) {
    return {name, "", rules::transform, 3, fft_keys, F::copy, Gives::same, axes};
}

constexpr Entry in_python(double steps, Entry entry) {
    entry.wrapper_steps = steps;
    return entry;
}

constexpr std::array table{
    maths("exp", "", F::exp),
    maths("exp2", "", F::exp),
    maths("expm1", "", F::exp, 1, 1.5),
    maths("sigmoid", "expit", F::tanh, 1, 2),
    maths("log", "", F::log),
    maths("log2", "", F::log),
    maths("log10", "", F::log),
    maths("log1p", "", F::log, 1, 1.5),
    maths("sqrt", "", F::sqrt),
    maths("rsqrt", "", F::sqrt, 1, 1.5),
    maths("cbrt", "", F::arc),
    maths("hypot", "", F::remainder, 2),
    maths("sin", "", F::trig),
    maths("cos", "", F::trig),
    maths("tan", "", F::arc),
    maths("sinh", "", F::tanh, 1, 2),
    maths("cosh", "", F::tanh, 1, 2),
    maths("tanh", "", F::tanh),
    maths("arcsin", "asin", F::arc),
    maths("arccos", "acos", F::arc),
    maths("arctan", "atan", F::arc),
    maths("arcsinh", "asinh", F::arc),
    maths("arccosh", "acosh", F::arc),
    maths("arctanh", "atanh", F::arc),
    maths("arctan2", "atan2", F::arc, 2, 2),
    maths("erf", "", F::erf),
    maths("erfc", "", F::erf),
    simple("angle", "", 1, Gives::real, F::arc),
    simple("abs", "absolute fabs", 1, Gives::real),
    simple("square", "", 1),
    simple("sign", "", 1),
    simple("floor", "", 1),
    simple("ceil", "", 1),
    simple("round", "rint", 1),
    simple("relu", "", 1),
    simple("conj", "conjugate", 1),
    simple("maximum", "fmax", 2),
    simple("minimum", "fmin", 2),
    simple("mod", "remainder fmod", 2, Gives::same, F::remainder),
    simple("isnan", "", 1, Gives::boolean),
    simple("isfinite", "", 1, Gives::boolean),
    simple("logical_and", "", 2, Gives::boolean),
    simple("logical_or", "", 2, Gives::boolean),
    simple("logical_not", "", 1, Gives::boolean),
    in_python(1, simple("where", "", 3, Gives::same, F::select)),
    Entry{"power", "pow", rules::power, 2},
    in_python(4, Entry{"clip", "clamp", rules::clip, 3, "min max a_min a_max"}),
    Entry{"real", "", rules::component},
    Entry{"imag", "", rules::component},
    Entry{"astype", "", rules::convert, 2, "dtype copy"},
    Entry{"copy", "clone", rules::convert},

    reducing("sum", "", F::sum, Gives::widened),
    reducing("prod", "", F::sum, Gives::widened),
    in_python(3, reducing("mean", "", F::sum, Gives::floating)),
    reducing("max", "amax", F::extreme, Gives::same),
    reducing("min", "amin", F::extreme, Gives::same),
    reducing("any", "", F::extreme, Gives::boolean),
    reducing("all", "", F::extreme, Gives::boolean),
    reducing("argmin", "", F::arg_extreme, Gives::index),
    reducing("argmax", "", F::arg_extreme, Gives::index),
    in_python(15, Entry{"var", "", rules::variance, 2, spread_keys}),
    in_python(15, Entry{"std", "", rules::variance, 2, spread_keys}),
    in_python(1, Entry{"norm", "vector_norm", rules::norm, 3, "ord p axis dim keepdims keepdim"}),
    Entry{"softmax", "", rules::softmax, 2, axis_keys},
    Entry{"logsumexp", "", rules::softmax, 2, reduce_keys},
    Entry{"cumsum", "", rules::scan, 2, axis_keys},
    Entry{"cumprod", "", rules::scan, 2, axis_keys},
    Entry{"sort", "", rules::sort, 2, sort_keys},
    Entry{"argsort", "", rules::sort, 2, sort_keys, F::copy, Gives::index},
    in_python(3, Entry{"diff", "", rules::diff, 1, "axis dim"}),

    Entry{"reshape", "view", rules::reshape, any_number, "shape"},
    Entry{"ravel", "", rules::reshape},
    Entry{"flatten", "", rules::reshape, 2, "start_dim"},
    Entry{"transpose", "permute", rules::transpose, any_number, "axes"},
    Entry{"swapaxes", "", rules::transpose, 3},
    Entry{"expand_dims", "unsqueeze", rules::expand_dims, 2, "axis dim"},
    Entry{"squeeze", "", rules::squeeze, 2, "axis dim"},
    Entry{"flip", "", rules::flip, 2, "axis dims"},
    Entry{"concatenate", "cat concat", rules::join, 2, "axis dim"},
    in_python(3, Entry{"stack", "", rules::join, 2, "axis dim"}),
    in_python(8, Entry{"roll", "", rules::roll, 3, "shift shifts axis dims"}),
    Entry{"len", "", rules::length},
    Entry{"zeros", "", rules::create, any_number, create_keys, F::copy},
    Entry{"ones", "", rules::create, any_number, create_keys, F::copy},
    Entry{"empty", "", rules::create, any_number, create_keys, F::copy},
    Entry{"full", "", rules::create, 2, "shape size fill_value dtype device", F::copy},
    Entry{"eye", "identity", rules::create, 2, create_keys, F::copy},
    in_python(1, Entry{"zeros_like", "empty_like", rules::create, 1, create_keys, F::copy}),
    in_python(1, Entry{"ones_like", "", rules::create, 1, create_keys, F::copy}),
    Entry{"normal", "randn standard_normal", rules::create, any_number, create_keys, F::normal},
    Entry{"uniform", "rand", rules::create, any_number, create_keys, F::uniform},
    Entry{"arange", "", rules::sequence, 3, "dtype device"},
    in_python(4, Entry{"linspace", "", rules::sequence, 3, "num steps endpoint dtype device"}),
    Entry{"scatter_add", "", rules::scatter_add, 3},
    Entry{"bincount", "", rules::bincount, 3, "weights minlength length"},

    Entry{"matmul", "mm bmm", rules::matmul, 2},
    Entry{"dot", "", rules::matmul, 2},
    in_python(3, Entry{"outer", "", rules::outer, 2}),
    Entry{"einsum", "", rules::einsum, any_number, "optimize"},
    Entry{"solve", "", rules::solve, 2},
    Entry{"lstsq", "", rules::solve, 2, "rcond"},
    Entry{"cholesky", "", rules::square_factor},
    Entry{"inv", "inverse", rules::square_factor},
    Entry{"det", "", rules::square_factor},
    Entry{"eigh", "", rules::square_factor},
    Entry{"eigvalsh", "", rules::square_factor},
    Entry{"svd", "", rules::thin_factor, 1, "full_matrices"},
    Entry{"qr", "", rules::thin_factor},

    transforming("fft", 1),
    transforming("ifft", 1),
    transforming("rfft", 1),
    transforming("irfft", 1),
    transforming("fft2", 2),
    transforming("ifft2", 2),
    transforming("rfft2", 2),
    transforming("irfft2", 2),
    transforming("fftn", 0),
    transforming("ifftn", 0),
    Entry{"gaussian_filter", "", rules::gaussian_filter, 2, "sigma mode"},
    Entry{"conv2d", "", rules::conv2d, 2, "stride padding"},
};

/// Common functions that have no rule, and what to write for them.
constexpr auto substitutes = std::to_array<std::array<std::string_view, 2>>({
    {"item tolist cpu numpy get asnumpy device_get cuda device_put block_until_ready",
     R"(leave it out: copies and waits follow from "outputs", "transfer" and "on": "host")"},
    {"float int float16 float32 float64 int32 int64",
     "leave it out, or for an array write x.astype(float32)"},
    {"array tensor", R"(leave it out, or declare the values under "arrays")"},
    {"hstack vstack dstack column_stack append pad", "write concatenate or stack, with axis="},
    {"broadcast_to expand expand_as tile repeat meshgrid",
     "let the operators broadcast: x[:, None] adds an axis"},
    {"split chunk unbind gather index_select take_along_axis", "write slices, or x[i]"},
    {"tensordot inner kron", "write einsum, or @"},
    {"moveaxis rollaxis", "write transpose, or swapaxes"},
    {"diag fill_diagonal", "write diagonal(A) to read one, or v * eye(n) to make one"},
    {"convolve correlate conv1d convolve2d",
     "write conv2d, a sum of slices, or a product of transforms"},
    {"gradient laplace", "write differences of slices: x[2:] - x[:-2]"},
    {"topk partition argpartition unique", "sort or argsort costs about as much, or more"},
    {"histogram", "write bincount on the bins' indices, with minlength="},
    {"pinv slogdet cho_solve solve_triangular", "solve, lstsq, svd and det are the nearest"},
    {"vmap jit grad scan fori_loop backward",
     "write the array code that it runs, with any mapped axis in the shapes"},
});

std::string advice_on_unknown(std::string_view name) {
    for (const auto& [functions, advice] : substitutes) {
        if (has_word(functions, name)) {
            return std::string(advice);
        }
    }
    std::vector<std::string_view> names;
    names.reserve(table.size());
    for (const Entry& known : table) {
        names.push_back(known.name);
    }
    const std::string near = did_you_mean(name, names);
    return (near.empty() ? "" : near + " Otherwise, ") +
           R"(write it out in array code, or give the stage "flops" and "bytes" instead)";
}

bool is_unknown_call(const expr::Node& node) {
    return (node.kind == expr::NodeKind::call || node.kind == expr::NodeKind::method) &&
           !has_word("add.at set add multiply", node.text) && find_old(node.text) == nullptr;
}

} // namespace

std::span<const Entry> operation_table() {
    return table;
}

const Entry* find_old(std::string_view name) {
    const auto* found = std::find_if(table.begin(), table.end(),
                                     [&](const Entry& entry) { return entry.name == name; });
    if (found == table.end()) {
        found = std::find_if(table.begin(), table.end(),
                             [&](const Entry& entry) { return has_word(entry.aliases, name); });
    }
    return found != table.end() ? found : nullptr;
}

Value call_old(const Site& site, std::string_view name, std::vector<Value> arguments) {
    const Entry* entry = find_old(name);
    if (entry == nullptr) {
        site.fail(fmt::format("unknown function '{}'", name), advice_on_unknown(name));
    }
    const OldArguments checked(site, entry->name, std::move(arguments));
    checked.check(entry->arguments, entry->keywords);
    site.builder.count_wrapper(entry->wrapper_steps);
    return entry->rule(*entry, checked);
}

InputError with_unknown_functions(const InputError& error, const workload::Workload& workload) {
    constexpr std::size_t most = 10;
    std::vector<Diagnostic> faults = error.diagnostics();
    for (const workload::Stage& stage : workload.stages) {
        for (const expr::Statement& statement : stage.code) {
            for (const expr::Node& node : statement.value.nodes()) {
                if (faults.size() >= most || !is_unknown_call(node)) {
                    continue;
                }
                const std::string what = fmt::format("unknown function '{}'", node.text);
                if (std::ranges::none_of(faults, [&](const Diagnostic& fault) {
                        return fault.message.ends_with(what);
                    })) {
                    faults.push_back({statement.value.place_of(node),
                                      fmt::format("stage '{}', code: {}", stage.name, what),
                                      advice_on_unknown(node.text)});
                }
            }
        }
    }
    return InputError(std::move(faults));
}

} // namespace gpuadvise::ops
