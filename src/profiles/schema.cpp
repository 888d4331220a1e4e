#include "profiles/schema.hpp"

#include "core/text.hpp"
#include "gpuadvise/core/format.hpp"
#include "gpuadvise/profiles/hardware.hpp"

#include <array>
#include <cmath>

namespace gpuadvise::profiles {
namespace {

template <typename Part> double& member_of(Profile& profile, double Part::*pointer) {
    return static_cast<Part&>(profile).*pointer;
}

template <auto Member> double& at(Profile& profile) {
    return member_of(profile, Member);
}

constexpr unsigned is_whole = Field::whole;
constexpr unsigned or_zero = Field::may_be_zero;
constexpr unsigned published = Field::on_data_sheets;

constexpr std::array cpu_fields{
    Field{"sockets", Dimension::count, at<&Cpu::sockets>, is_whole},
    Field{"cores", Dimension::count, at<&Cpu::cores>, is_whole | published},
    Field{"efficiency_cores", Dimension::count, at<&Cpu::efficiency_cores>, is_whole | or_zero},
    Field{"threads_per_core", Dimension::count, nullptr, is_whole | Field::derived},
    Field{"vcpus", Dimension::count, nullptr, is_whole | Field::derived},
    Field{"threads", Dimension::count, at<&Cpu::threads>, is_whole | published},
    Field{"clock", Dimension::frequency, at<&Cpu::clock>, published},
    Field{"single_core_clock", Dimension::frequency, at<&Cpu::single_core_clock>},
    Field{"fp64_flops_per_cycle", Dimension::count, at<&Cpu::fp64_flops_per_cycle>, published},
    Field{"vector_bytes", Dimension::count, at<&Cpu::vector_bytes>, is_whole},
    Field{"efficiency_core_speed", Dimension::count, at<&Cpu::efficiency_core_speed>},
    Field{"scalar_speed", Dimension::count, at<&Cpu::scalar_speed>},
    Field{"fp16_instructions", Dimension::count, at<&Cpu::fp16_instructions>, is_whole | or_zero},
    Field{"bf16_instructions", Dimension::count, at<&Cpu::bf16_instructions>, is_whole | or_zero},
    Field{"l1", Dimension::bytes, at<&Cpu::l1>},
    Field{"l2", Dimension::bytes, at<&Cpu::l2>},
    Field{"l3", Dimension::bytes, at<&Cpu::l3>, published | or_zero},
    Field{"bandwidth", Dimension::byte_rate, at<&Cpu::bandwidth>, published},
    Field{"memory", Dimension::bytes, at<&Cpu::memory>},
    Field{"power", Dimension::power, at<&Cpu::power>},
    Field{"l1_rate", Dimension::byte_rate, at<&Cpu::l1_rate>},
    Field{"l2_rate", Dimension::byte_rate, at<&Cpu::l2_rate>},
    Field{"l3_rate", Dimension::byte_rate, at<&Cpu::l3_rate>, 0, "l2_rate"},
    Field{"l3_usable", Dimension::bytes, at<&Cpu::l3_usable>, or_zero},
    Field{"core_l3", Dimension::bytes, at<&Cpu::core_l3>, or_zero, "l3_usable"},
    Field{"core_bandwidth", Dimension::byte_rate, at<&Cpu::core_bandwidth>, 0,
          "achieved_bandwidth"},
    Field{"achieved_bandwidth", Dimension::byte_rate, at<&Cpu::achieved_bandwidth>},
    Field{"memory_latency", Dimension::seconds, at<&Cpu::memory_latency>},
    Field{"page_fault_rate", Dimension::byte_rate, at<&Cpu::page_fault_rate>},
    Field{"huge_page_rate", Dimension::byte_rate, at<&Cpu::huge_page_rate>},
    Field{"thread_wake", Dimension::seconds, at<&Cpu::thread_wake>, or_zero},
    Field{"pageable_upload", Dimension::byte_rate, at<&Cpu::pageable_upload>},
    Field{"pageable_download", Dimension::byte_rate, at<&Cpu::pageable_download>},
    Field{"pageable_cached", Dimension::byte_rate, at<&Cpu::pageable_cached>},
    Field{"pin_rate", Dimension::byte_rate, at<&Cpu::pin_rate>},
    Field{"matrix_fp32", Dimension::flop_rate, at<&Cpu::matrix_fp32>, or_zero},
    Field{"gpu_links", Dimension::count, at<&Cpu::gpu_links>},
    Field{"price_per_hour", Dimension::count, nullptr, Field::derived},
    Field{"purchase_price", Dimension::count, nullptr, Field::derived},
};

constexpr std::array cpu_carries{
    Carry{"cores", "threads"},
    Carry{"cores", "efficiency_cores"},
    Carry{"clock", "single_core_clock", true},
    Carry{"single_core_clock", "l1_rate"},
    Carry{"single_core_clock", "l2_rate"},
    Carry{"l3", "l3_usable"},
    Carry{"l3_usable", "core_l3"},
    Carry{"bandwidth", "achieved_bandwidth"},
};

constexpr std::array gpu_fields{
    Field{"fp64", Dimension::flop_rate, at<&Gpu::fp64>, published | or_zero},
    Field{"fp32", Dimension::flop_rate, at<&Gpu::fp32>, published},
    Field{"fp16", Dimension::flop_rate, at<&Gpu::fp16>},
    Field{"fp64_ratio", Dimension::share, at<&Gpu::fp64_ratio>, or_zero | Field::derived},
    Field{"fp64_tensor", Dimension::flop_rate, at<&Gpu::fp64_tensor>, or_zero},
    Field{"tf32_tensor", Dimension::flop_rate, at<&Gpu::tf32_tensor>, or_zero},
    Field{"fp16_tensor", Dimension::flop_rate, at<&Gpu::fp16_tensor>, or_zero},
    Field{"bf16_tensor", Dimension::flop_rate, at<&Gpu::bf16_tensor>, or_zero},
    Field{"memory", Dimension::bytes, at<&Gpu::memory>, published},
    Field{"memory_in_use", Dimension::bytes, at<&Gpu::memory_in_use>, or_zero},
    Field{"bandwidth", Dimension::byte_rate, at<&Gpu::bandwidth>, published},
    Field{"l2", Dimension::bytes, at<&Gpu::l2>, published},
    Field{"sm_count", Dimension::count, at<&Gpu::sm_count>, is_whole | published},
    Field{"cores", Dimension::count, at<&Gpu::cores>, is_whole},
    Field{"clock", Dimension::frequency, at<&Gpu::clock>},
    Field{"power", Dimension::power, at<&Gpu::power>},
    Field{"achieved_bandwidth", Dimension::byte_rate, at<&Gpu::achieved_bandwidth>},
    Field{"launch_time", Dimension::seconds, at<&Gpu::launch_time>},
    Field{"sync_time", Dimension::seconds, at<&Gpu::sync_time>, or_zero},
    Field{"context_memory", Dimension::bytes, at<&Gpu::context_memory>, or_zero},
    Field{"context_time", Dimension::seconds, at<&Gpu::context_time>, or_zero},
    Field{"usable_memory", Dimension::bytes, at<&Gpu::usable_memory>, 0, "memory"},
    Field{"fp32_tensor", Dimension::flop_rate, at<&Gpu::fp32_tensor>, or_zero},
    Field{"load_clock", Dimension::frequency, at<&Gpu::load_clock>},
    Field{"full_power", Dimension::power, at<&Gpu::full_power>, or_zero},
    Field{"product_speed", Dimension::count, at<&Gpu::product_speed>},
    Field{"tensor_speed", Dimension::count, at<&Gpu::tensor_speed>},
    Field{"fp16_speed", Dimension::count, at<&Gpu::fp16_speed>},
    Field{"bf16_speed", Dimension::count, at<&Gpu::bf16_speed>},
    Field{"count", Dimension::count, nullptr, is_whole | Field::derived},
    Field{"price_per_hour", Dimension::count, nullptr, Field::derived},
    Field{"purchase_price", Dimension::count, nullptr, Field::derived},
};

constexpr std::array gpu_carries{
    Carry{"fp64_ratio", "fp64"},  Carry{"fp64", "fp64_tensor"},
    Carry{"fp32", "fp16"},        Carry{"fp32", "tf32_tensor"},
    Carry{"fp32", "fp16_tensor"}, Carry{"fp32", "bf16_tensor"},
    Carry{"sm_count", "cores"},   Carry{"bandwidth", "achieved_bandwidth"},
};

constexpr std::array link_fields{
    Field{"rated", Dimension::link_rate, at<&Link::rated>},
    Field{"upload", Dimension::link_rate, at<&Link::upload>},
    Field{"download", Dimension::link_rate, at<&Link::download>},
    Field{"latency", Dimension::seconds, at<&Link::latency>, or_zero},
};

constexpr std::array link_carries{Carry{"rated", "upload"}, Carry{"rated", "download"}};

constexpr std::array storage_fields{
    Field{"rate", Dimension::link_rate, at<&Storage::rate>, published},
    Field{"latency", Dimension::seconds, at<&Storage::latency>, or_zero},
};

/// The last two are a GPU's alone.
constexpr std::array<std::string_view, 12> processor_keys{
    "vendor",   "category", "architecture", "link", "calibrated", "detected",
    "currency", "provider", "region",       "date", "host",       "slice"};
constexpr Words cpu_keys = Words(processor_keys).first(processor_keys.size() - 2);
constexpr std::array<std::string_view, 1> link_keys{"unified"};
constexpr std::array<std::string_view, 4> cpu_categories{"server", "workstation", "desktop",
                                                         "laptop"};
constexpr std::array<std::string_view, 6> gpu_categories{"datacenter", "workstation", "desktop",
                                                         "laptop",     "embedded",    "integrated"};

/// Figures outside these bounds describe no hardware: most often, a unit was left out.
struct Bounds {
    double least;
    double most;
    std::string_view example;
};

Bounds bounds_of(Dimension dimension) {
    switch (dimension) {
    case Dimension::bytes:
        return {1024, 1e24, "16 GiB"};
    case Dimension::byte_rate:
        return {1e5, 1e24, "200 GB/s"};
    case Dimension::link_rate:
        return {1e2, 1e24, "20 GB/s"};
    case Dimension::flop_rate:
        return {1e6, 1e24, "1.3 TFLOP/s"};
    case Dimension::frequency:
        return {1e6, 1e12, "3.2 GHz"};
    case Dimension::seconds:
        return {1e-12, 100, "5 us"};
    case Dimension::share:
        return {1e-4, 1, "1/32"};
    default:
        return {1e-3, 1e7, {}};
    }
}

/// "1/32"
std::optional<double> fraction_in(std::string_view text) {
    const std::size_t slash = text.find('/');
    if (slash == std::string_view::npos) {
        return std::nullopt;
    }
    const auto above = parse_number(trim(text.substr(0, slash)));
    const auto below = parse_number(trim(text.substr(slash + 1)));
    return above && below && *below > 0 ? std::optional(*above / *below) : std::nullopt;
}

/// Caches and memory come in binary sizes, which read best in binary units.
std::string format_size(double size) {
    constexpr std::array<std::pair<double, const char*>, 3> units{
        {{0x1p30, " GiB"}, {0x1p20, " MiB"}, {0x1p10, " KiB"}}};
    for (const auto& [unit, suffix] : units) {
        if (size >= unit && std::fmod(size, 1e6) != 0) {
            return format_number(size / unit, 4) + suffix;
        }
    }
    return format_bytes(size);
}

} // namespace

constexpr Schema cpu_schema{"cpu",       "CPU",    "cpus",        cpu_fields,
                            cpu_carries, cpu_keys, cpu_categories};
constexpr Schema gpu_schema{"gpu",       "GPU",          "gpus",        gpu_fields,
                            gpu_carries, processor_keys, gpu_categories};
constexpr Schema link_schema{"link", "link", "links", link_fields, link_carries, link_keys, {}};
constexpr Schema storage_schema{"storage", "storage", "storage", storage_fields, {}, {}, {}};

std::optional<std::size_t> Schema::position_of(std::string_view name) const {
    for (std::size_t i = 0; i < fields.size(); ++i) {
        if (fields[i].key == name) {
            return i;
        }
    }
    return std::nullopt;
}

double Field::read(const json::Value& value, const std::string& path) const {
    const auto fraction = dimension == Dimension::share ? fraction_in(value.string) : std::nullopt;
    const double number = fraction          ? *fraction
                          : is(may_be_zero) ? read_quantity(value, dimension, path)
                                            : read_positive(value, dimension, path);
    if (number == 0) {
        return 0;
    }
    if (is(whole) && number != std::floor(number)) {
        throw wrong_kind(value, path, "a whole number");
    }
    const Bounds bounds = bounds_of(dimension);
    if (number < bounds.least || number > bounds.most) {
        throw InputError(
            value.place,
            in_quotes(path) + " is " + format(number) + ", which is too " +
                (number < bounds.least ? "small" : "large") + " for any hardware",
            bounds.example.empty() ? "" : "write it like \"" + std::string(bounds.example) + '"');
    }
    return number;
}

std::string Field::format(double value) const {
    if (value == 0) {
        return "none";
    }
    switch (dimension) {
    case Dimension::bytes:
        return format_size(value);
    case Dimension::byte_rate:
    case Dimension::link_rate:
        return format_rate(value, 4);
    case Dimension::flop_rate:
        return format_flops(value, 4);
    case Dimension::seconds:
        return format_seconds(value);
    case Dimension::frequency:
        return value < 1e6 ? format_number(value) + " Hz" : format_number(value / 1e9) + " GHz";
    case Dimension::power:
        return format_number(value) + " W";
    case Dimension::share:
        return value > 0 && value < 1 ? "1/" + format_number(1 / value) : format_number(value);
    default:
        return is(whole) ? format_count(value) : format_number(value);
    }
}

} // namespace gpuadvise::profiles
