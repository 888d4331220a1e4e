#include "core/quantity.hpp"
#include "ops/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

// The one binder: from a call's arguments to a row's parameters.
namespace gpuadvise::ops {
namespace {

/// They choose a device, a check or a code path, and leave the result and the work as they are.
constexpr std::string_view harmless_keywords =
    "out device requires_grad non_blocking pin_memory layout memory_format generator check_finite "
    "overwrite_a overwrite_b overwrite_x overwrite_input workers precision casting subok like "
    "indices_are_sorted unique_indices allow_pickle";

bool answers_to(const Parameter& parameter, bool first, std::string_view keyword) {
    if (has_word(parameter.spellings, keyword, '|')) {
        return true;
    }
    if (parameter.name == "axis") {
        return has_word("dim dims axes", keyword);
    }
    return parameter.name == "keepdims" ? keyword == "keepdim"
                                        : first && keyword == "input" && parameter.fallback.empty();
}

/// Gives whether it ends in `**`.
bool read_signature(std::string_view signature, std::vector<Parameter>& parameters) {
    parameters.clear();
    bool keyword_only = false;
    while (!signature.empty()) {
        std::string_view part = take_until(signature, ", ");
        if (part == "**") {
            return true;
        }
        const bool starred = part.starts_with('*');
        part.remove_prefix(starred ? 1 : 0);
        if (!part.empty()) {
            std::string_view kind = take_until(part, "=");
            const std::string_view spellings = take_until(kind, ": ");
            parameters.push_back({.name = spellings.substr(0, spellings.find('|')),
                                  .spellings = spellings,
                                  .kind = kind,
                                  .fallback = part,
                                  .keyword_only = keyword_only,
                                  .rest = starred});
        }
        keyword_only = keyword_only || starred;
    }
    return false;
}

bool is_of_kind(const Value& argument, std::string_view kind) {
    const Value& value = argument.is == Value::Is::keyword ? argument.items.front() : argument;
    if (kind == "dtype") {
        return value.is == Value::Is::dtype ||
               (value.is == Value::Is::text && dtype_named(value.text));
    }
    return kind == "array" ? value.is_array() : value.is_tuple();
}

Value default_of(std::string_view text) {
    if (text.empty() || text == "None") {
        return {};
    }
    if (text == "True" || text == "False") {
        return Value::truth(text == "True");
    }
    if (text.starts_with('\'')) {
        return {.is = Value::Is::text, .text = text.substr(1, text.size() - 2)};
    }
    const bool whole = text.find_first_of(".e") == std::string_view::npos;
    return Value::of(parse_number(text).value_or(0), whole ? DType::int64 : DType::fp64);
}

} // namespace

std::string_view take_until(std::string_view& text, std::string_view separator) {
    const std::string_view part = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(text.size(), part.size() + separator.size()));
    return part;
}

std::string bind(std::string_view signature, std::span<const Value> arguments,
                 std::vector<Parameter>& parameters) {
    const bool open = read_signature(signature, parameters);
    std::size_t next = 0;
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        if (arguments[index].is == Value::Is::keyword) {
            continue;
        }
        if (next == parameters.size() || parameters[next].keyword_only) {
            return fmt::format("takes at most {} argument{} by position", next,
                               next == 1 ? "" : "s");
        }
        parameters[next].given.push_back(index);
        next += parameters[next].rest ? 0U : 1U;
    }
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        if (arguments[index].is != Value::Is::keyword) {
            continue;
        }
        const std::string_view keyword = arguments[index].text;
        const auto found = std::ranges::find_if(parameters, [&](const Parameter& parameter) {
            return answers_to(parameter, &parameter == parameters.data(), keyword);
        });
        if (found == parameters.end()) {
            if (!open && !has_word(harmless_keywords, keyword)) {
                return fmt::format("does not take '{}=' here", keyword);
            }
        } else if (found->given.empty()) {
            found->given.push_back(index);
        } else {
            return fmt::format("is given '{}' twice", keyword);
        }
    }
    const auto required = [](const Parameter& parameter) {
        return parameter.fallback.empty() && !parameter.rest;
    };
    for (const Parameter& parameter : parameters) {
        if (required(parameter) && parameter.given.empty()) {
            const auto count = std::ranges::count_if(parameters, required);
            return fmt::format("needs at least {} argument{}", count, count == 1 ? "" : "s");
        }
        if (!parameter.kind.empty() && !parameter.given.empty() &&
            !is_of_kind(arguments[parameter.given.front()], parameter.kind)) {
            return fmt::format("needs a{} {} for '{}'", parameter.kind == "array" ? "n" : "",
                               parameter.kind, parameter.name);
        }
    }
    return {};
}

