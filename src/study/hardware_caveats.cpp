#include "study/hardware_caveats.hpp"

#include "core/text.hpp"
#include "gpuadvise/core/format.hpp"
#include "model/cpu_demand.hpp"
#include "model/kernel_time.hpp"
#include "profiles/pairing.hpp"
#include "study/capacity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace gpuadvise::study {
namespace {

void assume_defaults(const profiles::Profile& part, std::vector<std::string>& assumptions) {
    std::string figures;
    for (const std::string& key : part.defaulted) {
        const profiles::Figure* figure = part.figure(key);
        figures += fmt::format("{}{} {}", figures.empty() ? "" : ", ", key,
                               figure != nullptr ? figure->text : "");
    }
    if (!figures.empty()) {
        assumptions.push_back(fmt::format("defaults for the {}: {}", part.name, figures));
    }
}

void assume_machine(const Evaluation& evaluation, Result& result) {
    const workload::Workload& workload = evaluation.cpu.setup.workload;
    assume_defaults(*result.cpu, result.assumptions);
    assume_defaults(*result.gpu, result.assumptions);
    if (result.gpu_host().id != result.cpu->id) {
        assume_defaults(result.gpu_host(), result.assumptions);
    }
    if (result.upload_bytes + result.download_bytes > 0 && !result.link().as_given) {
        result.assumptions.push_back(fmt::format("{} copies over {}",
                                                 workload.transfer.pinned ? "pinned" : "pageable",
                                                 result.link().name));
    }
    if (!result.cpu->calibrated && !workload.measurement) {
        result.assumptions.emplace_back("typical memory, copy and call rates for this hardware");
    }
}

std::set<plan::Kind> kinds_in(const Version& version, bool on_gpu) {
    std::set<plan::Kind> kinds;
    for (const plan::Call& call : version.plan().calls) {
        for (const plan::Kernel& kernel : call.kernels.list) {
            if (call.on_gpu == on_gpu) {
                kinds.insert(kernel.kind);
            }
        }
    }
    return kinds;
}

/// `name` without `profile` describes a new part, which its author may not mean.
void warn_of_new_part(const json::Value& spec, const profiles::Profile& part, Result& result) {
    const auto lacks = [&](const char* key) {
        return std::ranges::find(part.defaulted, key) != part.defaulted.end();
    };
    if (const json::Value* name = spec.find("name");
        spec.find("profile") == nullptr && name != nullptr && name->string == part.name &&
        (lacks("cores") || lacks("fp32")) && lacks("bandwidth")) {
        result.warnings.push_back(fmt::format(
            R"({} is a new part with default figures. To start from a known one, write "profile" )"
            R"(in place of "name".)",
            in_quotes(part.name)));
    }
}

void warn_of_names(const workload::Workload& workload, Result& result) {
    if (workload.cpu) {
        warn_of_new_part(*workload.cpu, *result.cpu, result);
    }
    for (const json::Value& spec : workload.gpus) {
        warn_of_new_part(spec, *result.gpu, result);
    }
    for (const auto* cautions : {&result.cpu->cautions, &result.gpu->cautions}) {
        result.warnings.insert(result.warnings.end(), cautions->begin(), cautions->end());
    }
}

void warn_of_shared_memory(Result& result) {
    const profiles::Gpu& gpu = *result.gpu;
    if (!profiles::shares_memory(gpu) || same_keyword(gpu.vendor, "nvidia") ||
        profiles::is_given(gpu, "memory") ||
        (profiles::is_given(result.gpu_host(), "memory") && !result.impossible)) {
        return;
    }
    const double usable = profiles::usable_memory(result.gpu_host(), gpu);
    const std::string assumed = fmt::format(
        "{:.0f} GB of memory in the machine, of which the {} may use {}",
        usable * gpu.memory / gpu.usable_memory / 0x1p30, gpu.name, format_bytes(usable));
    constexpr double on_any_machine = 4 * 0x1p30; // half of the least that is sold
    if (result.vram.needed_bytes < on_any_machine) {
        result.assumptions.push_back(assumed);
    } else {
        result.warnings.push_back(
            fmt::format(R"(This assumes {}. Name your size, as in "{} 16GB".)", assumed, gpu.name));
    }
}

void warn_of_pool(const Setup& setup, Result& result) {
    const double pool = pool_bytes(setup, *result.gpu);
    const std::string& library = setup.sides.gpu.runtime->gpu.name;
    const double workers = setup.on_one_card(setup.sides.gpu.workers);
    const std::string share = fmt::format("{:.0f}%", 100 * pool / result.gpu->memory);
    const double without_pool = profiles::usable_memory(result.gpu_host(), *result.gpu) -
                                result.gpu->memory_in_use - result.vram.context_bytes;
    if (pool > 0 && workers > 1) {
        result.warnings.push_back(
            fmt::format("Each {} process takes {} of the GPU's memory, so a second one fails. Set "
                        "XLA_PYTHON_CLIENT_MEM_FRACTION to {}.",
                        library, share, format_number(pool / result.gpu->memory / workers, 2)));
    } else if (pool > 0 && result.vram.needed_bytes > result.vram.usable_bytes &&
               result.vram.needed_bytes <= without_pool) {
        result.warnings.push_back(fmt::format(
            R"({} keeps within {} of the GPU's memory. The job would fit with a higher )"
            R"(XLA_PYTHON_CLIENT_MEM_FRACTION; then state the GPU's "usable_memory".)",
            library, share));
    }
}

void warn_of_idle_threads(const Evaluation& evaluation, Result& result) {
    const model::Host host = evaluation.cpu.host();
    const double most = host.runtime.cpu.most_threads;
    const double cores = host.cpu.sockets * host.cpu.cores / host.workers;
    if (most > 0 && std::min(host.threads, cores) > most &&
        std::ranges::any_of(kinds_in(evaluation.cpu, false), model::uses_blas)) {
        result.warnings.push_back(fmt::format(
            "The BLAS in {}'s wheels uses at most {} threads, so the other cores stay idle in "
            "products. More workers, or a build with MKL or BLIS, can use them.",
            host.runtime.cpu.name, format_count(most)));
    }
}

void warn_of_platform(const Evaluation& evaluation, Result& result) {
    const profiles::GpuLibrary& library =
        evaluation.gpu.side.runtime->on(result.gpu_host(), result.gpu.get()).gpu;
    if (!library.timed) {
        return;
    }
    std::vector<std::string_view> untimed;
    for (const plan::Kind kind : kinds_in(evaluation.gpu, true)) {
        if (!model::is_timed_on(library, kind)) {
            untimed.push_back(model::name_of(kind));
        }
    }
    if (library.timed->empty()) {
        result.warnings.push_back(
            fmt::format("No timing of {} on {} is behind this estimate, so its interval is wider.",
                        library.name, library.platform));
    } else if (!untimed.empty()) {
        result.warnings.push_back(fmt::format(
            "No timing of {} on {} covers this job's {} kernels, so the interval is wider.",
            library.name, library.platform, join_words(untimed, "and")));
    } else {
        result.assumptions.push_back(
            fmt::format("{} on {} as in a few published timings, so the interval is wider",
                        library.name, library.platform));
    }
}

void warn_of_cards(const Setup& setup, Result& result) {
    const profiles::Gpu& gpu = *result.gpu;
    if (gpu.count > 1 && result.items <= 0) {
        result.warnings.push_back(fmt::format(
            R"(The job uses one of the {} cards, as its steps depend on each other. Only independent "items" are spread{}.)",
            format_count(gpu.count),
            result.fits() ? "" : ", and a job that is divided by hand is not modelled"));
    } else if (result.cards < gpu.count) {
        result.warnings.push_back(fmt::format(
            "The job uses {} of the {} cards, as each needs {}.", format_count(result.cards),
            format_count(gpu.count),
            result.cards < setup.cpu->total_threads()
                ? R"(a batch of its own. Set a smaller "batch_size", and name `batch` in the shapes)"
                : "a thread of the host"));
    }
    if (result.cards > 1 || gpu.slice) {
        result.warnings.push_back(
            fmt::format("No timing of {} is behind this estimate, so its interval is wider.",
                        gpu.slice ? "a slice of a card" : "several cards in one host"));
    }
    if (result.gpu_host_bytes > result.gpu_host().memory) {
        result.warnings.push_back(fmt::format(
            "The GPU version needs {} of host memory, and its host has {}. Paging is not modelled.",
            format_bytes(result.gpu_host_bytes), format_bytes(result.gpu_host().memory)));
    }
    if (const double workers = setup.workload.workers.gpu.value(setup.workload.params);
        workers > result.workers.gpu) {
        result.warnings.push_back(fmt::format(
            "The GPU's host has threads for only {} of the {} workers, so that many are used.",
            format_count(result.workers.gpu), format_count(workers)));
    }
}

} // namespace

void add_hardware_caveats(const Evaluation& evaluation, Result& result) {
    const Setup& setup = evaluation.gpu.setup;
    assume_machine(evaluation, result);
    warn_of_names(setup.workload, result);
    warn_of_cards(setup, result);
    warn_of_shared_memory(result);
    warn_of_pool(setup, result);
    warn_of_idle_threads(evaluation, result);
    warn_of_platform(evaluation, result);
}

} // namespace gpuadvise::study
