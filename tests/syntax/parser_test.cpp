#include "gpuadvise/core/json.hpp"
#include "gpuadvise/expr/expression.hpp"
#include "support/faults.hpp"
#include "support/property.hpp"

#include <array>

using namespace gpuadvise;
using namespace gpuadvise::expr;

namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

constexpr std::array spellings{
    "",   "+", "-",  "*",  "/",  "//", "%", "**", "@",   "neg", "pos", "<",
    "<=", ">", ">=", "==", "!=", "&",  "|", "~",  "and", "or",  "not"};

std::string head_of(const Node& node) {
    const std::string number = json::write(json::number(node.number));
    const std::string op = spellings.at(static_cast<std::size_t>(node.op));
    // In the order of NodeKind.
    const std::array<std::string, 16> heads{number,
                                            number + "j",
                                            node.number != 0 ? "True" : "False",
                                            "'" + node.text + "'",
                                            "None",
                                            "...",
                                            node.text,
                                            op,
                                            op,
                                            node.text + "()",
                                            "." + node.text + "()",
                                            node.text + "=",
                                            "." + node.text,
                                            "[]",
                                            ":",
                                            ","};
    const auto kind = static_cast<std::size_t>(node.kind);
    return kind < heads.size() ? heads.at(kind) : "other";
}

/// `a + f(b)` is "(+ a (f() b))".
std::string prefix_form(const Expression& expression) {
    std::vector<std::string> forms;
    for (const Node& node : expression.nodes()) {
        std::string form = head_of(node);
        for (const std::uint32_t child : node.children) {
            form += " " + forms.at(child);
        }
        forms.push_back(node.children.empty() ? form : "(" + form + ")");
    }
    return forms.back();
}

std::string form_of_code(const std::string& code) {
    std::string form;
    for (const Statement& statement : parse_code(code, {})) {
        form += form.empty() ? "" : "; ";
        for (const Expression& target : statement.targets) {
            form += prefix_form(target) + " ";
        }
        if (!statement.targets.empty()) {
            form += std::string(spellings.at(static_cast<std::size_t>(statement.update))) + "= ";
        }
        form += prefix_form(statement.value);
    }
    return form;
}

template <typename Parse> void check_faults(const Parse& parse, const Cases& cases) {
    for (const auto& entry : cases) {
        const Place place{make_source("code", entry.first), 0, entry.first.size()};
        CHECK(test::faults_of([&] { parse(entry.first, place); }) == entry.second);
    }
}

/// A random expression: with only the brackets that Python needs, and in prefix form.
struct Sample {
    std::string text;
    std::string form;
    int strength = 9;
};

Sample random_sample(int depth) {
    constexpr std::array<std::pair<const char*, int>, 10> operators{{{"|", 1},
                                                                     {"&", 2},
                                                                     {"+", 3},
                                                                     {"-", 3},
                                                                     {"*", 4},
                                                                     {"//", 4},
                                                                     {"%", 4},
                                                                     {"@", 4},
                                                                     {"neg", 5},
                                                                     {"**", 6}}};
    if (depth == 0) {
        const std::string leaf = *rc::gen::element<std::string>("a", "b2", "7", "0.5", "σ");
        return {leaf, leaf};
    }
    const auto operand = [&](int weakest) {
        Sample sample = random_sample(*rc::gen::resize(100, rc::gen::inRange(0, depth)));
        sample.text = sample.strength < weakest ? "(" + sample.text + ")" : sample.text;
        return sample;
    };
    const auto [op, strength] =
        operators.at(*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, 10)));
    const Sample right = operand(strength >= 5 ? 5 : strength + 1);
    if (strength == 5) {
        return {"-" + right.text, "(neg " + right.form + ")", strength};
    }
    const Sample left = operand(strength == 6 ? 7 : strength);
    const std::string gap = *rc::gen::element<std::string>("", " ", "\u00A0\t");
    return {left.text + gap + op + gap + right.text,
            "(" + std::string(op) + " " + left.form + " " + right.form + ")", strength};
}

} // namespace

