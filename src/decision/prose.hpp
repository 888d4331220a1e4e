#pragma once

#include "gpuadvise/advice/cause.hpp"
#include "gpuadvise/report/record.hpp"

#include <string>
#include <vector>

namespace gpuadvise::report {

struct Consequence {
    bool good = true;
    std::string clause; ///< in lower case, without a full stop
};

/// The sentences of a drafted record that stand outside its live blocks. They quote the workload
/// file but no figure of the model, which would go stale there. It refers to `record`.
class AdrProse {
public:
    explicit AdrProse(const Record& record);

    [[nodiscard]] bool chose_gpu() const { return chose_gpu_; }
    [[nodiscard]] std::string title() const;
    [[nodiscard]] std::string status() const; ///< "accepted" or "proposed"
    [[nodiscard]] std::string job() const;
    [[nodiscard]] std::string question() const;
    [[nodiscard]] std::vector<std::string> drivers() const;
    [[nodiscard]] std::string option(bool gpu) const; ///< "keep the job on the CPU"
    [[nodiscard]] std::string reason() const;         ///< a clause that follows "because"
    /// What the verdict leaves open or contradicts; empty where it backs the choice.
    [[nodiscard]] std::string caveat() const;
    [[nodiscard]] std::vector<Consequence> consequences(bool gpu) const;
    /// Changes that would remove a cause of the verdict, for a file without `revisit`.
    [[nodiscard]] std::vector<std::string> triggers() const;

private:
    const Record* record_;
    const study::Result* best_;
    std::vector<advice::Cause> causes_;
    const advice::BaselineAnswer* rival_; ///< a baseline that no GPU clearly beats, or null
    bool chose_gpu_;
    bool backed_; ///< the verdict is clearly on the side of the choice
};

} // namespace gpuadvise::report
