#pragma once

#include "core/reading.hpp"
#include "gpuadvise/advice/condition.hpp"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gpuadvise::advice {

/// One name that a condition may use, with its current value.
struct ConditionName {
    /// How the value is shown and, for text, what it may be compared with.
    enum class Type : std::uint8_t {
        number,
        estimate,
        ratio,
        bytes,
        byte_rate,
        flops,
        flop_rate,
        seconds,
        frequency,
        power,
        flag,
        keyword, ///< one of `keywords`
        precision,
        runtime,
        gpu,
        cpu,
        gpu_vendor,
        gpu_architecture,
        free_text,
        absent, ///< a key that has no value in this workload
    };

    std::string name;
    Type type = Type::number;
    double number = 0;
    std::string text;
    Words keywords;

    [[nodiscard]] bool is_text() const { return type >= Type::keyword; }
    [[nodiscard]] Reading reading() const;
};

/// Everything that a condition can ask about one result. It refers to its arguments.
class ConditionNames {
public:
    ConditionNames(const workload::Workload& workload, const study::Result& result,
                   const profiles::Catalog& catalog);

    /// Throws InputError for a name that is unknown, or has no value here.
    [[nodiscard]] ConditionName find(const std::string& name, const Place& place) const;
    /// Whether a text value is what `literal` spells. Throws InputError if it never could be.
    [[nodiscard]] bool spells(const ConditionName& value, const std::string& literal,
                              const Place& place) const;

private:
    [[nodiscard]] std::vector<ConditionName> names_inside(std::string_view name) const;
    [[nodiscard]] InputError unknown(const std::string& name, const Place& place) const;
    [[nodiscard]] bool names_this_gpu(const json::Value& literal) const;
    [[nodiscard]] std::vector<std::string> known_for_gpus(std::string profiles::Gpu::*field) const;

    const workload::Workload* workload_;
    const study::Result* result_;
    const profiles::Catalog* catalog_;
    std::vector<ConditionName> names_; ///< all but the params, the stages and the arrays
};

} // namespace gpuadvise::advice
