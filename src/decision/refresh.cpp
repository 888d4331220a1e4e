#include "core/files.hpp"
#include "core/text.hpp"
#include "gpuadvise/advice/cause.hpp"
#include "gpuadvise/core/error.hpp"
#include "gpuadvise/report/answer.hpp"
#include "gpuadvise/report/live_blocks.hpp"
#include "gpuadvise/report/plots.hpp"
#include "gpuadvise/report/record.hpp"
#include "gpuadvise/report/render.hpp"
#include "gpuadvise/report/values.hpp"
#include "gpuadvise/workload/read.hpp"

#include <fmt/core.h>

#include "decision/draft.hpp"
#include "decision/loading.hpp"
#include "decision/prose.hpp"
#include "gpuadvise/report/sweep.hpp"
#include "gpuadvise/study/evaluate.hpp"
#include "report/market.hpp"
#include "report/parts.hpp"
#include <algorithm>
#include <filesystem>
#include <map>

namespace gpuadvise::report {
namespace {

using MarkerWord = LiveBlock::Word;

/// What a marker asks for: WORKLOAD KIND [PICTURE.svg] [VERSION.json...] [over=AXIS] [KEY=VALUE...]
struct BlockRequest {
    const MarkerWord* file = nullptr;
    std::string kind;
    Place kind_place;
    const MarkerWord* picture = nullptr;
    std::vector<const MarkerWord*> settings;
    std::vector<const MarkerWord*> versions;
    std::vector<const MarkerWord*> axes;
};

std::string block_kind(const MarkerWord& word) {
    std::vector<std::string_view> kinds = table_kinds();
    std::ranges::copy(Prose::kinds(), std::back_inserter(kinds));
    kinds.insert(kinds.end(), {"report", "plot", "sweep", "compare"});
    std::string kind = keyword_form(word.text);
    if (std::find(kinds.begin(), kinds.end(), kind) == kinds.end()) {
        const std::string nearest = did_you_mean(word.text, kinds);
        throw InputError(word.place, "there is no block of the kind " + in_quotes(word.text),
                         !nearest.empty() ? nearest
                                          : "the kinds are " + join_words(kinds, "and") +
                                                "; put a path with spaces in quotes");
    }
    return kind;
}

BlockRequest read_request(const LiveBlock& block) {
    if (block.words.size() < 2) {
        throw InputError(block.place, "this marker needs a workload file and a kind",
                         "for example: <!-- BEGIN_GPUADVISE workload.json verdict -->");
    }
    BlockRequest request{block.words.data(), block_kind(block.words[1]), block.words[1].place};
    for (std::size_t at = 2; at < block.words.size(); ++at) {
        const MarkerWord& word = block.words[at];
        const bool has_axis = request.kind == "sweep" || request.kind == "compare";
        const std::string lower = to_lower(word.text);
        if (has_axis && lower.starts_with("over=")) {
            request.axes.push_back(&word);
        } else if (word.text.find('=') != std::string::npos) {
            request.settings.push_back(&word);
        } else if (lower.ends_with(".json")) {
            request.versions.push_back(&word);
        } else if ((has_axis || request.kind == "plot") && request.picture == nullptr &&
                   lower.ends_with(".svg")) {
            request.picture = &word;
        } else {
            throw InputError(
                word.place, "unexpected " + in_quotes(word.text) + " in this marker",
                "after the kind come a picture's FILE.svg, other versions, and settings such as "
                "gpu=\"RTX 4090\"");
        }
    }
    return request;
}

/// Errors then point at the marker, and a path in the value is relative to the document.
// NOLINTNEXTLINE(misc-no-recursion): the JSON reader limits the depth
void move_to_marker(json::Value& value, const Place& place) {
    value.place = place;
    for (json::Value& item : value.items) {
        move_to_marker(item, place);
    }
    for (json::Member& member : value.members) {
        member.key_place = place;
        move_to_marker(member.value, place);
    }
}

std::string beside_document(const MarkerWord& word, const std::string& path) {
    const std::string joined = join_path(word.place.source->folder, path);
    return joined == "-" ? "./-" : joined;
}

workload::Workload read_requested(const BlockRequest& request, const profiles::Catalog& catalog) {
    const std::string path = beside_document(*request.file, request.file->text);
    if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
        throw InputError(request.file->place, "there is no workload file " + in_quotes(path),
                         "the path in a marker is relative to its document");
    }
    workload::Settings settings;
    for (const MarkerWord* word : request.settings) {
        settings.push_back(
            advice::blaming(word->place, [&] { return workload::parse_setting(word->text); }));
        settings.back().place = word->place;
        move_to_marker(settings.back().value, word->place);
    }
    workload::Workload workload = advice::anchored(workload::read_file(path), settings, catalog);
    if (std::ranges::any_of(settings,
                            [](const auto& one) { return same_keyword(one.key, "gpu"); })) {
        workload.decision.card.reset(); // the block asks about other cards
    }
    for (const MarkerWord* word : request.versions) {
        add_version(workload, {beside_document(*word, word->text), word->place}, settings);
    }
    return workload;
}

Document report_block(const Record& record) {
    Findings findings{
        record.workload,
        record.answer,
        {advice::advise(record.workload, record.answer.results.front(), record.catalog)},
        record.decided,
        runtimes_of(record.workload, record.catalog)};
    if (const auto& measurement = record.workload.measurement) {
        findings.unanchored =
            study::evaluate(*measurement->workload, record.catalog).results.front();
    }
    return Document().add(Preformatted{to_text(answer_document(findings, Extent::screen))});
}

std::vector<advice::Axis> axes_of(const BlockRequest& request) {
    std::vector<advice::Axis> axes;
    for (const MarkerWord* word : request.axes) {
        try {
            axes.push_back(advice::parse_axis(word->text.substr(word->text.find('=') + 1)));
        } catch (const InputError& error) {
            const Diagnostic& fault = error.diagnostics().front();
            throw InputError(word->place, fault.message, fault.fix);
        }
        axes.back().place = word->place;
    }
    return axes;
}

/// The record's own version, then those of its baselines.
std::vector<advice::Version> versions_of(const BlockRequest& request, const Record& record) {
    std::vector<advice::Version> versions{{job_title(record.workload), record.workload}};
    for (const workload::Baseline& baseline : record.workload.decision.baselines) {
        if (baseline.workload) {
            versions.push_back(
                {baseline.name, advice::anchored(workload::read_file(baseline.workload->path),
                                                 baseline.set, record.catalog)});
        }
    }
    if (versions.size() < 2 || request.axes.size() > 1) {
        throw InputError(
            request.kind_place, "a comparison needs another version, and at most one axis",
            "for example: <!-- BEGIN_GPUADVISE a.json compare b.json over=n=10..1e6 -->");
    }
    return versions;
}

/// The document around a block has its own headings, and a picture takes the place of a chart.
Document as_block(Document report, bool has_picture) {
    std::erase_if(report.blocks, [&](const Block& block) {
        const auto* heading = std::get_if<Heading>(&block);
        return (heading != nullptr && heading->level == 1) ||
               (has_picture && std::holds_alternative<Preformatted>(block));
    });
    for (Block& block : report.blocks) {
        if (const auto* heading = std::get_if<Heading>(&block)) {
            block = Paragraph{heading->text + ":"};
        }
    }
    return report;
}

/// Writes the blocks of one document, and evaluates each workload once.
class BlockRefresher {
public:
    BlockRefresher(const profiles::Catalog& catalog, Refreshed& refreshed)
        : catalog_(&catalog), refreshed_(&refreshed) {}

