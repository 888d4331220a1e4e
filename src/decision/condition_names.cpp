#include "decision/condition_names.hpp"

#include "core/text.hpp"
#include "decision/condition_values.hpp"
#include "gpuadvise/core/format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gpuadvise::advice {
namespace {

/// A stage called "leapfrog step" is stages.leapfrog_step in a condition.
std::string as_identifier(std::string_view name) {
    std::string identifier(name);
    std::replace_if(
        identifier.begin(), identifier.end(),
        [](char c) {
            return static_cast<unsigned char>(c) < 0x80 && !is_letter(c) && !is_digit(c);
        },
        '_');
    return identifier;
}

std::string shown_number(const ConditionName& value) {
    using Type = ConditionName::Type;
    constexpr double largest_exact_count = 1e15;
    constexpr int stated_digits = 6;
    const double number = value.number;
    switch (value.type) {
    case Type::flag:
        return number == 0 ? "false" : "true";
    case Type::ratio:
        return number > 0 && number < 1 ? "1/" + format_number(1 / number) : format_number(number);
    case Type::bytes:
        return format_bytes(number);
    case Type::byte_rate:
        return format_rate(number);
    case Type::flop_rate:
        return format_flops(number);
    case Type::seconds:
        return format_seconds(number);
    case Type::estimate:
    case Type::flops:
        return format_number(number);
    default:
        return number == std::floor(number) && std::abs(number) < largest_exact_count
                   ? format_count(number)
                   : fmt::format("{:.{}g}", number, stated_digits);
    }
}

std::string what_it_needs(std::string_view name) {
    constexpr std::array<std::pair<std::string_view, const char*>, 5> needs{{
        {"cost.best_cpu", R"(set "gpu" to a cloud such as "aws")"},
        {"cost.", R"(name instances, or give "price_per_hour")"},
        {"payback.", R"(give prices, "runs_per_month" and "port_cost")"},
        {"buying.", R"(give the GPU a "purchase_price")"},
        {"latency.", R"(give "items" and "latency_budget")"},
    }};
    const auto* found =
        std::ranges::find_if(needs, [&](auto& one) { return name.starts_with(one.first); });
    return found != needs.end() ? found->second : "add that key";
}

/// Throws unless `literal` is one of `words`.
void require_keyword(const ConditionName& value, const json::Value& literal, Words words) {
    const auto spelt = [&](std::string_view word) { return same_keyword(word, literal.string); };
    if (std::none_of(words.begin(), words.end(), spelt)) {
        const std::string nearest = did_you_mean(literal.string, words);
        throw InputError(
            literal.place,
            fmt::format("{} is never {}", in_quotes(value.name), in_quotes(literal.string)),
            nearest.empty() ? "it is one of " + join_words(words) : nearest);
    }
}

} // namespace

Reading ConditionName::reading() const {
    if (is_text()) {
        return {name, json::string(text), text};
    }
    if (std::isinf(number)) {
        return {name, {}, "never"};
    }
    return {name, type == Type::flag ? json::boolean(number != 0) : json::number(number),
            shown_number(*this)};
}

ConditionNames::ConditionNames(const workload::Workload& workload, const study::Result& result,
                               const profiles::Catalog& catalog)
    : workload_(&workload), result_(&result), catalog_(&catalog),
      names_(job_names(workload, result)) {}

/// The names of the stage or the array that `name` reaches into, if it does.
std::vector<ConditionName> ConditionNames::names_inside(std::string_view name) const {
    const std::size_t first = name.find('.');
    const std::size_t last = name.rfind('.');
    if (first == last) {
        return {};
    }
    const std::string prefix(name.substr(0, last + 1));
    const std::string_view member = name.substr(first + 1, last - first - 1);
    if (same_keyword(name.substr(0, first), "stages")) {
        for (std::size_t at = 0; at < workload_->stages.size(); ++at) {
            if (as_identifier(workload_->stages[at].name) == member) {
                return stage_names(prefix, *workload_, *result_, at);
            }
        }
    } else if (same_keyword(name.substr(0, first), "arrays")) {
        for (std::size_t at = 0; at < workload_->arrays.size(); ++at) {
            if (workload_->arrays[at].name == member) {
                return array_names(prefix, *workload_, *result_, at);
            }
        }
    }
    return {};
}

