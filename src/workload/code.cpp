#include "workload/code.hpp"

#include "core/files.hpp"
#include "core/text.hpp"
#include "syntax/statements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace gpuadvise::workload {
namespace {

using expr::Statement;
using expr::StatementKind;
using Statements = std::vector<Statement>;
using UsedNames = std::set<std::string_view>;

void add_names_in(std::span<const Statement> code, UsedNames& names) {
    expr::for_each_expression(code, [&](const expr::Expression& expression) {
        for (const expr::Node& node : expression.nodes()) {
            names.insert(expr::root_name(node));
        }
    });
}

bool assigns_names(const Statement& statement) {
    return statement.kind == StatementKind::plain && !statement.targets.empty() &&
           statement.targets.front().root().kind == expr::NodeKind::name;
}

bool gives_any(const Statement& statement, const UsedNames& names) {
    if (statement.kind == StatementKind::function || statement.kind == StatementKind::imports) {
        return statement.name == "*" || names.contains(statement.name);
    }
    const auto named = [&](const expr::Expression& target) {
        return names.contains(target.root().text);
    };
    return assigns_names(statement) &&
           (std::ranges::any_of(statement.targets, named) ||
            std::ranges::any_of(statement.body, [&](const Statement& chained) {
                return std::ranges::any_of(chained.targets, named);
            }));
}

/// Adds the names that a function takes from its module, or that a constant is worked out from.
void add_outer_names(const Statement& statement, UsedNames& names) {
    UsedNames used;
    add_names_in(std::span(&statement, 1), used);
    if (statement.kind == StatementKind::function) {
        UsedNames defaults;
        for (const expr::Node& node : statement.value.nodes()) {
            if (node.kind == expr::NodeKind::keyword) {
                defaults.insert(expr::root_name(statement.value.nodes()[node.children.front()]));
            }
        }
        for (const std::uint32_t parameter : statement.value.root().children) {
            used.erase(statement.value.nodes()[parameter].text);
        }
        expr::for_each_statement(statement.body, [&](const Statement& inner) {
            for (const expr::Expression& target : inner.targets) {
                if (target.root().kind == expr::NodeKind::name &&
                    inner.update == expr::Operator::none) {
                    used.erase(target.root().text);
                }
            }
        });
        used.merge(defaults);
    }
    names.merge(used);
}

/// The function, its helpers, and the imports and constants that they use.
Statements part_of_module(Statements module, const Name& function) {
    const Statement* found = expr::function_named(module, function.text);
    if (function.text.find('.') != std::string::npos) {
        throw InputError(
            function.place, in_quotes(function.text) + " is a method, and classes cannot be read",
            "run the program with `gpuadvise trace --function " + printable(function.text) + "`");
    }
    if (found == nullptr) {
        std::vector<std::string_view> names;
        for (const Statement& statement : module) {
            if (statement.kind == StatementKind::function) {
                names.emplace_back(statement.name);
            }
        }
        const std::string near = did_you_mean(function.text, names);
        throw InputError(
            function.place, "the file defines no function " + in_quotes(function.text),
            near.empty()
                ? "name one of its own 'def's; for a method, run the program with `gpuadvise trace`"
                : near);
    }
    UsedNames names{function.text};
    std::vector<bool> kept(module.size());
    for (std::size_t known = 0; known != names.size();) {
        known = names.size();
        for (std::size_t index = module.size(); index-- > 0;) {
            if (!kept[index] && gives_any(module[index], names)) {
                kept[index] = true;
                add_outer_names(module[index], names);
            }
        }
    }
    Statements part;
    for (std::size_t index = 0; index < module.size(); ++index) {
        if (kept[index]) {
            part.push_back(std::move(module[index]));
            part.back().kind =
                assigns_names(part.back()) ? StatementKind::constant : part.back().kind;
        }
    }
    part.push_back(expr::marker(StatementKind::entry, function.text, "", function.place));
    return part;
}

Statements code_in_file(const json::Value& value, const std::string& key, Stage& stage,
                        Faults& faults) {
    const ObjectReader object(value, key, keys::code_file, faults);
    const json::Value& file = object.require("file");
    stage.code_file = join_path(file.place.source ? file.place.source->folder : "",
                                trim(read_string(file, object.path_of("file"))));
    std::shared_ptr<const Source> source;
    try {
        source = read_source(stage.code_file == "-" ? "./-" : stage.code_file);
    } catch (const InputError& error) {
        const Diagnostic& fault = error.diagnostics().front();
        throw InputError(fault.place.source ? fault.place : file.place, fault.message,
                         "the path is relative to the workload");
    }
    const std::array pieces{expr::Piece{0, {source, 0, source->text.size()}}};
    Statements module = expr::parse_statements(source->text, pieces);
    const json::Value* function = object.find("function");
    return function == nullptr
               ? module
               : part_of_module(
                     std::move(module),
                     {std::string(trim(read_string(*function, object.path_of("function")))),
                      function->place});
}

/// The lines of a list are one text, so that a block or a bracket may run over several.
Statements code_in_lines(const json::Value& value, const std::string& key) {
    std::string text;
    std::vector<expr::Piece> pieces;
    for (const json::Value& line : one_or_many(value)) {
        text += pieces.empty() ? "" : "\n";
        pieces.push_back({text.size(), line.place});
        text += read_string(line, key);
    }
    return pieces.empty() ? Statements() : expr::parse_statements(text, pieces);
}

bool is_main_guard(const Statement& statement) {
    return statement.kind == StatementKind::branch &&
           statement.value.nodes().front().text == "__name__";
}

} // namespace

