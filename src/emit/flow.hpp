#pragma once

#include "ops/operations.hpp"
#include "program/program.hpp"

#include <cmath>
#include <functional>
#include <map>

/// A stage's calls in a row, its inputs first, with where each variable is made and where it is
/// last needed.
namespace gpuadvise::emit {

using ops::Value;
using program::Call;
using Form = Call::Form;

/// An array, or a number that only the data could tell.
inline bool is_variable(const Value& value) {
    return value.tensor.variable != 0 && (value.is_array() || value.is == Value::Is::at ||
                                          (value.is_number() && std::isnan(value.number)));
}

/// Those in some values, with the ones inside tuples, slices and keywords.
std::vector<const Value*> variables_in(std::span<const Value> values);

/// A call, with the row that answers it.
struct Step {
    const Call* call = nullptr;
    ops::Match match;
    const Value* target = nullptr; ///< the array that it writes into
    bool ends_loop = false;        ///< a loop is a step before its body, and one after it
    bool on_host = false;          ///< it waits for an array, or works on plain numbers
    bool inlined = false;          ///< its one use is near enough to hold its text

    /// What the call gives for a parameter of its row; null for none, and for None.
    [[nodiscard]] const Value* operator[](std::string_view parameter) const;
    [[nodiscard]] std::vector<const Value*> reads() const { return variables_in(call->arguments); }
    [[nodiscard]] std::vector<const Value*> results() const {
        return variables_in({&call->result, 1});
    }
    /// For a message: "fft()", or the name of an operation that the table lacks.
    [[nodiscard]] std::string shown() const;
    /// It can be a part of one compiled function with its neighbours.
    [[nodiscard]] bool compiles() const {
        return !on_host && call->form != Form::loop && call->form != Form::input &&
               call->form != Form::output;
    }
};

struct Life {
    std::size_t made = 0;      ///< a step
    std::size_t last_need = 0; ///< likewise; the end of any loop whose later passes need it
    std::size_t uses = 0;
    std::string_view name; ///< the first that the code gives it
};

struct Flow {
    std::vector<Step> steps;
    std::map<std::uint32_t, Life> lives;

    [[nodiscard]] const Life& life(const Value& value) const {
        return lives.at(value.tensor.variable);
    }
};

/// A composite that `has` refuses is replaced by its decomposition. The flow points into `calls`,
/// whose variables this renumbers. `meaning` is the library in whose words the code is written.
Flow flow_of(program::Calls& calls, ops::Library meaning,
             const std::function<bool(const Step&)>& has);

} // namespace gpuadvise::emit