ConditionName ConditionNames::find(const std::string& name, const Place& place) const {
    constexpr std::string_view params = "params.";
    const auto param = workload_->params.find(
        std::string_view(name).substr(to_lower(name).starts_with(params) ? params.size() : 0));
    if (param != workload_->params.end()) {
        return {name, ConditionName::Type::number, param->second};
    }
    const std::vector<ConditionName> inside = names_inside(name);
    for (const ConditionName& known : inside.empty() ? names_ : inside) {
        if (!same_keyword(known.name, name)) {
            continue;
        }
        if (known.type == ConditionName::Type::absent) {
            throw InputError(place, fmt::format("this workload has no {}", in_quotes(name)),
                             what_it_needs(known.name) + ", or remove it from the condition");
        }
        return known;
    }
    throw unknown(name, place);
}

InputError ConditionNames::unknown(const std::string& name, const Place& place) const {
    std::vector<std::string> known;
    const std::vector<ConditionName> inside = names_inside(name);
    for (const ConditionName& entry : inside.empty() ? names_ : inside) {
        known.push_back(entry.name);
    }
    if (inside.empty()) {
        for (const auto& param : workload_->params) {
            known.push_back((name.starts_with("params.") ? "params." : "") + param.first);
        }
        for (const workload::Stage& stage : workload_->stages) {
            known.push_back("stages." + as_identifier(stage.name) + ".on");
        }
        for (const workload::Array& array : workload_->arrays) {
            known.push_back("arrays." + array.name + ".elements");
        }
    }
    const std::vector<std::string_view> all(known.begin(), known.end());
    std::string fix = did_you_mean(name, all);
    if (fix.empty()) {
        const std::string group = name.substr(0, name.find('.')) + '.';
        std::vector<std::string_view> related;
        std::copy_if(all.begin(), all.end(), std::back_inserter(related),
                     [&](std::string_view entry) { return entry.starts_with(group); });
        constexpr std::size_t most_listed = 50;
        related.resize(std::min(related.size(), most_listed));
        fix = related.empty() ? "use gpu.*, cpu.*, speedup.*, vram.*, cost.*, payback.*, buying.*, "
                                "latency.*, verdict, a param or a key of "
                                "the file, and put text in quotes: verdict == 'gpu'"
                              : "there are " + join_words(related, "and");
    }
    return {place, fmt::format("unknown name {} in a condition", in_quotes(name)), fix};
}

/// The file's own GPUs count as known, as they may be parts that it defines.
bool ConditionNames::names_this_gpu(const json::Value& literal) const {
    const auto called = [&](const std::shared_ptr<const profiles::Gpu>& gpu) {
        return same_keyword(gpu->name, literal.string) || same_keyword(gpu->id, literal.string);
    };
    if (called(result_->gpu)) {
        return true;
    }
    for (const json::Value& spec : workload_->gpus) {
        const auto listed = catalog_->gpus(spec);
        if (std::any_of(listed.begin(), listed.end(), called)) {
            return false;
        }
    }
    const auto named = catalog_->gpus(literal);
    return std::any_of(named.begin(), named.end(),
                       [&](const auto& gpu) { return gpu->id == result_->gpu->id; });
}

std::vector<std::string> ConditionNames::known_for_gpus(std::string profiles::Gpu::*field) const {
    std::vector<json::Value> specs = workload_->gpus;
    specs.push_back(json::string("all"));
    std::vector<std::string> known;
    for (const json::Value& spec : specs) {
        for (const auto& gpu : catalog_->gpus(spec)) {
            const std::string& text = (*gpu).*field;
            if (!text.empty() && std::find(known.begin(), known.end(), text) == known.end()) {
                known.push_back(text);
            }
        }
    }
    return known;
}

bool ConditionNames::spells(const ConditionName& value, const std::string& literal,
                            const Place& place) const {
    using Type = ConditionName::Type;
    if (same_keyword(value.text, literal)) {
        return true;
    }
    json::Value spelt = json::string(literal);
    spelt.place = place;
    switch (value.type) {
    case Type::keyword:
        require_keyword(value, spelt, value.keywords);
        return false;
    case Type::precision:
        if (const auto type = dtype_named(literal)) {
            return name_of(*type) == value.text;
        }
        require_keyword(value, spelt,
                        std::array<std::string_view, 4>{"fp64", "fp32", "fp16", "bf16"});
        return false;
    case Type::runtime:
        return catalog_->runtime(literal, place) == catalog_->runtime(value.text);
    case Type::gpu:
        return names_this_gpu(spelt);
    case Type::cpu:
        return catalog_->cpu(spelt)->id == result_->cpu->id;
    case Type::gpu_vendor:
    case Type::gpu_architecture: {
        const auto known = known_for_gpus(
            value.type == Type::gpu_vendor ? &profiles::Gpu::vendor : &profiles::Gpu::architecture);
        require_keyword(value, spelt, std::vector<std::string_view>(known.begin(), known.end()));
        return false;
    }
    default:
        return false;
    }
}

} // namespace gpuadvise::advice
