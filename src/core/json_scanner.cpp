#include "core/json_scanner.hpp"

#include "core/limits.hpp"
#include "core/quantity.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/format.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuadvise::json {
namespace {

class Scanner {
public:
    explicit Scanner(std::shared_ptr<const Source> source)
        : source_(std::move(source)), text_(source_->text), result_{source_->text, {}} {}

    Scanned run() {
        while (at_ < text_.size()) {
            step();
        }
        if (result_.tokens.empty()) {
            at_ = 0;
            fail(0, "the file is empty", "'gpuadvise init' writes a file to start from");
        }
        return std::move(result_);
    }

private:
    [[noreturn]] void fail(std::size_t length, std::string message, std::string fix) const {
        throw InputError({source_, at_, length}, std::move(message), std::move(fix));
    }

    [[nodiscard]] std::string_view rest() const { return text_.substr(at_); }

    void blank(std::size_t length) {
        length = std::min(length, text_.size() - at_);
        result_.strict.replace(at_, length, length, ' ');
        at_ += length;
    }

    void take(std::size_t length) {
        if (result_.tokens.size() >= token_limit) {
            fail(length,
                 fmt::format("the file has more than the limit of {} keys, values and brackets",
                             format_count(token_limit)),
                 "describe the sizes of the data here, not the data");
        }
        if (!open_.empty()) {
            ++result_.tokens[open_.back()].entries;
        }
        result_.tokens.push_back(
            {static_cast<std::uint32_t>(at_), static_cast<std::uint32_t>(length)});
        previous_ = text_[at_];
        last_comma_ = 0;
        at_ += length;
    }

    void step() {
        const char c = text_[at_];
        if (c == ' ' || c == '\n') {
            ++at_;
        } else if (c == '"') {
            take_string();
        } else if (c == ',' || c == ':') {
            const bool after_value = std::string_view("[{,:").find(previous_) == std::string::npos;
            last_comma_ = c == ',' && after_value ? at_ : 0;
            previous_ = c;
            ++at_;
        } else if (c == '{' || c == '[') {
            open_bracket();
        } else if (c == '}' || c == ']') {
            close_bracket();
        } else if (const std::size_t space = space_length(rest())) {
            blank(space);
        } else if (c == '#' || rest().starts_with("//")) {
            blank(rest().find_first_of("\r\n"));
        } else if (rest().starts_with("/*")) {
            skip_block_comment();
        } else if (c == '\x1A' && at_ + 1 == text_.size()) {
            blank(1); // the end-of-file mark of DOS tools
        } else {
            take_bare();
        }
    }

    void open_bracket() {
        if (open_.size() >= nesting_limit) {
            fail(1, too_deep(), "");
        }
        take(1);
        open_.push_back(result_.tokens.size() - 1);
    }

    void close_bracket() {
        if (last_comma_ != 0) {
            result_.strict[last_comma_] = ' ';
        }
        take(1);
        if (!open_.empty()) {
            --result_.tokens[open_.back()].entries;
            open_.pop_back();
        }
    }

    void skip_block_comment() {
        const std::size_t end = rest().find("*/", 2);
        if (end == std::string_view::npos) {
            fail(2, "this comment never ends", "close it with */");
        }
        blank(end + 2);
    }

    void take_string() {
        for (std::size_t end = at_ + 1; end < text_.size(); ++end) {
            const char c = text_[end];
            if (c == '"') {
                take(end + 1 - at_);
                return;
            }
            if (c == '\n' || c == '\r') {
                break;
            }
            if (c == '\t') {
                result_.strict[end] = ' ';
            } else if (c == '\\') {
                check_escape(end++);
            }
        }
        fail(1, "this text has no closing quote on its line",
             "end it with a straight \"; give several lines of code as a list of texts");
    }

    void check_escape(std::size_t backslash) {
        const std::string_view after = text_.substr(backslash + 1, 5);
        const bool simple = after.find_first_of("\"\\/bfnrt") == 0;
        const bool code =
            after.size() == 5 && after[0] == 'u' &&
            after.find_first_not_of("0123456789abcdefABCDEF", 1) == std::string_view::npos;
        if (!simple && !code) {
            at_ = backslash;
            fail(2, "this backslash starts no valid escape", "in a path write / or \\\\");
        }
    }

    /// A number, true, false or null. Whatever else stands outside quotes is a fault.
    void take_bare() {
        std::size_t length = 0;
        while (length < rest().size() && space_length(rest().substr(length)) == 0 &&
               std::string_view(",:[]{}\"/#").find(rest()[length]) == std::string_view::npos) {
            ++length;
        }
        const std::string_view word = rest().substr(0, std::max<std::size_t>(length, 1));
        if (parse_number(word)) {
            check_number(word);
            result_.strict.replace(at_, length, length, ' ');
            result_.strict[at_] = '0';
        } else if (word != "true" && word != "false" && word != "null") {
            explain_word(word);
        }
        take(length);
    }

