#include "report/profiles.hpp"

#include "gpuadvise/core/format.hpp"
#include "report/parts.hpp"

#include <algorithm>
#include <array>

namespace gpuadvise::report {
namespace {

using profiles::Card;
using profiles::Figure;

/// The figures that a list shows of one kind.
struct Highlights {
    std::string_view kind;
    const char* heading;
    std::array<std::string_view, 5> keys;
};

constexpr std::array<Highlights, 5> highlights{{
    {"gpu", "GPUs", {"fp64", "fp32", "memory", "bandwidth"}},
    {"cpu", "CPUs", {"cores", "threads", "clock", "l3", "bandwidth"}},
    {"link", "Links", {"rated", "upload", "download", "latency"}},
    {"storage", "Storage", {"rate", "latency"}},
    {"runtime", "Runtimes", {}},
}};

std::string comma_separated(const std::vector<std::string>& words) {
    std::string text;
    for (const std::string& word : words) {
        if (!word.empty()) {
            text += (text.empty() ? "" : ", ") + word;
        }
    }
    return text;
}

Table highlight_table(const profiles::Cards& cards, const Highlights& shown) {
    const bool processor = shown.kind == "gpu" || shown.kind == "cpu";
    Table table{{{"id", "Name"}, {"about", processor ? "Class" : "What it is"}}};
    for (const std::string_view key : shown.keys) {
        if (!key.empty()) {
            table.columns.push_back(number_column(std::string(key), std::string(key)));
        }
    }
    for (const Card& card : cards) {
        if (card.kind != shown.kind) {
            continue;
        }
        std::vector<Cell> row{code(card.profile->id),
                              processor ? card.category : card.profile->name};
        for (const std::string_view key : shown.keys) {
            if (const Figure* figure = card.profile->figure(key)) {
                row.emplace_back(figure->text);
            }
        }
        table.rows.push_back(std::move(row));
    }
    return table;
}

json::Value figure_value(const Card& card, const Figure& figure) {
    const std::optional<double> value = card.value_of(figure.key);
    return value ? json::number(*value) : json::string(figure.text);
}

Cell or_blank(double value, const std::string& text) {
    return value > 0 ? Cell(text) : Cell();
}

Table triad_table(const std::vector<probe::BandwidthRow>& rows) {
    Table table{{number_column("threads", "Threads"), number_column("l1", "L1", "GB/s"),
                 number_column("l2", "L2", "GB/s"), number_column("l3", "L3", "GB/s"),
                 number_column("memory", "Memory", "GB/s")}};
    for (const probe::BandwidthRow& row : rows) {
        std::vector<Cell> cells{format_count(row.threads)};
        for (const double rate : {row.l1, row.l2, row.l3, row.memory}) {
            cells.push_back(or_blank(rate, format_number(rate / 1e9)));
        }
        table.rows.push_back(std::move(cells));
    }
    return table;
}

Table copy_time_table(const std::vector<probe::CopyRow>& rows) {
    Table table{{number_column("bytes", "Copy of"), number_column("pageable_up", "Pageable up"),
                 number_column("pageable_down", "Pageable down"),
                 number_column("pinned_up", "Pinned up"),
                 number_column("pinned_down", "Pinned down")}};
    for (const probe::CopyRow& row : rows) {
        table.rows.push_back({format_bytes(row.bytes), format_seconds(row.pageable_upload),
                              format_seconds(row.pageable_download),
                              format_seconds(row.pinned_upload),
                              format_seconds(row.pinned_download)});
    }
    return table;
}

void add_measured(Facts& facts, const profiles::Profile& profile) {
    for (const Figure& figure : profile.figures) {
        if (figure.basis == profiles::Basis::measured) {
            facts.items.push_back({figure.key, {figure.text}});
        }
    }
}

} // namespace

Document profile_list(const profiles::Cards& cards) {
    Document document{"gpuadvise profiles"};
    for (const Highlights& shown : highlights) {
        if (Table table = highlight_table(cards, shown); !table.rows.empty()) {
            document.add(Heading{shown.heading}).add(std::move(table));
        }
    }
    return document.add(
        Paragraph{code("gpuadvise profiles NAME") +
                  " shows every figure and its source. Without words, or the word " + code("all") +
                  ", only common parts are listed."});
}

Document profile_details(const Card& card) {
    const profiles::Profile& profile = *card.profile;
    Facts facts{{{"Name", {code(profile.id)}}}};
    const auto add = [&](const char* label, const std::string& text) {
        if (!text.empty()) {
            facts.items.push_back({label, {text}});
        }
    };
    add("Kind",
        comma_separated({std::string(card.kind), card.vendor, card.category, card.architecture}));
    add("Aliases", comma_separated(profile.aliases));
    add("Detected", card.detected);
    add("Note", profile.description);
    add("Lacks", comma_separated(profile.defaulted));

    // Many figures share a source, so each is given once, by number.
    std::vector<std::string> sources;
    Table table{{{"figure", "Figure"},
                 number_column("value", "Value"),
                 {"basis", "Basis"},
                 number_column("source", "Source")}};
    for (const Figure& figure : profile.figures) {
        const auto number =
            std::find(sources.begin(), sources.end(), figure.source) - sources.begin();
        if (static_cast<std::size_t>(number) == sources.size()) {
            sources.push_back(figure.source);
        }
        table.rows.push_back({code(figure.key), figure.text, std::string(name_of(figure.basis)),
                              std::to_string(number + 1)});
    }
    Document document{profile.name};
    return document.add(Heading{profile.name})
        .add(std::move(facts))
        .add(std::move(table))
        .add(List{{sources.begin(), sources.end()}, true});
}

Table figure_table(const profiles::Cards& cards) {
    Table table;
    for (const char* key : {"kind", "id", "name", "figure", "value", "basis", "source"}) {
        table.columns.push_back({key, key});
    }
    for (const Card& card : cards) {
        for (const Figure& figure : card.profile->figures) {
            table.rows.push_back({std::string(card.kind),
                                  card.profile->id,
                                  card.profile->name,
                                  figure.key,
                                  {figure.text, figure_value(card, figure)},
                                  std::string(name_of(figure.basis)),
                                  figure.source});
        }
    }
    return table;
}

json::Value profiles_json(const profiles::Cards& cards) {
    json::Value list = json::array();
    for (const Card& card : cards) {
        const profiles::Profile& profile = *card.profile;
        json::Value entry = json::object({{"kind", json::string(std::string(card.kind))},
                                          {"id", json::string(profile.id)},
                                          {"name", json::string(profile.name)},
                                          {"aliases", strings_json(profile.aliases)},
                                          {"description", json::string(profile.description)},
                                          {"vendor", json::string(card.vendor)},
                                          {"category", json::string(card.category)},
                                          {"architecture", json::string(card.architecture)},
                                          {"detected", json::string(card.detected)},
                                          {"defaulted", strings_json(profile.defaulted)}});
        json::Value figures = json::object();
        for (const Figure& figure : profile.figures) {
            figures.set(figure.key,
                        json::object({{"value", figure_value(card, figure)},
                                      {"text", json::string(figure.text)},
                                      {"basis", json::string(std::string(name_of(figure.basis)))},
                                      {"source", json::string(figure.source)}}));
        }
        list.items.push_back(std::move(entry.set("figures", std::move(figures))));
    }
    json::Value document = json::object({{"version", json::number(1)}});
    document.set("profiles", std::move(list));
    return document;
}

Document calibration_report(const probe::Calibration& calibration, const profiles::Cards& parts) {
    Document document{"gpuadvise calibrate"};
    for (const Card& part : parts) {
        Facts facts;
        if (part.kind == "cpu") {
            const auto& cpu = static_cast<const profiles::Cpu&>(*part.profile);
            facts.items.push_back({"fp64 peak", {format_flops(cpu.fp64_peak())}});
        }
        add_measured(facts, *part.profile);
        document.add(Heading{part.profile->name}).add(std::move(facts));
        document.add(part.kind == "cpu" ? triad_table(calibration.bandwidth)
                                        : copy_time_table(calibration.copies));
    }
    return document;
}

} // namespace gpuadvise::report
