#include "emit/number.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace gpuadvise::probe {
namespace {

Code literal_of(double value, bool integer, Language language) {
    const Binding binding = std::signbit(value) ? Binding::sign : Binding::atom;
    if (std::isnan(value)) {
        return {language == Language::cpp ? "NAN" : "np.nan"};
    }
    if (std::isinf(value)) {
        const std::string name = language == Language::cpp ? "HUGE_VAL" : "np.inf";
        return {(value < 0 ? "-" : "") + name, binding};
    }
    if (integer && std::abs(value) < 0x1p63) {
        return {fmt::format("{}", static_cast<long long>(value)), binding};
    }
    const std::string text = fmt::format("{}", value);
    return {text.find_first_of(".e") == std::string::npos ? text + ".0" : text, binding};
}

} // namespace

double Number::smallest() const {
    return *std::min_element(values.begin(), values.end());
}

double Number::largest() const {
    return *std::max_element(values.begin(), values.end());
}

Number operator+(const Number& a, const Number& b) {
    return each_of(a, b, std::plus<>());
}

Number operator-(const Number& a, const Number& b) {
    return each_of(a, b, std::minus<>());
}

Number operator*(const Number& a, const Number& b) {
    return each_of(a, b, std::multiplies<>());
}

Number elements_of(const Shape& shape) {
    return std::accumulate(shape.begin(), shape.end(), Number(1), std::multiplies<>());
}

Code choice_of(const Code& condition, const Code& yes, const Code& no, Language language) {
    const std::string test = condition.within(Binding::comparison);
    const std::string first = yes.within(Binding::comparison);
    return {language == Language::cpp ? fmt::format("{} ? {} : {}", test, first, no.text)
                                      : fmt::format("{} if {} else {}", first, test, no.text),
            Binding::choice};
}

Code code_of(const Number& number, const Number& batch, Language language) {
    if (number.varies() && number.integer && number == batch) {
        return {"batch"};
    }
    Code code = literal_of(number.values[0], number.integer, language);
    std::set<double> covered;
    for (std::size_t i = 1; i < number.values.size() && batch.varies(); ++i) {
        if (number.values[i] != number.values[0] && covered.insert(batch.values[i]).second) {
            const Code test = infix({"batch"}, "==", literal_of(batch.values[i], true, language),
                                    Binding::comparison);
            code = choice_of(test, literal_of(number.values[i], number.integer, language), code,
                             language);
        }
    }
    return code;
}

std::string python_shape(const Shape& shape, const Number& batch) {
    std::vector<std::string> sizes;
    for (const Number& size : shape) {
        sizes.push_back(code_of(size, batch, Language::python).text);
    }
    return "[" + join(sizes) + "]";
}

} // namespace gpuadvise::probe
