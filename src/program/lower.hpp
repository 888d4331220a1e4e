#pragma once

#include "gpuadvise/workload/workload.hpp"
#include "ops/value.hpp"

#include <string_view>
#include <unordered_map>
#include <vector>

/// Array code to a graph of primitive operations, for the types that its names have on entry.
namespace gpuadvise::program {

using namespace ops;

/// Every name that a workload declares or assigns, numbered. Declared arrays come first, in order.
class Symbols {
public:
    /// With `keep_all`, names that no later stage reads outlive their stage too.
    explicit Symbols(const workload::Workload& workload, bool keep_all = false);

    [[nodiscard]] std::uint32_t find(std::string_view name) const; ///< or `nowhere`
    [[nodiscard]] std::size_t size() const { return names_.size(); }
    [[nodiscard]] const std::vector<std::string_view>& names() const { return names_; }
    [[nodiscard]] bool outlives_stage(std::uint32_t symbol) const { return outlives_[symbol]; }
    [[nodiscard]] bool assigned(std::uint32_t symbol) const { return assigned_[symbol]; }

private:
    std::uint32_t add(std::string_view name);
    void scan(const workload::Stage& stage);

    std::unordered_map<std::string_view, std::uint32_t> numbers_;
    std::vector<std::string_view> names_;
    std::vector<bool> outlives_;
    std::vector<bool> assigned_;
};

struct Binding {
    std::uint32_t symbol = 0;
    Value value;
    /// Of a write: the memory that the name holds, which is none for a view of a constant input.
    /// Of a read: 0 where only its shape is used.
    double bytes = 0;
};

struct Lowered {
    double batch = -1;              ///< that it was lowered for
    bool keeps_float_width = false; ///< likewise
    Graph graph;
    std::vector<Binding> reads;
    std::vector<Binding> writes; ///< those that outlive the stage
};

struct Environment {
    const Symbols& symbols;
    const std::vector<Value>& values; ///< by symbol; Is::none until it is assigned
    const workload::Scope& scope;
    DType precision = DType::fp64;
    double batch = 0;
    bool keeps_float_width = false; ///< see profiles::Traits
};

/// Throws InputError for an unknown name or function, or shapes that do not fit.
Lowered lower(const workload::Stage& stage, const Environment& environment);

double bytes_in(const Value& value);
/// Whether each name still has the shape and type with which it was read.
bool still_hold(const std::vector<Binding>& reads, const std::vector<Value>& values);

} // namespace gpuadvise::program
