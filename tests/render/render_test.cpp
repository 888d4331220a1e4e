#include "gpuadvise/report/escape.hpp"
#include "gpuadvise/report/render.hpp"
#include "gpuadvise/report/values.hpp"
#include "gpuadvise/workload/read.hpp"
#include "report/samples.hpp"
#include "support/program.hpp"
#include "support/property.hpp"

#include <algorithm>

namespace gpuadvise::report {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

Document only(Block block) {
    Document document;
    document.add(std::move(block));
    return document;
}

Table small_table() {
    return {{{"name", "Name"},
             number_column("seconds", "Time", "ms"),
             number_column("speedup", "Gain")},
            {{"畳み込み", {"1.5", 0.0015}, speedup_cell({1, 2, 4})}, {"a|b", {"120", 0.12}}}};
}

/// `text` in every place that takes some.
Document everywhere(const std::string& text) {
    Document document{text};
    document.add(Heading{text}).add(Paragraph{text + strong(text) + code(text)}).add(List{{text}});
    document.add(Facts{{{text, {text, text}}}}).add(Bar{text, {{text, 1}}}).add(Preformatted{text});
    document.add(Table{{{text, text, text}}, {{text}}});
    return document;
}

TEST_CASE("control characters and broken bytes are made harmless") {
    for (const auto& [given, wanted] : Pairs{{"plain µ 畳", "plain µ 畳"},
                                             {"a\tb\r\nc\rd", "a b c d"},
                                             {"\x1b[2Jx\x7f", "�[2Jx�"},
                                             {"\xc2\x9b"
                                              "31m",
                                              "�31m"},
                                             {"a\xe2\x80\xae"
                                              "b",
                                              "a�b"},
                                             {"\xff\xe2\x80", "���"},
                                             {std::string("a\0b", 3), "a�b"}}) {
        CHECK(printable(given) == wanted);
    }
    CHECK(printable_lines("a\r\nb\x1b\n") == "a\nb�\n");
}

TEST_CASE("width counts terminal columns") {
    CHECK(display_width("µs–é") == 4);
    CHECK(display_width("e\u0301") == 1);
    CHECK(display_width("畳み込み🚀") == 10);
    CHECK(shorten("abcdef", 6) == "abcdef");
    CHECK(shorten("abcdef", 4) == "abc…");
    CHECK(shorten("畳み込み", 4) == "畳…");
    CHECK(shorten("abc", 0).empty());
}

TEST_CASE("Markdown escapes what could start markup, and no more") {
    for (const auto& [given, wanted] :
         Pairs{{"batch_size <1% a & b, a < b", "batch_size <1% a & b, a < b"},
               {"<img src=x>", "&lt;img src=x>"},
               {"[a](b) *c* _d_", R"(\[a\](b) \*c\* \_d\_)"},
               {"&lt; `x` \\", R"(&amp;lt; \`x\` \\)"},
               {"# one", R"(\# one)"},
               {"- one", R"(\- one)"},
               {"    > one", R"(\> one)"},
               {"12. one", R"(12\. one)"},
               {"1.5x", "1.5x"}}) {
        CHECK(to_markdown(only(Paragraph{given})) == wanted + "\n");
    }
    CHECK(to_markdown(only(Paragraph{"a" + strong(" b ") + code("`c`")})) == "a **b** `` `c` ``\n");
    CHECK(to_markdown(only(Preformatted{"```\nx", "diff"})) == "````diff\n```\nx\n````\n");
    CHECK(to_markdown(only(Picture{"a]", "", "my plot(1).svg"})) ==
          "![a\\]](my%20plot%281%29.svg)\n");
    CHECK(to_markdown(only(Comment{"a --> b"})) == "<!-- a -- > b -->\n");
}

TEST_CASE("a table in each format") {
    const Table table = small_table();
    CHECK(to_text(only(table)) == "Name      Time (ms)       Gain\n"
                                  "畳み込み        1.5  2x (1–4x)\n"
                                  "a|b             120\n");
    CHECK(to_markdown(table) == "| Name     | Time (ms) |      Gain |\n"
                                "| -------- | --------: | --------: |\n"
                                "| 畳み込み |       1.5 | 2x (1–4x) |\n"
                                "| a\\|b     |       120 |           |\n");
    CHECK(to_csv(table) == "name,seconds,speedup_low,speedup_mid,speedup_high\n"
                           "畳み込み,0.0015,1,2,4\n"
                           "a|b,0.12,,,\n");
    const json::Value rows = to_json(table);
    REQUIRE(rows.items.size() == 2);
    CHECK(rows.items[0].find("seconds")->number == 0.0015);
    CHECK(rows.items[0].find("speedup")->find("high")->number == 4);
    CHECK(rows.items[1].find("speedup")->kind == json::Value::Kind::null);
    CHECK_THAT(to_html(only(table)), ContainsSubstring(R"(<th class="number">Time (ms)</th>)"));
    CHECK(render(only(table), Format::csv) == to_csv(table));
    CHECK(render(only(Paragraph{"no table"}), Format::csv).empty());
}

TEST_CASE("CSV quotes, and keeps text from being run as a formula") {
    for (const auto& [given, wanted] : Pairs{{"a,b", R"("a,b")"},
                                             {"a;=b", R"("a;=b")"},
                                             {R"(say "hi")", R"("say ""hi""")"},
                                             {"=SUM(A1)", "'=SUM(A1)"},
                                             {"\t@x", "' @x"},
                                             {"-1+2", "'-1+2"},
                                             {"two\nlines", "two lines"}}) {
        CHECK(to_csv({{{"k"}}, {{given}}}) == "k\n" + wanted + "\n");
    }
    CHECK(to_csv({{{"k"}}, {{{"", -1.0}}}}) == "k\n-1\n");
}

TEST_CASE("the terminal wraps prose and cells, but neither code nor a number from its unit") {
    const Terminal narrow{.width = 24};
    CHECK(to_text(only(Paragraph{"the whole job takes 32 min or so"}), narrow) ==
          "the whole job takes\n32 min or so\n");
    CHECK(to_text(only(List{{"now try " + code("--set transfer=once")}, true}), narrow) ==
          "1. now try\n   --set transfer=once\n");
    CHECK(to_text(only(Facts{{{"CPU", {"one", "two"}}, {"Memory", {"three"}}}})) ==
          "CPU     one\n        two\nMemory  three\n");
    CHECK(to_text(only(Table{{{"a", "Name"}, number_column("b", "N")},
                             {{"a name that is far too long", "1234"}}}),
                  narrow) == "Name                   N\na name that is far  1234\ntoo long\n");
}

TEST_CASE("a bar keeps its length and names every share above zero") {
    const Bar bar{"T", {{"a", 2}, {"none", 0}, {"b", 1}, {"c", 0.001}}};
    CHECK(to_text(only(bar), {.width = 33}) ==
          "T  ████████████████████▒▒▒▒▒▒▒▒▒▒\n   █ a 67%  ▒ b 33%  c <1%\n");
    CHECK(to_text(only(Bar{"T", {{"a", 0}}})).empty());
}

TEST_CASE("colour is used only when asked for, and changes nothing else") {
    const Document document = everywhere("words");
    std::string coloured = to_text(document, {.colour = true});
    CHECK_THAT(coloured, ContainsSubstring("\x1b[1mwords\x1b[0m"));
    for (std::size_t at = 0; (at = coloured.find('\x1b', at)) != std::string::npos;) {
        coloured.erase(at, coloured.find('m', at) + 1 - at);
    }
    CHECK(coloured == to_text(document));
}

TEST_CASE("markup in a name stays text in HTML") {
    const std::string page = to_html(everywhere(R"(</title><script a="b">&)"));
    CHECK_THAT(page, !ContainsSubstring("<script"));
    CHECK_THAT(page, ContainsSubstring("&lt;script a=&quot;b&quot;&gt;&amp;"));
}

TEST_CASE("any bytes render safely") {
    test::check_property("no control characters, and prose within the width", [](const std::string&
                                                                                     text) {
        for (const Format format : {Format::text, Format::markdown, Format::csv, Format::html}) {
            const std::string out = render(everywhere(text), format);
            RC_ASSERT(out == printable_lines(out));
        }
        for (const std::string& line :
             test::lines_of(to_text(only(Paragraph{text}), {.width = 20}))) {
            RC_ASSERT(display_width(line) <= 20U);
        }
    });
}

TEST_CASE("figures are rounded to what the model knows") {
    CHECK(format_time({28.4, 32.2, 37.2}) == "32 s (28–37 s)");
    CHECK(format_time({48.35, 48.35, 48.35}) == "48.4 s");
    CHECK(format_time({0.851, 1.12, 1.46}) == "1.1 s (850 ms–1.5 s)");
    CHECK(format_speedup(Interval{1.31, 1.5, 1.74}) == "1.3–1.7x");
    CHECK(format_speedup(Interval{1.49, 1.5, 1.51}) == "1.5x");
    CHECK(format_estimate({1234, 1567, 2345}) == "1,600 (1,200–2,300)");
    CHECK(format_percent(0.424) == "42%");
    CHECK(format_percent(0.001) == "<1%");
    CHECK(format_percent(0) == "0%");
    CHECK(per(8, {1, 2, 4}).low == 2);
    CHECK(per(8, {}).high == 0);
    CHECK(time_unit(0.02).name == "ms");
    CHECK(byte_unit(3e9).cell(1.25e9).text.plain() == "1.25");
}

TEST_CASE("printed settings come back the same through a shell") {
    const workload::Settings settings{{"transfer", json::string("once")},
                                      {"gpu", json::string("A100 SXM4 80GB")},
                                      {"name", json::string("4090")},
                                      {"stages.it's $x.on", json::string("true")},
                                      {"workers", json::object({{"gpu", json::number(1)}})}};
    CHECK_THAT(format_settings(settings),
               StartsWith("--set transfer=once --set 'gpu=A100 SXM4 80GB'"));
    const std::vector<std::string> words = test::lines_of(
        test::run_command({"sh", "-c", "printf '%s\\n' " + format_settings(settings)}).out);
    REQUIRE(words.size() == 2 * settings.size());
    for (std::size_t i = 0; i < settings.size(); ++i) {
        const workload::Setting read = workload::parse_setting(words[2 * i + 1]);
        CHECK(read.key == settings[i].key);
        CHECK(json::write(read.value) == json::write(settings[i].value));
    }
}

} // namespace
} // namespace gpuadvise::report
