#include "decision/condition_values.hpp"

#include "study/economics.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace gpuadvise::advice {
namespace {

using NameType = ConditionName::Type;
template <std::size_t Size> using Keywords = std::array<std::string_view, Size>;

// Each in the order of its enum.
constexpr Keywords<4> verdict_keywords{"gpu", "cpu-only", "too-close", "vram-exceeded"};
constexpr Keywords<6> bound_keywords{"compute", "memory", "launch", "transfer", "host", "io"};
constexpr Keywords<4> pattern_keywords{"resident", "once", "per-batch", "per-iteration"};
constexpr Keywords<2> loop_keywords{"host", "compiled"};
constexpr Keywords<2> choice_keywords{"cpu-only", "gpu"};
constexpr Keywords<3> each_keywords{"iteration", "batch", "job"};
constexpr Keywords<2> side_keywords{"gpu", "host"};

constexpr Keywords<6> gpu_categories{"datacenter", "workstation", "desktop",
                                     "laptop",     "embedded",    "integrated"};
constexpr Keywords<4> cpu_categories{"server", "workstation", "desktop", "laptop"};

/// Collects names under one prefix.
struct NameList {
    std::string prefix;
    std::vector<ConditionName> names;

    void number(const std::string& name, double value, NameType type = NameType::number) {
        names.push_back({prefix + name, type, value});
    }
    void flag(const std::string& name, bool value) { number(name, value ? 1 : 0, NameType::flag); }
    void text(const std::string& name, std::string_view value, NameType type, Words words = {}) {
        names.push_back({prefix + name, type, 0, std::string(value), words});
    }
    template <typename Enum> void keyword(const std::string& name, Enum value, Words words) {
        text(name, words[static_cast<std::size_t>(value)], NameType::keyword, words);
    }
    void interval(const std::string& name, const Interval& value, NameType type) {
        number(name, value.mid, type);
        number(name + ".low", value.low, type);
        number(name + ".mid", value.mid, type);
        number(name + ".high", value.high, type);
    }
    /// The bare name is the GPU version's, which is the one that a decision is about.
    template <typename T, typename Add>
    void by_side(const std::string& name, const workload::BySide<T>& value, const Add& add) {
        add(name, value.gpu);
        add(name + ".cpu", value.cpu);
        add(name + ".gpu", value.gpu);
    }
};

NameType type_if(bool present, NameType type) {
    return present ? type : NameType::absent;
}

workload::Scope scope_with_batch(const workload::Workload& workload, const study::Result& result) {
    workload::Scope scope = workload.params;
    if (result.items > 0) {
        scope["batch"] = result.batch_size.gpu;
    }
    return scope;
}

void add_gpu_names(NameList& list, const study::Result& result) {
    const profiles::Gpu& gpu = *result.gpu;
    list.text("gpu", gpu.name, NameType::gpu);
    list.text("gpu.name", gpu.name, NameType::gpu);
    list.text("gpu.id", gpu.id, NameType::gpu);
    list.text("gpu.vendor", gpu.vendor, NameType::gpu_vendor);
    list.text("gpu.architecture", gpu.architecture, NameType::gpu_architecture);
    list.text("gpu.category", gpu.category, NameType::keyword, gpu_categories);
    list.number("gpu.fp64", gpu.fp64, NameType::flop_rate);
    list.number("gpu.fp32", gpu.fp32, NameType::flop_rate);
    list.number("gpu.fp16", gpu.fp16, NameType::flop_rate);
    list.number("gpu.fp64_ratio", gpu.fp64_ratio, NameType::ratio);
    list.number("gpu.fp64_tensor", gpu.fp64_tensor, NameType::flop_rate);
    list.number("gpu.tf32_tensor", gpu.tf32_tensor, NameType::flop_rate);
    list.number("gpu.fp16_tensor", gpu.fp16_tensor, NameType::flop_rate);
    list.number("gpu.bf16_tensor", gpu.bf16_tensor, NameType::flop_rate);
    list.number("gpu.memory", gpu.memory, NameType::bytes);
    list.number("gpu.memory_in_use", gpu.memory_in_use, NameType::bytes);
    list.number("gpu.context_memory", gpu.context_memory, NameType::bytes);
    list.number("gpu.bandwidth", gpu.bandwidth, NameType::byte_rate);
    list.number("gpu.link", result.link().upload, NameType::byte_rate);
    list.flag("gpu.unified", result.link().unified);
    list.number("gpu.l2", gpu.l2, NameType::bytes);
    list.number("gpu.sm_count", gpu.sm_count);
    list.number("gpu.cores", gpu.cores);
    list.number("gpu.clock", gpu.clock, NameType::frequency);
    list.number("gpu.count", gpu.count);
    list.number("gpu.power", gpu.power, NameType::power);
}

void add_cpu_names(NameList& list, const profiles::Cpu& cpu) {
    list.text("cpu", cpu.name, NameType::cpu);
    list.text("cpu.name", cpu.name, NameType::cpu);
    list.text("cpu.id", cpu.id, NameType::cpu);
    list.text("cpu.category", cpu.category, NameType::keyword, cpu_categories);
    list.number("cpu.sockets", cpu.sockets);
    list.number("cpu.cores", cpu.cores);
    list.number("cpu.threads", cpu.total_threads());
    list.number("cpu.threads_per_core", cpu.threads / cpu.cores);
    list.number("cpu.clock", cpu.clock, NameType::frequency);
    list.number("cpu.fp64_flops_per_cycle", cpu.fp64_flops_per_cycle);
    list.number("cpu.fp64", cpu.fp64_peak(), NameType::flop_rate);
    list.number("cpu.bandwidth", cpu.bandwidth, NameType::byte_rate);
    list.number("cpu.l3", cpu.l3, NameType::bytes);
    list.number("cpu.memory", cpu.memory, NameType::bytes);
    list.number("cpu.power", cpu.power, NameType::power);
}

void add_answer_names(NameList& list, const study::Result& result) {
    list.keyword("verdict", result.verdict, verdict_keywords);
    list.keyword("verdict.kind", result.verdict, verdict_keywords);
    list.keyword("bound", result.bound, bound_keywords);
    list.interval("speedup", result.speedup, NameType::estimate);
    list.interval("cpu_seconds", result.cpu_seconds, NameType::seconds);
    list.interval("gpu_seconds", result.gpu_seconds, NameType::seconds);
    list.number("vram.needed_bytes", result.vram.needed_bytes, NameType::bytes);
    list.number("vram.usable_bytes", result.vram.usable_bytes, NameType::bytes);
    list.number("vram.context_bytes", result.vram.context_bytes, NameType::bytes);
    list.number("vram.cards_needed", result.cards_needed());
    list.flag("vram.fits", result.fits());
}

void add_run_names(NameList& list, const workload::Workload& file, const study::Result& result) {
    const NameType with_items = type_if(result.items > 0, NameType::number);
    list.text("precision", name_of(file.precision), NameType::precision);
    list.by_side("runtime", file.runtime, [&](const std::string& name, const workload::Name& side) {
        list.text(name, side.text, NameType::runtime);
    });
    list.by_side("fuse", file.fuse,
                 [&](const std::string& name, bool side) { list.flag(name, side); });
    list.by_side("loop", file.loop, [&](const std::string& name, workload::Loop side) {
        list.keyword(name, side, loop_keywords);
    });
    list.by_side("workers", result.workers,
                 [&](const std::string& name, double side) { list.number(name, side); });
    list.by_side("batch_size", result.batch_size, [&](const std::string& name, double side) {
        list.number(name, side, with_items);
    });
    list.number("items", result.items, with_items);
    list.number("threads", result.threads);
    list.number("iterations", result.iterations);
    list.keyword("transfer", file.transfer.pattern, pattern_keywords);
    list.keyword("transfer.pattern", file.transfer.pattern, pattern_keywords);
    list.flag("transfer.pinned", file.transfer.pinned);
    list.flag("transfer.overlap", file.transfer.overlap);
    list.flag("transfer.count_pinning", file.transfer.count_pinning);
    list.flag("cold_start", file.cold_start);
}

void add_stated_names(NameList& list, const workload::Workload& file, const study::Result& result) {
    const auto stated = [&](const std::optional<workload::CountRange>& range) {
        return range ? range->value(scope_with_batch(file, result)) : Interval{};
    };
    list.interval("sync_time", stated(file.sync_time), NameType::seconds);
    list.interval("cpu_time", stated(file.cpu_time),
                  type_if(file.cpu_time.has_value(), NameType::seconds));
    list.interval("kernel_speedup", stated(file.kernel_speedup),
                  type_if(file.kernel_speedup.has_value(), NameType::number));
    list.text("name", file.name, NameType::free_text);
    list.number("min_speedup", file.min_speedup);
    list.number("reserve", file.reserve);
    if (file.decision.choice) {
        list.keyword("decision", *file.decision.choice, choice_keywords);
    } else {
        list.number("decision", 0, NameType::absent);
    }
}

void add_money_names(NameList& list, const workload::Workload& file, const study::Result& result) {
    const auto economics = study::economics_of(file, result);
    const study::Economics known = economics ? *economics : study::Economics{};
    const auto estimate = [&](const std::string& name, const std::optional<Interval>& value) {
        list.interval(name, value.value_or(Interval{}),
                      type_if(value.has_value(), NameType::estimate));
    };
    for (const auto& [side, bill] : {std::pair("cpu", &known.cpu), std::pair("gpu", &known.gpu)}) {
        list.number(std::string("price_per_hour.") + side, *bill ? (*bill)->tariff.rent : 0,
                    type_if(*bill && (*bill)->rented(), NameType::number));
        estimate(std::string("cost.") + side, *bill ? std::optional((*bill)->cost) : std::nullopt);
    }
    if (known.cpu && known.gpu) {
        list.keyword("cost.cheaper", known.cheaper, Words(verdict_keywords).first(3));
    } else {
        list.number("cost.cheaper", 0, NameType::absent);
    }
    estimate("cost.best_cpu", known.best_cpu);
    list.number("cost.cheapest", known.cheapest.value_or(true) ? 1 : 0,
                type_if(known.gpu.has_value(), NameType::flag));
    estimate("payback.monthly_saving",
             known.payback ? std::optional(known.payback->monthly_saving) : std::nullopt);
    estimate("payback.months", known.payback ? known.payback->months : std::nullopt);
    estimate("buying.hours_per_month",
             known.buying ? std::optional(known.buying->hours_per_month) : std::nullopt);
    estimate("buying.runs_per_month",
             known.buying ? std::optional(known.buying->runs_per_month) : std::nullopt);
    const workload::Budget& budget = file.decision.budget;
    const auto stated = [&](const char* name, const std::optional<double>& value, NameType type) {
        list.number(name, value.value_or(0), type_if(value.has_value(), type));
    };
    stated("runs_per_month", budget.runs_per_month, NameType::number);
    stated("deadline", budget.deadline, NameType::seconds);
    stated("latency_budget", budget.latency, NameType::seconds);
    estimate("port_cost", budget.port_cost);
}

/// A GPU that cannot run a batch never finishes one.
void add_latency_names(NameList& list, const workload::Workload& file,
                       const study::Result& result) {
    constexpr double never = std::numeric_limits<double>::infinity();
    const study::Latency none{{never, never, never}};
    list.by_side(
        "latency", result.latency.value_or(workload::BySide<study::Latency>{none, none}),
        [&](const std::string& name, const study::Latency& side) {
            list.interval(name, side.seconds, type_if(result.items > 0, NameType::seconds));
            list.number(name + ".largest_batch", side.largest_batch.value_or(0),
                        type_if(file.decision.budget.latency.has_value(), NameType::number));
        });
}

} // namespace

