#include "emit/stage_code.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuadvise::probe {
namespace {

using expr::Operator;

bool steps_backwards(const Term& index) {
    return std::any_of(index.children.begin(), index.children.end(), [](const Term& entry) {
        return entry.kind == Term::Kind::slice && entry.children[2].value &&
               entry.children[2].value->smallest() < 0;
    });
}

bool mixes_types(const Term& term) {
    std::set<DType> types;
    bool sparse = false;
    term.walk([&](const Term& part) {
        if (part.kind == Term::Kind::array || part.kind == Term::Kind::dtype) {
            types.insert(part.type.dtype);
            sparse = sparse || part.type.sparse;
        }
    });
    return types.size() > 1 && !sparse;
}

/// Writes NumPy as the user did, and calls on the runtime where a library in the script differs.
class ArrayWriter {
public:
    explicit ArrayWriter(Writing& writing)
        : writing_(&writing), jax_(writing.features.contains("jax")),
          torch_(writing.features.contains("pytorch")) {}

    void write(const Assignment& statement, std::vector<std::string>& lines) {
        std::vector<std::string> names;
        for (const Variable& target : statement.targets) {
            names.push_back(writing_->identifiers.array(target.name));
        }
        const std::string target = join(names);
        const bool updates = statement.update != Operator::none;
        const std::string_view sign = updates ? sign_of(statement.update).text : "";
        Code value = code(statement.value);
        const bool in_place = updates || statement.index || statement.value.text == "add_at";
        if (jax_ && writing_->features.contains("numpy") && in_place &&
            statement.reads.contains(statement.targets[0].name)) {
            lines.push_back(
                fmt::format("{0} = xp.writable({0})", target)); // JAX's results are read-only
        }
        if (!statement.index) {
            lines.push_back(fmt::format("{} {}= {}", target, sign, value.text));
        } else if (!jax_ && !(torch_ && steps_backwards(*statement.index))) {
            lines.push_back(
                fmt::format("{}[{}] {}= {}", target, entries(*statement.index), sign, value.text));
        } else {
            if (updates) {
                const Term before{
                    jax_ ? Term::Kind::call : Term::Kind::subscript,
                    "picked",
                    {{Term::Kind::array, statement.targets[0].name}, *statement.index}};
                value =
                    code({Term::Kind::operation, {}, {before, statement.value}, statement.update});
            }
            lines.push_back(target + " = " +
                            call_of("xp.assign", {{target}, code(*statement.index), value}).text);
        }
    }

private:
    Code code(const Term& term) {
        switch (term.kind) {
        case Term::Kind::number:
            return term.text.empty() ? code_of(*term.value, writing_->batch, Language::python)
                                     : Code{term.text};
        case Term::Kind::literal:
            return {term.text};
        case Term::Kind::dtype:
            if (term.type.dtype == DType::bf16) {
                writing_->features.insert("bfloat16");
            }
            return {python_dtype(term.type.dtype)};
        case Term::Kind::none:
            return {"None"};
        case Term::Kind::ellipsis:
            return {"..."};
        case Term::Kind::array:
            return {writing_->identifiers.array(term.text)};
        case Term::Kind::operation:
            return operation(term);
        case Term::Kind::call:
            return call(term);
        case Term::Kind::keyword:
            return {term.text + "=" + code(term.children[0]).text};
        case Term::Kind::attribute:
            return attribute(term);
        case Term::Kind::subscript:
            if (torch_ && steps_backwards(term.children[1])) {
                return call_of("xp.take", codes(term));
            }
            return {fmt::format("{}[{}]", code(term.children[0]).within(Binding::atom),
                                entries(term.children[1]))};
        case Term::Kind::index:
            return {"np.s_[" + entries(term) + "]"};
        case Term::Kind::slice:
            return slice(term);
        case Term::Kind::tuple:
            break;
        }
        return {"(" + entries(term) + (term.children.size() == 1 ? ",)" : ")")};
    }

    std::vector<Code> codes(const Term& term) {
        std::vector<Code> all;
        for (const Term& child : term.children) {
            all.push_back(code(child));
        }
        return all;
    }

    /// In an index, a whole number may have been written as n / 2.
    std::string whole(const Term& term) {
        if (!term.value || term.value->integer) {
            return code(term).text;
        }
        Number number = *term.value;
        number.integer = true;
        return code_of(number, writing_->batch, Language::python).text;
    }

