#pragma once

#include "gpuadvise/workload/workload.hpp"

#include <map>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

/// What code does with its names, which is known before any type is.
namespace gpuadvise::program {

struct NameUse {
    int reads = 0;
    bool written = false;      ///< as a whole or in part
    bool bound = false;        ///< on every path so far, to a value of the code's own
    bool read_first = false;   ///< its value comes from before: an earlier stage, or the last pass
    bool written_last = false; ///< nothing in the code reads its last value
    bool accumulated = true;   ///< every write adds to it, multiplies it or takes an extreme
};
using NameUses = std::map<std::string_view, NameUse>;

NameUses names_used(std::span<const expr::Statement> code);
/// With those of `reads` and `writes`.
NameUses names_used(const workload::Stage& stage);

/// Whether the passes of a `for` loop could run side by side: each writes only its own part of an
/// array and reads no other's, and hands on nothing but a running result.
bool passes_are_independent(const expr::Statement& loop, const NameUses& uses);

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
    /// The `def` or `import` of any stage that gives this name, or null.
    [[nodiscard]] const expr::Statement* definition(std::string_view name) const;
    /// Whether they number and keep the same names.
    bool operator==(const Symbols& other) const {
        return names_ == other.names_ && outlives_ == other.outlives_ &&
               assigned_ == other.assigned_;
    }

private:
    std::uint32_t add(std::string_view name);

    std::unordered_map<std::string_view, std::uint32_t> numbers_;
    std::map<std::string_view, const expr::Statement*> definitions_;
    std::vector<std::string_view> names_;
    std::vector<bool> outlives_;
    std::vector<bool> assigned_;
};

} // namespace gpuadvise::program
