#include "profiles/names.hpp"

#include "core/quantity.hpp"
#include "core/text.hpp"
#include "profiles/table.hpp"

#include <algorithm>
#include <array>

namespace gpuadvise::profiles {
namespace {

constexpr std::string_view idle_words =
    "amd apple aws core cores cpu edition geforce gen generation gpu instinct intel nvidia "
    "processor r tesla tm";
/// Words that people run together with a model's number, before it and after it.
constexpr std::array<std::string_view, 6> series_words{"rtx", "gtx", "rx", "epyc", "ryzen", "xeon"};
constexpr std::string_view joined_variants = "ti super xt xtx gre v2 v3 v4 v5 v6 laptop";
/// Letters that belong to the number before them, though people write them apart.
constexpr std::string_view cpu_suffixes = "k kf ks f x x3d g h hs hx u p";

struct Brands {
    std::string_view vendor;
    std::string_view words;
};
constexpr std::array<Brands, 4> brands{{{"nvidia", "nvidia geforce tesla quadro rtx gtx"},
                                        {"amd", "amd radeon instinct ryzen epyc threadripper"},
                                        {"intel", "intel xeon arc iris"},
                                        {"apple", "apple macbook mac imac"}}};

std::size_t leading_digits(std::string_view word) {
    return static_cast<std::size_t>(std::find_if_not(word.begin(), word.end(), is_digit) -
                                    word.begin());
}

bool is_number(std::string_view word) {
    return !word.empty() && leading_digits(word) == word.size();
}

bool is_apple_chip(std::string_view word) {
    return word.size() >= 2 && word[0] == 'm' && is_digit(word[1]) &&
           (word.size() == 2 || has_word("pro max ultra", word.substr(2)));
}

/// 1650, 2070 or 4090, to which people add an S for Super or an M for a laptop.
bool is_geforce_number(std::string_view digits) {
    return digits.size() == 4 && digits[0] >= '1' && digits[0] <= '5' && digits[2] >= '5' &&
           digits[3] == '0' && (digits[1] == '0' || digits.starts_with("16"));
}

/// Of the "i7" in "i713700k" or the "w" in "w2295"; otherwise 0.
std::size_t series_length(std::string_view word) {
    const std::size_t digits = word.empty() ? 0 : leading_digits(word.substr(1));
    return word.starts_with('i') && digits >= 5 ? 2 : word.starts_with('w') && digits == 4 ? 1 : 0;
}

/// Whether the text before a colon says what follows, as "GPU 0" and "Model name" do.
bool is_label(std::string_view text) {
    NameWords words = split_words(text);
    while (!words.empty() && is_number(words.back())) {
        words.pop_back();
    }
    const auto names_part = [](const std::string& word) {
        return word.size() > 1 && std::ranges::any_of(word, is_digit) && !word.starts_with("gpu");
    };
    return !words.empty() &&
           (words.back() == "controller" ||
            ((words.back().starts_with("gpu") ||
              has_word("name chip device model cpu processor string", words.back())) &&
             std::ranges::none_of(words, names_part)));
}

/// lspci gives a chip's code, and the card's name in brackets.
std::string_view card_in_brackets(std::string_view text) {
    const bool listed = text.find("corporation") != std::string_view::npos ||
                        text.find("amd/ati") != std::string_view::npos;
    for (std::string_view rest = text; take_until(rest, "["), !rest.empty();) {
        const std::string_view inside = take_until(rest, "]");
        const NameWords words = split_words(inside);
        const bool branded = std::ranges::any_of(words, [](const std::string& word) {
            return has_word("geforce radeon rtx tesla quadro titan arc iris instinct", word);
        });
        if (branded || (listed && inside.find_first_of(":/") == std::string_view::npos)) {
            return inside;
        }
    }
    return text;
}

/// Without the labels before a name, a UUID after it, or the other half of a chip that has both.
std::string_view without_frame(std::string_view text, bool of_gpu) {
    text = text.substr(0, text.find("(uuid"));
    for (std::size_t colon = text.find(':'); colon != std::string_view::npos;
         colon = text.find(':', colon + 1)) {
        if (is_label(text.substr(0, colon))) {
            text.remove_prefix(colon + 1);
            colon = 0;
        }
    }
    for (const std::string_view join : {" with radeon", " w/ radeon"}) {
        if (const std::size_t at = text.find(join); at != std::string_view::npos) {
            text = of_gpu ? text.substr(text.find("radeon", at)) : text.substr(0, at);
        }
    }
    return of_gpu ? card_in_brackets(text) : text;
}

/// As split_words, but "3.5GHz" is one word, and U+00D7 is an x.
NameWords tokens_of(std::string phrase) {
    if (const std::size_t times = phrase.find("\xC3\x97"); times != std::string::npos) {
        phrase.replace(times, 2, "x ");
    }
    NameWords tokens;
    std::size_t end = 0;
    for (const std::string& word : split_words(phrase)) {
        const std::size_t start = phrase.find(word, end);
        if (!tokens.empty() && is_number(tokens.back()) && start == end + 1 && phrase[end] == '.' &&
            is_digit(word[0])) {
            tokens.back() += "." + word;
        } else {
            tokens.push_back(word);
        }
        end = start + word.size();
    }
    return tokens;
}

/// Reads the tokens of one phrase into a PartName.
class PhraseReader {
public:
    PhraseReader(PartName& name, NameWords tokens, bool of_gpu, bool apple)
        : name_(&name), tokens_(std::move(tokens)), of_gpu_(of_gpu), apple_(apple) {}

