#include "core/quantity.hpp"
#include "core/reading.hpp"
#include "core/text.hpp"
#include "emit/as_run.hpp"
#include "gpuadvise/probe/bench.hpp"
#include "gpuadvise/workload/read.hpp"
#include "machine/host.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

// Reads the file that a script writes. docs/bench.md lists its keys.
namespace gpuadvise::probe {
namespace {

using emit::digest_of_code;
using workload::Measurement;
using workload::Workload;

constexpr auto measurement_keys =
    std::to_array<std::string_view>({"version", "cpu_seconds", "gpu_seconds", "sampled", "busy",
                                     "cpu", "gpu", "stages", "left_out", "machine", "workload"});
constexpr auto run_keys = std::to_array<std::string_view>(
    {"low", "high", "runs", "sampled", "finite", "warm_up_seconds"});
constexpr auto stage_time_keys =
    std::to_array<std::string_view>({"name", "cpu_seconds", "gpu_seconds"});
constexpr auto machine_keys = std::to_array<std::string_view>({"cpu", "gpu", "threads"});
constexpr auto host_keys =
    std::to_array<std::string_view>({"name", "family", "model", "sockets", "cores", "threads", "l1",
                                     "l2", "l3", "clock", "boost_clock", "vector_bytes", "memory"});
constexpr std::string_view measure_again =
    "write the script again with `gpuadvise bench`, and run it";

double read_seconds(const json::Value& value, const std::string& key) {
    constexpr double shortest = 1e-12;
    constexpr double longest = 1e60;
    const double seconds = read_positive(value, Dimension::seconds, key);
    if (seconds < shortest || seconds > longest) {
        throw wrong_kind(value, key, "a time from 1e-12 to 1e60 seconds");
    }
    return seconds;
}

InputError another_workload(const Place& place, const std::string& difference) {
    return {place, "this is a measurement of another workload: " + difference,
            std::string(measure_again)};
}

/// Code that was read from a file must be as it was then, numbers and all. It is read from where
/// the workload now finds it.
json::Value with_current_files(json::Value document, const Workload& asked) {
    const json::Value current = emit::document_as_run(asked);
    const auto ours = current.find("stages") != nullptr ? one_or_many(*current.find("stages"))
                                                        : std::span<const json::Value>{};
    for (json::Member& member : document.members) {
        for (std::size_t i = 0; member.key == "stages" && i < member.value.items.size(); ++i) {
            json::Value& stage = member.value.items[i];
            const json::Value* digest = stage.find(emit::digest_key);
            if (digest == nullptr) {
                continue;
            }
            const json::Value* now = i < ours.size() ? ours[i].find(emit::digest_key) : nullptr;
            if (now == nullptr || now->string != digest->string) {
                throw another_workload(digest->place,
                                       now == nullptr
                                           ? "it timed code from a file"
                                           : fmt::format("the code in {} has changed",
                                                         in_quotes(asked.stages[i].code_file)));
            }
            std::erase_if(stage.members,
                          [](const json::Member& one) { return one.key == emit::digest_key; });
            stage.set("code", *ours[i].find("code"));
        }
    }
    return document;
}

/// Sizes, hardware and settings may differ, but the stages and their code may not.
void check_same_job(const Workload& asked, const Workload& timed, const Place& place) {
    std::string difference;
    if (asked.stages.size() != timed.stages.size()) {
        difference = fmt::format("the number of stages is {} there, and {} here",
                                 timed.stages.size(), asked.stages.size());
    }
    for (std::size_t i = 0; i < asked.stages.size() && difference.empty(); ++i) {
        const workload::Stage& ours = asked.stages[i];
        const workload::Stage& theirs = timed.stages[i];
        if (ours.name != theirs.name) {
            difference = fmt::format("it timed a stage {} where this has {}",
                                     in_quotes(theirs.name), in_quotes(ours.name));
        } else if (digest_of_code(ours.code, false) != digest_of_code(theirs.code, false)) {
            // Numbers may differ: they are sizes, or cost the same whatever they are.
            difference = fmt::format("stage {} had other code", in_quotes(ours.name));
        }
    }
    if (!difference.empty()) {
        throw another_workload(place, difference);
    }
}

/// A measurement is kept as a ratio to the prediction, and the file's stated times are part of
/// that.
void add_stated_times(Workload& timed, Workload asked) {
    timed.cpu_time = asked.cpu_time;
    timed.kernel_speedup = asked.kernel_speedup;
    for (std::size_t i = 0; i < timed.stages.size(); ++i) {
        timed.stages[i].cpu_time = asked.stages[i].cpu_time;
        timed.stages[i].gpu_time = asked.stages[i].gpu_time;
        timed.stages[i].kernel_speedup = asked.stages[i].kernel_speedup;
    }
    asked.measurement = nullptr;
    timed.as_timed =
        asked.as_timed ? asked.as_timed : std::make_shared<const Workload>(std::move(asked));
}

json::Value measured_cpu(const json::Value& value, Faults& faults) {
    const ObjectReader cpu(value, "machine.cpu", host_keys, faults);
    LocalHost host;
    for (const auto& [key, text] :
         {std::pair{"name", &host.name}, {"family", &host.family}, {"model", &host.model}}) {
        cpu.read(key, [to = text](const json::Value& given, const std::string& path) {
            *to = read_string(given, path);
        });
    }
    host.cores = read_whole(cpu.require("cores"), "machine.cpu.cores");
    host.threads = host.cores;
    for (const auto& [key, count] : {std::pair{"sockets", &host.sockets},
                                     {"threads", &host.threads},
                                     {"vector_bytes", &host.vector_bytes}}) {
        cpu.read(key, [to = count](const json::Value& given, const std::string& path) {
            *to = read_whole(given, path);
        });
    }
    for (const auto& [key, figure] : {std::pair{"l1", &host.l1},
                                      {"l2", &host.l2},
                                      {"l3", &host.l3},
                                      {"memory", &host.memory},
                                      {"clock", &host.nominal_clock},
                                      {"boost_clock", &host.boost_clock}}) {
        const Dimension dimension =
            std::string_view(key).ends_with("clock") ? Dimension::frequency : Dimension::bytes;
        cpu.read(key, [to = figure, dimension](const json::Value& given, const std::string& path) {
            *to = read_quantity(given, dimension, path);
        });
    }
    json::Value object = describe_host(host);
    object.place = value.place;
    return object;
}

/// The profile of that name, or else the part that the script described.
json::Value measured_gpu(const json::Value& value, const profiles::Catalog& catalog) {
    const json::Value* name = value.find("name");
    Faults unknown;
    const bool known =
        name != nullptr && unknown.attempt([&] { static_cast<void>(catalog.gpus(*name)); });
    return known ? *name : value;
}

/// A calibrated profile is of the same part as the one that it started from.
bool same_part(std::string_view a, std::string_view b) {
    constexpr std::string_view mark = " (calibrated)";
    return a.substr(0, a.rfind(mark)) == b.substr(0, b.rfind(mark));
}

class MeasurementReader {
public:
    MeasurementReader(const Workload& workload, const json::Value& file,
                      const profiles::Catalog& catalog)
        : asked_(&workload), catalog_(&catalog), file_(file, "", measurement_keys, faults_) {}

