#include "gpuadvise/core/json.hpp"
#include "core/reading.hpp"
#include "core/text.hpp"
#include "support/faults.hpp"
#include "support/property.hpp"

#include <utf8proc.h>

#include <array>
#include <cmath>

using namespace gpuadvise;
using namespace std::string_literals;

namespace {

json::Value parsed(std::string text) {
    return json::parse(make_source("a.json", std::move(text)));
}

std::string full_error(const std::string& text) {
    try {
        parsed(text);
    } catch (const InputError& error) {
        return error.what();
    }
    return {};
}

std::string random_text() {
    std::string text;
    for (const int code : *rc::gen::container<std::vector<int>>(
             rc::gen::oneOf(rc::gen::inRange(0, 0x80), rc::gen::inRange(0x80, 0xD800),
                            rc::gen::inRange(0x10000, 0x110000)))) {
        std::array<utf8proc_uint8_t, 4> bytes{};
        text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data()));
    }
    return text;
}

json::Value random_value(int depth) {
    const int kind = *rc::gen::resize(100, rc::gen::inRange(0, depth > 0 ? 5 : 3));
    if (kind == 0) {
        return json::number(std::ldexp(*rc::gen::arbitrary<int>(), *rc::gen::inRange(-900, 900)));
    }
    if (kind < 3) {
        return kind == 1 ? json::string(random_text()) : json::boolean(*rc::gen::arbitrary<bool>());
    }
    json::Value value = kind == 3 ? json::array() : json::object();
    for (int i = *rc::gen::inRange(0, 5); i > 0; --i) {
        if (kind == 3) {
            value.items.push_back(random_value(depth - 1));
        } else {
            value.set(random_text(), random_value(depth - 1));
        }
    }
    return value;
}

} // namespace

