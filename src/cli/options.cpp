#include "cli/options.hpp"

#include "core/text.hpp"
#include "gpuadvise/core/error.hpp"
#include "gpuadvise/probe/bench.hpp"
#include "gpuadvise/probe/detect.hpp"
#include "gpuadvise/workload/read.hpp"

#include "cli/output.hpp"
#include "core/reading.hpp"
#include "decision/loading.hpp"
#include "profiles/pairing.hpp"
#include <algorithm>
#include <cstdlib>
#include <utility>

namespace gpuadvise::cli {
namespace {

/// An object, or else a name, even where that is a number such as 4090. Errors point at `option`.
json::Value hardware_named(const std::string& option, const std::string& word) {
    const std::shared_ptr<const Source> source = make_source(option, word);
    if (trim(word).starts_with('{')) {
        return json::parse(source);
    }
    json::Value name = json::string(source->text);
    name.place = {source, 0, source->text.size()};
    return name;
}

/// hwloc's plugins find devices, not processors, and loading them takes longer than a whole run.
json::Value detect_cpu_without_plugins() {
    ::setenv("HWLOC_PLUGINS_PATH", "", 0); // NOLINT(concurrency-mt-unsafe): there is one thread
    return probe::detect_cpu();
}

/// A Mac's GPU comes with its CPU. Where nobody chose the CPU, naming the one names the other.
void add_cpu_of_chip(const profiles::Catalog& catalog, const workload::Workload& file,
                     workload::Settings& changes) {
    const json::Value gpu = changes.front().value;
    Faults().attempt([&] {
        const auto cards = catalog.gpus(gpu);
        if (gpu.kind == json::Value::Kind::string && cards.size() == 1 &&
            cards.front()->vendor == "Apple" &&
            !profiles::can_pair(*catalog.cpu(file.cpu.value_or(json::string("local"))),
                                *cards.front()) &&
            profiles::can_pair(*catalog.cpu(gpu), *cards.front())) {
            changes.insert(changes.begin(), {"cpu", gpu, gpu.place});
        }
    });
}

} // namespace

void CatalogOptions::declare(CommandLine& line) {
    line.option("--profiles", "DIR", folders, "A folder of your own profiles; repeatable");
}

profiles::Catalog CatalogOptions::catalog(Detection detection) const {
    profiles::Catalog::Options options;
    options.folders = folders;
    if (detection == Detection::allowed) {
        const std::vector<std::string> own = profiles::user_folders();
        options.folders.insert(options.folders.end(), own.begin(), own.end());
        options.detect_cpu = detect_cpu_without_plugins;
        options.detect_gpu = probe::detect_gpu;
    }
    return profiles::Catalog(std::move(options));
}

void WorkloadOptions::declare(CommandLine& line) {
    line.argument("FILE", file, "The workload file, or - for standard input");
    declare_without_file(line);
}

void WorkloadOptions::declare_without_file(CommandLine& line) {
    line.option("--cpu", "NAME", cpu, "In place of the file's CPU: a name, a .json path or local");
    line.option(
        "--gpu", "NAME", gpus,
        "In place of the file's GPUs: likewise, or a class, a vendor, a cloud or all; repeatable");
    line.option("--set", "KEY=VALUE", sets,
                "Change a key, a param or a dotted path such as transfer.pinned; repeatable");
    profiles.declare(line);
}

void WorkloadOptions::declare_measured(CommandLine& line) {
    anchors = true;
    line.option("--measured", "FILE.json", measured,
                "Anchor the model on the times that a script from `gpuadvise bench` wrote");
}

workload::Settings WorkloadOptions::settings() const {
    workload::Settings all;
    if (!cpu.empty()) {
        const json::Value named = hardware_named("--cpu", cpu);
        all.push_back({"cpu", named, named.place});
    }
    if (!gpus.empty()) {
        json::Value list = json::array();
        for (const std::string& gpu : gpus) {
            list.items.push_back(hardware_named("--gpu", gpu));
        }
        list.place = list.items.front().place;
        all.push_back({"gpu", gpus.size() == 1 ? list.items.front() : list, list.place});
    }
    for (const std::string& set : sets) {
        all.push_back(workload::parse_setting(set));
    }
    return all;
}

workload::Workload WorkloadOptions::load(const std::string& path, Detection detection) const {
    workload::Settings changes = settings();
    const workload::Workload read = workload::read_file(path);
    if (gpus.size() == 1 && (!read.cpu || read.cpu->find("detected") != nullptr) &&
        std::ranges::none_of(changes,
                             [](auto& one) { return to_lower(one.key).starts_with("cpu"); })) {
        add_cpu_of_chip(catalog(detection), read, changes);
    }
    return anchors ? advice::anchored(read, changes, catalog(detection), measured)
                   : workload::with_settings(read, changes);
}

void FormatOption::declare(CommandLine& line, std::vector<std::string> names) {
    name = names.front();
    line.choice("--format", name, std::move(names), "The output");
}

report::Format FormatOption::format() const {
    using report::Format;
    for (const auto& [known, format] :
         {std::pair{"markdown", Format::markdown}, std::pair{"json", Format::json},
          std::pair{"csv", Format::csv}, std::pair{"html", Format::html}}) {
        if (name == known) {
            return format;
        }
    }
    return Format::text;
}

void PlotOption::declare(CommandLine& line, const std::string& help) {
    line.option("--plot", "FILE.svg", path, help);
    line.flag("--force", force, "Let the picture replace a file that gpuadvise did not draw");
}

void PlotOption::check() const {
    if (!path.empty() && path != "-" && !to_lower(path).ends_with(".svg")) {
        throw InputError({}, "--plot writes SVG, but " + in_quotes(path) + " does not end in .svg",
                         "for example: --plot picture.svg");
    }
    if (!path.empty() && path != "-") {
        check_replaceable(path, picture_rule(force));
    }
}

void PlotOption::write(std::string svg) const {
    write_output(path, std::move(svg), picture_rule(force));
}

Overwrite picture_rule(bool force) {
    return {R"(class="gpuadvise")", R"(class="gpuadvise" role="img" width="880")", force};
}

} // namespace gpuadvise::cli
