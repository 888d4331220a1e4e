#include "ops/rules.hpp"

#include <array>

// Random numbers. Seeds, keys and generators cost nothing.
namespace gpuadvise::ops {
namespace {

/// The row's weight is the cost of one number, against a plain uniform or normal one.
Value drawn(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Value& model = arguments["a"];
    Shape shape = model.is_array() ? model.tensor.shape : checked_sizes(arguments, "size");
    DType usual = model.is_array() ? model.tensor.dtype : site.precision;
    std::vector<const Tensor*> operands;
    for (const std::string_view name : {"loc", "scale", "low", "high", "p", "lam", "n"}) {
        if (const Value& parameter = arguments[name]; parameter.is_array()) {
            operands.push_back(&site.dense(parameter));
            shape = site.broadcast(shape, parameter.tensor.shape);
            const bool follows =
                arguments.library == Library::torch && !is_integral(parameter.tensor.dtype);
            usual = follows ? parameter.tensor.dtype : usual;
        }
    }
    const Row& row = arguments.row;
    const DType dtype = arguments.dtype(result_type(row.gives, usual));
    const bool sized = arguments.find("size") != nullptr && !arguments["size"].each().empty();
    if (arguments.library == Library::numpy && !sized && operands.empty() && !model.is_array() &&
        !arguments.bare()) {
        return unknown_number(dtype);
    }
    site.check_size(shape);
    Value result =
        Value::of(site.builder.map(row.function, operands, shape, dtype, dtype, row.weight));
    return arguments.name.ends_with('_') ? store_in(site, site.dense(model), result) : result;
}

/// Positions of a shuffle: NumPy swaps at random places, and a GPU sorts random keys.
Value shuffled(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Value& given = arguments["x"];
    const Value count = given.is_number() ? given : call(site, "len", {given});
    const Value keys =
        Value::of(generated(site, F::uniform, {site.whole(count, "a size")}, DType::fp32));
    Value order = call(site, "argsort", {keys});
    constexpr double swap_levels = 3;
    if (site.runs() != Library::jax) {
        site.builder.last().flops = swap_levels * site.builder.last().elements;
    }
    if (given.is_number()) {
        return order;
    }
    Value result = subscript(site, Value::of(arguments.array("x")), {&order, 1});
    return arguments.name == "shuffle" ? store_in(site, site.dense(given), result) : result;
}

Value chosen_from(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Value& pool = arguments["pool"];
    if (pool.is_number() && arguments.find("size") == nullptr) {
        return unknown_number(DType::int64);
    }
    const bool weighted = arguments.find("p") != nullptr;
    Value positions = Value::of(generated(site, F::uniform, checked_sizes(arguments, "size"),
                                          weighted ? site.precision : DType::int64));
    if (weighted) {
        positions = call(site, "searchsorted", {call(site, "cumsum", {arguments["p"]}), positions});
    } else if (!arguments.flag("replace")) {
        call(site, "permutation", {pool.is_number() ? pool : call(site, "len", {pool})});
    }
    return pool.is_number() ? positions
                            : subscript(site, Value::of(arguments.array("pool")), {&positions, 1});
}

Value generator_rule(const Arguments& /*arguments*/) {
    return opaque("generator");
}

Value key_rule(const Arguments& /*arguments*/) {
    return opaque("key");
}

constexpr std::string_view as_normal = "all: xp.normal(result_shape, result_dtype)";
constexpr std::string_view as_uniform = "all: xp.uniform(result_shape, result_dtype)";

constexpr Row normal_row(std::string_view names, std::string_view signature, double weight = 1) {
    return row(names, signature, drawn).costs(F::normal, Gives::same, weight).spelled(as_normal);
}

constexpr Row uniform_row(std::string_view names, std::string_view signature) {
    return row(names, signature, drawn).costs(F::uniform).spelled(as_uniform);
}

constexpr Row integer_row(std::string_view names, std::string_view signature) {
    return row(names, signature, drawn)
        .costs(F::uniform, Gives::index)
        .spelled("all: xp.integers(low, high, result_shape, result_dtype)");
}

constexpr Row other_row(std::string_view names, std::string_view signature, double weight,
                        Gives gives = Gives::same) {
    return row(names, signature, drawn).costs(F::normal, gives, weight);
}

constexpr std::array random_rows{
    normal_row("normal randn standard_normal np.random.randn torch.randn",
               "*size|shape, dtype=None"),
    uniform_row("uniform rand np.random.rand torch.rand", "*size|shape, dtype=None"),
    normal_row("rng.standard_normal", "size=None, dtype=None"),
    uniform_row("rng.random np.random.random_sample", "size=None, dtype=None"),
    normal_row("rng.normal torch.normal", "loc|mean=0.0, scale|std=1.0, size=None"),
    uniform_row("rng.uniform", "low=0.0, high=1.0, size=None"),
    normal_row("jax.random.normal", "key, size|shape=None, dtype=None"),
    uniform_row("jax.random.uniform",
                "key, size|shape=None, dtype=None, low|minval=0.0, high|maxval=1.0"),
    normal_row("torch.randn_like", "a, *, dtype=None"),
    uniform_row("torch.rand_like", "a, *, dtype=None"),
    row("Tensor.normal_", "a, mean=0.0, std=1.0", drawn).costs(F::normal),
    row("Tensor.uniform_ Tensor.bernoulli_ Tensor.exponential_", "a, low=0.0, high=1.0", drawn)
        .costs(F::uniform),
    integer_row("rng.integers np.random.randint",
                "low, high=None, size=None, dtype=None, endpoint=False"),
    integer_row("torch.randint", "low, high, size, *, dtype=None"),
    integer_row("torch.randint", "low|high, size, *, dtype=None"),
    integer_row("jax.random.randint", "key, size|shape, low|minval, high|maxval, dtype=None"),
    row("torch.bernoulli", "p", "(rand_like(p) < p).to(p.dtype)").fused(in_torch),
    row("jax.random.bernoulli", "key, p=0.5, size|shape=None", drawn)
        .costs(F::uniform, Gives::boolean)
        .spelled("all: xp.uniform(result_shape, 'float32') < p"),
    other_row("rng.lognormal", "loc|mean=0.0, scale|sigma=1.0, size=None", 1.5),
    other_row("rng.laplace rng.logistic rng.gumbel", "loc=0.0, scale=1.0, size=None", 1.5),
    other_row("rng.exponential rng.rayleigh", "scale=1.0, size=None", 0.7),
    other_row("rng.gamma", "n|shape, scale=1.0, size=None", 2),
    other_row("rng.beta", "low, high, size=None", 4),
    other_row("rng.chisquare rng.standard_t", "n|df, size=None", 3),
    other_row("rng.poisson", "lam=1.0, size=None", 4, Gives::index),
    other_row("torch.poisson", "lam", 4),
    other_row("rng.binomial", "n, p, size=None", 4, Gives::index),
    other_row("jax.random.exponential jax.random.gumbel jax.random.laplace",
              "key, size|shape=None, dtype=None", 1),
    row("rng.multivariate_normal", "mean, cov, size=1",
        "normal(zeros(size).shape + (len(mean),), dtype=cov.dtype) @ cholesky(cov).T + mean"),
    row("rng.permutation rng.shuffle", "x", shuffled),
    row("torch.randperm", "x|n, *, dtype=None", shuffled),
    row("jax.random.permutation", "key, x", shuffled),
    row("rng.choice", "pool, size=None, replace=True, p=None", chosen_from).steps(10),
    row("jax.random.choice", "key, pool, size|shape=None, replace=True, p=None", chosen_from),
    row("torch.multinomial", "p, num_samples, replacement=False",
        "searchsorted(cumsum(p, -1), uniform(p.shape[:-1] + (num_samples,), dtype=p.dtype))"),
    row("jax.random.categorical", "key, logits, axis=-1",
        "argmax(logits - log(-log(uniform(logits.shape, dtype=logits.dtype))), axis)"),
    row("default_rng manual_seed np.random.default_rng np.random.RandomState np.random.Generator "
        "np.random.PCG64 np.random.seed torch.manual_seed torch.Generator torch.cuda.manual_seed "
        "torch.cuda.manual_seed_all",
        "*seed, **", generator_rule)
        .spelled("all: None"),
    row("PRNGKey jax.random.PRNGKey jax.random.key jax.random.split jax.random.fold_in",
        "*seed, **", key_rule)
        .spelled("all: None"),
};

} // namespace

Family random_family() {
    return {"Random numbers", random_rows};
}

} // namespace gpuadvise::ops