    Workload read() {
        const json::Value* document = file_.find("workload");
        Workload timed = workload::read_json(with_current_files(
            document != nullptr ? *document : emit::document_as_run(*asked_), *asked_));
        check_same_job(*asked_, timed, document != nullptr ? document->place : file_.place());
        measurement_.cpu_seconds = read_side("cpu");
        measurement_.gpu_seconds = read_side("gpu");
        note_if(file_, "busy", true, "The machine was busy, so its times may be too long.");
        file_.read("stages", [&](const json::Value& stages, const std::string& /*key*/) {
            read_stages(stages);
        });
        file_.read("left_out", [&](const json::Value& names, const std::string& key) {
            read_left_out(names, key);
        });
        file_.read("machine", [&](const json::Value& machine, const std::string& key) {
            read_machine(ObjectReader(machine, key, machine_keys, faults_));
        });
        faults_.throw_if_any();
        if (!measurement_.cpu_seconds && !measurement_.gpu_seconds && measurement_.stages.empty()) {
            throw InputError(
                file_.place(),
                "the measurement has no 'cpu_seconds', 'gpu_seconds' or 'stages' to anchor on",
                std::string(measure_again));
        }

        Workload anchored = cpu_ && !asked_->cpu
                                ? workload::with_settings(*asked_, {{"cpu", *cpu_, cpu_->place}})
                                : *asked_;
        if (document == nullptr) {
            timed = *asked_; // written by hand, for the job as it stands
            timed.measurement = nullptr;
        } else {
            const std::vector<std::string> differences = emit::differences_of(*asked_);
            measurement_.notes.insert(measurement_.notes.end(), differences.begin(),
                                      differences.end());
        }
        timed = workload::with_settings(timed, hardware_settings());
        add_stated_times(timed, anchored);
        measurement_.workload = std::make_shared<const Workload>(std::move(timed));
        anchored.measurement = std::make_shared<const Measurement>(std::move(measurement_));
        return anchored;
    }

private:
    std::optional<Interval> read_side(const std::string& side) {
        std::optional<Interval> seconds;
        file_.read(side + "_seconds", [&](const json::Value& value, const std::string& key) {
            const double median = read_seconds(value, key);
            seconds = {median, median, median};
        });
        file_.read(side, [&](const json::Value& value, const std::string& key) {
            const ObjectReader runs(value, key, run_keys, faults_);
            const std::string name = side == "cpu" ? "CPU" : "GPU";
            if (seconds) {
                runs.read("low", [&](const json::Value& low, const std::string& path) {
                    seconds->low = std::min(seconds->mid, read_seconds(low, path));
                });
                runs.read("high", [&](const json::Value& high, const std::string& path) {
                    seconds->high = std::max(seconds->mid, read_seconds(high, path));
                });
            }
            note_if(runs, "sampled", true,
                    "The " + name + "'s time is scaled up from a sample of the job.");
            note_if(runs, "finite", false,
                    "The " + name +
                        "'s results were not finite, which can change the time: put realistic "
                        "inputs in the script.");
        });
        return seconds;
    }