void read_code(const json::Value& value, const std::string& key, Stage& stage, Reading& reading) {
    stage.code = reading.code(value.place, key, [&] {
        Statements code = value.kind == json::Value::Kind::object
                              ? code_in_file(value, key, stage, reading.faults)
                              : code_in_lines(value, key);
        std::erase_if(code, is_main_guard);
        expr::require_readable(code);
        return code;
    });
    if (std::ranges::all_of(stage.code, [](const Statement& statement) {
            return statement.kind == StatementKind::imports;
        })) {
        stage.code.clear();
    }
}

std::vector<Stated> read_stated(const json::Value& value, const std::string& key,
                                Dimension dimension, const Stage& stage, Reading& reading) {
    if (value.kind != json::Value::Kind::object) {
        return {{"", reading.count(value, key, dimension)}};
    }
    std::vector<Stated> figures;
    for (const json::Member& member : value.members) {
        bool found = false;
        expr::for_each_expression(stage.code, [&](const expr::Expression& expression) {
            found = found || expr::contains_code(expression.text(), member.key);
        });
        if (!found && !stage.code.empty()) {
            throw InputError(
                member.key_place,
                fmt::format("in {}: the code has no {}", in_quotes(key), in_quotes(member.key)),
                "write the condition or the mask as the code has it");
        }
        figures.push_back({member.key, reading.count(member.value, key, dimension)});
    }
    return figures;
}

void add_entries(std::vector<Stage>& stages) {
    const auto is_function = [](const Statement& statement) {
        return statement.kind == StatementKind::function;
    };
    const auto ends_in_function = [&](const Stage& stage) {
        return !stage.code.empty() && is_function(stage.code.back());
    };
    if (std::ranges::none_of(stages, ends_in_function)) {
        return;
    }
    UsedNames later;
    for (std::size_t index = stages.size(); index-- > 0;) {
        Statements& code = stages[index].code;
        const bool called = std::ranges::any_of(code, [&](const Statement& statement) {
            return is_function(statement) && later.contains(statement.name);
        });
        add_names_in(code, later);
        if (called || !ends_in_function(stages[index])) {
            continue;
        }
        const auto unused =
            std::find_if(code.rbegin(), code.rend(), [&](const Statement& statement) {
                return is_function(statement) && !later.contains(statement.name);
            });
        const Statement& entry = unused != code.rend() ? *unused : code.back();
        code.push_back(expr::marker(StatementKind::entry, entry.name, "",
                                    entry.value.place_of(entry.value.root())));
    }
}

} // namespace gpuadvise::workload
