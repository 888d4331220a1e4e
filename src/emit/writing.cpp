#include "emit/writing.hpp"

#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace gpuadvise::emit {
namespace {

/// Python's keywords, the built-in names that scripts use, and the generator's own names.
constexpr std::string_view python_words =
    "False None True and as assert async await break class continue def del elif else except "
    "finally for from global if import in is lambda nonlocal not or pass raise return try while "
    "with yield abs bool complex float int len max min range slice tuple xp np numpy math scipy "
    "torch F aten jax jnp jsp lax row column combine_sum combine_prod combine_max combine_min";

/// C++'s keywords, lower-case macros, and the names in the loops' source.
constexpr std::string_view cpp_words =
    "alignas alignof and_eq asm auto bitand bitor case catch char char8_t char16_t char32_t compl "
    "concept const consteval constexpr constinit const_cast co_await co_return co_yield decltype "
    "default delete do double dynamic_cast enum explicit export extern false friend goto inline "
    "long mutable namespace new noexcept not_eq nullptr operator or_eq private protected public "
    "register reinterpret_cast requires short signed sizeof static static_assert static_cast "
    "struct switch template this thread_local throw true typedef typeid typename typeof union "
    "unsigned using virtual void volatile wchar_t xor xor_eq errno stdin stdout stderr linux unix "
    "i386 math_errhandling std each reduce status uint8_t int8_t int16_t int32_t int64_t";

/// Macros of the C library and of CUDA are too many to list, but they all look like this.
bool may_be_macro(std::string_view name) {
    const bool capitals = std::none_of(name.begin(), name.end(), [](char c) { return c >= 'a'; });
    return (capitals && name.size() > 2) || name.starts_with("M_") || name.starts_with("L_") ||
           name.starts_with("P_") || name.starts_with("cuda") || name.starts_with("omp_");
}

constexpr bool is_word_character(char c) {
    return is_letter(c) || is_digit(c) || c == '_';
}

std::string ascii_escaped(std::string_view text) {
    std::string escaped;
    while (!text.empty()) {
        const Character character = first_character(text);
        const auto code = static_cast<std::uint32_t>(character.bytes > 0 ? character.code : 0xFFFD);
        if (code == '"' || code == '\\') {
            escaped += '\\';
        }
        if (code >= ' ' && code <= '~') {
            escaped += static_cast<char>(code);
        } else {
            escaped +=
                code > 0xFFFF ? fmt::format("\\U{:08x}", code) : fmt::format("\\u{:04x}", code);
        }
        text.remove_prefix(std::max<std::size_t>(character.bytes, 1));
    }
    return escaped;
}

} // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    for (std::size_t start = 0; start < text.size();) {
        const std::size_t end = std::min(text.find(separator, start), text.size());
        pieces.push_back(text.substr(start, end - start));
        start = end + 1;
    }
    return pieces;
}

std::string join(const Lines& items, std::string_view separator) {
    std::string text;
    for (std::size_t i = 0; i < items.size(); ++i) {
        text.append(i == 0 ? "" : separator).append(items[i]);
    }
    return text;
}

std::string indented(const Lines& lines, std::size_t spaces) {
    std::string text;
    for (const std::string& line : lines) {
        text.append(spaces, ' ').append(line).append("\n");
    }
    return text;
}

std::string
replace_words(std::string_view text,
              const std::function<std::string(std::string_view, std::string_view)>& change) {
    std::string changed;
    for (std::size_t at = 0; at < text.size();) {
        const std::string_view rest = text.substr(at);
        std::size_t length = is_digit(rest[0]) ? number_length(rest) : name_length(rest);
        if (rest[0] == '\'' || rest[0] == '"') {
            length = rest.find(rest[0], 1) + 1;
        } else if (length > 0 && !changed.ends_with('.')) {
            changed += change(rest.substr(0, length), rest.substr(length));
            at += length;
            continue;
        }
        length = std::max<std::size_t>(length, 1);
        changed += rest.substr(0, length);
        at += length;
    }
    return changed;
}

std::string python_string(std::string_view text) {
    return '"' + ascii_escaped(text) + '"';
}

std::string python_strings(const Lines& texts) {
    Lines literals(texts.size());
    std::transform(texts.begin(), texts.end(), literals.begin(), python_string);
    return "[" + join(literals) + "]";
}