std::vector<ConditionName> job_names(const workload::Workload& workload,
                                     const study::Result& result) {
    NameList list;
    add_gpu_names(list, result);
    add_cpu_names(list, *result.cpu);
    add_answer_names(list, result);
    add_run_names(list, workload, result);
    add_stated_names(list, workload, result);
    add_money_names(list, workload, result);
    add_latency_names(list, workload, result);
    return std::move(list.names);
}

std::vector<ConditionName> stage_names(const std::string& prefix,
                                       const workload::Workload& workload,
                                       const study::Result& result, std::size_t position) {
    const workload::Stage& stage = workload.stages[position];
    NameList list{prefix};
    list.keyword("on", stage.on_host, side_keywords);
    list.keyword("each", stage.each, each_keywords);
    list.number("repeat", stage.repeat.value(scope_with_batch(workload, result)));
    list.flag("skip", stage.skip);
    list.flag("vectorised", stage.vectorised.gpu);
    if (position < result.stages.size()) {
        const study::StageSide& cpu = result.stages[position].cpu;
        const study::StageSide& gpu = result.stages[position].gpu;
        list.number("flops", gpu.flops, NameType::flops);
        list.number("bytes", gpu.bytes, NameType::bytes);
        list.number("kernels", gpu.kernels);
        list.number("cpu_time", cpu.run_seconds, NameType::seconds);
        list.number("gpu_time", gpu.run_seconds, NameType::seconds);
    }
    return std::move(list.names);
}

std::vector<ConditionName> array_names(const std::string& prefix,
                                       const workload::Workload& workload,
                                       const study::Result& result, std::size_t position) {
    const workload::Array& array = workload.arrays[position];
    const workload::Scope scope = scope_with_batch(workload, result);
    double elements = 1;
    for (const workload::Count& dimension : array.shape) {
        elements *= dimension.value(scope);
    }
    NameList list{prefix};
    list.text("dtype", name_of(array.dtype), NameType::precision);
    list.number("elements", array.nonzeros ? array.nonzeros->value(scope) : elements);
    return std::move(list.names);
}

} // namespace gpuadvise::advice
