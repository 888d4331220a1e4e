#include "syntax/libraries.hpp"

#include <algorithm>

namespace gpuadvise::expr {
namespace {

/// The lists have a space on both sides of each word.
bool is_listed(const Token& token, std::string_view list) {
    if (token.kind != TokenKind::name) {
        return false;
    }
    for (std::size_t at = list.find(token.text); at != std::string_view::npos;
         at = list.find(token.text, at + 1)) {
        if (list[at - 1] == ' ' && list[at + token.text.size()] == ' ') {
            return true;
        }
    }
    return false;
}

constexpr std::string_view libraries =
    " np numpy jnp jax cupy cupyx torch scipy math cmath jsp aten ";
/// Each of these has functions named like methods, and is a likely name for an array as well.
constexpr std::string_view short_libraries = " cp xp lax ";
constexpr std::string_view modules =
    " F numpy scipy nn functional lax linalg la fft fftpack random rng special ndimage ndi signal "
    "sparse sp ";
constexpr std::string_view array_attributes = " T mT H shape size ndim dtype real imag at ";
constexpr std::string_view array_methods =
    " sum mean max min prod std var any all argmin argmax argsort cumsum cumprod sort reshape "
    "astype ravel flatten squeeze unsqueeze transpose swapaxes permute view copy clone conj clip "
    "dot to float double half contiguous ";

/// For `root . member ...`
bool is_users_array(std::span<const Token> tokens) {
    const Token& member = tokens[2];
    if (!tokens[3].is("(")) {
        return is_listed(member, array_attributes);
    }
    const Token& argument = tokens[4];
    const bool no_operand =
        argument.is(")") || (argument.kind == TokenKind::name && tokens[5].is("="));
    if (!is_listed(member, array_methods)) {
        return tokens[0].is("F") && no_operand;
    }
    const bool axis = argument.kind == TokenKind::number || argument.is("-");
    return !is_listed(tokens[0], short_libraries) || member.is("astype") || no_operand ||
           (axis &&
            tokens[argument.is("-") && tokens[5].kind == TokenKind::number ? 6 : 5].is(")"));
}

bool has_member(std::span<const Token> tokens) {
    return tokens.size() > 3 && tokens[1].is(".") && tokens[2].kind == TokenKind::name;
}

} // namespace

std::size_t library_prefix_length(std::span<const Token> tokens) {
    if (!has_member(tokens)) {
        return 0;
    }
    if (!is_listed(tokens[0], libraries) &&
        (!(is_listed(tokens[0], short_libraries) || is_listed(tokens[0], modules)) ||
         is_users_array(tokens))) {
        return 0;
    }
    std::size_t length = 2;
    while (has_member(tokens.subspan(length)) && is_listed(tokens[length], modules)) {
        length += 2;
    }
    return length;
}

} // namespace gpuadvise::expr
