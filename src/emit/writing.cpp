#include "emit/writing.hpp"

#include "emit/parts.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuadvise::probe {
namespace {

/// Python's keywords, the built-in names that scripts use, and the generator's own names.
constexpr std::string_view python_words =
    "False None True and as assert async await break class continue def del elif else except "
    "finally for from global if import in is lambda nonlocal not or pass raise return try while "
    "with yield abs all any bool dict divmod enumerate float getattr hasattr int isinstance len "
    "list map max min next pow print range set setattr slice str sum super tuple type vars zip "
    "Exception AttributeError ImportError MemoryError OSError RuntimeError ValueError annotations "
    "xp batch row column job make_arrays make_batch_arrays ml_dtypes WORKLOAD";

/// C++'s keywords, lower-case macros, and the names in the loops' source.
constexpr std::string_view cpp_words =
    "alignas alignof and_eq asm auto bitand bitor case catch char char8_t char16_t char32_t compl "
    "concept const consteval constexpr constinit const_cast co_await co_return co_yield decltype "
    "default delete do double dynamic_cast enum explicit export extern false friend goto inline "
    "long mutable namespace new noexcept not_eq nullptr operator or_eq private protected public "
    "register reinterpret_cast requires short signed sizeof static static_assert static_cast "
    "struct switch template this thread_local throw true typedef typeid typename typeof union "
    "unsigned using virtual void volatile wchar_t xor xor_eq errno stdin stdout stderr linux unix "
    "i386 math_errhandling std each status uint8_t int8_t int16_t int32_t int64_t";

/// Macros of the C library and of CUDA are too many to list, but they all look like this.
bool may_be_macro(std::string_view name) {
    const bool capitals = std::none_of(name.begin(), name.end(), [](char c) { return c >= 'a'; });
    return (capitals && name.size() > 2) || name.starts_with("M_") || name.starts_with("L_") ||
           name.starts_with("P_") || name.starts_with("cuda") || name.starts_with("omp_");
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

std::string_view word_at(std::string_view text, std::size_t position) {
    std::size_t end = position;
    while (end < text.size() && is_word_character(text[end])) {
        ++end;
    }
    return text.substr(position, end - position);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    for (std::size_t start = 0; start < text.size();) {
        const std::size_t end = std::min(text.find(separator, start), text.size());
        pieces.push_back(text.substr(start, end - start));
        start = end + 1;
    }
    return pieces;
}

std::string join(const std::vector<std::string>& items, std::string_view separator) {
    std::string text;
    for (std::size_t i = 0; i < items.size(); ++i) {
        text.append(i == 0 ? "" : separator).append(items[i]);
    }
    return text;
}

std::string indented(const std::vector<std::string>& lines, std::size_t spaces) {
    std::string text;
    for (const std::string& line : lines) {
        text.append(spaces, ' ').append(line).append("\n");
    }
    return text;
}

std::string python_string(std::string_view text) {
    return '"' + ascii_escaped(text) + '"';
}

std::string python_strings(const std::vector<std::string>& texts) {
    std::vector<std::string> literals(texts.size());
    std::transform(texts.begin(), texts.end(), literals.begin(), python_string);
    return "[" + join(literals) + "]";
}

std::string python_comment(std::string_view text) {
    constexpr std::size_t width = 100;
    const std::string escaped = ascii_escaped(text);
    std::vector<std::string> lines{"#"};
    for (const std::string_view word : split(escaped, ' ')) {
        if (lines.back().size() > 1 && lines.back().size() + word.size() >= width) {
            lines.emplace_back("#");
        }
        lines.back().append(" ").append(word);
    }
    return indented(lines, 0);
}

std::string python_dtype(DType type) {
    switch (type) {
    case DType::bf16:
        return R"("bfloat16")";
    case DType::fp16:
    case DType::fp32:
    case DType::fp64:
        return fmt::format(R"("float{}")", name_of(type).substr(2));
    default:
        return python_string(name_of(type));
    }
}

std::string Code::within(Binding least) const {
    return binding >= least ? text : "(" + text + ")";
}

Code infix(const Code& left, std::string_view sign, const Code& right, Binding binding) {
    // Python chains comparisons, and the two languages rank & and | differently.
    const Binding tighter =
        std::max(Binding::sum, static_cast<Binding>(static_cast<int>(binding) + 1));
    const bool leftward = binding == Binding::sum || binding == Binding::product;
    return {fmt::format("{} {} {}", left.within(leftward ? binding : tighter), sign,
                        right.within(tighter)),
            binding};
}

Code call_of(std::string_view function, const std::vector<Code>& arguments) {
    std::vector<std::string> texts;
    texts.reserve(arguments.size());
    for (const Code& argument : arguments) {
        texts.push_back(argument.text);
    }
    return {fmt::format("{}({})", function, join(texts))};
}

Identifiers::Identifiers() : taken_(part_names()) {
    for (const std::string_view list : {python_words, cpp_words}) {
        for (const std::string_view word : split(list, ' ')) {
            taken_.emplace(word);
        }
    }
}

std::string Identifiers::fresh(std::string_view wish) {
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
    if (base.empty() || is_digit(base[0]) || may_be_macro(base)) {
        base.insert(0, "v_");
    }
    std::string name = base;
    while (!taken_.insert(name).second) {
        name = fmt::format("{}_{}", base, ++suffixes_[base]);
    }
    return name;
}

const std::string& Identifiers::array(const std::string& name) {
    auto [found, added] = arrays_.try_emplace(name);
    if (added) {
        found->second = fresh(name);
    }
    return found->second;
}

} // namespace gpuadvise::probe
