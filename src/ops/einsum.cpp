#include "ops/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

namespace gpuadvise::ops {
namespace {

/// An einsum operand with a letter for each axis.
struct Lettered {
    Tensor tensor;
    std::string letters;
};

bool has_letter(std::string_view letters, char letter) {
    return letters.find(letter) != std::string_view::npos;
}

/// PyTorch also takes the operands as one list.
std::span<const Value> listed(const Value& operands) {
    return operands.items.size() == 1 ? operands.items.front().each() : operands.each();
}

class Einsum {
public:
    explicit Einsum(const Arguments& arguments) : site_(arguments.site) {
        if (arguments.first().is != Value::Is::text) {
            site_.fail("einsum() needs its subscripts first", "write einsum('ij,jk->ik', a, b)");
        }
        std::string text(arguments.first().text);
        std::erase(text, ' ');
        const std::size_t arrow = text.find("->");
        std::string_view inputs = std::string_view(text).substr(0, arrow);
        const std::span<const Value> operands = listed(arguments["operands"]);
        if (static_cast<std::size_t>(std::count(inputs.begin(), inputs.end(), ',')) + 1 !=
            operands.size()) {
            site_.fail("einsum() has a different number of subscripts and arrays",
                       "give one array for each");
        }
        for (const Value& operand : operands) {
            const std::size_t comma = std::min(inputs.find(','), inputs.size());
            add_operand(site_.dense(operand), std::string(inputs.substr(0, comma)));
            inputs.remove_prefix(std::min(comma + 1, inputs.size()));
        }
        output_ = arrow == std::string::npos ? implicit_output()
                                             : spelled_out(text.substr(arrow + 2), ellipsis_);
        for (const char letter : output_) {
            if (!sizes_.contains(letter) || output_.find(letter) != output_.rfind(letter)) {
                site_.fail(fmt::format("einsum() cannot give '{}'", letter),
                           "name each input letter once at most");
            }
        }
    }

    /// Contracts from left to right, as libraries do unless they are asked to search for an order.
    Tensor run(bool optimised) {
        const std::size_t first = site_.builder.graph().operations.size();
        Lettered result = operands_.front();
        for (std::size_t next = 1; next < operands_.size(); ++next) {
            std::string needed = output_;
            for (std::size_t later = next + 1; later < operands_.size(); ++later) {
                needed += operands_[later].letters;
            }
            result = contract(result, operands_[next], needed);
        }
        if (operands_.size() == 1) {
            return of_one(result);
        }
        if (!optimised) {
            for (Operation& operation :
                 std::span(site_.builder.graph().operations).subspan(first)) {
                operation.from_einsum = true;
            }
            double steps = static_cast<double>(operands_.size()) - 1;
            for (const auto& entry : sizes_) {
                steps *= entry.second;
            }
            site_.builder.last().nested_steps = steps;
        }
        result.tensor.shape = shape_of(output_);
        result.tensor.strides = row_major(result.tensor.shape);
        return result.tensor;
    }

private:
    /// Diagonals and transposes are views; only letters that go are summed.
    Tensor of_one(Lettered operand) {
        std::string& letters = operand.letters;
        Tensor& tensor = operand.tensor;
        for (std::size_t first = 0; first < letters.size();) {
            const char letter = letters[first];
            const std::size_t second = letters.find(letter, first + 1);
            if (second == std::string::npos) {
                ++first;
                continue;
            }
            tensor = diagonal_of(tensor, 0, first, second);
            letters.erase(second, 1).erase(first, 1).push_back(letter);
        }
        std::vector<bool> axes;
        for (const char letter : letters) {
            axes.push_back(!has_letter(output_, letter));
        }
        if (letters.size() > output_.size()) {
            const bool widens = site_.types() == Library::torch && is_integral(tensor.dtype);
            tensor = site_.builder.reduce(F::sum, tensor, axes, false,
                                          widens ? DType::int64 : tensor.dtype);
            std::erase_if(letters, [&](char letter) { return !has_letter(output_, letter); });
        }
        Axes order;
        for (const char letter : output_) {
            order.push_back(letters.find(letter));
        }
        return permuted(tensor, order);
    }