TEST_CASE("code is parsed as Python parses it") {
    const Cases cases{
        {"y = -x ** -2 * 3", "y = (* (neg (** x (neg 2))) 3)"},
        {"m = ~a | b & c < d", "m = (< (| (~ a) (& b c)) d)"},
        {"u[1:-1, ::2, None, ...] += 2j",
         "([] u (: 1 (neg 1) None) (: None None 2) None ...) += 2j"},
        {"w, v = eigh(A)", "w v = (eigh() A)"},
        {"(a, b) = b, a", "a b = (, b a)"},
        {"x **= 1_000.", "x **= 1000"},
        {"s = (r ** 2).sum(axis=(0, 1), keepdims=True).T",
         "s = (.T (.sum() (** r 2) (axis= (, 0 1)) (keepdims= True)))"},
        {"z = einsum('ij,j#', [a], ())", "z = (einsum() 'ij,j#' (, a) ,)"},
        {"import numpy as np\r\n  a = (1 +  # one\n 2); b = a \\\n == 3\n# end",
         "a = (+ 1 2); b = (== a 3)"},
        {"y = 2 × x − 1", "y = (- (* 2 x) 1)"},
        {"# nothing", ""},
    };
    for (const auto& [code, form] : cases) {
        CHECK(form_of_code(code) == form);
    }
}

TEST_CASE("blocks follow their indentation, wherever it starts") {
    const std::vector<Statement> code = parse_code(
        "    @jit\n    def f(a: int, *, b=2) -> int:\n        \'\'\'Text.\n\'\'\'\n        while "
        "a:\n"
        "            if a: break\n            elif b: a = b = 0; continue\n            else:\n"
        "                return\n    y = f(1)",
        {});
    REQUIRE(code.size() == 2);
    CHECK(code[0].name == "f");
    CHECK(prefix_form(code[0].value) == "(, a (b= 2))");
    REQUIRE(code[0].body.size() == 1);
    const Statement& branch = code[0].body[0].body.at(0);
    CHECK(branch.body.at(0).kind == StatementKind::breaks);
    CHECK(branch.otherwise.at(0).body.size() == 2);
    CHECK(branch.otherwise.at(0).otherwise.at(0).kind == StatementKind::returns);
}

TEST_CASE("library prefixes go, but arrays that are named like libraries stay") {
    const Cases cases{
        {"np.linalg.solve(A, np.pi)", "(solve() A pi)"},
        {"jax.scipy.special.erf(x[jnp.newaxis])", "(erf() ([] x None))"},
        {"torch.nn.functional.relu(F.tanh(x))", "(relu() (tanh() x))"},
        {"np.fft.fft(torch.fft(x))", "(fft() (fft() x))"},
        {"np.add.at(h, i, 1)", "(add.at() h i 1)"},
        {"cp.sum(x) + cp.real(x)", "(+ (sum() x) (real() x))"},
        {"F.T @ F.sum()", "(@ (.T F) (.sum() F))"},
        {"F.reshape(n, 3)", "(.reshape() F n 3)"},
        {"cp.mean(axis=0) + cp.sum(-1)", "(+ (.mean() cp (axis= 0)) (.sum() cp (neg 1)))"},
        {"signal.convolve(signal.real, signal)", "(convolve() (.real signal) signal)"},
    };
    for (const auto& [code, form] : cases) {
        CHECK(form_of_code(code) == form);
    }
}

TEST_CASE("counts and conditions have their own spellings") {
    CHECK(prefix_form(parse_count("2 × n^3^2 + math.ceil(m)", {})) ==
          "(+ (* 2 (** n (** 3 2))) (ceil() m))");
    CHECK(prefix_form(parse_condition("not a.b >= 1/2 or c == 'x' AND d != true", {})) ==
          "(or (not (>= a.b (/ 1 2))) (and (== c 'x') (!= d True)))");
    CHECK(prefix_form(parse_condition("1 < n <= 3 kB/s", {})) == "(and (< 1 n) (<= n 3000))");
}

