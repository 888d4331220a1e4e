#pragma once

#include "ops/value.hpp"

#include <span>
#include <string_view>
#include <vector>

/// An operation is one row, which stands beside its rule in the file of its family.
///
///     row("*tanh F.tanh", "x", pointwise).costs(Function::tanh, Gives::floating),
///     row("+ptp", "a, axis=None", "max(a, axis) - min(a, axis)").spelled("torch: ..."),
namespace gpuadvise::ops {

/// What type an elementwise function or a reduction gives.
enum class Gives : std::uint8_t { same, floating, boolean, real, index, widened, numeric };

class Arguments;
/// Checks shapes and types, and appends the work to the site's builder.
using Rule = Value (*)(const Arguments&);

constexpr unsigned bit_of(Library library) {
    return 1U << static_cast<unsigned>(library);
}
inline constexpr unsigned in_numpy = bit_of(Library::numpy);
inline constexpr unsigned in_torch = bit_of(Library::torch);
inline constexpr unsigned in_jax = bit_of(Library::jax);
inline constexpr unsigned everywhere = in_numpy | in_torch | in_jax;

struct Row {
    /// With spaces between them. A library's first name is how a script spells the operation.
    ///   np.x  scipy.x  rng.x  torch.x  F.x  aten.x  jnp.x  jsp.x  jax.x  lax.x  math.x
    ///   *x, *linalg.x      in np, torch and jnp
    ///   +x                 in np and jnp
    ///   ndarray.x, Tensor.x, Array.x    a method of one library
    ///   .x                 a method of any
    ///   x                  a bare name, which also answers for libraries that lack the function
    /// Every function is also a method and a bare name, unless another row has a better claim.
    /// Rows that share a name are overloads: the first whose signature fits is taken.
    std::string_view names;
    /// As in Python, with `|` before other spellings of a keyword: "a, k|diagonal=0, *,
    /// dtype=None". PyTorch's spelling is the last. `*sizes` takes further arguments as a tuple,
    /// and `**` ignores further keywords. Defaults are None, True, False, numbers and 'text'. Every
    /// row takes dim= for axis=, keepdim= for keepdims=, out=, and keywords that cost nothing, such
    /// as device=.
    /// A parameter annotated with `: array`, `: dtype` or `: tuple` fits only such an argument.
    std::string_view signature;
    Rule rule = nullptr;
    std::string_view body; ///< or Python over the parameters: an expression, or lines with a return
    std::string_view torch_signature; ///< where it differs; with the same names for the parameters
    /// For libraries that have no name above, or need other arguments: Python over the parameters,
    /// as in "numpy jax: $maximum(x, 0); torch: -". `$` is np., torch. or jnp., and "all" is all
    /// three.
    std::string_view spellings;
    unsigned one_kernel = 0; ///< the libraries that run all its operations as one kernel

    // For the rule to read.
    Function function = Function::arithmetic;
    Gives gives = Gives::same;
    double weight = 1; ///< evaluations of `function` an element, or what the rule takes it for
    /// Where NumPy and CuPy write it in Python: about how many operators on tiny arrays that costs.
    double wrapper_steps = 0;

    template <typename Field> [[nodiscard]] constexpr Row with(Field Row::*field, Field to) const {
        Row changed = *this;
        changed.*field = to;
        return changed;
    }
    [[nodiscard]] constexpr Row costs(Function each, Gives type = Gives::same,
                                      double times = 1) const {
        return with(&Row::function, each).with(&Row::gives, type).with(&Row::weight, times);
    }
    [[nodiscard]] constexpr Row torch(std::string_view text) const {
        return with(&Row::torch_signature, text);
    }
    [[nodiscard]] constexpr Row spelled(std::string_view text) const {
        return with(&Row::spellings, text);
    }
    [[nodiscard]] constexpr Row fused(unsigned libraries) const {
        return with(&Row::one_kernel, libraries);
    }
    [[nodiscard]] constexpr Row steps(double count) const {
        return with(&Row::wrapper_steps, count);
    }

    /// The first of `names`, without its module.
    [[nodiscard]] std::string_view name() const;
};

constexpr Row row(std::string_view names, std::string_view signature, Rule rule) {
    return {.names = names, .signature = signature, .rule = rule};
}
constexpr Row row(std::string_view names, std::string_view signature, std::string_view body) {
    return {.names = names, .signature = signature, .body = body};
}

/// One parameter of a signature.
struct Parameter {
    std::string_view name;
    std::string_view spellings; ///< "k|diagonal"
    std::string_view kind;      ///< its annotation
    std::string_view fallback;  ///< the text of its default; empty if it is required
    bool keyword_only = false;
    bool rest = false;              ///< `*name`
    std::vector<std::size_t> given; ///< positions in the call; several only for `rest`
};

/// Matches a call's arguments to a signature. Gives what is wrong, or an empty text.
std::string bind(std::string_view signature, std::span<const Value> arguments,
                 std::vector<Parameter>& parameters);

/// A call's arguments, by the names of the row's parameters.
class Arguments {
public:
    Arguments(const Site& at_site, const Row& of_row, std::string_view called, Library meaning,
              std::span<const Parameter> parameters, std::vector<Value> values);

    /// As given, or else its default. None if the signature lacks it.
    [[nodiscard]] const Value& operator[](std::string_view parameter) const;
    [[nodiscard]] const Value& first() const { return slots_.front().value; }
    /// Null where it is None.
    [[nodiscard]] const Value* find(std::string_view parameter) const;
    /// Whether the call has it, even as None.
    [[nodiscard]] bool given(std::string_view parameter) const;
    /// Whether the call has this very keyword.
    [[nodiscard]] bool written(std::string_view keyword) const;
    /// A dense array. Numbers, lists of numbers and ranges become one.
    [[nodiscard]] Tensor array(std::string_view parameter) const;
    [[nodiscard]] double whole(std::string_view parameter) const;
    [[nodiscard]] bool flag(std::string_view parameter) const;
    [[nodiscard]] DType dtype(DType otherwise) const;
    /// The parameter "axis", where that is one axis or None.
    [[nodiscard]] std::optional<std::size_t> axis(std::size_t rank) const;
    /// One size, a tuple of them, or `*sizes`. -1 is allowed.
    [[nodiscard]] Shape sizes(std::string_view parameter) const;
    [[nodiscard]] std::vector<std::pair<std::string_view, Value>> bound() const;
    /// Evaluates Python over the parameters and `more`.
    [[nodiscard]] Value run(std::string_view body,
                            std::vector<std::pair<std::string_view, Value>> more = {}) const;
    /// The call has no module and no receiver.
    [[nodiscard]] bool bare() const { return site.module.empty() && !site.method; }

    const Site& site;
    const Row& row;
    std::string_view name; ///< as it was called, without its module
    Library library;       ///< whose meaning the call has; NumPy for a bare name
    bool in_place = false; ///< it was called with a trailing underscore

private:
    struct Slot {
        std::string_view name;
        Value value;
        bool given = false;
        std::string_view keyword;
    };
    std::vector<Slot> slots_;
};

/// Rows that the manual lists together.
struct Family {
    std::string_view title;
    std::span<const Row> rows;
};

// Each is defined in the file of that name.
Family networks_family();
Family aten_family();
Family lax_family();

} // namespace gpuadvise::ops
