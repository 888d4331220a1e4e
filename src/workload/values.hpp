#pragma once

#include "core/quantity.hpp"
#include "core/reading.hpp"
#include "gpuadvise/workload/workload.hpp"
#include "workload/keys.hpp"

/// The kinds of value that recur in a workload file.
namespace gpuadvise::workload {

/// As Count::value, but it may be negative, as a param may.
double signed_value(const Count& count, const Scope& scope);
double positive_value(const Count& count, const Scope& scope);
/// "'KEY' must be EXPECTED, but 'n / 3' is 0.5"
InputError out_of_range(const Count& count, double value, std::string_view expected);
/// An error from inside an expression, with the key that holds the expression.
InputError in_key(const InputError& error, std::string_view key);

/// False if the count uses a param whose own fault is already reported. Such a param is NaN.
bool can_evaluate(const Count& count, const Scope& scope);

/// What the reading of one document has gathered so far.
class Reading {
public:
    Faults faults;

    /// Each throws InputError, naming `key`.
    Count count(const json::Value& value, const std::string& key,
                Dimension dimension = Dimension::count);
    CountRange range(const json::Value& value, const std::string& key, Dimension dimension);
    /// The statements that `parser` gives, for the `code` at `place`.
    std::vector<expr::Statement> code(const Place& place, const std::string& key,
                                      const std::function<std::vector<expr::Statement>()>& parser);
    expr::Expression condition(const json::Value& value, const std::string& key);

    /// Whether the file has too many terms, so that no more expressions are read.
    [[nodiscard]] bool over_limit() const;

    /// Actions for ObjectReader::read that store what they read.
    template <typename Target>
    auto count_into(Target& target, Dimension dimension = Dimension::count) {
        return [this, &target, dimension](const json::Value& value, const std::string& key) {
            target = count(value, key, dimension);
        };
    }
    auto range_into(std::optional<CountRange>& target, Dimension dimension) {
        return [this, &target, dimension](const json::Value& value, const std::string& key) {
            target = range(value, key, dimension);
        };
    }
    /// One value for both sides, or {"cpu": ..., "gpu": ...}. A side left out keeps its default.
    template <typename T, typename Read> auto sides_into(BySide<T>& target, Read read) {
        return [this, &target, read](const json::Value& value, const std::string& key) {
            if (value.kind != json::Value::Kind::object) {
                target.cpu = target.gpu = read(value, key);
                return;
            }
            const ObjectReader sides(value, key, keys::sides, faults);
            sides.read("cpu", [&](const auto& v, const auto& k) { target.cpu = read(v, k); });
            sides.read("gpu", [&](const auto& v, const auto& k) { target.gpu = read(v, k); });
        };
    }

private:
    /// Runs a parser, unless the file is over its limit already, and names the key in its error.
    template <typename Parse> auto parse(const std::string& key, const Parse& parser) const;
    void charge(const expr::Expression& expression, const Place& place);
    void check_terms() const;

    std::size_t terms_ = 0;
    Place last_charged_;
};

template <typename Target, typename Read> auto into(Target& target, Read read) {
    return [&target, read](const json::Value& value, const std::string& key) {
        target = read(value, key);
    };
}

template <typename Enum> auto enum_into(Enum& target, Words words) {
    return [&target, words](const json::Value& value, const std::string& key) {
        target = read_enum<Enum>(value, key, words);
    };
}

/// "arrays.X". Every count below it keeps a copy, so a very long name is cut short.
std::string path_for_errors(std::string_view section, std::string_view name);

/// Text, or a number that stands for its digits: a stage named 2, the GPU 4090.
std::string read_label(const json::Value& value, std::string_view key);
/// One name or a list, each once.
std::vector<Name> read_names(const json::Value& value, std::string_view key);
Name read_runtime(const json::Value& value, std::string_view key);
/// Throws if there are more `things`, such as "stages", than the limit.
void check_how_many(std::size_t count, std::string_view things, const Place& place);
/// The members of an object whose keys the user chooses, or an InputError.
const std::vector<json::Member>& read_members(const json::Value& value, std::string_view key);

} // namespace gpuadvise::workload
