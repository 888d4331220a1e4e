#include "gpuadvise/report/live_blocks.hpp"

#include "decision/diff.hpp"
#include "gpuadvise/core/error.hpp"
#include "support/property.hpp"

#include <sstream>

namespace gpuadvise::report {
namespace {

/// Writes markers in full: B opens a block and E closes it.
std::string with_markers(std::string_view sketch) {
    std::string text;
    for (const char c : sketch) {
        text += c == 'B'   ? "<!-- BEGIN_GPUADVISE w.json verdict -->"
                : c == 'E' ? "<!-- END_GPUADVISE -->"
                           : std::string(1, c);
    }
    return text;
}

std::string rewritten(const std::string& document, const std::string& content = "x\n") {
    return rewrite_blocks(document, "adr.md", [&](const LiveBlock&) { return content; });
}

std::vector<std::string> words_in(const std::string& document) {
    std::vector<std::string> words;
    rewrite_blocks(document, "adr.md", [&](const LiveBlock& block) {
        for (const LiveBlock::Word& word : block.words) {
            words.push_back(word.text);
        }
        return std::string();
    });
    return words;
}

TEST_CASE("only what lies between markers is rewritten") {
    const auto [before, after] = GENERATE(table<const char*, const char*>({
        {"a\nB\nold\nE\nz", "a\nB\n\nx\n\nE\nz"},
        {"B\nE", "B\n\nx\n\nE"},
        {"B\nE\nm\nB\n1\n2\nE\n", "B\n\nx\n\nE\nm\nB\n\nx\n\nE\n"},
        {"a\r\nB\r\nold\r\nE\r\nz\n", "a\r\nB\r\n\r\nx\r\n\r\nE\r\nz\n"},
        {"a\rB\rE\r", "a\rB\r\rx\r\rE\r"},
        {"\xEF\xBB\xBF"
         "B\nE\n",
         "\xEF\xBB\xBF"
         "B\n\nx\n\nE\n"},
        {"caf\xE9 \t\nB \t\n  E  \n\n\n", "caf\xE9 \t\nB \t\n\nx\n\n  E  \n\n\n"},
        {"> B\n> E\n", "> B\n>\n> x\n>\n> E\n"},
        {"1. a\n   - b\n\n     B\n     E\n", "1. a\n   - b\n\n     B\n\n     x\n\n     E\n"},
        {"- B\n  E\n", "- B\n\n  x\n\n  E\n"},
        {"```\nB\n```\nB\nE\n", "```\nB\n```\nB\n\nx\n\nE\n"},
        {"> ```\n> B\n\nB\nE\n", "> ```\n> B\n\nB\n\nx\n\nE\n"},
        {"``` is not `a fence`\nB\nE\n", "``` is not `a fence`\nB\n\nx\n\nE\n"},
        {"B\n```\nE\n```\nE\n", "B\n\nx\n\nE\n"},
    }));
    CAPTURE(before);
    CHECK(rewritten(with_markers(before)) == with_markers(after));
    CHECK(rewritten(with_markers(after)) == with_markers(after));
}

TEST_CASE("markers that are only shown are left alone") {
    const std::string document = with_markers(
        GENERATE("", "```md\nB\nE\n```\n", "~~~\nB\n```\nE\n~~~", "````\n```\nB\n```\nB\n````\n",
                 "```\n``` x\nB\n```\n", "```\n    ```\nB\n```\n", "a\n\n    B\n    E\n",
                 "# a\n\tB\n", "- a\n\n      B\n", "1. a\n    ```\n    B\n    ```\n",
                 "> ```\n> B\n> ```\n", "between `B` and `E`\n", "\\B\n", "```\nnever closed\n"));
    CHECK(rewritten(document) == document);
}

TEST_CASE("a bad marker is an error that points at it") {
    const auto [sketch, message] = GENERATE(table<const char*, const char*>({
        {"a\nB\n", "adr.md:2:1: error: this BEGIN_GPUADVISE marker has no END"},
        {"B\nB\nE\n", "adr.md:1:1: error: this BEGIN_GPUADVISE marker has no END"},
        {"B\nE\nE\n", "adr.md:3:1: error: this END_GPUADVISE marker has no BEGIN"},
        {"see B\nE\n", "adr.md:1:5: error: a marker must have one line to itself"},
        {"a\n<!-- begin gpuadvise w.json verdict -->\n",
         "adr.md:2:1: error: this comment is almost"},
        {"BE\n", "one line to itself"},
        {"<!-- begin_gpuadvise w.json\nverdict -->\nE\n", "one line to itself"},
        {"<!-- begin_gpuadvise 'w.json verdict -->\nE\n", "adr.md:1:22: error: this quote"},
        {"a\n```\nB\nE\n", "adr.md:2:1: error: this code fence is never closed"},
        {"<div>\n    B\n    E\n", "would turn a marker"},
        {"\xFF\xFE<", "not a UTF-8 document"},
    }));
    CHECK_THROWS_WITH(rewritten(with_markers(sketch)), ContainsSubstring(message));
}

TEST_CASE("content that would move a marker is refused") {
    const std::string content = with_markers(GENERATE("E\n", "B\n", "E\nB\n", "```\n"));
    CHECK_THROWS_AS(rewritten(with_markers("B\nE\n"), content), InputError);
}

TEST_CASE("a marker's words survive quoting") {
    CHECK(words_in(with_markers("<!--begin_gpuadvise it's.json\tplot gpu=\"a b\"-->\nE")) ==
          std::vector<std::string>{"it's.json", "plot", "gpu=a b"});
    const std::vector<std::string> words{"my fit.json", "it's", R"(gpu=["a b","c"])", "a\\b"};
    CHECK(words_in(live_block(words, "x\n")) == words);
    CHECK(rewritten(live_block(words, "x\n")) == live_block(words, "x\n"));
    CHECK_THROWS_AS(live_block({"a-->b"}, ""), InputError);
    CHECK_THROWS_AS(live_block({"a\nb"}, ""), InputError);
}

TEST_CASE("any document is refused, or rewritten once and for all") {
    test::check_property("a second run changes nothing", [] {
        std::string sketch;
        for (const char* piece : *rc::gen::container<std::vector<const char*>>(
                 rc::gen::element<const char*>("B\nE\n", "B\nold\nE\n", "B\r\nE\r\n", "\n", "\r",
                                               "text\n", "```\n", "> ", "- ", "  ", "`"))) {
            sketch += piece;
        }
        std::string once;
        try {
            once = rewritten(with_markers(sketch));
        } catch (const InputError& error) {
            RC_ASSERT(error.diagnostics().front().place.line() > 0U);
            return;
        }
        RC_ASSERT(rewritten(once) == once);
    });
}

/// Applies a diff of texts whose lines all end.
std::string patched(const std::string& before, const std::string& diff) {
    std::istringstream old_lines(before);
    std::istringstream edits(diff);
    std::string after;
    std::string old_line;
    int passed = 0;
    for (std::string edit; std::getline(edits, edit);) {
        if (edit.starts_with("@@")) {
            const int start = std::stoi(edit.substr(4));
            for (; passed + 1 < start && std::getline(old_lines, old_line); ++passed) {
                after += old_line + '\n';
            }
        } else if (!edit.starts_with("--- ") && !edit.starts_with("+++ ")) {
            if (edit.front() != '+') {
                std::getline(old_lines, old_line);
                ++passed;
                RC_ASSERT(old_line == edit.substr(1));
            }
            after += edit.front() == '-' ? "" : edit.substr(1) + '\n';
        }
    }
    while (std::getline(old_lines, old_line)) {
        after += old_line + '\n';
    }
    return after;
}

TEST_CASE("a diff is in the unified format") {
    CHECK(unified_diff("a\n", "a\n", "f").empty());
    CHECK(unified_diff("1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\nend",
                       "1\n3\n4\n5\n6\n7\n8\n9\n10\n11\nEND\n", "f") ==
          "--- f\n+++ f\n@@ -1,5 +1,4 @@\n 1\n-2\n 3\n 4\n 5\n"
          "@@ -9,4 +8,4 @@\n 9\n 10\n 11\n-end\n\\ No newline at end of file\n+END\n");
    test::check_property("it turns one text into the other", [] {
        std::string before;
        std::string after;
        for (const int line : *rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 12))) {
            before += line == 10 ? "" : std::to_string(line % 3) + '\n';
            after += line == 11 ? "" : std::to_string(line % 3) + '\n';
        }
        RC_ASSERT(patched(before, unified_diff(before, after, "f")) == after);
    });
}

} // namespace
} // namespace gpuadvise::report