    void note_if(const ObjectReader& runs, std::string_view key, bool wanted,
                 const std::string& note) {
        runs.read(key, [&](const json::Value& value, const std::string& path) {
            if (read_flag(value, path) == wanted) {
                measurement_.notes.push_back(note);
            }
        });
    }

    void read_stages(const json::Value& stages) {
        std::set<std::string_view> untimed;
        for (const workload::Stage& stage : asked_->stages) {
            untimed.insert(stage.name);
        }
        for (const json::Value& entry : one_or_many(stages)) {
            const ObjectReader stage(entry, "stages", stage_time_keys, faults_);
            const json::Value& name = stage.require("name");
            Measurement::StageTime time{read_string(name, "stages.name")};
            if (untimed.erase(time.name) == 0) {
                throw InputError(name.place,
                                 "the workload has no further stage " + in_quotes(time.name),
                                 std::string(measure_again));
            }
            for (const auto& [key, seconds] : {std::pair{"cpu_seconds", &time.cpu_seconds},
                                               {"gpu_seconds", &time.gpu_seconds}}) {
                stage.read(key, [to = seconds](const json::Value& value, const std::string& path) {
                    const double median = read_seconds(value, path);
                    *to = {median, median, median};
                });
            }
            if (time.cpu_seconds || time.gpu_seconds) {
                measurement_.stages.push_back(std::move(time));
            }
        }
    }

    /// The times of a part of the job must not pass for those of the whole.
    void read_left_out(const json::Value& names, const std::string& key) {
        const auto all = one_or_many(names);
        if (!all.empty()) {
            measurement_.cpu_seconds.reset();
            measurement_.gpu_seconds.reset();
            measurement_.notes.push_back(fmt::format(
                "The script left out stage {}{}, so only the other stages' times are used.",
                in_quotes(read_string(all[0], key)),
                all.size() > 1 ? fmt::format(" and {} more", all.size() - 1) : ""));
        }
    }

    void read_machine(const ObjectReader& machine) {
        machine.read("cpu", [&](const json::Value& value, const std::string& /*key*/) {
            cpu_ = measured_cpu(value, faults_);
        });
        machine.read("gpu", [&](const json::Value& value, const std::string& /*key*/) {
            gpu_ = measured_gpu(value, *catalog_);
        });
        machine.read("threads", [&](const json::Value& value, const std::string& key) {
            threads_ = read_whole(value, key);
        });
    }

    /// Where the workload describes the very part that was measured, as a calibrated profile does,
    /// its description is used: the model then gives back the measured time.
    [[nodiscard]] workload::Settings hardware_settings() const {
        workload::Settings settings;
        if (cpu_ || asked_->cpu) {
            const auto timed = catalog_->cpu(cpu_ ? *cpu_ : *asked_->cpu);
            const auto named = asked_->cpu ? catalog_->cpu(*asked_->cpu) : nullptr;
            const bool same = named && same_part(named->name, timed->name) &&
                              named->total_threads() == timed->total_threads();
            settings.push_back({"cpu", same ? *asked_->cpu : *cpu_, file_.place()});
            if (threads_) {
                settings.push_back({"threads",
                                    json::number(std::min(*threads_, timed->total_threads())),
                                    file_.place()});
            }
        }
        std::optional<json::Value> gpu = gpu_;
        for (const json::Value& named : asked_->gpus) {
            const auto cards = catalog_->gpus(named);
            // A script runs on one card, in the host that it measured.
            if (!gpu || (gpu_ && cards.size() == 1 && cards[0]->count == 1 && !cards[0]->host &&
                         same_part(cards[0]->name, catalog_->gpus(*gpu_)[0]->name))) {
                gpu = named;
            }
        }
        const bool timed_gpu =
            measurement_.gpu_seconds ||
            std::any_of(measurement_.stages.begin(), measurement_.stages.end(),
                        [](const auto& stage) { return stage.gpu_seconds.has_value(); });
        if (timed_gpu && !gpu_ && (asked_->gpus.size() != 1 || catalog_->gpus(*gpu).size() != 1)) {
            throw InputError(file_.place(),
                             "the measurement has a GPU time, but does not say of which GPU",
                             R"(add "machine": {"gpu": "RTX 4090"})");
        }
        if (gpu) {
            settings.push_back({"gpu", *gpu, file_.place()});
        }
        return settings;
    }

    const Workload* asked_;
    const profiles::Catalog* catalog_;
    Faults faults_;
    ObjectReader file_;
    Measurement measurement_;
    std::optional<json::Value> cpu_;
    std::optional<json::Value> gpu_;
    std::optional<double> threads_;
};

} // namespace

Workload with_measurement(const Workload& workload, const json::Value& file,
                          const profiles::Catalog& catalog) {
    check_version(file);
    return MeasurementReader(workload, file, catalog).read();
}

} // namespace gpuadvise::probe