Arguments::Arguments(const Site& at_site, const Row& of_row, std::string_view called,
                     Library meaning, std::span<const Parameter> parameters,
                     std::vector<Value> values)
    : site(at_site), row(of_row), name(called), library(meaning) {
    slots_.reserve(parameters.size());
    for (const Parameter& parameter : parameters) {
        Slot slot{parameter.name,
                  parameter.rest ? Value{.is = Value::Is::tuple} : default_of(parameter.fallback),
                  !parameter.given.empty()};
        for (const std::size_t index : parameter.given) {
            const bool named = values[index].is == Value::Is::keyword;
            slot.keyword = named ? values[index].text : "";
            Value& value = named ? values[index].items.front() : values[index];
            (parameter.rest ? slot.value.items.emplace_back() : slot.value) = std::move(value);
        }
        slots_.push_back(std::move(slot));
    }
}

const Value& Arguments::operator[](std::string_view parameter) const {
    static const Value none;
    const auto found = std::ranges::find(slots_, parameter, &Slot::name);
    return found != slots_.end() ? found->value : none;
}

const Value* Arguments::find(std::string_view parameter) const {
    const Value& value = (*this)[parameter];
    return value.is_none() ? nullptr : &value;
}

bool Arguments::given(std::string_view parameter) const {
    const auto found = std::ranges::find(slots_, parameter, &Slot::name);
    return found != slots_.end() && found->given;
}

bool Arguments::written(std::string_view keyword) const {
    return std::ranges::find(slots_, keyword, &Slot::keyword) != slots_.end();
}

Tensor Arguments::array(std::string_view parameter) const {
    return as_array(site, (*this)[parameter]);
}

double Arguments::whole(std::string_view parameter) const {
    return site.whole((*this)[parameter], parameter);
}

bool Arguments::flag(std::string_view parameter) const {
    const Value* value = find(parameter);
    return value != nullptr && site.whole(*value, "True or False") != 0;
}

DType Arguments::dtype(DType otherwise) const {
    const Value* value = find("dtype");
    return value != nullptr ? site.dtype(*value) : otherwise;
}

std::optional<std::size_t> Arguments::axis(std::size_t rank) const {
    const Value* value = find("axis");
    return value != nullptr ? std::optional(site.axis(*value, rank)) : std::nullopt;
}

Shape Arguments::sizes(std::string_view parameter) const {
    const Value* given = find(parameter);
    if (given != nullptr && given->items.size() == 1 &&
        (given->items.front().is_tuple() || given->items.front().is_none())) {
        given = &given->items.front();
    }
    Shape shape;
    if (given != nullptr && !given->is_none()) {
        for (const Value& size : given->each()) {
            shape.push_back(site.whole(size, "a size"));
        }
    }
    return shape;
}

std::vector<std::pair<std::string_view, Value>> Arguments::bound() const {
    std::vector<std::pair<std::string_view, Value>> names;
    names.reserve(slots_.size());
    for (const Slot& slot : slots_) {
        names.emplace_back(slot.name, slot.value).second.tensor.nameless = false;
    }
    return names;
}

Value Arguments::run(std::string_view body,
                     std::vector<std::pair<std::string_view, Value>> more) const {
    for (auto& entry : bound()) {
        if (std::ranges::none_of(more, [&](const auto& own) { return own.first == entry.first; })) {
            more.push_back(std::move(entry));
        }
    }

    return site.caller->run(site, body, std::move(more));
}

} // namespace gpuadvise::ops
