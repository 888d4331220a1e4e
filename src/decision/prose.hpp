#pragma once

#include "decision/judgement.hpp"
#include "gpuadvise/advice/cause.hpp"
#include "gpuadvise/advice/remedies.hpp"
#include "gpuadvise/report/record.hpp"
#include "study/market.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuadvise::report {

/// The passages of a decision record. Each is a live block, so that no sentence can outlive the
/// figures behind it. It refers to `record`.
class Prose {
public:
    /// The document names the workload as `path`. `words` are the settings and the other versions
    /// that its markers add, and that the file therefore lacks.
    Prose(const Record& record, std::string path, std::vector<std::string> words);

    Prose(const Prose&) = delete;
    Prose& operator=(const Prose&) = delete;

    static std::vector<std::string_view> kinds();
    /// Empty for a kind that is no passage.
    [[nodiscard]] std::optional<Document> passage(std::string_view kind) const;

    /// It says what was to be decided and not how, so it needs no refreshing.
    [[nodiscard]] std::string title() const;
    /// Whether the choice is between GPU versions: the file's, and its baselines' workloads.
    [[nodiscard]] bool compares_versions() const { return !versions_.empty(); }

private:
    struct Kind {
        std::string_view name;
        Document (Prose::*write)() const;
    };
    struct Consequence {
        bool good = true;
        std::string clause; ///< in lower case, without a full stop
    };
    static const std::vector<Kind>& table();

    [[nodiscard]] Document status() const;
    [[nodiscard]] Document context() const;
    [[nodiscard]] Document drivers() const;
    [[nodiscard]] Document options() const;
    [[nodiscard]] Document decision() const;
    [[nodiscard]] Document outcome() const;
    [[nodiscard]] Document summary() const;
    [[nodiscard]] Document causes() const;
    [[nodiscard]] Document assumptions() const;
    [[nodiscard]] Document consequences() const;
    [[nodiscard]] Document good_and_bad() const;
    [[nodiscard]] Document outlook() const;
    [[nodiscard]] Document reopening() const;
    [[nodiscard]] Document confirmation() const;

    [[nodiscard]] std::string option(bool gpu) const; ///< "keep the job on the CPU"
    [[nodiscard]] std::string reason() const;         ///< a clause that follows "because"
    [[nodiscard]] Document decided(const std::string& opening) const;
    [[nodiscard]] std::vector<Consequence> effects() const;
    [[nodiscard]] std::string threshold() const;
    [[nodiscard]] const advice::Advice& advice() const;

    const Record* record_;
    const workload::Decision* decision_;
    std::string path_;
    std::vector<std::string> words_;
    advice::Judgement judgement_;
    const study::Result* result_;
    std::vector<std::string> versions_; ///< the names of the other GPU versions
    study::Verdict verdict_;            ///< on the question that the record is about
    bool chose_gpu_;                    ///< of versions, the file's own
    mutable std::optional<advice::Advice> advice_;
    /// A better CPU version that beats a GPU which pays, and is proposed in its place; or null.
    const advice::Remedy* preferred_ = nullptr;
    /// Likewise a CPU instance that is clearly cheaper, or that alone will do.
    const study::Contender* rented_ = nullptr;
};

} // namespace gpuadvise::report
