#include "gpuadvise/report/live_blocks.hpp"

#include "core/files.hpp"
#include "core/reading.hpp"
#include "core/text.hpp"
#include "decision/markdown_lines.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

namespace gpuadvise::report {
namespace {

constexpr std::string_view begin_word = "BEGIN_GPUADVISE";
constexpr std::string_view end_word = "END_GPUADVISE";
constexpr std::string_view marker_blanks = " \t";
constexpr std::size_t nowhere = std::string_view::npos;

/// A block and the stretch of the document between its markers' lines.
struct FoundBlock {
    LiveBlock block;
    std::string prefix;
    std::string line_end;
    std::size_t from = 0;
    std::size_t to = 0;
};

struct MarkerStart {
    std::size_t comment = 0; ///< of "<!--"
    std::size_t words = 0;   ///< just after the marker's own word
    bool begins = false;
};

std::size_t after_blanks(std::string_view text, std::size_t at) {
    return std::min(text.find_first_not_of(marker_blanks, at), text.size());
}

/// The first comment in `line` that starts with a marker's word, in any letter case.
std::optional<MarkerStart> first_marker(std::string_view line) {
    for (std::size_t at = line.find("<!--"); at != nowhere; at = line.find("<!--", at + 1)) {
        const std::size_t start = after_blanks(line, at + 4);
        for (const std::string_view word : {begin_word, end_word}) {
            const std::size_t end = start + word.size();
            if (same_keyword(line.substr(start, word.size()), word) &&
                (end == line.size() || !(is_letter(line[end]) || line[end] == '_'))) {
                return MarkerStart{at, end, word == begin_word};
            }
        }
    }
    return std::nullopt;
}

/// A comment that starts like a marker and is none, which would leave a block unchecked for ever.
std::size_t misspelt_marker(std::string_view line) {
    const std::size_t at = line.find("<!--");
    if (at == nowhere || at != after_blanks(line, 0)) {
        return nowhere;
    }
    std::string letters;
    for (const char c : line.substr(at, 4 * begin_word.size())) {
        letters += is_letter(c) ? std::string(1, c) : "";
    }
    letters = to_lower(letters);
    const auto starts = [&](std::string_view word) { return letters.starts_with(word); };
    constexpr auto near_misses =
        std::to_array<std::string_view>({"begingpuadvi", "endgpuadvi", "startgpuadvi",
                                         "gpuadvisebegin", "gpuadvisestart", "gpuadviseend"});
    return std::ranges::any_of(near_misses, starts) ? at : nowhere;
}

/// Finds the blocks of one document. Throws InputError.
class BlockFinder {
public:
    explicit BlockFinder(std::shared_ptr<const Source> source)
        : source_(std::move(source)), lines_(source_->text) {}

    std::vector<FoundBlock> find() {
        while (!lines_.done()) {
            const MarkdownLines::Line line = lines_.read();
            const std::string_view text =
                std::string_view(source_->text).substr(line.content, line.end - line.content);
            const auto marker = first_marker(text);
            if (marker && line.kind == MarkdownLines::Kind::prose) {
                take(line, text, *marker);
            } else if (marker && line.kind == MarkdownLines::Kind::fenced) {
                fence_with_marker_ = lines_.open_fence();
            } else if (const std::size_t at = misspelt_marker(text);
                       at != nowhere && line.kind == MarkdownLines::Kind::prose) {
                faults_.add(place(line.content + at, text.size() - at),
                            "this comment is almost a marker",
                            "write <!-- BEGIN_GPUADVISE workload.json KIND --> and "
                            "<!-- END_GPUADVISE -->");
            }
        }
        if (fence_with_marker_ != nowhere && fence_with_marker_ == lines_.open_fence()) {
            faults_.add(place(fence_with_marker_, 3),
                        "this code fence is never closed, so it hides the markers after it",
                        "close the fence");
        }
        refuse_open_block();
        faults_.throw_if_any();
        return std::move(found_);
    }

private:
    [[nodiscard]] Place place(std::size_t offset, std::size_t length) const {
        return {source_, offset, length};
    }

    void refuse_open_block() {
        if (open_) {
            faults_.add(open_->block.place, "this BEGIN_GPUADVISE marker has no END_GPUADVISE",
                        "add the line <!-- END_GPUADVISE --> where the block ends");
        }
    }

    void take(const MarkdownLines::Line& line, std::string_view text, const MarkerStart& marker) {
        if (text.substr(0, marker.comment).find_first_of("`\\") != nowhere) {
            return; // shown, between backticks or escaped
        }
        const Place whole = place(line.content + marker.comment, text.size() - marker.comment);
        const std::size_t close = text.find("-->", marker.words);
        LiveBlock block{.place = whole};
        if (marker.comment != 0 || close == nowhere ||
            after_blanks(text, close + 3) < text.size()) {
            faults_.add(whole, "a marker must have one line to itself, from '<!--' to '-->'",
                        "to show a marker without using it, put it between backticks");
        } else {
            block.words = read_words(text.substr(0, close), marker.words, line.content);
        }
        if (marker.begins) {
            refuse_open_block();
            open_ = FoundBlock{std::move(block), lines_.continuation(),
                               source_->text.substr(line.end, line.next - line.end), line.next};
        } else if (open_) {
            open_->to = line.start;
            found_.push_back(std::move(*open_));
            open_.reset();
        } else {
            faults_.add(whole, "this END_GPUADVISE marker has no BEGIN_GPUADVISE before it",
                        "add the line <!-- BEGIN_GPUADVISE workload.json KIND -->, or remove it");
        }
    }