    /// In a list, 1,500 is two numbers. 1,000 is not, and in an object neither is.
    void check_number(std::string_view word) const {
        const std::string_view after = rest().substr(word.size());
        if (after.size() > 1 && after[0] == ',' && is_digit(after[1])) {
            const std::size_t digits = number_length(after.substr(1));
            const bool padded = after[1] == '0' && digits > 1 && is_digit(after[2]);
            if (padded || open_.empty() || text_[result_.tokens[open_.back()].offset] != '[') {
                const std::size_t length = word.size() + 1 + digits;
                throw comma_in_number({source_, at_, length}, in_quotes(rest().substr(0, length)));
            }
        }
        if (word.size() > 1 && word[0] == '0' && is_digit(word[1])) {
            fail(word.size(), "the number " + in_quotes(word) + " starts with a zero",
                 "write thousands as 1000 or 1_000, with no space or comma");
        }
    }

    [[noreturn]] void explain_word(std::string_view word) const {
        const char32_t first = first_character(word).code;
        const std::string lower = to_lower(word);
        if (first == '\'') {
            fail(1, "JSON has no single quotes",
                 "use double quotes; from Python, write the file with json.dump");
        }
        if ((first >= U'‘' && first <= U'„') || first == U'«') {
            fail(1, "this is a typographic quote", "use straight double quotes: \"");
        }
        if (word.starts_with("```")) {
            fail(word.size(), "this is a Markdown code fence", "remove the lines with ```");
        }
        if (first >= U'！' && first <= U'～') {
            fail(1, in_quotes(word) + " is typed in full-width characters", "retype it in ASCII");
        }
        if (lower == "true" || lower == "false") {
            fail(word.size(), in_quotes(word) + " is not JSON", "write " + lower);
        }
        if (lower == "none" || lower == "nan" || lower.ends_with("infinity")) {
            fail(word.size(), in_quotes(word) + " is not a value that can be used",
                 "give a value, or leave the key out to take its default");
        }
        const std::string_view digits = word.substr(first == '-' ? 1 : 0);
        if (!digits.empty() && number_length(digits) == digits.size()) {
            fail(word.size(), "the number " + in_quotes(word) + " is out of range",
                 "numbers must be finite, from 1e-308 to 1e308 in size");
        }
        fail(word.size(), in_quotes(word) + " is not JSON",
             "put keys, names, expressions and numbers with units in double quotes");
    }

    std::shared_ptr<const Source> source_;
    std::string_view text_;
    Scanned result_;
    std::size_t at_ = 0;
    std::vector<std::size_t> open_; ///< the tokens of the brackets that are open
    char previous_ = ',';           ///< the first character of the last token
    std::size_t last_comma_ = 0; ///< the offset of a comma after a value, if nothing followed yet
};

/// What stands before the token at which the parser stopped.
struct Before {
    std::vector<Token> open;
    Token last;
    bool last_is_key = false;
};

Before tokens_before(const Scanned& scanned, std::size_t offset) {
    Before before;
    const std::string& text = scanned.strict;
    for (const Token& token : scanned.tokens) {
        if (token.offset >= offset) {
            break;
        }
        const char c = text[token.offset];
        before.last_is_key = c == '"' && !before.last_is_key && !before.open.empty() &&
                             text[before.open.back().offset] == '{';
        before.last = token;
        if (c == '{' || c == '[') {
            before.open.push_back(token);
        } else if ((c == '}' || c == ']') && !before.open.empty()) {
            before.open.pop_back();
        }
    }
    return before;
}

Token token_at(const Scanned& scanned, std::size_t offset) {
    for (const Token& token : scanned.tokens) {
        if (offset >= token.offset && offset < token.offset + token.length) {
            return token;
        }
    }
    return {static_cast<std::uint32_t>(offset), 1};
}

} // namespace

Scanned scan(const std::shared_ptr<const Source>& source) {
    return Scanner(source).run();
}

InputError syntax_error(const std::shared_ptr<const Source>& source, const Scanned& scanned,
                        std::size_t offset) {
    const std::string& text = scanned.strict;
    const Token token = token_at(scanned, offset);
    const Place place{source, token.offset, token.length};
    const Before before = tokens_before(scanned, token.offset);
    if (offset > token.offset && offset + 1 < token.offset + token.length &&
        text[token.offset] == '"') {
        return {place, "this text holds a control character or a broken \\u escape", "remove it"};
    }
    if (before.open.empty()) {
        return {place,
                before.last.length == 0 ? "expected '{' here" : "text follows the end of the JSON",
                "a file holds one object, {...}; check that the brackets pair up"};
    }
    const Place opening{source, before.open.back().offset, 1};
    const char opener = text[opening.offset];
    const char closer = opener == '{' ? '}' : ']';
    if (offset >= text.size()) {
        return {opening, fmt::format("this '{}' is never closed", opener),
                fmt::format("add '{}'; the file may have been cut short", closer)};
    }
    const char found = text[token.offset];
    const char last = text[text.find_last_not_of(" \n", token.offset - 1)];
    if (before.last_is_key && last != ':') {
        return {place, "expected ':' after the key", "an object holds \"key\": value pairs"};
    }
    if (last == ':' || last == ',' || last == opener) {
        const bool key = opener == '{' && last != ':';
        return {place, key ? "expected a key in double quotes here" : "expected a value here"};
    }
    if (found == ':' || found == '}' || found == ']') {
        return {place, fmt::format("expected ',' or '{}' here", closer),
                fmt::format("the '{}' on line {} is still open", opener, opening.line())};
    }
    return {{source, before.last.offset + before.last.length, 1},
            "a comma is missing here",
            "put ',' between the entries"};
}

} // namespace gpuadvise::json
