// Shows the table of operations to a script, in lines of Python literals.
//
//     describe_operations rows     one line for each row
//     describe_operations manual   the list in docs/operations.md
//     describe_operations          reads "LIBRARY CODE" lines, and says what each expression gives
#include "ops/names.hpp"
#include "ops/operations.hpp"
#include "ops/rules.hpp"
#include "program/lower.hpp"
#include "syntax/statements.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <iostream>
#include <set>

namespace {

using namespace gpuadvise;
using namespace gpuadvise::ops;

std::string literal(std::string_view text) {
    return fmt::format(R"(r"""{} """[:-1])", text);
}

void list_rows() {
    for (const Family& family : families()) {
        for (const Row& row : family.rows) {
            fmt::print("({}, {}, {}, {}, [{}, {}, {}])\n", literal(family.title),
                       literal(row.names), literal(row.signature), literal(row.torch_signature),
                       literal(spelling(row, Library::numpy)),
                       literal(spelling(row, Library::torch)),
                       literal(spelling(row, Library::jax)));
        }
    }
}

/// The table of docs/operations.md. Operators that only a trace writes are left out.
std::string operations_list() {
    std::string list = "| family | functions and methods |\n|---|---|\n";
    for (const Family& family : families()) {
        std::set<std::string> seen;
        std::string line;
        for (const Row& row : family.rows) {
            for (std::string_view names = row.names; !names.empty();) {
                const Name name = read_name(take_until(names, " "));
                std::string shown(name.last);
                if (has_word("outer at reduce reduceat accumulate", shown) && !name.path.empty()) {
                    shown.insert(0, std::string(name.path) + '.');
                } else if (name.path == "ndarray.at") {
                    shown.insert(0, "at[i].");
                }
                if (!has_word("aten lax", name.root) && seen.insert(shown).second) {
                    line += (line.empty() ? "" : " ") + shown;
                }
            }
        }
        list += line.empty() ? "" : "| " + std::string(family.title) + " | `" + line + "` |\n";
    }
    return list;
}

int number_of(const Row* wanted) {
    int number = 0;
    for (const Family& family : families()) {
        for (const Row& row : family.rows) {
            if (&row == wanted) {
                return number;
            }
            ++number;
        }
    }
    return -1;
}

bool is_view(const Graph& graph, std::uint32_t buffer) {
    while (buffer != nowhere && graph.buffers[buffer].producer != nowhere) {
        buffer = graph.operations[graph.buffers[buffer].producer].base;
    }
    return buffer != nowhere;
}

std::string described(const Graph& graph, const Value& value) {
    if (value.is_array()) {
        return fmt::format("('array', {}, '{}', {:d})", shape_text(value.tensor.shape),
                           name_of(value.tensor.dtype), is_view(graph, value.tensor.buffer));
    }
    if (value.is_number()) {
        return fmt::format("('number', float('{}'))", value.number);
    }
    if (value.is == Value::Is::dtype) {
        return fmt::format("('dtype', '{}')", name_of(value.tensor.dtype));
    }
    std::string items;
    for (const Value& item : value.items) {
        items += described(graph, item) + ", ";
    }
    return value.is_tuple() ? fmt::format("('tuple', [{}])", items) : "('other',)";
}

/// The result, the rows that the code calls itself, and whether a size was assumed.
std::string answer(Library library, const std::string& code) {
    workload::Workload workload;
    const std::array pieces{expr::Piece{}};
    workload.stages.push_back({.code = expr::parse_statements("result = " + code, pieces)});
    const program::Symbols symbols(workload, true);
    const std::vector<program::SharedValue> values(symbols.size());
    const program::Lowered lowered =
        program::lower(workload.stages.front(),
                       {.symbols = symbols,
                        .values = values,
                        .scope = workload.params,
                        .precision = library == Library::torch ? DType::fp32 : DType::fp64,
                        .keeps_float_width = library != Library::numpy,
                        .library = library,
                        .keeps_calls = true});
    if (!lowered.faults.empty()) {
        throw InputError(lowered.faults);
    }
    std::string rows;
    for (const program::Call& call : lowered.calls) {
        const bool method = call.form == program::Call::Form::method;
        if (method || call.form == program::Call::Form::function) {
            const Match found = match({library, call.module, call.name, method, call.arguments});
            rows += fmt::format("{}, ", number_of(found.row));
        }
    }
    const Value result = lowered.writes.empty() ? Value{} : *lowered.writes.back().value;
    return fmt::format("({}, [{}], {:d})", described(lowered.graph, result), rows,
                       !lowered.findings.guesses.empty());
}

} // namespace

int main(int argc, char** argv) try {
    if (argc > 1) {
        argv[1] == std::string_view("manual") ? fmt::print("{}", operations_list()) : list_rows();
        return 0;
    }
    for (std::string library, code; std::cin >> library && std::getline(std::cin, code);) {
        const Library other = library == "torch" ? Library::torch : Library::jax;
        try {
            std::cout << answer(library == "numpy" ? Library::numpy : other, code) << '\n';
        } catch (const InputError& error) {
            std::cout << literal(error.diagnostics().front().message) << '\n';
        }
        std::cout.flush();
    }
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
