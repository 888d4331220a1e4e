#include "gpuadvise/report/values.hpp"

#include <utility>

namespace gpuadvise::report {
namespace {

json::Value word_json(std::string_view word) {
    return json::string(std::string(word));
}

json::Value numbers_json(std::initializer_list<std::pair<const char*, double>> numbers) {
    json::Value object = json::object();
    for (const auto& [key, number] : numbers) {
        object.set(key, json::number(number));
    }
    return object;
}

json::Value part_json(const std::string& text) {
    return json::string(text);
}

json::Value part_json(const workload::BySide<double>& sides) {
    return numbers_json({{"cpu", sides.cpu}, {"gpu", sides.gpu}});
}

json::Value part_json(const model::Breakdown& parts) {
    return numbers_json({{"compute", parts.compute},
                         {"memory", parts.memory},
                         {"launch", parts.launch},
                         {"upload", parts.upload},
                         {"download", parts.download},
                         {"sync", parts.sync},
                         {"host", parts.host},
                         {"io", parts.io},
                         {"start_up", parts.start_up}});
}

json::Value part_json(const study::StageSide& side) {
    json::Value object = numbers_json({{"runs", side.runs},
                                       {"seconds", side.seconds},
                                       {"run_seconds", side.run_seconds},
                                       {"flops", side.flops},
                                       {"bytes", side.bytes},
                                       {"kernels", side.kernels},
                                       {"peak_flops", side.peak_flops},
                                       {"bandwidth", side.bandwidth}});
    const auto ratio = [](double above, double below) {
        return below > 0 ? json::number(above / below) : json::Value();
    };
    object.set("intensity", ratio(side.flops, side.bytes));
    object.set("ridge", ratio(side.peak_flops, side.bandwidth));
    object.set("bound", word_json(name_of(side.bound)));
    return object;
}

json::Value part_json(const study::StageResult& stage) {
    json::Value object = json::object({{"name", json::string(stage.name)},
                                       {"on", word_json(stage.on_host ? "host" : "gpu")},
                                       {"measured", json::boolean(stage.measured)},
                                       {"assumed", json::boolean(stage.assumed)}});
    object.set("cpu", part_json(stage.cpu)).set("gpu", part_json(stage.gpu));
    return object;
}

json::Value part_json(const study::CopyResult& copy) {
    return json::object({{"array", json::string(copy.array)},
                         {"direction", word_json(copy.upload ? "upload" : "download")},
                         {"in_loop", json::boolean(copy.in_loop)},
                         {"bytes", json::number(copy.bytes)},
                         {"count", json::number(copy.count)},
                         {"seconds", json::number(copy.seconds)}});
}

json::Value part_json(const study::Holding& holding) {
    return json::object(
        {{"name", json::string(holding.name)}, {"bytes", json::number(holding.bytes)}});
}

json::Value part_json(const study::Fallback& fallback) {
    return json::object({{"better", word_json(fallback.streaming_is_better ? "streaming" : "cpu")},
                         {"pieces", json::number(fallback.pieces)},
                         {"streaming_seconds", to_json(fallback.streaming_seconds)},
                         {"cpu_seconds", to_json(fallback.cpu_seconds)}});
}

json::Value part_json(const study::Doubt& doubt) {
    return json::object({{"name", json::string(doubt.name)},
                         {"share", json::number(doubt.share)},
                         {"measurement", json::string(doubt.measurement)}});
}

json::Value part_json(const study::Alternative& other) {
    return json::object({{"key", json::string(other.key)},
                         {"text", json::string(other.text)},
                         {"set", to_json(other.set)},
                         {"verdict", word_json(name_of(other.verdict))},
                         {"speedup", to_json(other.speedup)}});
}

json::Value part_json(const study::Working& line) {
    return json::object({{"section", json::string(line.section)},
                         {"label", json::string(line.label)},
                         {"formula", json::string(line.formula)},
                         {"numbers", json::string(line.numbers)},
                         {"value", json::string(line.value)}});
}

template <typename Part> json::Value parts_json(const std::vector<Part>& parts) {
    json::Value list = json::array();
    for (const Part& part : parts) {
        list.items.push_back(part_json(part));
    }
    return list;
}

json::Value profile_json(const profiles::Profile& profile, const std::string& detected = {}) {
    return json::object({{"id", json::string(profile.id)},
                         {"name", json::string(profile.name)},
                         {"detected", detected.empty() ? json::Value() : json::string(detected)},
                         {"defaulted", parts_json(profile.defaulted)}});
}

json::Value job_json(const study::Result& result) {
    json::Value job = numbers_json({{"threads", result.threads},
                                    {"iterations", result.iterations},
                                    {"items", result.items},
                                    {"launches", result.launches},
                                    {"round_trips", result.round_trips},
                                    {"upload_bytes", result.upload_bytes},
                                    {"download_bytes", result.download_bytes},
                                    {"host_bytes", result.host_bytes},
                                    {"cards", result.cards}});
    job.set("workers", part_json(result.workers));
    job.set("batch_size", part_json(result.batch_size));
    job.set("batches", part_json(result.batches));
    job.set("batch_capped", json::boolean(result.batch_capped));
    return job;
}

json::Value vram_json(const study::Vram& vram) {
    return numbers_json({{"needed_bytes", vram.needed_bytes},
                         {"usable_bytes", vram.usable_bytes},
                         {"context_bytes", vram.context_bytes}});
}

json::Value throughput_json(const study::Result& result) {
    if (result.items <= 0) {
        return {};
    }
    return json::object({{"cpu", to_json(per(result.items, result.cpu_seconds))},
                         {"gpu", to_json(per(result.items, result.gpu_seconds))}});
}

} // namespace

Cell verdict_cell(const study::Result& result) {
    return {Text(result.text(), tone_of(result.verdict)), word_json(name_of(result.verdict))};
}

json::Value summary_json(const study::Result& result) {
    json::Value summary = json::object();
    summary.set("gpu", json::string(result.gpu->id));
    summary.set("cpu", json::string(result.cpu->id));
    summary.set("verdict", json::object({{"kind", word_json(name_of(result.verdict))},
                                         {"text", json::string(result.text())}}));
    summary.set("speedup", to_json(result.speedup));
    summary.set("cpu_seconds", to_json(result.cpu_seconds));
    summary.set("gpu_seconds", to_json(result.gpu_seconds));
    summary.set("bound", word_json(name_of(result.bound)));
    summary.set("vram", vram_json(result.vram));
    return summary;
}

json::Value to_json(const study::Result& result) {
    json::Value whole = summary_json(result);
    json::Value vram = vram_json(result.vram);
    vram.set("largest", parts_json(result.vram.largest));
    vram.set("cards_needed", result.fits() ? json::Value() : json::number(result.cards_needed()));
    whole.set("vram", std::move(vram));
    whole.set("fallback", result.fallback ? part_json(*result.fallback) : json::Value());
    whole.set("items_per_second", throughput_json(result));
    whole.set("breakdown", part_json(result.breakdown));
    whole.set("start_up_seconds", part_json(result.start_up_seconds));
    whole.set("job", job_json(result));
    whole.set(
        "hardware",
        json::object({{"cpu", profile_json(*result.cpu, result.cpu->detected)},
                      {"gpu", profile_json(*result.gpu, result.gpu->detected)},
                      {"link", profile_json(result.link())},
                      {"gpu_host", profile_json(result.gpu_host(), result.gpu_host().detected)}}));
    whole.set("stages", parts_json(result.stages));
    whole.set("copies", parts_json(result.copies));
    whole.set("doubts", parts_json(result.doubts));
    whole.set("cannot_tell",
              result.cannot_tell.empty() ? json::Value() : json::string(result.cannot_tell));
    whole.set("impossible", json::boolean(result.impossible));
    whole.set("alternatives", parts_json(result.alternatives));
    whole.set("assumptions", parts_json(result.assumptions));
    whole.set("warnings", parts_json(result.warnings));
    if (!result.working.empty()) {
        whole.set("working", parts_json(result.working));
    }
    return whole;
}

} // namespace gpuadvise::report