    std::string entries(const Term& term) {
        std::vector<std::string> texts;
        for (const Term& child : term.children) {
            texts.push_back(term.kind == Term::Kind::index ? whole(child) : code(child).text);
        }
        return join(texts);
    }

    Code slice(const Term& term) {
        std::vector<std::string> bounds;
        for (const Term& bound : term.children) {
            bounds.push_back(bound.kind == Term::Kind::none ? "" : whole(bound));
        }
        bounds.resize(bounds.back().empty() ? 2 : 3);
        return {join(bounds, ":")};
    }

    Code operation(const Term& term) {
        const auto [sign, binding] = sign_of(term.op);
        const std::vector<Code> operands = codes(term);
        if (operands.size() == 1) {
            return {std::string(sign) + operands[0].within(Binding::power), Binding::sign};
        }
        if (term.op == Operator::matmul && torch_ && mixes_types(term)) {
            return call_of("xp.matmul", operands);
        }
        return infix(operands[0], sign, operands[1], binding);
    }

    Code attribute(const Term& term) {
        const Term& of = term.children[0];
        if (of.type.sparse) {
            writing_->features.insert("sparse transpose");
        }
        if (torch_ && term.text == "size") {
            return {fmt::format("math.prod({}.shape)", code(of).within(Binding::atom))};
        }
        if (torch_ && term.text == "T" && of.kind == Term::Kind::array &&
            (of.type.shape.size() != 2 || of.type.sparse)) {
            return call_of("xp.transpose", {code(of)});
        }
        return {code(of).within(Binding::atom) + "." + term.text};
    }

    Code call(const Term& term) {
        constexpr std::string_view scalar = "scalar ";
        const std::vector<Code> arguments = codes(term);
        if (term.text.starts_with(scalar)) {
            return {call_of("np." + term.text.substr(scalar.size()), arguments).text + ".item()"};
        }
        if (term.text == "reshape") {
            return {fmt::format("{}.reshape({})", arguments[0].within(Binding::atom),
                                entries(term.children[1]))};
        }
        if (term.text == "normal" || term.text == "uniform") {
            writing_->features.insert("random");
        }
        return call_of(term.text == "len" ? "len" : "xp." + term.text, arguments);
    }

    Writing* writing_;
    bool jax_;
    bool torch_;
};

} // namespace

Sign sign_of(Operator op) {
    switch (op) {
    case Operator::add:
        return {"+", Binding::sum};
    case Operator::subtract:
        return {"-", Binding::sum};
    case Operator::multiply:
        return {"*", Binding::product};
    case Operator::divide:
        return {"/", Binding::product};
    case Operator::floor_divide:
        return {"//", Binding::product};
    case Operator::modulo:
        return {"%", Binding::product};
    case Operator::matmul:
        return {"@", Binding::product};
    case Operator::power:
        return {"**", Binding::power};
    case Operator::negate:
        return {"-", Binding::sign};
    case Operator::invert:
        return {"~", Binding::sign};
    case Operator::less:
        return {"<", Binding::comparison};
    case Operator::less_equal:
        return {"<=", Binding::comparison};
    case Operator::greater:
        return {">", Binding::comparison};
    case Operator::greater_equal:
        return {">=", Binding::comparison};
    case Operator::equal:
        return {"==", Binding::comparison};
    case Operator::not_equal:
        return {"!=", Binding::comparison};
    case Operator::bit_and:
        return {"&", Binding::bits};
    case Operator::bit_or:
        return {"|", Binding::bits};
    default:
        return {"+", Binding::sign};
    }
}

std::string stage_function(const Routine& routine, const std::string& name,
                           std::vector<std::string> body, const std::vector<std::string>& results,
                           Identifiers& identifiers) {
    std::vector<std::string> parameters{"xp", "batch"};
    for (const Variable& read : routine.reads) {
        parameters.push_back(identifiers.array(read.name));
    }
    body.push_back("return [" + join(results) + "]");
    return fmt::format("def {}({}):\n{}", name, join(parameters), indented(body, 4));
}

StageCode array_code(const Routine& routine, const std::string& name, Writing& writing) {
    ArrayWriter writer(writing);
    std::vector<std::string> body;
    for (const Assignment& statement : routine.statements) {
        writer.write(statement, body);
    }
    std::vector<std::string> results;
    for (const Variable& write : routine.writes) {
        results.push_back(writing.identifiers.array(write.name));
    }
    if (routine.reads.empty()) {
        writing.features.insert("no inputs");
    }
    return {stage_function(routine, name, std::move(body), results, writing.identifiers)};
}

} // namespace gpuadvise::probe