std::string python_comment(std::string_view text) {
    constexpr std::size_t width = 100;
    const std::string escaped = ascii_escaped(text);
    Lines lines{"#"};
    for (const std::string_view word : split(escaped, ' ')) {
        if (lines.back().size() > 1 && lines.back().size() + word.size() >= width) {
            lines.emplace_back("#");
        }
        lines.back().append(" ").append(word);
    }
    return indented(lines, 0);
}

std::string python_tuple(const Lines& items) {
    return "(" + join(items) + (items.size() == 1 ? ",)" : ")");
}

std::string python_shape(const std::vector<double>& shape) {
    Lines sizes(shape.size());
    std::ranges::transform(shape, sizes.begin(),
                           [](double size) { return literal(std::round(size)).text; });
    return python_tuple(sizes);
}

std::string numpy_name(DType type) {
    const std::string_view name = name_of(type);
    return type == DType::bf16      ? "bfloat16"
           : name.starts_with("fp") ? fmt::format("float{}", name.substr(2))
                                    : std::string(name);
}

std::string Code::within(Binding least) const {
    return binding >= least ? text : "(" + text + ")";
}

bool Code::is_plain() const {
    return std::ranges::all_of(text, is_word_character) || number_length(text) == text.size();
}

Code literal(double value, bool integer) {
    const Binding binding = std::signbit(value) ? Binding::sign : Binding::atom;
    if (!std::isfinite(value)) {
        return {std::isnan(value) ? "math.nan" : (value < 0 ? "-math.inf" : "math.inf"), binding};
    }
    if (integer && value == std::floor(value) && std::abs(value) < 0x1p63) {
        return {fmt::format("{}", static_cast<long long>(value)), binding};
    }
    const std::string text = fmt::format("{}", value);
    return {text.find_first_of(".e") == std::string::npos ? text + ".0" : text, binding};
}

Code sign_of(expr::Operator op) {
    using enum Binding;
    // In the order of expr::Operator.
    static const auto signs = std::to_array<Code>(
        {{"", atom},         {"+", sum},        {"-", sum},         {"*", product},
         {"/", product},     {"//", product},   {"%", product},     {"**", power},
         {"@", product},     {"-", sign},       {"+", sign},        {"<", comparison},
         {"<=", comparison}, {">", comparison}, {">=", comparison}, {"==", comparison},
         {"!=", comparison}, {"&", bits},       {"|", bits},        {"~", sign},
         {"and", choice},    {"or", choice},    {"not ", choice},   {"^", bits},
         {"<<", bits},       {">>", bits},      {"==", comparison}, {"in", comparison}});
    return signs.at(static_cast<std::size_t>(op));
}

Code infix(const Code& left, expr::Operator op, const Code& right) {
    const auto [sign, binding] = sign_of(op);
    // Python chains comparisons, and the two languages rank & and | differently.
    const Binding tighter =
        std::max(Binding::sum, static_cast<Binding>(static_cast<int>(binding) + 1));
    const bool leftward = binding == Binding::sum || binding == Binding::product;
    return {fmt::format("{} {} {}", left.within(leftward ? binding : tighter), sign,
                        right.within(tighter)),
            binding};
}

Code call_of(std::string_view function, const std::vector<Code>& arguments) {
    Lines texts;
    texts.reserve(arguments.size());
    for (const Code& argument : arguments) {
        texts.push_back(argument.text);
    }
    return {fmt::format("{}({})", function, join(texts))};
}

std::string identifier_like(std::string_view wish) {
    constexpr std::size_t longest = 40;
    std::string base;
    for (const char c : wish.substr(0, longest)) {
        if (is_letter(c) || is_digit(c)) {
            base += c;
        } else if (!base.empty() && base.back() != '_') {
            base += '_';
        }
    }
    if (base.ends_with('_')) {
        base.pop_back();
    }
    const bool taken = has_word(python_words, base) || has_word(cpp_words, base) ||
                       may_be_macro(base) || base.starts_with("stage_");
    return base.empty() || is_digit(base[0]) || taken ? "v_" + base : base;
}

std::string Identifiers::fresh(const std::string& base) {
    std::string name = base;
    for (std::size_t number = taken_.size(); !taken_.insert(name).second; ++number) {
        name = fmt::format("{}_{}", base, number);
    }
    return name;
}

} // namespace gpuadvise::emit