    /// Replaces "..." by `axes` letters that no user can write.
    static std::string spelled_out(std::string letters, std::size_t axes) {
        const std::size_t dots = letters.find("...");
        if (dots != std::string::npos) {
            std::string hidden;
            for (; axes > 0; --axes) {
                hidden.push_back(static_cast<char>(axes));
            }
            letters.replace(dots, 3, hidden);
        }
        return letters;
    }

    void add_operand(const Tensor& tensor, const std::string& subscripts) {
        const bool dotted = subscripts.find("...") != std::string::npos;
        const std::size_t hidden = dotted && tensor.rank() + 3 >= subscripts.size()
                                       ? tensor.rank() + 3 - subscripts.size()
                                       : 0;
        ellipsis_ = std::max(ellipsis_, hidden);
        Lettered operand{tensor, spelled_out(subscripts, hidden)};
        if (operand.letters.size() != tensor.rank()) {
            site_.fail(fmt::format("subscripts '{}' do not fit shape {}", subscripts,
                                   shape_text(tensor.shape)),
                       "give one letter for each axis");
        }
        for (std::size_t axis = 0; axis < tensor.rank(); ++axis) {
            double& size = sizes_.try_emplace(operand.letters[axis], 1).first->second;
            if (size != 1 && tensor.shape[axis] != 1 && size != tensor.shape[axis]) {
                site_.fail(fmt::format(
                               "subscripts '{}' of shape {} disagree with a size of {} before them",
                               subscripts, shape_text(tensor.shape), size),
                           "a letter must have one size");
            }
            size = size == 1 ? tensor.shape[axis] : size;
        }
        operands_.push_back(std::move(operand));
    }

    [[nodiscard]] std::string implicit_output() const {
        std::string all;
        for (const Lettered& operand : operands_) {
            all += operand.letters;
        }
        std::string output = spelled_out("...", ellipsis_);
        for (const auto& entry : sizes_) {
            if (!has_letter(output, entry.first) &&
                all.find(entry.first) == all.rfind(entry.first)) {
                output.push_back(entry.first);
            }
        }
        return output;
    }

    [[nodiscard]] Shape shape_of(std::string_view letters) const {
        Shape shape;
        for (const char letter : letters) {
            shape.push_back(sizes_.at(letter));
        }
        site_.check_size(shape);
        return shape;
    }

    Lettered contract(const Lettered& a, const Lettered& b, std::string_view needed) {
        double batch = 1;
        double m = 1;
        double n = 1;
        double k = 1;
        std::string letters;
        for (const auto& [letter, size] : sizes_) {
            const bool in_a = has_letter(a.letters, letter);
            const bool in_b = has_letter(b.letters, letter);
            if ((in_a || in_b) && has_letter(needed, letter)) {
                letters.push_back(letter);
                double& side = in_a ? m : n;
                (in_a && in_b ? batch : side) *= size;
            } else if (in_a || in_b) {
                k *= size;
            }
        }
        const DType dtype = site_.promote(a.tensor.dtype, b.tensor.dtype);
        Work work = product_work(dtype, batch, m, n, k);
        work.kind = k > 1 ? Kind::product : Kind::map;
        work.einsum_call = true;
        const std::array operands{&a.tensor, &b.tensor};
        Tensor tensor = site_.builder.routine(work, operands, shape_of(letters), dtype);
        if (k <= 1) {
            site_.builder.last().function = Function::arithmetic;
            site_.builder.last().evaluations = work.elements;
        }
        return {std::move(tensor), std::move(letters)};
    }

    const Site& site_;
    std::vector<Lettered> operands_;
    std::map<char, double> sizes_;
    std::string output_;
    std::size_t ellipsis_ = 0;
};

} // namespace

Value einsum_rule(const Arguments& arguments) {
    const Value* optimise = arguments.find("optimize");
    return Value::of(Einsum(arguments).run(optimise != nullptr &&
                                           (!optimise->is_number() || optimise->number != 0)));
}

} // namespace gpuadvise::ops
