#pragma once

#include "emit/flow.hpp"
#include "gpuadvise/workload/workload.hpp"

#include <set>
#include <string>

namespace gpuadvise::emit {

/// Chooses random values that the code can work on: indices within what they index, and operands
/// that a factorisation accepts.
class Inputs {
public:
    /// Follows a stage. `names` has the script's name of each variable that comes into it.
    void follow(const Flow& flow, const std::map<std::uint32_t, std::string>& names);
    /// The call that makes an input. `declared` may be null.
    [[nodiscard]] std::string maker(const std::string& name, const ops::Tensor& tensor,
                                    const workload::Array* declared) const;

private:
    using Names = std::set<std::string>;

    void limit(const Value* index, double end);
    void limit_subscript(const Value& whole, std::span<const Value> entries);
    void limit_arguments(const Step& step);

    std::map<std::uint32_t, Names> sources_; ///< the integer inputs behind each variable
    std::map<std::string, Names> written_;   ///< and behind each array that a stage leaves
    std::map<std::string, double> ends_;
    Names factorised_;
};

} // namespace gpuadvise::emit