    std::string write(const LiveBlock& block) {
        ++refreshed_->blocks;
        const BlockRequest request = read_request(block);
        Subject& subject = subject_of(request);
        const Record& record = subject.record;
        if (request.kind == "report") {
            return to_markdown(report_block(record));
        }
        if (request.kind == "plot") {
            return to_markdown(plot_block(request, record));
        }
        if (request.kind == "sweep") {
            return to_markdown(sweep_block(request, record));
        }
        if (request.kind == "compare") {
            return to_markdown(compare_block(request, record));
        }
        if (const std::optional<Document> passage = subject.prose.passage(request.kind)) {
            return to_markdown(*passage);
        }
        return to_markdown(record_table(record.answer.market ? shortlisted(record) : record,
                                        request.kind, request.kind_place));
    }

private:
    struct Subject {
        Subject(Record made, const std::string& path, const std::vector<std::string>& words)
            : record(std::move(made)), prose(record, path, words) {}

        Record record;
        Prose prose;
    };

    Subject& subject_of(const BlockRequest& request) {
        std::vector<std::string> words;
        for (const auto* list : {&request.versions, &request.settings}) {
            std::ranges::transform(*list, std::back_inserter(words), &MarkerWord::text);
        }
        const auto key = std::pair(request.file->text, words);
        if (!subjects_.contains(key)) {
            advice::blaming(request.file->place, [&] {
                subjects_.try_emplace(
                    key, make_portable_record(read_requested(request, *catalog_), *catalog_),
                    key.first, words);
            });
        }
        return subjects_.at(key);
    }

