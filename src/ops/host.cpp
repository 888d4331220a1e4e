#include "ops/rules.hpp"

#include <algorithm>
#include <array>
#include <cmath>

// Where arrays meet the host: waits, devices, questions about types, and what the table lacks.
namespace gpuadvise::ops {
namespace {

/// x.item(), float(x), int(x)
Value read_number(const Arguments& arguments) {
    const Site& site = arguments.site;
    const std::string_view name = arguments.name;
    Value value = arguments.first();
    if (value.is == Value::Is::text) {
        const double infinity = std::numeric_limits<double>::infinity();
        value = value.text.find("inf") == std::string_view::npos
                    ? unknown_number(DType::fp64)
                    : Value::of(value.text.starts_with('-') ? -infinity : infinity, DType::fp64);
    } else if (!value.is_number() && !value.is_array() && name == "bool") {
        value = Value::truth(!value.is_none() && !(value.is_tuple() && value.items.empty()));
    } else if (!value.is_number()) {
        if (site.dense(value).elements() > 1 && name != "item") {
            site.fail("only an array of one element is a number",
                      "for an array, write x.astype(float32)");
        }
        if (name == "bool") {
            site.builder.wait();
        } else {
            site.builder.read();
        }
        value = unknown_number(site.dense(value).dtype);
    }
    const DType held = value.tensor.dtype;
    if (name == "int" || (name == "item" && is_integral(held) && held != DType::boolean)) {
        return Value::integer(std::trunc(value.number));
    }
    if (name == "bool" || (name == "item" && held == DType::boolean)) {
        return std::isnan(value.number) ? unknown_number(DType::boolean)
                                        : Value::truth(value.number != 0);
    }
    return name == "complex" || is_complex(held) ? unknown_number(DType::complex128)
                                                 : Value::of(value.number, DType::fp64);
}

/// The array stays an array. Which copies there are follows from the workload's "transfer".
Value read_array(const Arguments& arguments) {
    const Value& value = arguments.first();
    if (value.is_array()) {
        arguments.site.builder.read();
    }
    const bool single = value.is_array() && value.tensor.rank() == 0 && arguments.name == "tolist";
    return single ? unknown_number(value.tensor.dtype) : value;
}

Value unchanged(const Arguments& arguments) {
    return arguments.first();
}

Value nothing(const Arguments& /*arguments*/) {
    return {};
}

Value device_rule(const Arguments& /*arguments*/) {
    return opaque("device");
}

Value yes(const Arguments& /*arguments*/) {
    return Value::truth(true);
}

Value clock_rule(const Arguments& /*arguments*/) {
    return unknown_number(DType::fp64);
}

Value size_rule(const Arguments& arguments) {
    const Site& site = arguments.site;
    const Value& given = arguments.first();
    const Shape shape = given.is_tuple() ? arguments.array("a").shape : given.tensor.shape;
    if (const Value* axis = arguments.find("axis")) {
        return Value::integer(shape[site.axis(*axis, shape.size())]);
    }
    if (has_word("ndim dim", arguments.name)) {
        return Value::integer(static_cast<double>(shape.size()));
    }
    const bool sizes = arguments.name == "shape" || (arguments.name == "size" && site.method);
    return sizes ? tuple_of(shape) : Value::integer(product(shape));
}

Value type_rule(const Arguments& arguments) {
    const Site& site = arguments.site;
    DType type = DType::boolean;
    for (const Value& given : arguments.first().items) {
        type = site.promote(type,
                            given.is == Value::Is::text ? site.dtype(given) : given.tensor.dtype);
    }
    if (!has_word("finfo iinfo", arguments.name)) {
        return Value::type(type);
    }
    Value limits = opaque("limits");
    limits.tensor.dtype = type;
    return limits;
}

Value question_rule(const Arguments& arguments) {
    const Value& given = arguments.first();
    if (arguments.name == "isscalar") {
        return Value::truth(given.is_number());
    }
    if (arguments.name == "is_floating_point") {
        return Value::truth(!is_integral(given.tensor.dtype) && !is_complex(given.tensor.dtype));
    }
    if (arguments.name == "is_contiguous") {
        return Value::truth(arguments.site.dense(given).contiguous());
    }
    return Value::truth(arguments.name == "is_tensor" ? given.is_array()
                                                      : is_complex(given.tensor.dtype));
}

/// A few passes over the operands and the results.
Value unknown_rule(const Arguments& arguments) {
    const Site& site = arguments.site;
    if (arguments.first().is != Value::Is::text) {
        site.fail("unknown() needs the operation's name first",
                  R"(write unknown("name", x, result=fp32[n]))");
    }
    site.builder.note(Note::Is::unknown, std::string(arguments.first().text));
    std::vector<const Tensor*> operands;
    double elements = 0;
    DType dtype = DType::boolean;
    const auto count = [&](const Tensor& tensor) {
        elements = std::max(elements, tensor.nonzeros > 0 ? tensor.nonzeros : tensor.elements());
        dtype = higher(dtype, tensor.dtype);
    };
    for (const Value& given : arguments["operands"].items) {
        for (const Value& operand : given.each()) {
            if (operand.is_array()) {
                count(*operands.emplace_back(&operand.tensor));
            }
        }
    }
    Value result = arguments["result"];
    std::vector<Tensor*> results;
    for (Value& item : result.is_tuple() ? std::span(result.items) : std::span(&result, 1)) {
        if (item.is_array()) {
            static_cast<void>(site.dense(item));
            count(*results.emplace_back(&item.tensor));
        }
    }
    constexpr double steps = 8; // for each element: a guess, between a copy and a maths function
    const Work work{
        .dtype = dtype, .elements = elements, .flops = steps * elements, .unsure = true};
    const Tensor first =
        site.builder.routine(work, operands, results.empty() ? Shape{} : results[0]->shape,
                             results.empty() ? dtype : results[0]->dtype);
    site.builder.last().function = F::arithmetic;
    site.builder.last().evaluations = work.flops;
    for (Tensor* tensor : results) {
        *tensor =
            tensor == results.front() ? first : site.builder.also(tensor->shape, tensor->dtype);
    }
    return result;
}

constexpr std::string_view as_it_is = "all: a";
constexpr std::string_view as_nothing = "all: None";

constexpr std::array host_rows{
    row("float int bool complex", "a=0, imag=0", read_number).spelled("all: a.item()"),
    row(".item", "a, *position", read_number).spelled("all: a.item()"),
    row(".tolist .cpu .get np.asnumpy jax.device_get", "a", read_array).spelled(as_it_is),
    row("detach .detach .cuda .numpy .pin_memory .requires_grad_ .block_until_ready jax.device_put "
        "jax.block_until_ready lax.stop_gradient",
        "a, *options, **", unchanged)
        .spelled(as_it_is),
    row("torch.cuda.synchronize .synchronize np.cuda.runtime.deviceSynchronize "
        "np.cuda.Stream.null.synchronize torch.mps.synchronize jax.effects_barrier "
        "torch.cuda.empty_cache torch.cuda.set_device torch.set_grad_enabled torch.no_grad "
        "torch.inference_mode torch.set_num_threads np.errstate np.seterr jax.config.update",
        "*options, **", nothing)
        .spelled(as_nothing),
    row("torch.device np.cuda.Device np.cuda.get_current_stream torch.cuda.current_stream "
        "jax.devices",
        "*options, **", device_rule)
        .spelled(as_nothing),
    row("torch.cuda.is_available", "", yes),
    row("time.perf_counter time.time time.monotonic", "", clock_rule),
    row("size numel +size +shape +ndim .size .numel .nelement .dim torch.numel", "a, axis=None",
        size_rule),
    row("np.dtype *result_type *promote_types *finfo *iinfo", "*types", type_rule),
    row("+isscalar +iscomplexobj torch.is_complex torch.is_floating_point torch.is_tensor "
        "Tensor.is_contiguous",
        "a", question_rule),
    row("unknown", "name, *operands, result=None, **", unknown_rule),
};

} // namespace

Family host_family() {
    return {"Waits, devices and questions", host_rows};
}

} // namespace gpuadvise::ops
