#pragma once

#include "ops/value.hpp"

#include <vector>

/// A stage's code for one set of types: typed calls in nested loops, each with its source line.
///
/// The user's functions are inlined, plain numbers are worked out, and a loop is a few passes, each
/// of which stands for many. `for i in range(1, 1000): y = f(x[:i])` becomes
///     1 x (i = 1),  277 x (i = 113),  443 x (i = 500),  277 x (i = 887),  1 x (i = 999)
namespace gpuadvise::program {

/// One step. Arrays among its values are told apart by Tensor::variable.
struct Call {
    enum class Form : std::uint8_t {
        input,     ///< `name` comes into the stage as `result`
        function,  ///< `module`.`name`(arguments)
        method,    ///< arguments[0].`name`(the rest)
        attribute, ///< arguments[0].`name`
        operation, ///< `op` on one argument or two
        update,    ///< arguments[0] `op`= arguments[1], in place
        subscript, ///< arguments[0][the rest]
        store,     ///< arguments[0][the middle] = the last; with `op`, an update such as +=
        wait,      ///< the host reads arguments[0]: a condition, or a bound of a loop
        name,      ///< arguments[0] is given `name`, so it is no longer a temporary
        output,    ///< arguments[0] leaves the stage as `name`
        loop,      ///< `body`, `times` times; a branch has less than 1
    };

    Form form = Form::function;
    std::string_view name;
    std::string_view module; ///< see ops::Site
    expr::Operator op = expr::Operator::none;
    std::vector<ops::Value> arguments; ///< by position, then those of kind `keyword`
    ops::Value result;
    Place place;

    double times = 1;
    bool independent = false; ///< the passes could run side by side
    std::vector<Call> body;
    /// Variables that one pass hands to the next: each `first` takes the value of its `second`.
    std::vector<std::pair<std::uint32_t, std::uint32_t>> carried;
};

using Calls = std::vector<Call>;

} // namespace gpuadvise::program