    NameWords read() {
        for (; at_ < tokens_.size(); ++at_) {
            if (!read_count() && !read_amount() && !read_pair()) {
                add_word(tokens_[at_]);
            }
        }
        if (split_cores_ > 0 && !of_gpu_) {
            name_->cores.push_back(split_cores_);
        }
        return std::move(words_);
    }

private:
    [[nodiscard]] std::string_view ahead(std::size_t steps) const {
        return at_ + steps < tokens_.size() ? std::string_view(tokens_[at_ + steps]) : "";
    }

    /// "2x", "2 x" and "dual" before a name, and "x2" after it.
    bool read_count() {
        const std::string_view word = ahead(0);
        const bool first = words_.empty();
        const bool last = ahead(1).empty() && (words_.empty() || words_.back() != "pcie");
        char digit = 0;
        if (word == "dual" && first && !of_gpu_ && !ahead(1).starts_with("core")) {
            digit = '2';
        } else if (word.size() == 2 ? (word[1] == 'x' || (word[1] == 's' && !of_gpu_)) && first
                                    : word.size() == 1 && (ahead(1).starts_with("socket") ||
                                                           (ahead(1) == "x" && first))) {
            digit = word[0];
        } else if (word.size() == 2 && word[0] == 'x' && last) {
            digit = word[1];
        } else if (word == "x" && ahead(1).size() == 1 && ahead(2).empty()) {
            digit = ahead(1)[0];
        }
        if (digit < '1' || digit > '8') {
            return false;
        }
        name_->count = digit - '0';
        at_ += word.size() == 1 ? 1U : 0U;
        return true;
    }

    /// Of "14-core GPU", "40 GPU cores" or "8c": kept unless it is the other side's.
    void add_cores(double count, std::string_view side) {
        if (apple_ && side != (of_gpu_ ? "cpu" : "gpu")) {
            name_->cores.push_back(count);
        }
    }

    /// A number and its unit, together or apart.
    bool read_amount() {
        const std::string_view word = ahead(0);
        const std::string_view digits = word.substr(0, word.find_first_not_of("0123456789."));
        const std::optional<double> number = parse_number(digits);
        if (!number) {
            return false;
        }
        const std::size_t apart = digits.size() == word.size() ? 1 : 0;
        const std::string_view unit = apart == 1 ? ahead(1) : word.substr(digits.size());
        const bool small = digits.size() <= 3;
        if (unit == "gb" || unit == "gib" || (unit == "g" && small && (of_gpu_ || apple_))) {
            name_->gigabytes = name_->gigabytes.value_or(*number);
        } else if (unit == "mib" || unit == "mb") {
            name_->gigabytes = of_gpu_ && !small ? std::optional(*number / 1024) : name_->gigabytes;
        } else if (small && has_word("core cores c", unit)) {
            add_cores(*number, ahead(apart + 1));
            at_ += ahead(apart + 1).ends_with('t') && is_digit(ahead(apart + 1)[0]) ? 1U : 0U;
        } else if (small && apple_ && has_word("gpu cpu", unit)) {
            add_cores(*number, unit);
        } else if (small && apple_ && has_word("e p", unit)) {
            split_cores_ += *number;
        } else if (!has_word("ghz mhz tb", unit) &&
                   !(small && has_word("thread threads vcpu vcpus w bit th st nd rd", unit))) {
            // No model has a decimal point, and no Apple chip a number of its own.
            return digits.find('.') != std::string_view::npos || (apple_ && apart == 1);
        }
        at_ += apart;
        return true;
    }

