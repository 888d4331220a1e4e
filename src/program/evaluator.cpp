#include "program/evaluator.hpp"

#include "gpuadvise/core/format.hpp"
#include "ops/operations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

// Names, faults, limits, and the record of calls.
namespace gpuadvise::program {
namespace {

constexpr double stage_step_limit = 300'000; ///< of evaluation inside loops and functions
constexpr double job_step_limit = 3'000'000;
constexpr std::size_t evaluation_depth_limit = 300;
constexpr std::size_t fault_limit = 20;

bool is_computed(const Value& value) {
    return value.is_array() || (value.is_number() && std::isnan(value.number)) ||
           std::ranges::any_of(value.items, is_computed);
}

} // namespace

Evaluator::Evaluator(const workload::Stage& stage, const Environment& environment)
    : stage_(stage), environment_(environment), builder_(result_.graph, environment.batch) {
    if (environment.keeps_calls) {
        open_calls_.push_back(&result_.calls);
    }
}

Lowered Evaluator::finish() {
    execute(stage_.code);
    leave(0);
    if (top_.returned) {
        bind("result", *top_.returned);
    }
    settle_passes();
    settle_names();
    result_.calls.insert(result_.calls.begin(), input_calls_.begin(), input_calls_.end());
    result_.findings.notes = std::move(graph().notes);
    result_.findings.per_item = graph().per_item;
    result_.library = environment_.library;
    result_.tried = environment_.tried;
    result_.batch = environment_.batch;
    result_.keeps_float_width = environment_.keeps_float_width;
    return std::move(result_);
}

Site Evaluator::site_of(const Expression& expression, const Node& node) {
    return {.builder = builder_,
            .expression = expression,
            .node = node,
            .stage = stage_.name,
            .precision = environment_.precision,
            .keeps_float_width = environment_.keeps_float_width,
            .library = frame_->inside != nullptr ? frame_->inside->library : environment_.library,
            .caller = this,
            .tried = environment_.tried};
}

void Evaluator::begin_call(const Site& site) {
    const Site& shown = frame_->inside != nullptr ? *frame_->inside : site;
    builder_.begin_call(shown.expression.text_of(shown.node));
}

/// Call it while handling the error, which it throws again where reading cannot go on.
void Evaluator::note_fault(const InputError& error) {
    if (refused_ || frame_->inside != nullptr) {
        throw;
    }
    const Diagnostic& fault = error.diagnostics().front();
    const auto repeats = [&](const Diagnostic& other) {
        return (other.place.offset == fault.place.offset &&
                other.place.length == fault.place.length) ||
               other.message == fault.message;
    };
    if (result_.faults.size() < fault_limit && std::ranges::none_of(result_.faults, repeats)) {
        result_.faults.push_back(fault);
    }
}

void Evaluator::refuse(const Site& site, std::string_view message, std::string fix) {
    refused_ = true;
    site.fail(message, std::move(fix));
}

void Evaluator::charge(const Site& site, double steps) {
    steps_ += steps;
    const bool in_job =
        environment_.steps != nullptr && (*environment_.steps += steps) > job_step_limit;
    if (steps_ > stage_step_limit || in_job) {
        refuse(site,
               fmt::format("its calls and loops multiply beyond the limit of {} steps",
                           format_count(in_job ? job_step_limit : stage_step_limit)),
               "write work that recurs as a loop, or run the program with `gpuadvise trace`");
    }
}

double Evaluator::steps_to_copy() const {
    double items = 0;
    for (const auto& entry : frame_->names) {
        items += 1 + items_in(entry.second);
    }
    return items / 8;
}

Evaluator::Level::Level(Evaluator& evaluator, const Site& site) : depth_(&evaluator.depth_) {
    if (*depth_ >= evaluation_depth_limit) {
        evaluator.refuse(site,
                         fmt::format("calls and blocks nest deeper than the limit of {} levels",
                                     evaluation_depth_limit),
                         "run the program with `gpuadvise trace`");
    }
    ++*depth_;
}

Value* Evaluator::local(std::string_view name) {
    for (Frame* frame = frame_; frame != nullptr; frame = frame->outer) {
        if (const auto found = frame->names.find(name); found != frame->names.end()) {
            return &found->second;
        }
    }
    const auto input = frame_->inside == nullptr ? inputs_.find(name) : inputs_.end();
    return input != inputs_.end() ? &input->second : nullptr;
}

/// What a name holds, without bringing it into the stage.
std::optional<Value> Evaluator::peek(std::string_view name) {
    if (const Value* value = local(name)) {
        return *value;
    }
    if (frame_->inside != nullptr) {
        return std::nullopt;
    }
    const std::uint32_t symbol = environment_.symbols.find(name);
    if (symbol != nowhere && is_defined(environment_.values[symbol])) {
        return *environment_.values[symbol];
    }
    if (const auto param = environment_.scope.find(name); param != environment_.scope.end()) {
        const bool whole = param->second == std::floor(param->second);
        return Value::of(param->second, whole ? DType::int64 : DType::fp64);
    }
    return std::nullopt;
}

std::optional<Value> Evaluator::find(std::string_view name) {
    if (const Value* found = local(name)) {
        Value value = *found;
        each_tensor(value, [&](Tensor& tensor) { tensor.buffer = builder_.latest(tensor.buffer); });
        return value;
    }
    std::optional<Value> value = peek(name);
    if (frame_->inside != nullptr) {
        return value;
    }
    const std::uint32_t symbol = environment_.symbols.find(name);
    if (symbol != nowhere && is_defined(environment_.values[symbol])) {
        result_.reads.push_back({symbol, environment_.values[symbol]});
        each_tensor(*value, [&](Tensor& tensor) {
            tensor.buffer = builder_.import(symbol, tensor.bytes());
        });
        if (!open_calls_.empty() && is_computed(*value)) {
            number_variables(*value);
            input_calls_.push_back({.form = Call::Form::input, .name = name, .result = *value});
        }
        inputs_.emplace(name, *value);
    } else if (const Statement* given = value ? nullptr : environment_.symbols.definition(name)) {
        value = given->kind == StatementKind::imports
                    ? library_value(given->value.root().text, environment_.precision)
                    : define({given, &given->value, &given->value.root(), &top_});
    }
    return value;
}

Value Evaluator::look_up(const Site& site) {
    const std::string& name = site.node.text;
    if (std::optional<Value> value = find(name)) {
        return std::move(*value);
    }
    if (std::optional<Value> constant = library_constant("", name, environment_.precision)) {
        return std::move(*constant);
    }
    if (has_word("device key __name__ list tuple dict str", name)) {
        return {.is = name == "__name__" ? Value::Is::text : Value::Is::opaque, .text = name};
    }
    if (has_word("np numpy cp cupy jnp jax torch scipy aten numba nb time", name)) {
        return library_value(usual_module(name, site.library), environment_.precision);
    }
    if (name == "self") {
        site.fail("'self' is not defined",
                  R"(name each array under "arrays", or run the program with `gpuadvise trace`)");
    }
    std::vector<std::string_view> known;
    for (const std::string_view symbol : environment_.symbols.names()) {
        if (peek(symbol)) {
            known.push_back(symbol);
        }
    }
    for (const auto& entry : frame_->names) {
        known.push_back(entry.first);
    }
    for (const auto& param : environment_.scope) {
        known.emplace_back(param.first);
    }
    const std::string near = did_you_mean(name, known);
    site.fail(fmt::format("'{}' is not defined", name),
              near.empty()
                  ? R"(add it to "params" or "arrays", or assign it in an earlier statement)"
                  : near);
}

/// Python frees an array when its last name is bound to something else.
void Evaluator::release(const Value& value) {
    each_tensor(value, [&](const Tensor& tensor) {
        graph().buffers[builder_.latest(tensor.buffer)].held_until =
            static_cast<std::uint32_t>(graph().operations.size());
    });
}

void Evaluator::bind(std::string_view name, Value value) {
    each_tensor(value, [](Tensor& tensor) { tensor.nameless = false; });
    if (!open_calls_.empty() && is_computed(value)) {
        open_calls_.back()->push_back(
            {.form = Call::Form::name, .name = name, .arguments = {value}});
    }
    Value& held = frame_->names[name];
    release(held);
    held = std::move(value);
}

void Evaluator::number_variables(Value& value) {
    if (value.is_array() || (value.is_number() && std::isnan(value.number))) {
        value.tensor.variable = ++variables_;
    } else if (value.is != Value::Is::at) {
        for (Value& item : value.items) {
            number_variables(item);
        }
    }
}

/// Keeps a call whose result is not known in advance. Calls made by `work` become its body.
Value Evaluator::recorded(const Site& site, Call call, const std::function<Value()>& work) {
    open_calls_.push_back(&call.body);
    const std::size_t operations = graph().operations.size();
    try {
        call.result = work();
    } catch (const InputError&) {
        open_calls_.erase(std::ranges::find(open_calls_, &call.body), open_calls_.end());
        throw;
    }
    open_calls_.pop_back();
    Value result = call.result;
    if (result.is == Value::Is::at ||
        (!is_computed(result) && graph().operations.size() == operations)) {
        return result;
    }
    if (!call.body.empty()) {
        call.body.push_back({.form = Call::Form::output, .arguments = {result}});
    }
    const bool in_place = call.form == Call::Form::store ||
                          (call.form == Call::Form::update && call.arguments.front().is_array());
    if (in_place) {
        result.tensor.variable = call.arguments.front().tensor.variable;
    } else {
        number_variables(result);
    }
    call.result = result;
    const Site& shown = frame_->inside != nullptr ? *frame_->inside : site;
    call.place = shown.expression.place_of(shown.node);
    open_calls_.back()->push_back(std::move(call));
    return result;
}

/// A number whose value depends on the data. A script uses the given one in its place.
Value Evaluator::unknown_like(const Value& number) {
    Value unknown = Value::of(std::nan(""), number.tensor.dtype);
    if (std::isnan(number.number)) {
        unknown.tensor.variable = number.tensor.variable;
    } else if (!open_calls_.empty()) {
        number_variables(unknown);
        open_calls_.back()->push_back({.form = Call::Form::operation,
                                       .op = Operator::plus,
                                       .arguments = {number},
                                       .result = unknown});
    }
    return unknown;
}

/// The figure whose text is the longest part of `code`.
std::optional<double> Evaluator::stated(const std::vector<workload::Stated>& figures,
                                        std::string_view code) {
    const workload::Stated* best = nullptr;
    for (const workload::Stated& figure : figures) {
        if ((best == nullptr || figure.code.size() > best->code.size()) &&
            expr::contains_code(code, figure.code)) {
            best = &figure;
        }
    }
    return best != nullptr ? std::optional(best->value.value(environment_.scope)) : std::nullopt;
}

void Evaluator::guess(std::string_view key, std::string_view code, double value) {
    std::vector<Guess>& guesses = result_.findings.guesses;
    if (std::ranges::none_of(
            guesses, [&](const Guess& other) { return other.key == key && other.code == code; })) {
        guesses.push_back({key, code, value});
    }
}

double Evaluator::share(const Site& site, double usual) {
    const Site& shown = frame_->inside != nullptr ? *frame_->inside : site;
    const std::string_view code = shown.expression.text_of(shown.node);
    if (const std::optional<double> given = stated(stage_.shares, code)) {
        return *given;
    }
    // Bounds read from an array, as in data[start[i]:start[i + 1]], deal it out among the passes.
    if (loose_bounds_ && !loops_.empty() && std::isfinite(loops_.back()->trips)) {
        usual = 1 / std::max(1.0, loops_.back()->trips);
    }
    guess("share", code, usual);
    first_guessed_ = std::min(first_guessed_, graph().operations.size());
    return usual;
}

void Evaluator::settle_passes() {
    const std::vector<Passes>& passes = graph().passes;
    if (passes.size() == 1 && first_guessed_ == nowhere) {
        return;
    }
    std::vector<double> times(passes.size(), 1);
    std::vector<bool> assumed(passes.size());
    for (std::size_t pass = 1; pass < passes.size(); ++pass) {
        times[pass] = times[passes[pass].parent] * passes[pass].times;
        assumed[pass] = passes[pass].assumed || assumed[passes[pass].parent];
        result_.python_steps += times[pass] * python_steps_[pass];
    }
    for (std::size_t index = 0; index < graph().operations.size(); ++index) {
        Operation& operation = graph().operations[index];
        operation.unsure = operation.unsure || index >= first_guessed_ ||
                           assumed[graph().segments[operation.segment].passes];
    }
}

void Evaluator::settle_names() {
    const Symbols& symbols = environment_.symbols;
    std::vector<Buffer>& buffers = graph().buffers;
    std::vector<bool> used(buffers.size());
    for (const auto& input : inputs_) {
        release(input.second);
        each_tensor(input.second, [&](const Tensor& tensor) {
            if (buffers[tensor.buffer].successor != nowhere) { // written into, under any name
                top_.names.insert(input);
            }
        });
    }
    for (auto& [name, value] : top_.names) {
        release(value);
        const std::uint32_t symbol = symbols.find(name);
        if (symbol == nowhere || !symbols.outlives_stage(symbol) ||
            value.is == Value::Is::function) {
            continue;
        }
        const auto input = inputs_.find(name);
        const std::uint32_t imported = input != inputs_.end() && input->second.is_array()
                                           ? input->second.tensor.buffer
                                           : nowhere;
        double bytes = 0;
        each_tensor(value, [&](Tensor& tensor) {
            tensor.buffer = builder_.latest(tensor.buffer);
            Buffer& buffer = buffers[tensor.buffer];
            buffer.kept = true;
            buffer.replaces = imported;
            used[tensor.buffer] = true;
            const bool view_of_constant =
                buffer.symbol != nowhere && !symbols.assigned(buffer.symbol);
            bytes += view_of_constant ? 0 : buffer.bytes;
        });
        if (!open_calls_.empty() && is_computed(value)) {
            result_.calls.push_back(
                {.form = Call::Form::output, .name = name, .arguments = {value}});
        }
        result_.writes.push_back({symbol, std::make_shared<const Value>(std::move(value)), bytes});
    }
    for (const Operation& operation : graph().operations) {
        for (const Access& access : operation.reads) {
            used[access.buffer] = true;
        }
        if (operation.base != nowhere) {
            used[operation.base] = true;
        }
    }
    for (Binding& read : result_.reads) {
        bool needed = false;
        each_tensor(inputs_.at(symbols.names()[read.symbol]), [&](const Tensor& tensor) {
            needed = needed || used[tensor.buffer] || !read.value->is_array();
        });
        read.bytes = needed ? bytes_in(*read.value) : 0;
    }
}

} // namespace gpuadvise::program
