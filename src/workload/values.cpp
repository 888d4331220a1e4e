#include "workload/values.hpp"

#include "core/limits.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/format.hpp"
#include "syntax/statements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace gpuadvise::workload {

bool can_evaluate(const Count& count, const Scope& scope) {
    if (count.expression.empty()) {
        return true;
    }
    const auto nodes = count.expression.nodes();
    return std::none_of(nodes.begin(), nodes.end(), [&](const expr::Node& node) {
        const auto found = node.kind == expr::NodeKind::name ? scope.find(node.text) : scope.end();
        return found != scope.end() && std::isnan(found->second);
    });
}

template <typename Parse> auto Reading::parse(const std::string& key, const Parse& parser) const {
    check_terms();
    try {
        return parser();
    } catch (const InputError& error) {
        throw in_key(error, key);
    }
}

bool Reading::over_limit() const {
    return terms_ > term_limit;
}

void Reading::check_terms() const {
    if (over_limit()) {
        throw InputError(last_charged_,
                         fmt::format("the file's expressions pass the limit of {} terms",
                                     format_count(term_limit)),
                         "write work that recurs once, with 'repeat'");
    }
}

void Reading::charge(const expr::Expression& expression, const Place& place) {
    constexpr std::size_t overhead = 4; // an expression takes as much memory as this many terms
    terms_ += expression.nodes().size() + overhead;
    last_charged_ = place;
    check_terms();
}

Count Reading::count(const json::Value& value, const std::string& key, Dimension dimension) {
    Count result{.constant = value.number, .key = key, .place = value.place};
    if (value.kind == json::Value::Kind::number) {
        return result;
    }
    if (value.kind != json::Value::Kind::string || trim(value.string).empty()) {
        throw wrong_kind(value, key, "a number, or an expression in double quotes");
    }
    const Amount amount = split_unit(value.string, dimension, key, value.place);
    result.constant = amount.scale;
    if (const auto number = parse_number(amount.count)) {
        result.constant *= *number;
        return result;
    }
    result.expression = parse(key, [&] { return expr::parse_count(amount.count, value.place); });
    charge(result.expression, value.place);
    return result;
}

CountRange Reading::range(const json::Value& value, const std::string& key, Dimension dimension) {
    if (value.kind != json::Value::Kind::array) {
        const Count only = count(value, key, dimension);
        return {only, only};
    }
    if (value.items.size() != 2) {
        throw wrong_kind(value, key, "one value, or a range [low, high]");
    }
    return {count(value.items[0], key, dimension), count(value.items[1], key, dimension)};
}

std::vector<expr::Statement>
Reading::code(const Place& place, const std::string& key,
              const std::function<std::vector<expr::Statement>()>& parser) {
    std::vector<expr::Statement> statements = parse(key, parser);
    expr::for_each_expression(
        statements, [&](const expr::Expression& expression) { charge(expression, place); });
    return statements;
}

expr::Expression Reading::condition(const json::Value& value, const std::string& key) {
    const std::string& text = read_string(value, key);
    expr::Expression result = parse(key, [&] { return expr::parse_condition(text, value.place); });
    charge(result, value.place);
    return result;
}

std::string path_for_errors(std::string_view section, std::string_view name) {
    constexpr std::size_t longest = 200; // more than an error shows
    return std::string(section).append(".").append(name.substr(0, longest));
}

std::string read_label(const json::Value& value, std::string_view key) {
    if (value.kind == json::Value::Kind::number) {
        return json::write(value);
    }
    return std::string(trim(read_string(value, key)));
}

std::vector<Name> read_names(const json::Value& value, std::string_view key) {
    std::vector<Name> names;
    std::set<std::string_view> seen;
    for (const json::Value& item : one_or_many(value)) {
        const std::string_view name = trim(read_string(item, key));
        if (seen.insert(name).second) {
            names.push_back({std::string(name), item.place});
        }
    }
    return names;
}

Name read_runtime(const json::Value& value, std::string_view key) {
    const std::string_view name = trim(read_string(value, key));
    return {name.ends_with(".json") ? std::string(name) : to_lower(name), value.place};
}

void check_how_many(std::size_t count, std::string_view things, const Place& place) {
    if (count > stage_limit) {
        throw InputError(place,
                         fmt::format("there are more {} than the limit of {}", things,
                                     format_count(stage_limit)),
                         "write work that recurs once, with 'repeat'");
    }
}

const std::vector<json::Member>& read_members(const json::Value& value, std::string_view key) {
    if (value.kind != json::Value::Kind::object) {
        throw wrong_kind(value, key, "an object, {\"name\": ...}");
    }
    check_how_many(value.members.size(), key, value.place);
    return value.members;
}

} // namespace gpuadvise::workload
