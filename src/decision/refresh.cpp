#include "core/files.hpp"
#include "core/text.hpp"
#include "gpuadvise/advice/cause.hpp"
#include "gpuadvise/advice/cost.hpp"
#include "gpuadvise/core/error.hpp"
#include "gpuadvise/report/answer.hpp"
#include "gpuadvise/report/live_blocks.hpp"
#include "gpuadvise/report/plots.hpp"
#include "gpuadvise/report/record.hpp"
#include "gpuadvise/report/render.hpp"
#include "gpuadvise/report/values.hpp"
#include "gpuadvise/workload/read.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

namespace gpuadvise::report {
namespace {

using MarkerWord = LiveBlock::Word;

/// What a marker asks for: WORKLOAD KIND [PICTURE.svg] [KEY=VALUE...]
struct BlockRequest {
    const MarkerWord* file = nullptr;
    std::string kind;
    Place kind_place;
    const MarkerWord* picture = nullptr;
    std::vector<const MarkerWord*> settings;
};

std::string block_kind(const MarkerWord& word) {
    std::vector<std::string_view> kinds = table_kinds();
    kinds.insert(kinds.end(), {"summary", "causes", "report", "plot"});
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
        if (word.text.find('=') != std::string::npos) {
            request.settings.push_back(&word);
        } else if (request.kind == "plot" && at == 2 && to_lower(word.text).ends_with(".svg")) {
            request.picture = &word;
        } else {
            throw InputError(word.place, "unexpected " + in_quotes(word.text) + " in this marker",
                             "after the kind come a plot's FILE.svg, and settings such as "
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

/// Runs `action`. Its faults that point into no file are those of `word`.
template <typename Action> auto blaming(const MarkerWord& word, const Action& action) {
    try {
        return action();
    } catch (const InputError& error) {
        std::vector<Diagnostic> faults = error.diagnostics();
        for (Diagnostic& fault : faults) {
            if (!fault.place.source || fault.place.source->name == "--set") {
                fault.place = word.place;
            }
        }
        throw InputError(std::move(faults));
    }
}

std::string beside_document(const MarkerWord& word, const std::string& path) {
    const std::string joined = join_path(word.place.source->folder, path);
    return joined == "-" ? "./-" : joined;
}

workload::Workload read_requested(const BlockRequest& request) {
    const std::string path = beside_document(*request.file, request.file->text);
    if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
        throw InputError(request.file->place, "there is no workload file " + in_quotes(path),
                         "the path in a marker is relative to its document");
    }
    workload::Settings settings;
    for (const MarkerWord* word : request.settings) {
        settings.push_back(blaming(*word, [&] { return workload::parse_setting(word->text); }));
        settings.back().place = word->place;
        move_to_marker(settings.back().value, word->place);
    }
    return workload::with_settings(workload::read_file(path), settings);
}

Document summary_block(const Record& record) {
    const study::Result& best = record.answer.results.front();
    const std::size_t gpus = record.answer.results.size();
    std::string text = fmt::format(" on the {}{}. {}", best.gpu->name,
                                   gpus > 1 ? fmt::format(", the best of {} GPUs", gpus) : "",
                                   advice::cause_sentence(record.workload, best));
    if (const auto& prices = record.workload.decision.price_per_hour) {
        if (const auto paying = advice::cost_of(best, *prices).paying_speedup) {
            text += fmt::format(" At these prices the GPU is the cheaper from a speed-up of {}.",
                                format_speedup(*paying));
        }
    }
    return Document().add(Paragraph{"The verdict is " + strong(best.text()) + text});
}

Document causes_block(const Record& record) {
    const study::Result& best = record.answer.results.front();
    Document document;
    if (record.answer.results.size() > 1) {
        document.add(
            Paragraph{"The figures are those of the best card, the " + best.gpu->name + "."});
    }
    List list;
    for (const advice::Cause& cause : advice::causes_of(record.workload, best)) {
        list.items.push_back(strong(cause.title + ".") + (" " + cause.text));
    }
    return document.add(std::move(list));
}

Document report_block(const Record& record) {
    const Findings findings{
        record.workload,
        record.answer,
        {advice::advise(record.workload, record.answer.results.front(), record.catalog)},
        record.decided,
        runtimes_of(record.workload, record.catalog)};
    return Document().add(Preformatted{to_text(answer_document(findings, Extent::screen))});
}

/// Writes the blocks of one document, and evaluates each workload once.
class BlockRefresher {
public:
    BlockRefresher(const profiles::Catalog& catalog, Refreshed& refreshed)
        : catalog_(&catalog), refreshed_(&refreshed) {}

    std::string write(const LiveBlock& block) {
        ++refreshed_->blocks;
        const BlockRequest request = read_request(block);
        const Record& record = record_for(request);
        if (request.kind == "summary") {
            return to_markdown(summary_block(record));
        }
        if (request.kind == "causes") {
            return to_markdown(causes_block(record));
        }
        if (request.kind == "report") {
            return to_markdown(report_block(record));
        }
        if (request.kind == "plot") {
            return to_markdown(plot_block(request, record));
        }
        return to_markdown(record_table(record, request.kind, request.kind_place));
    }

private:
    const Record& record_for(const BlockRequest& request) {
        std::vector<std::string> key{request.file->text};
        for (const MarkerWord* setting : request.settings) {
            key.push_back(setting->text);
        }
        if (!records_.contains(key)) {
            records_.emplace(key, blaming(*request.file, [&] {
                                 return make_portable_record(read_requested(request), *catalog_);
                             }));
        }
        return records_.at(key);
    }

    Document plot_block(const BlockRequest& request, const Record& record) {
        const std::string link =
            request.picture != nullptr
                ? join_path("", request.picture->text)
                : std::filesystem::path(join_path("", request.file->text)).stem().string() + ".svg";
        const study::Result& best = record.answer.results.front();
        PictureFile picture{
            std::filesystem::path(beside_document(*request.file, link)).lexically_normal(),
            overview_svg(best, record.workload.name)};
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
        return Document().add(Picture{fmt::format("{} on {}: the time breakdown and the roofline",
                                                  best.text(), best.gpu->name),
                                      {},
                                      link});
    }

    const profiles::Catalog* catalog_;
    Refreshed* refreshed_;
    std::map<std::vector<std::string>, Record> records_;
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
