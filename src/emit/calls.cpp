#include "core/text.hpp"
#include "emit/term.hpp"
#include "gpuadvise/core/error.hpp"
#include "gpuadvise/plan/inspect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

// Puts a call's arguments in the one form that the scripts' libraries take.
namespace gpuadvise::probe {
namespace {

/// `parameters` are in the order of their positions. Those before | are written by position, the
/// others by keyword. Slashes separate spellings, NumPy's first. * gathers the rest into a tuple.
/// A keyword that is not listed, such as device=, is dropped.
struct Signature {
    std::string_view operations;
    std::string_view parameters;
};

constexpr std::array signatures{
    Signature{"sum prod mean", "x | axis/dim keepdims/keepdim dtype"},
    Signature{"max min any all argmin argmax logsumexp", "x | axis/dim keepdims/keepdim"},
    Signature{"std var", "x | axis/dim keepdims/keepdim dtype ddof/correction"},
    Signature{"norm", "x | ord/p axis/dim keepdims/keepdim"},
    Signature{"cumsum cumprod", "x | axis/dim dtype"},
    Signature{"softmax sort argsort diff squeeze flip concatenate stack", "x | axis/dim/dims"},
    Signature{"expand_dims", "x axis/dim"},
    Signature{"roll", "x shift/shifts | axis/dims"},
    Signature{"clip", "x min/a_min max/a_max"},
    Signature{"astype", "x dtype"},
    Signature{"reshape", "x *shape"},
    Signature{"flatten", "x | start_dim"},
    Signature{"transpose", "x *axes"},
    Signature{"zeros ones empty normal uniform", "*shape/size | dtype"},
    Signature{"full", "shape/size fill_value | dtype"},
    Signature{"zeros_like ones_like", "x | dtype"},
    Signature{"eye arange", "*sizes | dtype"},
    Signature{"linspace", "start stop | num/steps dtype"},
    Signature{"bincount", "x | weights minlength/length"},
    Signature{"einsum", "*operands | optimize"},
    Signature{"fft ifft rfft irfft", "x | n/s axis/dim/axes"},
    Signature{"fft2 ifft2 rfft2 irfft2 fftn ifftn", "x | s/n axes/dim/axis"},
    Signature{"gaussian_filter", "x sigma"},
    Signature{"conv2d", "x w | stride padding"},
};

/// A type may be named by a string.
Term as_dtype(Term term) {
    if (term.kind == Term::Kind::literal && term.text.starts_with('"')) {
        const auto dtype = dtype_named(std::string_view(term.text).substr(1, term.text.size() - 2));
        return {.kind = Term::Kind::dtype, .type = {.dtype = dtype.value_or(DType::fp64)}};
    }
    return term;
}

std::vector<Term> bound_arguments(std::string_view parameters, std::vector<Term> given) {
    const auto keywords = std::stable_partition(given.begin(), given.end(), [](const Term& term) {
        return term.kind != Term::Kind::keyword;
    });
    auto next = given.begin();
    std::vector<Term> bound;
    bool by_keyword = false;
    for (std::string_view spellings : split(parameters, ' ')) {
        if (spellings == "|") {
            by_keyword = true;
            continue;
        }
        const bool gathers = spellings.starts_with('*');
        spellings.remove_prefix(gathers ? 1 : 0);
        std::vector<Term> values;
        for (; next != keywords && (gathers || values.empty()); ++next) {
            values.push_back(std::move(*next));
        }
        for (auto keyword = keywords; keyword != given.end(); ++keyword) {
            if (has_word(spellings, keyword->text, '/')) {
                values = std::move(keyword->children);
            }
        }
        Term value;
        if (gathers && (values.size() != 1 || values[0].kind != Term::Kind::tuple)) {
            value = {Term::Kind::tuple, {}, std::move(values)};
        } else if (!values.empty()) {
            value = spellings == "dtype" ? as_dtype(std::move(values[0])) : std::move(values[0]);
        }
        if (!by_keyword) {
            bound.push_back(std::move(value));
        } else if (value.kind != Term::Kind::none) {
            bound.push_back(
                {Term::Kind::keyword, std::string(word_at(spellings, 0)), {std::move(value)}});
        }
    }
    return bound;
}

/// Puts the items of the first argument in its place.
void spread_first(Term& call) {
    std::vector<Term> items = std::move(call.children.front().children);
    call.children.erase(call.children.begin());
    call.children.insert(call.children.begin(), items.begin(), items.end());
}

/// Sizes may be written as n / 2, which Python makes a float.
void make_whole(Term& term) {
    if (term.value && !term.value->integer) {
        term.value->integer = true;
        term = number_term(*term.value);
    }
    if (term.kind == Term::Kind::tuple) {
        std::for_each(term.children.begin(), term.children.end(), make_whole);
    }
}

/// A new array has the workload's precision, unless it is a range of whole numbers.
void complete_creation(Term& call, DType precision) {
    std::vector<Term>& arguments = call.children;
    const auto& first = arguments.front().children;
    const bool counts =
        call.text == "arange" && std::all_of(first.begin(), first.end(), [](const Term& term) {
            return term.value && term.value->integer;
        });
    if (call.option("dtype") == nullptr) {
        const Term dtype{.kind = Term::Kind::dtype,
                         .type = {.dtype = counts ? DType::int64 : precision}};
        arguments.push_back({Term::Kind::keyword, "dtype", {dtype}});
    }
    if (call.text == "full" && arguments[0].kind != Term::Kind::tuple) {
        arguments[0] = {Term::Kind::tuple, {}, {arguments[0]}};
    }
    if (!has_word("arange linspace", call.text)) {
        make_whole(arguments[0]);
    }
    if (has_word("eye arange", call.text)) {
        spread_first(call);
    }
}

Term completed(Term call, DType precision) {
    std::vector<Term>& arguments = call.children;
    if (has_word("zeros ones empty full eye arange linspace normal uniform", call.text)) {
        complete_creation(call, precision);
    } else if (call.text == "einsum") {
        spread_first(call);
    } else if (call.text == "reshape") {
        make_whole(arguments[1]);
    } else if (call.text == "transpose" && arguments[1].children.empty()) {
        arguments.pop_back();
    } else if (has_word("ravel flatten", call.text) && call.option("start_dim") == nullptr) {
        arguments.push_back({Term::Kind::tuple, {}, {number_term(-1)}});
        call.text = "reshape";
    } else if (has_word("scatter_add add_at", call.text)) {
        Term& index = arguments.at(1);
        index = {Term::Kind::index,
                 {},
                 index.kind == Term::Kind::tuple ? index.children : std::vector{index}};
        if (call.text == "scatter_add") {
            arguments[0] = {Term::Kind::call, "copy", {arguments[0]}};
        }
        call.text = "add_at";
    } else if (has_word("power mod", call.text)) {
        const auto op = call.text == "mod" ? expr::Operator::modulo : expr::Operator::power;
        return {Term::Kind::operation, {}, std::move(arguments), op};
    }
    return call;
}

} // namespace

Term call_term(std::string_view name, std::vector<Term> arguments, DType precision) {
    std::string_view operation = name == "add.at" ? "add_at" : plan::canonical_operation(name);
    if (operation.empty()) {
        throw InputError({}, fmt::format("a script cannot call {}", in_quotes(name)),
                         "write it with the operations that docs/operations.md lists");
    }
    if (operation == "len" && arguments.at(0).kind == Term::Kind::array) {
        return number_term(arguments[0].type.shape.at(0));
    }
    if (const std::optional<Number> value = folded(operation, arguments)) {
        return number_term(*value);
    }
    const bool scalar = std::none_of(arguments.begin(), arguments.end(),
                                     [](const Term& term) { return term.has_array(); });
    if (scalar && (!c_function(operation).empty() || has_word("conj angle square", operation))) {
        return {Term::Kind::call, "scalar " + std::string(operation), std::move(arguments)};
    }
    if (has_word("max min", operation) && arguments.size() == 2 &&
        arguments[1].kind != Term::Kind::keyword &&
        (arguments[1].has_array() || (arguments[1].value && !arguments[1].value->integer))) {
        operation = operation == "max" ? "maximum" : "minimum"; // as in Python and PyTorch
    }
    if (operation == "transpose" && arguments.size() == 3 && arguments[1].value) {
        operation = "swapaxes"; // as in PyTorch
    }
    const auto* signature =
        std::find_if(signatures.begin(), signatures.end(),
                     [&](const Signature& one) { return has_word(one.operations, operation); });
    if (signature != signatures.end()) {
        arguments = bound_arguments(signature->parameters, std::move(arguments));
    } else {
        std::erase_if(arguments, [](const Term& term) { return term.kind == Term::Kind::keyword; });
    }
    return completed({Term::Kind::call, std::string(operation), std::move(arguments)}, precision);
}

} // namespace gpuadvise::probe