    /// Two tokens that make one word, or none.
    bool read_pair() {
        const std::string word(ahead(0));
        const std::string_view next = ahead(1);
        if (next.empty()) {
            return false;
        }
        if (word == "max" && next == "q") {
            add_word("laptop");
        } else if (word == "ti" && next == "s") {
            add_word("ti");
            add_word("super");
        } else if ((word == "xeon" && next == "6") ||
                   (word.find("ddr") <= 2 && is_number(next) && next.size() == 4)) {
            add_word(word);
        } else if ((has_word("mi mx graviton sxm", word) && is_digit(next[0])) ||
                   (is_number(word) && word.size() >= 3 && !of_gpu_ &&
                    has_word(cpu_suffixes, next))) {
            add_word(word + std::string(next));
        } else if (has_word("macbook mac", word) && has_word("pro air mini studio", next)) {
            name_->vendors.emplace_back("apple");
        } else if (word != "rev" && !(word == "sm" && is_number(next))) {
            return false;
        }
        ++at_;
        return true;
    }

    /// Adds a word, as two where it is "rtx4090", "4070ti" or "m1pro".
    void add_word(std::string_view word) {
        for (const std::string_view series : series_words) {
            if (word.starts_with(series) && leading_digits(word.substr(series.size())) > 0) {
                keep(series);
                word.remove_prefix(series.size());
            }
        }
        const std::string_view number =
            word.substr(0, is_apple_chip(word) ? 2 : leading_digits(word));
        const std::string_view rest = word.substr(number.size());
        const bool geforce = of_gpu_ && is_geforce_number(number);
        if (geforce && has_word("s m d tis tisuper", rest)) {
            keep(number);
            keep(rest == "m" ? "laptop" : rest == "d" ? "d" : "super");
            keep(rest.starts_with("ti") ? "ti" : "");
        } else if (!number.empty() && (is_apple_chip(word) || has_word(joined_variants, rest))) {
            keep(number);
            keep(rest);
        } else if (const std::size_t series = of_gpu_ ? 0 : series_length(word); series > 0) {
            keep(word.substr(0, series));
            keep(word.substr(series));
        } else if (!of_gpu_ && has_word("r3 r5 r7 r9", word)) {
            keep("ryzen");
            keep(word.substr(1));
        } else {
            keep(has_word("mobile notebook maxq", word) ? "laptop" : word);
        }
    }

    void keep(std::string_view word) {
        for (const Brands& brand : brands) {
            if (has_word(brand.words, word)) {
                name_->vendors.emplace_back(brand.vendor);
            }
        }
        if (!word.empty() && !has_word(idle_words, word)) {
            words_.emplace_back(word);
        }
    }

    PartName* name_;
    NameWords tokens_;
    bool of_gpu_;
    bool apple_;
    std::size_t at_ = 0;
    double split_cores_ = 0; ///< of "4E+12P"
    NameWords words_;
};

} // namespace

NameWords split_words(std::string_view text) {
    NameWords words(1);
    while (!text.empty()) {
        const Character next = first_character(text);
        const std::size_t bytes = std::max<std::size_t>(next.bytes, 1);
        const bool foreign = next.code >= 0xC0 && (next.code < 0x2000 || next.code > 0x3000) &&
                             space_length(text) == 0;
        if (is_digit(text[0]) || is_letter(text[0]) || foreign) {
            words.back() += to_lower(text.substr(0, bytes));
        } else if (!words.back().empty()) {
            words.emplace_back();
        }
        text.remove_prefix(bytes);
    }
    if (words.back().empty()) {
        words.pop_back();
    }
    return words;
}

PartName::PartName(std::string_view text, bool of_gpu) {
    constexpr std::size_t longest = 400; // no tool prints more, and labels are sought repeatedly
    const std::string lower = to_lower(text.substr(0, longest));
    std::string_view rest = without_frame(lower, of_gpu);
    const bool apple = std::ranges::any_of(split_words(rest), is_apple_chip);
    while (!rest.empty()) {
        const std::string phrase(take_until(rest, ",;:|()[]@\n"));
        phrases.push_back(PhraseReader(*this, tokens_of(phrase), of_gpu, apple).read());
        words.insert(words.end(), phrases.back().begin(), phrases.back().end());
    }
    std::sort(words.begin(), words.end());
    words.erase(std::unique(words.begin(), words.end()), words.end());
}

std::string id_for(std::string_view name) {
    std::string id;
    for (const std::string& word : split_words(name)) {
        if (word != "geforce") {
            id += (id.empty() ? "" : "-") + word;
        }
    }
    return id;
}

} // namespace gpuadvise::profiles
