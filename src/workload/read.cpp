#include "gpuadvise/workload/read.hpp"

#include "core/text.hpp"
#include "workload/evidence.hpp"
#include "workload/paths.hpp"
#include "workload/sections.hpp"
#include "workload/trace.hpp"

namespace gpuadvise::workload {
namespace {

DType read_precision(const json::Value& value, const std::string& key) {
    const std::optional<DType> type = dtype_named(value.string);
    if (!type || is_integral(*type) || is_complex(*type)) {
        read_keyword(value, key, keys::precisions); // throws, with the choices
    }
    return type.value_or(DType::fp64);
}

void read_transfer(const json::Value& value, const std::string& key, Transfer& transfer,
                   Faults& faults) {
    if (value.kind != json::Value::Kind::object) {
        transfer.pattern = read_enum<Pattern>(value, key, keys::patterns);
        return;
    }
    const ObjectReader object(value, key, keys::transfer, faults);
    object.read("pattern", enum_into(transfer.pattern, keys::patterns));
    object.read("pinned", into(transfer.pinned, read_flag));
    object.read("overlap", into(transfer.overlap, read_flag));
    object.read("count_pinning", into(transfer.count_pinning, read_flag));
}

/// How the job runs: its loops, batches, workers and copies.
void read_schedule_of_job(const ObjectReader& file, Workload& workload, Reading& reading) {
    const auto count = [&](const json::Value& value, const std::string& key) {
        return reading.count(value, key);
    };
    const auto loop = [](const json::Value& value, const std::string& key) {
        return read_enum<Loop>(value, key, keys::loops);
    };
    file.read("runtime", reading.sides_into(workload.runtime, read_runtime));
    file.read("fuse", reading.sides_into(workload.fuse, read_flag));
    file.read("threads", reading.count_into(workload.threads));
    file.read("workers", reading.sides_into(workload.workers, count));
    file.read("iterations", reading.count_into(workload.iterations));
    file.read("loop", reading.sides_into(workload.loop, loop));
    if (file.has("items")) {
        if (!workload.items) {
            workload.transfer.pattern = Pattern::per_batch;
        }
        file.read("items", reading.count_into(workload.items.emplace()));
        for (const auto side : {&BySide<Count>::cpu, &BySide<Count>::gpu}) {
            if (workload.batch_size && ((*workload.batch_size).*side).key == "items") {
                (*workload.batch_size).*side = *workload.items; // it was given no size of its own
            }
        }
    }
    file.read("batch_size", [&](const json::Value& value, const std::string& key) {
        if (!workload.items) {
            workload.items.emplace(); // so that `batch` is not reported as well
            throw InputError(value.place, "'batch_size' needs 'items'",
                             "add \"items\": the number of items in the whole job");
        }
        auto sizes = workload.batch_size.value_or(BySide<Count>{*workload.items, *workload.items});
        reading.sides_into(sizes, count)(value, key);
        workload.batch_size = std::move(sizes);
    });
    file.read("transfer", [&](const json::Value& value, const std::string& key) {
        read_transfer(value, key, workload.transfer, reading.faults);
    });
    file.read("sync_time", reading.range_into(workload.sync_time, Dimension::seconds));
    file.read("cpu_time", reading.range_into(workload.cpu_time, Dimension::seconds));
    file.read("kernel_speedup", reading.range_into(workload.kernel_speedup, Dimension::ratio));
    file.read("cold_start", into(workload.cold_start, read_flag));
}

void read_arrays_and_stages(const ObjectReader& file, Workload& workload, Reading& reading) {
    refuse_short_form_keys(file);
    file.read("arrays", [&](const json::Value& value, const std::string&) {
        workload.arrays = read_arrays(value, workload, reading);
    });
    file.read("stages", [&](const json::Value& value, const std::string&) {
        workload.stages = read_stages(value, workload.params, reading);
    });
    // After another fault this is likely to be its effect, as with a misspelt "stages".
    if (!file.has("stages") && reading.faults.count() == 0) {
        reading.faults.add(file.place(), "the workload has neither 'stages' nor 'jacobian'",
                           "'gpuadvise init' writes a file to start from");
    }
}

/// What advice is to aim for, and to leave alone.
void read_goals(const ObjectReader& file, Workload& workload, Reading& reading) {
    file.read("min_speedup", [&](const json::Value& value, const std::string& key) {
        const Count count = reading.count(value, key, Dimension::ratio);
        if (can_evaluate(count, workload.params)) {
            workload.min_speedup = positive_value(count, workload.params);
        }
    });
    file.read("reserve", [&](const json::Value& value, const std::string& key) {
        const Count count = reading.count(value, key, Dimension::share);
        if (can_evaluate(count, workload.params)) {
            workload.reserve = count.value(workload.params);
        }
        if (workload.reserve >= 1) {
            throw out_of_range(count, workload.reserve, "a share below 1, such as 0.2 or \"20%\"");
        }
    });
    file.read("fixed", [&](const json::Value& value, const std::string& key) {
        PathFinder finder(*workload.document);
        workload.fixed.clear();
        for (const Name& name : read_names(value, key)) {
            reading.faults.attempt(
                [&] { workload.fixed.push_back(finder.find(name.text, name.place).spelling()); });
        }
    });
}

Workload read_document(json::Value document, Reading& reading) {
    check_version(document);
    Workload workload;
    workload.document = std::make_shared<const json::Value>(std::move(document));
    const ObjectReader file(*workload.document, "", keys::top, reading.faults);
    file.read("params", [&](const json::Value& value, const std::string&) {
        workload.params = read_params(value, reading);
    });
    read_job(file, workload, reading);
    workload.code_runtime = file.has("runtime") ? workload.runtime.cpu.text : "";
    if (file.has("jacobian")) {
        reading.faults.attempt([&] { read_short_form(file, workload, reading); });
    } else {
        read_arrays_and_stages(file, workload, reading);
    }
    read_goals_and_check(file, workload, reading);
    return workload;
}

/// Stated times hold at the sizes under `timed_at` and on the machine that was traced, and are
/// carried from there to the file's own.
Workload with_sizes_as_timed(Workload workload) {
    Settings sizes = timed_at(workload);
    if (const auto& trace = workload.traced;
        trace && trace->machine && workload.document->find("cpu") != nullptr) {
        sizes.push_back({"cpu", *trace->machine, trace->machine->place});
    }
    if (!sizes.empty()) {
        Workload timed = with_settings(workload, sizes);
        timed.as_timed = nullptr;
        workload.as_timed = std::make_shared<const Workload>(std::move(timed));
    }
    return workload;
}

Workload read_source_text(const std::shared_ptr<const Source>& source) {
    Reading reading;
    json::Value document = parse_json(source, reading.faults);
    return with_sizes_as_timed(read_document(std::move(document), reading));
}

} // namespace

void read_job(const ObjectReader& file, Workload& workload, Reading& reading) {
    file.read("$schema", read_string);
    file.read("name", into(workload.name, read_label));
    file.read("description", into(workload.description, read_label));
    file.read("precision", into(workload.precision, read_precision));
    read_hardware(file, workload, reading);
    read_schedule_of_job(file, workload, reading);
}

void read_short_form(const ObjectReader& file, Workload& workload, Reading& reading) {
    workload.short_form = true;
    const ShortForm form = expand_short_form(file, workload, reading);
    workload.arrays = read_arrays(form.arrays, workload, reading);
    for (Array& array : workload.arrays) {
        array.input = array.name == "data" || array.name == "theta";
    }
    workload.stages = read_stages(form.stages, workload.params, reading);
    workload.outputs = {{"theta", file.require("jacobian").place}};
}

void refuse_short_form_keys(const ObjectReader& file) {
    file.read("flops_per_entry", [](const json::Value& value, const std::string&) {
        throw InputError(value.place, "'flops_per_entry' belongs to the short form, 'jacobian'",
                         "give each stage its own 'flops'");
    });
}

void read_goals_and_check(const ObjectReader& file, Workload& workload, Reading& reading) {
    file.read("outputs", into(workload.outputs, read_names));
    read_goals(file, workload, reading);
    read_decision(file, workload, reading);
    if (workload.decision.card && workload.gpus.empty()) {
        workload.gpus = {*workload.decision.card};
    }
    file.read("timed_at", read_settings);
    reading.faults.attempt([&] { named_measurement(workload); });
    file.read("traced", [&](const json::Value& value, const std::string& key) {
        workload.traced = read_trace(value, key, reading.faults);
        workload.cpu = workload.cpu ? workload.cpu : workload.traced->machine;
    });

    check_workload(workload, reading.faults);
    reading.faults.throw_if_any();
}

Workload read_file(const std::string& path) {
    if (path.ends_with(".py")) {
        throw InputError({}, in_quotes(path) + " is a program, not a workload",
                         "make one from it: gpuadvise trace -- python " + printable(path));
    }
    return read_source_text(read_source(path));
}

Workload read_text(std::string text, std::string name) {
    return read_source_text(make_source(std::move(name), std::move(text)));
}

Workload read_json(json::Value document) {
    Reading reading;
    return with_sizes_as_timed(read_document(std::move(document), reading));
}

} // namespace gpuadvise::workload