    /// Splits at blanks. Quotes of either kind keep blanks, at a word's start or after its '='.
    std::vector<LiveBlock::Word> read_words(std::string_view text, std::size_t at,
                                            std::size_t offset) {
        std::vector<LiveBlock::Word> words;
        for (at = after_blanks(text, at); at < text.size(); at = after_blanks(text, at)) {
            const std::size_t start = at;
            std::string word;
            while (at < text.size() && marker_blanks.find(text[at]) == nowhere) {
                const char next = text[at++];
                if ((next != '"' && next != '\'') || !(word.empty() || word.back() == '=')) {
                    word += next;
                    continue;
                }
                const std::size_t close = text.find(next, at);
                if (close == nowhere) {
                    faults_.add(place(offset + at - 1, 1), "this quote is never closed");
                    return {};
                }
                word += text.substr(at, close - at);
                at = close + 1;
            }
            words.push_back({std::move(word), place(offset + start, at - start)});
        }
        return words;
    }

    std::shared_ptr<const Source> source_;
    MarkdownLines lines_;
    Faults faults_;
    std::vector<FoundBlock> found_;
    std::optional<FoundBlock> open_;
    std::size_t fence_with_marker_ = nowhere;
};

std::vector<FoundBlock> find_blocks(const std::string& name, std::string_view text) {
    return BlockFinder(
               std::make_shared<const Source>(Source{name, std::string(text), folder_of(name)}))
        .find();
}

/// Blank lines surround the content, as some renderers need them and formatters add them.
std::string between_markers(std::string_view content, std::string_view prefix,
                            std::string_view line_end) {
    const std::string blank =
        fmt::format("{}{}", prefix.substr(0, prefix.find_last_not_of(marker_blanks) + 1), line_end);
    std::string text = blank;
    while (!content.empty()) {
        const std::string_view line = content.substr(0, content.find('\n'));
        text += line.empty() ? blank : fmt::format("{}{}{}", prefix, line, line_end);
        content.remove_prefix(std::min(line.size() + 1, content.size()));
    }
    return text + blank;
}

/// New content could swallow a marker or add one, and the next run would then eat the author's
/// text. `written` says where each block should now be.
void refuse_moved_markers(const std::vector<FoundBlock>& written, std::string_view result,
                          const std::string& name) {
    std::vector<FoundBlock> again;
    const bool paired = Faults().attempt([&] { again = find_blocks(name, result); });
    const auto same = [](const FoundBlock& a, const FoundBlock& b) {
        return a.from == b.from && a.to == b.to && a.prefix == b.prefix;
    };
    const auto [moved, extra] =
        std::mismatch(written.begin(), written.end(), again.begin(), again.end(), same);
    if (!paired || moved != written.end() || extra != again.end()) {
        throw InputError(paired && moved != written.end() ? moved->block.place
                                                          : written.front().block.place,
                         "refreshing would turn a marker here or below into code, or move it",
                         "start both markers of each block at the margin of the text around them");
    }
}

std::string marker_word(const std::string& word) {
    const bool has_double = word.find('"') != nowhere;
    if (printable(word) != word || word.find("-->") != nowhere ||
        (has_double && word.find('\'') != nowhere)) {
        throw InputError({}, fmt::format("a marker cannot hold {}", in_quotes(word)),
                         "choose a plainer name");
    }
    if (!word.empty() && word.find_first_of(" '\"") == nowhere) {
        return word;
    }
    return fmt::format("{0}{1}{0}", has_double ? '\'' : '"', word);
}

} // namespace

std::string rewrite_blocks(std::string_view document, const std::string& name,
                           const BlockWriter& write) {
    if (document.starts_with("\xFF\xFE") || document.starts_with("\xFE\xFF") ||
        document.substr(0, 2).find('\0') != nowhere) {
        throw InputError({}, fmt::format("{} is not a UTF-8 document", in_quotes(name)),
                         "save it as UTF-8; in Windows PowerShell, use --output in place of '>'");
    }
    const std::string_view bom = document.starts_with("\xEF\xBB\xBF") ? document.substr(0, 3) : "";
    document.remove_prefix(bom.size());

    std::vector<FoundBlock> blocks = find_blocks(name, document);
    Faults faults;
    std::string result;
    std::size_t copied = 0;
    for (FoundBlock& found : blocks) {
        result += document.substr(copied, found.from - copied);
        copied = found.to;
        found.from = result.size();
        faults.attempt(
            [&] { result += between_markers(write(found.block), found.prefix, found.line_end); });
        found.to = result.size();
    }
    faults.throw_if_any();
    result += document.substr(copied);
    if (result != document) {
        refuse_moved_markers(blocks, result, name);
    }
    return result.insert(0, bom);
}

std::string live_block(const std::vector<std::string>& words, std::string_view content) {
    std::string marker(begin_word);
    for (const std::string& word : words) {
        marker += ' ' + marker_word(word);
    }
    return fmt::format("<!-- {} -->\n{}<!-- {} -->\n", marker, between_markers(content, "", "\n"),
                       end_word);
}

} // namespace gpuadvise::report
