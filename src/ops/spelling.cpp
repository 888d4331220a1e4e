#include "ops/names.hpp"
#include "ops/rules.hpp"

#include <fmt/core.h>

#include <array>

// A row in the words of any of the three libraries.
namespace gpuadvise::ops {
namespace {

std::string_view keyword_in(Library library, const Parameter& parameter) {
    if (library != Library::torch) {
        return parameter.name;
    }
    if (parameter.spellings == "axis" || parameter.spellings == "keepdims") {
        return parameter.name == "axis" ? "dim" : "keepdim";
    }
    return parameter.spellings.substr(parameter.spellings.rfind('|') + 1);
}

/// Required arguments go by position, and the others by keyword.
std::string call_of(const Row& row, const Name& name, Library library) {
    std::vector<Parameter> parameters;
    const bool own = library == Library::torch && !row.torch_signature.empty();
    static_cast<void>(bind(own ? row.torch_signature : row.signature, {}, parameters));
    std::string text = name.in(library) + '(';
    if (name.is_method()) {
        text = fmt::format("{}.{}(", parameters.front().name, name.last);
        parameters.erase(parameters.begin());
    }
    for (const Parameter& parameter : parameters) {
        if (parameter.name == "out") {
            continue;
        }
        text += text.ends_with('(') ? "" : ", ";
        if (!parameter.fallback.empty() || parameter.keyword_only) {
            text.append(keyword_in(library, parameter)).append("=");
        }
        text.append(parameter.rest ? "*" : "").append(parameter.name);
    }
    return text + ')';
}

} // namespace

std::string spelling(const Row& row, Library library) {
    constexpr std::array keys{"numpy", "torch", "jax"};
    for (std::string_view rest = row.spellings; !rest.empty();) {
        std::string_view pattern = take_until(rest, "; ");
        const std::string_view libraries = take_until(pattern, ": ");
        if (libraries == "all" || has_word(libraries, keys.at(static_cast<std::size_t>(library)))) {
            std::string text(pattern == "-" ? "" : pattern);
            for (std::size_t at = text.find('$'); at != std::string::npos; at = text.find('$')) {
                text.replace(at, 1, Name{"*"}.in(library) + '.');
            }
            return text;
        }
    }
    for (std::string_view names = row.names; !names.empty();) {
        const Name name = read_name(take_until(names, " "));
        if ((name.libraries() & bit_of(library)) != 0 && name.root != "math") {
            return call_of(row, name, library);
        }
    }
    return {};
}

} // namespace gpuadvise::ops