TEST_CASE("JSON is read as people save it") {
    const std::vector<std::string> spellings{
        R"({"a": [1000, 0.5], "b": "// no comment"})",
        "\xEF\xBB\xBF{\r\n\"a\": [1000, 0.5],\r\n\"b\": \"// no comment\"}\r\n\x1A",
        "// top\r{\"a\": [1_000, .5,], # why\n\"b\": /* , */ \"// no comment\", /* end */ }",
        "{\u00A0\"a\":\u202F[+1e3,\t5E-1],\u200B\"b\": \"// no\tcomment\"}",
    };
    for (const std::string& text : spellings) {
        CHECK(json::write(parsed(text)) == R"({"a":[1000,0.5],"b":"// no comment"})");
    }
}

TEST_CASE("UTF-16 is decoded in either byte order") {
    CHECK(parsed("\xFF\xFE\"\0\xB5\0\x3D\xD8\x80\xDE\"\0"s).string == "µ🚀");
    CHECK(parsed("\xFE\xFF\0\"\0\xB5\xD8\x3D\xDE\x80\0\""s).string == "µ🚀");
    CHECK(parsed("{\0}\0"s).kind == json::Value::Kind::object);
}

TEST_CASE("characters have Unicode's classes and widths") {
    CHECK(name_length("größe_Δt² ") == std::string("größe_Δt").size());
    CHECK(name_length("行数×2") == std::string("行数").size());
    CHECK(name_length("ｎ") == 0);
    CHECK(trim("\u3000\u200B a\u00A0\u2028") == "a");
    CHECK(printable("a\x1B\xFF\tb\xE2\x80\xAE") == "a\uFFFD\uFFFD b\uFFFD");
    CHECK((columns_of(U'é') == 1 && columns_of(U'行') == 2 && columns_of(U'🚀') == 2));
    CHECK(columns_of(U'\u0301') == 0);
}

TEST_CASE("faults in JSON are explained") {
    const std::string encoding = " this is not UTF-8 or UTF-16 text [save the file as plain text "
                                 "with the encoding UTF-8]";
    const std::string comma = " has a comma inside a number [write thousands as 1000 or 1_000, and "
                              "decimals with a point]";
    const std::vector<std::pair<std::string, std::string>> cases{
        {" // nothing\n", "1:1 the file is empty ['gpuadvise init' writes a file to start from]"},
        {"{\"a\": \"5 \xB5s\"}", "1:10" + encoding},
        {"\xFF\xFE{\0\x3D\xD8}\0"s, "1:2" + encoding},
        {"{'a': 1}", "1:2 JSON has no single quotes [use double quotes; from Python, write the "
                     "file with json.dump]"},
        {"{“a”: 1}", "1:2 this is a typographic quote [use straight double quotes: \"]"},
        {"```json\n{}\n```", "1:1 this is a Markdown code fence [remove the lines with ```]"},
        {"[１２]", "1:2 '１２' is typed in full-width characters [retype it in ASCII]"},
        {R"({"a": True})", "1:7 'True' is not JSON [write true]"},
        {R"({"a": NaN})", "1:7 'NaN' is not a value that can be used [give a value, or leave the "
                          "key out to take its default]"},
        {R"({"a": 16 GB})", "1:10 'GB' is not JSON [put keys, names, expressions and numbers with "
                            "units in double quotes]"},
        {R"({"a": 1e999})", "1:7 the number '1e999' is out of range [numbers must be finite, from "
                            "1e-308 to 1e308 in size]"},
        {R"({"a": 1,5})", "1:7 '1,5'" + comma},
        {"[3, 1,000]", "1:5 '1,000'" + comma},
        {"[1 000]", "1:4 the number '000' starts with a zero [write thousands as 1000 or 1_000, "
                    "with no space or comma]"},
        {R"(["C:\data"])",
         R"(1:5 this backslash starts no valid escape [in a path write / or \\])"},
        {R"(["\ud800 "])",
         "1:2 this text holds a control character or a broken \\u escape [remove it]"},
        {"[\"a\n]", "1:2 this text has no closing quote on its line [end it with a straight \"; "
                    "give several lines of code as a list of texts]"},
        {"[1] /* ", "1:5 this comment never ends [close it with */]"},
        {"{\"a\": 1\n \"b\": 2}", "1:8 a comma is missing here [put ',' between the entries]"},
        {R"({"a" 1})", "1:6 expected ':' after the key [an object holds \"key\": value pairs]"},
        {R"({"a": })", "1:7 expected a value here"},
        {"[1,,2]", "1:4 expected a value here"},
        {"{1: 2}", "1:2 expected a key in double quotes here"},
        {"{\"a\": [1,\n2}", "2:2 expected ',' or ']' here [the '[' on line 1 is still open]"},
        {R"({"a": [1, 2])",
         "1:1 this '{' is never closed [add '}'; the file may have been cut short]"},
        {"{} {}", "1:4 text follows the end of the JSON [a file holds one object, {...}; check "
                  "that the brackets pair up]"},
        {"{\"a\": 1,\r\n\"b\": 1,\r\"a\": 2}",
         "3:1 duplicate key 'a' [it is also on line 1; keep one of the two]"},
        {test::repeated("[", 201), "1:201 nesting is deeper than the limit of 200 levels"},
    };
    for (const auto& entry : cases) {
        CHECK(test::faults_of([&] { parsed(entry.first); }) == entry.second);
    }
    CHECK(parsed(test::repeated("[", 200) + test::repeated("]", 200)).items.size() == 1);
}

TEST_CASE("a duplicate is found in a large object") {
    std::string text = "{";
    for (int i = 0; i < 100; ++i) {
        text += "\"k" + std::to_string(i) + "\": 1,\n";
    }
    CHECK(test::faults_of([&] { parsed(text + "\"k7\": 2}"); }) ==
          "101:1 duplicate key 'k7' [it is also on line 8; keep one of the two]");
}

TEST_CASE("an error shows its line with a caret") {
    CHECK(full_error("{\n\t\"µ\": True,\n}") == "a.json:2:7: error: 'True' is not JSON\n"
                                                "    2 |  \"µ\": True,\n"
                                                "      |       ^~~~\n"
                                                "  write true");
    const std::string cut =
        full_error("[" + test::repeated("\"µ\", ", 500) + "\x1B[2J" + test::repeated(", 1", 500));
    CHECK(cut.size() < 500);
    CHECK_THAT(cut, StartsWith("a.json:1:2502: error: "));
    CHECK(cut.find('\x1B') == std::string::npos);
}

TEST_CASE("an object reports all its faults, in the order of the file") {
    constexpr std::array<std::string_view, 3> keys{"batch_size", "mode", "quiet"};
    constexpr std::array<std::string_view, 2> modes{"per-batch", "once"};
    const json::Value value = parsed("{\"quiet\": null,\n\"mode\": \"onse\",\n\" Batch-Size\": "
                                     "1,\n\"batch_size\": 2,\n\"mdoe\": 3,\n\"x\": 4}");
    CHECK(test::faults_of([&] {
              Faults faults;
              const ObjectReader object(value, "job", keys, faults);
              object.read("mode",
                          [&](const auto& v, const auto& key) { read_keyword(v, key, modes); });
              object.read("quiet", read_flag);
              faults.throw_if_any();
          }) == "1:11 'job.quiet' must be true or false, not null [give a value, or leave the key "
                "out to take its default]\n"
                "2:9 'job.mode' must be per-batch or once, not 'onse' [did you mean 'once'?]\n"
                "4:1 duplicate key 'job.batch_size' [keys ignore letter case and '-' against '_'; "
                "keep one of the two]\n"
                "5:1 unknown key 'mdoe' in 'job' [did you mean 'mode'?]\n"
                "6:1 unknown key 'x' in 'job' [the keys here are batch_size, mode and quiet]");
    CHECK(read_keyword(json::string(" Per_Batch\u00A0"), "mode", modes) == 0);
}

TEST_CASE("JSON is written strictly") {
    const json::Value value = json::object(
        {{"a", json::array({json::number(-0.0), json::number(1e21)})}, {"b\n", json::object()}});
    CHECK(json::write(value, 1) == "{\n \"a\": [\n  0,\n  1e+21\n ],\n \"b\\n\": {}\n}");
    CHECK_THROWS_AS(json::write(json::number(HUGE_VAL)), InputError);
}

TEST_CASE("properties of the JSON reader") {
    test::check_property("what is written reads back", [] {
        const json::Value value = random_value(3);
        RC_ASSERT(json::write(parsed(json::write(value, *rc::gen::inRange(0, 4)))) ==
                  json::write(value));
    });
    test::check_property("a damaged file is read, or refused at a place inside it", [] {
        std::string text = json::write(random_value(3));
        text[*rc::gen::inRange<std::size_t>(0, text.size())] =
            *rc::gen::elementOf("{}[],:\"\\/*'_0e\xFF\n"s);
        try {
            parsed(text);
        } catch (const InputError& error) {
            RC_ASSERT(error.diagnostics().front().place.line() >= 1U);
            RC_ASSERT(error.diagnostics().front().place.offset <= text.size());
        }
    });
}
