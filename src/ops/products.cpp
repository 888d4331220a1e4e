#include "ops/old.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace gpuadvise::ops {
namespace {

Work product_work(DType dtype, double batch, double m, double n, double k) {
    Work work{.kind = Kind::product,
              .dtype = dtype,
              .elements = batch * m * n,
              .outer = std::max(1.0, batch),
              .m = m,
              .n = n,
              .k = k};
    work.flops = (is_complex(dtype) ? 8 : 2) * work.elements * k;
    return work;
}

[[noreturn]] void fail_product(const Site& site, const Tensor& a, const Tensor& b) {
    site.fail(fmt::format("shapes {} and {} cannot be multiplied", shape_text(a.shape),
                          shape_text(b.shape)),
              "the last size on the left must be the first on the right; is a .T missing?");
}

Value sparse_product(const Site& site, const Tensor& a, const Tensor& b) {
    const bool left = a.nonzeros > 0;
    const Tensor& matrix = left ? a : b;
    const Tensor& dense = left ? b : a;
    if (dense.nonzeros > 0) {
        site.fail("the size of a product of two sparse matrices depends on the data",
                  R"(give the stage "flops" and "bytes" instead)");
    }
    if (matrix.rank() != 2 || dense.rank() == 0 || dense.rank() > 2 ||
        a.shape.back() != b.shape.front()) {
        fail_product(site, a, b);
    }
    Shape shape = dense.shape;
    (left ? shape.front() : shape.back()) = left ? matrix.shape[0] : matrix.shape[1];
    const DType dtype = promote(a.dtype, b.dtype);
    const double columns = dense.elements() / std::max(1.0, a.shape.back());
    const Work work{.kind = Kind::sparse_product,
                    .dtype = dtype,
                    .elements = matrix.nonzeros,
                    .flops = 2 * matrix.nonzeros * columns,
                    .rows = matrix.shape[0],
                    .inner = std::max(1.0, columns),
                    .lookups = matrix.banded ? 0 : matrix.nonzeros,
                    .table_bytes = dense.bytes()};
    const std::array operands{&a, &b};
    return Value::of(site.builder.routine(work, operands, std::move(shape), dtype));
}

/// An einsum operand with a letter for each axis.
struct Lettered {
    Tensor tensor;
    std::string letters;
};

bool has_letter(std::string_view letters, char letter) {
    return letters.find(letter) != std::string_view::npos;
}

class Einsum {
public:
    explicit Einsum(const OldArguments& arguments) : site_(arguments.site) {
        if (arguments.at(0).is != Value::Is::text) {
            site_.fail("einsum() needs its subscripts first", "write einsum('ij,jk->ik', a, b)");
        }
        std::string text(arguments.at(0).text);
        std::erase(text, ' ');
        const std::size_t arrow = text.find("->");
        std::string_view inputs = std::string_view(text).substr(0, arrow);
        const std::span<const Value> operands = arguments.positional().subspan(1);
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
            std::vector<bool> axes;
            for (const char letter : result.letters) {
                axes.push_back(!has_letter(output_, letter));
            }
            result.tensor = site_.builder.reduce(Function::sum, result.tensor, axes, false,
                                                 result.tensor.dtype);
        } else if (!optimised) {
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
        const DType dtype = promote(a.tensor.dtype, b.tensor.dtype);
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

Value matrix_product(const Site& site, const Value& left, const Value& right) {
    if (left.is_array() && right.is_array() && left.tensor.nonzeros + right.tensor.nonzeros > 0) {
        return sparse_product(site, left.tensor, right.tensor);
    }
    const Tensor& a = site.dense(left);
    const Tensor& b = site.dense(right);
    if (a.rank() == 0 || b.rank() == 0 ||
        a.shape.back() != b.shape[b.rank() - std::min<std::size_t>(2, b.rank())]) {
        fail_product(site, a, b);
    }
    const auto leading = [](const Tensor& t) {
        return t.rank() > 2 ? Shape(t.shape.begin(), t.shape.end() - 2) : Shape{};
    };
    Shape shape = site.broadcast(leading(a), leading(b));
    const DType dtype = site.promote(a.dtype, b.dtype);
    Work work = product_work(dtype, product(shape), a.rank() > 1 ? a.shape[a.rank() - 2] : 1,
                             b.rank() > 1 ? b.shape.back() : 1, a.shape.back());
    work.symmetric =
        a.buffer == b.buffer && a.rank() == 2 && work.m == work.n && a.strides != b.strides;
    work.one_right_side = b.rank() <= 2;
    work.left_transposed = a.rank() == 2 && a.strides[0] < a.strides[1] && work.m > 1;
    work.right_transposed = b.rank() > 1 && b.strides[b.rank() - 2] < b.strides.back();
    if (a.rank() > 1) {
        shape.push_back(work.m);
    }
    if (b.rank() > 1) {
        shape.push_back(work.n);
    }
    // An operand of another type is converted first.
    const Tensor first = a.dtype == dtype ? a : site.builder.copy(a, dtype);
    const Tensor second = b.dtype == dtype ? b : site.builder.copy(b, dtype);
    const std::array operands{&first, &second};
    return Value::of(site.builder.routine(work, operands, std::move(shape), dtype));
}

namespace rules {

Value matmul(const Entry& entry, const OldArguments& arguments) {
    if (entry.name == "dot" && arguments.at(0).tensor.rank() > 1 &&
        arguments.at(1).tensor.rank() > 2) {
        arguments.site.fail("dot() pairs every matrix on the left with every one on the right",
                            "write a @ b for a batch of products, or einsum for all pairs");
    }
    return matrix_product(arguments.site, arguments.at(0), arguments.at(1));
}

Value outer(const Entry& /*entry*/, const OldArguments& arguments) {
    const Site& site = arguments.site;
    const Tensor& a = arguments.array(0);
    const Tensor& b = arguments.array(1);
    const std::array operands{Value::of(reshaped(site, a, {a.elements(), 1})),
                              Value::of(reshaped(site, b, {1, b.elements()}))};
    return elementwise(site, Function::arithmetic, Gives::same, operands);
}

Value einsum(const Entry& /*entry*/, const OldArguments& arguments) {
    const Value* optimise = arguments.find(keyword_only, "optimize");
    return Value::of(Einsum(arguments).run(optimise != nullptr &&
                                           (!optimise->is_number() || optimise->number != 0)));
}

} // namespace rules
} // namespace gpuadvise::ops