    Document plot_block(const BlockRequest& request, const Record& record) {
        if (const auto& market = record.answer.market) {
            return Document().add(drawn(request, market_svg(*market, job_title(record.workload)),
                                        "Cost against time. " + market_heading(*market)));
        }
        const study::Result& best = record.answer.results.front();
        return Document().add(drawn(request, overview_svg(best, job_title(record.workload)),
                                    fmt::format("{} on {}: the time breakdown and the roofline",
                                                best.text(), best.gpu->name)));
    }

    Document sweep_block(const BlockRequest& request, const Record& record) {
        if (request.axes.empty()) {
            throw InputError(
                request.kind_place, "a sweep needs its values",
                "for example: <!-- BEGIN_GPUADVISE job.json sweep over=n=1e3..1e8 -->");
        }
        const advice::Sweep sweep =
            advice::sweep(record.workload, axes_of(request), record.catalog);
        Document block =
            as_block(sweep_document(sweep, "", Format::markdown), request.picture != nullptr);
        if (request.picture != nullptr) {
            block.add(drawn(request, sweep_svg(sweep_plot(sweep, job_title(record.workload))),
                            "The speed-up against " + sweep.axis.key));
        }
        return block;
    }

    /// Versions that share no size are pictured by the first one's breakdown.
    Document compare_block(const BlockRequest& request, const Record& record) {
        const std::vector<advice::Axis> axes = axes_of(request);
        const advice::Comparison comparison = advice::compare(
            versions_of(request, record), axes.empty() ? std::nullopt : std::optional(axes.front()),
            record.catalog);
        Document block = as_block(comparison_document(comparison, Format::markdown), false);
        if (request.picture != nullptr && comparison.axis) {
            block.add(drawn(request, sweep_svg(comparison_plot(comparison)),
                            "The GPU time of each version"));
        } else if (request.picture != nullptr) {
            block.append(plot_block(request, record));
        }
        return block;
    }

    /// Keeps a picture for the caller to write, and gives the link to it.
    Picture drawn(const BlockRequest& request, std::string svg, std::string description) {
        const std::string link =
            request.picture != nullptr
                ? join_path("", request.picture->text)
                : std::filesystem::path(join_path("", request.file->text)).stem().string() + ".svg";
        PictureFile picture{
            std::filesystem::path(beside_document(*request.file, link)).lexically_normal(),
            std::move(svg)};
        std::vector<PictureFile>& pictures = refreshed_->pictures;
        const auto earlier = std::find_if(pictures.begin(), pictures.end(), [&](const auto& other) {
            return other.path == picture.path;
        });
        if (earlier == pictures.end()) {
            pictures.push_back(std::move(picture));
        } else if (earlier->svg != picture.svg) {
            throw InputError(request.kind_place, "two different plots would be " + in_quotes(link),
                             "name another file after 'plot', such as other.svg");
        }
        return {std::move(description), {}, link};
    }

    const profiles::Catalog* catalog_;
    Refreshed* refreshed_;
    std::map<std::pair<std::string, std::vector<std::string>>, Subject> subjects_;
};

} // namespace

Refreshed refresh_document(std::string_view document, const std::string& path,
                           const profiles::Catalog& catalog) {
    Refreshed refreshed;
    BlockRefresher refresher(catalog, refreshed);
    refreshed.text = rewrite_blocks(document, path,
                                    [&](const LiveBlock& block) { return refresher.write(block); });
    return refreshed;
}

} // namespace gpuadvise::report