TEST_CASE("faults in expressions are explained") {
    check_faults(
        parse_code,
        {
            {"y = x^2", "1:6 '^' cannot be used in code [write ** for a power]"},
            {"y ^= 2", "1:3 '^=' cannot be used in code [write **= for a power]"},
            {"y = a if c", "1:11 expected 'else', but the text ends here"},
            {"for i in x:\ny = 1", "1:1 'for' has no block [indent the lines that belong to it]"},
            {"y = 1\nelse:\n  y = 2",
             "2:1 'else' belongs to no block [indent it as far as its 'if']"},
            {"y = 1\nz = exp(x", "2:8 this '(' is never closed [add ')']"},
            {"y = x[1)", "1:8 expected an operator or ']', not ')'"},
            {"y = x +", "1:8 expected a number, a name or '(', but the text ends here"},
            {"y = 2x", "1:6 expected an operator, not 'x'"},
            {"a = b += 1", "1:7 expected an operator, not '+='"},
            {"x.T = 1", "1:1 cannot assign to 'x.T' [assign to a name, or to a part of one: "
                        "x[1:-1, 0] = ...]"},
            {"a, b += 1", "1:6 '+=' updates only one name"},
            {"f(axis=0, x)", "1:11 an argument without a name follows one with a name [put named "
                             "arguments, such as axis=0, last]"},
            {"y = A' * x", "1:6 this quote is never closed [a transpose is written .T]"},
            {"y = f（x）", "1:6 the character '（' has no meaning here [it is a full-width "
                           "character; retype it in ASCII]"},
            {"y = x²", "1:6 the character '²' has no meaning here [write a power with **]"},
        });
    const std::string comma = " has a comma inside a number [write thousands as 1000 or 1_000, and "
                              "decimals with a point]";
    check_faults(parse_count,
                 {
                     {"max(1,000, n)", "1:6 'max(1,000, n)'" + comma},
                     {"(1,5) * n", "1:3 '(1,5) * n'" + comma},
                     {"1 500", "1:3 expected an operator, not '500' [write thousands as 1000 or "
                               "1_000, with no space or point]"},
                     {"n > 3", "1:3 expected an operator, not '>' [a count is arithmetic over the "
                               "params, with + - * / // % and **]"},
                 });
    check_faults(
        parse_condition,
        {
            {"n = 1", "1:3 expected an operator, not '=' [compare with ==]"},
            {"a && b",
             "1:3 expected an operator, not '&&' [join comparisons with 'and', 'or' and 'not']"},
            {"gpu.memory > 8 Gb",
             "1:16 'Gb' means bits: bits or bytes? [for bytes write a capital B, as in GB]"},
        });
}

TEST_CASE("a node's place is found through the escapes of its JSON string") {
    const std::string file = R"x( "a = \u00b5\t+ 1\nb = f(\"\ud83d\ude80\", wrong)")x";
    const json::Value code = json::parse(make_source("a.json", file));
    const Expression value = parse_code(code.string, code.place).at(1).value;
    const Place place = value.place_of(value.nodes()[1]);
    CHECK(file.substr(place.offset, place.length) == "wrong");
}

TEST_CASE("length is free and nesting is limited") {
    using test::repeated;
    CHECK(parse_count(repeated("n + ", 99999) + "n", {}).nodes().size() == 199999);
    CHECK(parse_count(repeated("(1 + 2 * -", 200) + "n" + repeated(")", 200), {}).nodes().size() ==
          1001);
    for (const char* level : {"(", "f(", "x[", "-", "2 ** "}) {
        CHECK(test::faults_of([&] { parse_code(repeated(level, 100000) + "1", {}); }) ==
              "0:0 nesting is deeper than the limit of 200 levels");
    }
    CHECK_THROWS_AS(parse_count(repeated("(", 201) + "1" + repeated(")", 201), {}), InputError);
}

TEST_CASE("properties of the expression parser") {
    test::check_property("precedence is Python's", [] {
        const Sample sample = random_sample(6);
        RC_ASSERT(form_of_code(sample.text) == sample.form);
    });
    test::check_property("the text of a node parses to that node", [] {
        const Expression whole = parse_code(random_sample(5).text, {}).front().value;
        for (const Node& node : whole.nodes()) {
            const Expression part = parse_code(whole.text_of(node), {}).front().value;
            RC_ASSERT(head_of(part.root()) == head_of(node));
        }
    });
    test::check_property("any run of tokens is parsed, or refused at a place inside it", [] {
        std::string text;
        for (int i = *rc::gen::inRange(1, 14); i > 0; --i) {
            text += *rc::gen::element("x", "np", "F", ".", "sum", "(", ")", "[", "]", ",", ":", "=",
                                      "+=", "-", "**", "1", " ", "\n", "'");
        }
        try {
            for (const Statement& statement :
                 parse_code(text, {make_source("code", text), 0, text.size()})) {
                RC_ASSERT(!prefix_form(statement.value).empty());
            }
        } catch (const InputError& error) {
            const Place& place = error.diagnostics().front().place;
            RC_ASSERT(place.offset + place.length <= text.size());
        }
    });
}
